import re
from pathlib import Path

import pytest

from bot.cli import main
from tests.support.by_hand import new_ssh_key
from worker.settings import NAMES, load_credentials, load_settings

ROOT = Path(__file__).parents[2]
SECRET = "hunter2"


@pytest.fixture
def refusal(data_dir, capsys):
    """The line with which start-up stops. `worker` stops anyway, for want of a Redis."""

    def refusal():
        with pytest.raises(SystemExit) as stopped:
            main(["worker"])
        [line] = capsys.readouterr().err.splitlines()
        assert stopped.value.code == 2
        assert SECRET not in line
        return line

    return refusal


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("app_id", "Iv23liabc"),
        ("private_key", SECRET),
        ("github_url", "github.example.com"),
        ("github_url", "https://api.github.com"),
        ("github_url", "https://git.example.com/api/v3"),
        ("github_api_url", f"https://me:{SECRET}@git.example.com"),
        ("public_url", "https://bot.example:99999"),
        ("redis_url", "localhost:6379"),
        ("redis_url", f"redis://:{SECRET}/x@localhost"),
        ("redis_url", "redis://localhost/first"),
        ("sandbox", "docker"),
        ("sweep_seconds", "0"),
        ("sweep_seconds", "inf"),
        ("build_slots", "two"),
        ("allowed_owners", "acme/shop"),
        ("allowed_owners", ","),
        ("allowed_owners", "acme,*"),
        ("allowed_owner", "acme"),
        ("allowed_orgs", "acme"),
        ("signing_key_file", SECRET * 100),
        ("committer_email", "Bot <bot@example.com>"),
        ("log_level", "loud"),
        ("model", "gpt"),
        ("data_dir", "/dev/null/data"),
    ],
)
def test_a_wrong_setting_stops_start_up_with_one_line(with_app, configure, refusal, name, value):
    configure(redis_url="")
    configure(**{name: value})
    line = refusal()
    assert f"MIKADO_{name.upper()}" in line
    assert "without Redis" not in line


@pytest.mark.parametrize("name", ["app_id", "private_key", "webhook_secret"])
def test_half_an_app_names_what_is_missing(with_app, configure, refusal, name):
    configure(**{name: ""})
    assert refusal().startswith(f"mikado-bot: MIKADO_{name.upper()} ")


def test_a_worker_needs_redis(refusal):
    assert "MIKADO_REDIS_URL is not set" in refusal()


