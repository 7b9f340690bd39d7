import stat

import pytest
import redis
import requests

from bot.redis_exposure import exposure
from bot.web import create_app
from demo.launcher import BotFailed, Launcher
from tests.support import shop
from tests.support.redis_server import RedisServer
from tests.support.stage import staged
from tests.support.waiting import eventually
from worker.runtime.data_dir import make_private, open_to_others
from worker.services import Services
from worker.settings import load_settings

OPEN = {"requirepass": "", "bind": "0.0.0.0", "protected-mode": "no"}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    """A bot with no list of owners, on a data directory as the first release made it."""
    folder = tmp_path_factory.mktemp("defaults")
    (folder / "bot/data/mirrors").mkdir(parents=True)
    (folder / "bot/data").chmod(0o755)
    with staged(folder, allowed_owners="", sweep_seconds=1) as stage:
        yield stage


def test_only_the_apps_owner_is_served(stage):
    github = stage.github
    ignored = stage.open(repository=github.create_repository("stranger/shop", shop.FILES))
    ignored.pull.comment("/mikado help")
    own = github.create_repository(f"{github.app.owner.login}/shop", shop.FILES)
    pr = stage.open(repository=own)
    pr.say("help")
    pr.pull.comment("/mikado help", deliver=False)
    pr.expect("reply")  # so a sweep has run too
    assert len(ignored.pull.comments) == 1
    theirs = ("stranger", f"/{ignored.repository.installation_id}/")
    assert not [one.path for one in github.requests if any(word in one.path for word in theirs)]


def test_an_existing_data_directory_is_made_private(stage):
    assert mode(stage.launcher.data_dir) == 0o700


@pytest.mark.parametrize(("shared", "neighbour"), [(0o1777, "locks"), (0o755, "www")])
def test_a_shared_folder_stays_open_around_the_code(tmp_path, shared, neighbour):
    (tmp_path / neighbour).mkdir()
    (tmp_path / "mirrors").mkdir()
    (tmp_path / "mirrors").chmod(0o755)
    tmp_path.chmod(shared)
    assert open_to_others(tmp_path) == [tmp_path / "mirrors"]
    make_private(tmp_path)
    assert (mode(tmp_path), mode(tmp_path / "mirrors")) == (shared, 0o700)
    assert open_to_others(tmp_path) == []


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "receiver:8000"}, 200),
        ({"Host": "mikado.corp.example:{port}"}, 200),
        ({"Host": "bot.example"}, 403),
        ({"Host": "bot.example:8443"}, 403),
        ({"X-Forwarded-For": "198.51.100.7"}, 403),
        ({"X-Forwarded-Proto": "https"}, 403),
        ({"Forwarded": "for=198.51.100.7"}, 403),
        ({"X-Real-IP": "198.51.100.7"}, 403),
        ({"Cf-Connecting-Ip": "198.51.100.7"}, 403),
        ({"Via": "1.1 Caddy"}, 403),
    ],
)
def test_metrics_are_not_given_through_a_proxy(stage, headers, status):
    url = stage.launcher.processes[0].url
    headers = {name: text.format(port=url.rpartition(":")[2]) for name, text in headers.items()}
    answer = requests.get(f"{url}/metrics", headers=headers)
    assert (answer.status_code, "mikado_queue_depth" in answer.text) == (status, status == 200)


@pytest.mark.parametrize("environ", [{"SERVER_PROTOCOL": "HTTP/1.0"}, {"REMOTE_ADDR": "1.2.3.4"}])
def test_nor_to_a_bare_nginx_or_the_internet(data_dir, environ):
    browser = create_app(Services(load_settings())).test_client()
    assert browser.get("/metrics").status_code == 200
    assert browser.get("/metrics", environ_overrides=environ).status_code == 403


def test_a_metrics_token_opens_any_way_and_closes_the_others(configure):
    configure(metrics_token="secret")
    browser = create_app(Services(load_settings())).test_client()
    for token, status in (("secret", 200), ("wrong", 403), ("é", 403)):
        headers = {"Authorization": f"Bearer {token}", "Via": "1.1 Caddy"}
        assert browser.get("/metrics", headers=headers).status_code == status
    assert browser.get("/metrics").status_code == 403


def test_the_home_page_says_what_this_is(stage):
    page = requests.get(stage.launcher.processes[0].url)
    assert page.status_code == 200
    assert "/mikado help" in page.text


@pytest.mark.parametrize(
    ("options", "is_exposed"),
    [
        (OPEN, True),
        (OPEN | {"bind": "127.0.0.1"}, False),
        (OPEN | {"rename-command CONFIG": ""}, True),
        (OPEN | {"requirepass": "secret"}, False),
    ],
)
def test_a_redis_is_exposed_if_other_machines_need_no_password(tmp_path, options, is_exposed):
    with RedisServer(tmp_path, **options) as server:
        assert bool(exposure(f"redis://127.0.0.1:{server.port}")) is is_exposed
        # A login of the bot's own does not keep others out.
        assert bool(exposure(f"redis://bot:secret@localhost:{server.port}")) is is_exposed
    with pytest.raises(redis.ConnectionError):
        exposure(server.url)


@pytest.mark.slow
def test_an_exposed_redis_stops_the_bot_even_if_it_comes_up_later(github, tmp_path):
    with RedisServer(tmp_path, **OPEN) as server:
        variables = {"MIKADO_REDIS_URL": f"redis://127.0.0.1:{server.port}"}
        with Launcher(github, tmp_path / "bot", variables=variables) as launcher:
            with pytest.raises(BotFailed, match=r"(?s)status 2.*without a password"):
                launcher.serve()
            server.stop()
            early = launcher.serve()
            server.start()
            eventually(lambda: not early.running)
            with pytest.raises(BotFailed, match=r"(?s)status 2.*without a password"):
                early.check()
