import subprocess
import sys

import pytest
from pydantic import ValidationError

from worker.agent.secrecy import leaks
from worker.agent.settings import AgentSettings

KEY = "sk-very-secret-key"


def complaint(monkeypatch, **environment):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(ValidationError) as raised:
        AgentSettings()
    assert KEY not in str(raised.value)
    [error] = raised.value.errors()
    assert "\n" not in error["msg"]
    return error["msg"]


@pytest.mark.parametrize(
    ("environment", "words"),
    [
        ({"MIKADO_MODEL": "openai:m", "MIKADO_AGENT_COMMAND": "mini"}, "both set"),
        ({"MIKADO_MODEL": "ollama:qwen3:8b", "MIKADO_MODEL_KEY": KEY}, "set MIKADO_MODEL_URL"),
        ({"MIKADO_MODEL": "openai:", "MIKADO_MODEL_KEY": KEY}, "MIKADO_MODEL must be"),
        ({"MIKADO_MODEL": "anthropic:m", "OPENAI_API_KEY": KEY}, "or ANTHROPIC_API_KEY"),
        ({"MIKADO_MODEL": "openai:m", "MIKADO_MODEL_KEY": " "}, "needs a key"),
        ({"MIKADO_MODEL": "openai:m", "MIKADO_MODEL_KEY": f"“{KEY}”"}, "copy it again"),
        ({"MIKADO_MODEL": "openai:m", "MIKADO_MODEL_URL": f"http://a:{KEY}@localhost"}, "password"),
        ({"MIKADO_AGENT_VARIABLES": f"TOKEN={KEY}"}, "names only"),
        ({"MIKADO_AGENT_VARIABLES": "MIKADO_PRIVATE_KEY"}, "a setting of the bot"),
        ({"MIKADO_AGENT_COMMAND": "mini", "MIKADO_AGENT_VARIABLES": "NO_SUCH"}, "lists NO_SUCH"),
    ],
)
def test_a_wrong_choice_names_the_setting(monkeypatch, environment, words):
    assert words in complaint(monkeypatch, **environment)


def test_a_model_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_ai", None)
    assert "agent extra" in complaint(monkeypatch, MIKADO_MODEL="openai:m", OPENAI_API_KEY=KEY)


def test_a_local_server_needs_no_key_and_its_model_keeps_its_colon():
    settings = AgentSettings(model="OpenAI:qwen3:8b", model_url="http://localhost:11434/v1")
    assert (settings.provider, settings.model_name, settings.key) == ("openai", "qwen3:8b", None)


@pytest.mark.parametrize(
    ("setting", "url", "is_sent"),
    [
        ("MIKADO_MODEL_URL", "https://api.{}.com/v1", True),
        ("MIKADO_MODEL_URL", "https://eu.api.{}.com/v1", True),
        ("MIKADO_MODEL_URL", "http://api.{}.com/v1", False),
        ("MIKADO_MODEL_URL", "https://api.{}.com.example.com/v1", False),
        ("MIKADO_MODEL_URL", "http://localhost:11434/v1", False),
        ("{}_BASE_URL", "http://localhost:11434/v1", False),
    ],
)
def test_a_providers_own_variable_goes_to_it_alone(monkeypatch, provider, setting, url, is_sent):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    monkeypatch.setenv(setting.format(provider.upper()), url.format(provider))
    settings = AgentSettings(model=f"{provider}:m")
    assert (settings.server, bool(settings.key)) == (url.format(provider), is_sent)
    assert AgentSettings(model=f"{provider}:m", model_key="own").key.get_secret_value() == "own"


def test_the_key_and_listed_variables_come_from_the_env_file_or_the_environment(
    tmp_path, monkeypatch
):
    file = tmp_path / ".env"
    file.write_text(f"MIKADO_MODEL=anthropic:m\r\nANTHROPIC_API_KEY={KEY}\r\nUNLISTED=3\r\n")
    settings = AgentSettings(_env_file=file)
    assert settings.key.get_secret_value() == KEY
    assert KEY not in repr(settings)

    file.write_text("MIKADO_AGENT_COMMAND=mini\nMIKADO_AGENT_VARIABLES=One, TWO\nOne=1\nTWO=old\n")
    monkeypatch.setenv("TWO", "2")
    settings = AgentSettings(_env_file=file, data_dir=tmp_path)
    assert settings.agent_environment == {"One": "1", "TWO": "2"}
    assert "'2'" not in repr(settings)


def test_a_secret_in_a_diff_is_noticed_and_a_switch_is_not(monkeypatch):
    monkeypatch.setenv("PEM", "first line of it\nsecond line of it")
    monkeypatch.setenv("QUIET", "true")
    settings = AgentSettings(agent_command="mini", agent_variables="PEM QUIET")
    assert leaks(settings, "+first line of it\n+second line of it\n")
    assert not leaks(settings, "+quiet = true\n")
    assert leaks(AgentSettings(model="openai:m", model_key=KEY), f"+key = '{KEY}'")


def test_the_model_libraries_are_not_imported_until_a_model_is_used():
    code = (
        "import sys, worker.agent.run as run; run.AgentSettings(model='openai:m', model_key='k');"
        "print({'pydantic_ai', 'openai', 'anthropic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