def test_a_signing_key_that_cannot_sign_stops_start_up(configure, refusal, tmp_path):
    configure(signing_key_file=new_ssh_key(tmp_path / "key", passphrase=SECRET))
    assert "MIKADO_SIGNING_KEY_FILE cannot sign" in refusal()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"# Ours\n\nMIKADO_ALLOWED_OWNERS: acme\n", "line 3"),
        (b"MIKADO_ALLOWED_OWNERS\n", "line 1"),
        (b"A=1\r\n\r\nMIKADO_WEBHOOK_SECRET='hunter2\r\n", "line 3"),
        (b"MIKADO_PRIVATE_KEY=-----BEGIN RSA PRIVATE KEY-----\nhunter2\n", "line 2"),
        (b"mikado_alowed_owners=acme\n", "did you mean MIKADO_ALLOWED_OWNERS?"),
        (b"MIKADO_ALLOWED_ORGS=acme\n", "did you mean MIKADO_ALLOWED_OWNERS?"),
        (b"export MIKADO_OWNERS=\n", "did you mean MIKADO_ALLOWED_OWNERS?"),
        (b"MIKADO_XYZZY=hunter2\n", ".env: MIKADO_XYZZY is not a setting; docs/"),
        ("MIKADO_BUILD_SLOTS=1\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_no_line_of_the_env_file_is_skipped_silently(data_dir, refusal, content, words):
    (data_dir / ".env").write_bytes(content)
    assert words in refusal()


def test_other_programs_names_pass_in_the_environment_unless_it_is_strict(configure, refusal):
    configure(xyzzy="1")
    assert "without Redis" in refusal()
    configure(strict_environment="true")
    assert "MIKADO_XYZZY is not a setting" in refusal()


def test_every_name_of_the_first_release_still_opens(data_dir):
    names = """AGENT_COMMAND AGENT_MINUTES AGENT_NEW_NODES AGENT_REQUESTS AGENT_TOKENS AGENT_TRIES
        AGENT_VARIABLES ALLOWED_BOTS ALLOWED_IMAGES ALLOWED_OWNERS APP_ID BUILD_CPUS BUILD_DISK_MB
        BUILD_MEMORY_MB BUILD_MINUTES BUILD_OUTPUT_MB BUILD_PROCESSES BUILD_SLOTS COMMITTER_EMAIL
        CONTAINER_NETWORK DATA_DIR DEFAULT_IMAGE DISK_BUDGET_MB GITHUB_API_URL GITHUB_URL
        HOST_DATA_DIR LOG_LEVEL LOOK_THREADS MODEL MODEL_API MODEL_KEY MODEL_REPLY_TOKENS MODEL_URL
        PACE PRIVATE_KEY PRIVATE_KEY_FILE PROMPT_FILE PUBLIC_URL REDIS_URL SANDBOX SANDBOX_PATHS
        SANDBOX_UID SETUP_NETWORK SETUP_VARIABLES SIGNING_KEY_FILE STRANGER_ANSWERS_PER_HOUR
        SWEEP_SECONDS WEBHOOK_SECRET"""
    composes = "DOMAIN=a\nREDIS_PASSWORD=b\nDOCKER_GID=1\nCOMPOSE_PROFILES=https\nWORKERS=2\n"
    (data_dir / ".env").write_text(composes + "".join(f"MIKADO_{n}=\n" for n in names.split()))
    assert load_settings().data_dir == data_dir


def test_the_env_file_cannot_move_its_own_folder(configure, refusal, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    configure(data_dir="")
    usual = tmp_path / ".local/share/mikado-bot"
    usual.mkdir(parents=True)
    (usual / ".env").write_text(f"MIKADO_DATA_DIR={tmp_path}/elsewhere")
    assert "set it in the environment" in refusal()


def test_an_env_file_is_read_as_people_save_it(data_dir, github, configure):
    text = f"""\ufeffexport MIKADO_APP_ID = {github.app.id}  # from the App's page
        MIKADO_PRIVATE_KEY="{github.app.private_key}"
        mikado_webhook_secret='a b'
        MIKADO_ALLOWED_OWNERS=@Acme, octocat
        MIKADO_LOG_LEVEL=DEBUG
        MIKADO_BUILD_SLOTS=3
    """
    (data_dir / ".env").write_text(text, newline="\r\n")
    configure(build_slots=5, service_host="10.0.0.1", redis_port="tcp://10.0.0.1:6379")
    settings = load_settings()
    credentials = load_credentials(settings)
    assert (settings.log_level, settings.build_slots) == ("debug", 5)
    assert settings.allowed_owners == ("acme", "octocat")
    assert credentials.webhook_secret.get_secret_value() == "a b"
    assert credentials.key().private_numbers() == github.app.key.private_numbers()


@pytest.mark.parametrize("given", ["github_url", "github_api_url"])
@pytest.mark.parametrize(
    ("web", "api", "paced"),
    [
        ("https://github.com", "https://api.github.com", True),
        ("https://acme.ghe.com", "https://api.acme.ghe.com", True),
        ("https://git.example.com", "https://git.example.com/api/v3", False),
    ],
)
def test_either_of_githubs_addresses_gives_the_other(configure, given, web, api, paced):
    configure(**{given: {"github_url": web, "github_api_url": api}[given] + "/"})
    settings = load_settings()
    assert (settings.github_url, settings.github_api_url, settings.is_paced) == (web, api, paced)


def test_the_docs_name_every_setting_and_the_examples_no_other():
    def named_in(*paths):
        text = "".join(path.read_text() for path in paths)
        return set(re.findall(r"MIKADO_[A-Z_]+[A-Z]", text))

    pages = [ROOT / "docs" / f"{name}.md" for name in ("configuration", "builds", "agents")]
    assert set(NAMES) - named_in(*pages) == set()
    examples = ("example.env", "compose.yaml", "mikado-bot.service")
    assert named_in(*(ROOT / "deploy" / name for name in examples)) - set(NAMES) == set()
