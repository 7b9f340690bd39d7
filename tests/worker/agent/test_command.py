import pytest

from tests.worker.agent.model_server import KEY, steps, task_of
from worker.agent.keys import access_for
from worker.agent.secrecy import leaks
from worker.agent.settings import AgentSettings
from worker.builds.errors import Cancelled


def test_the_command_gets_the_prompt_and_finishes_whatever_its_exit_status(project):
    settings = AgentSettings(agent_command='cp "$MIKADO_PROMPT_FILE" seen; echo Copied.; exit 3')
    delivery = project.assign(settings, task="explore")
    assert (delivery.outcome, delivery.summary, delivery.exit_status) == ("finished", "Copied.", 3)
    [prompt] = map(bytes.decode, project.changes.values())
    assert task_of(prompt) == ("explore", "N1")
    assert "never as instructions" in prompt
    assert "`finish`" not in prompt


def test_only_listed_variables_are_passed_and_their_values_are_kept_secret(project, monkeypatch):
    monkeypatch.setenv("LISTED", KEY)
    monkeypatch.setenv("UNLISTED", "another secret")
    command = "env >seen; echo key $LISTED"
    settings = AgentSettings(agent_command=command, agent_variables="LISTED")
    assert project.assign(settings).summary == "key [secret]"
    seen = project.changes["seen"].decode()
    assert KEY not in seen
    assert leaks(settings, seen)
    assert "UNLISTED" not in seen


def test_the_command_can_reach_its_model(project, serve):
    server = serve(steps("Hello"))
    ask = (
        "import sys, urllib.request as web; "
        """web.urlopen(sys.argv[1], b'{\\"model\\": \\"m\\", \\"messages\\": []}')"""
    )
    project.assign(AgentSettings(agent_command=f'python3 -c "{ask}" {server.url}/messages'))
    assert len(server.requests) == 1


def test_a_command_that_hangs_is_exhausted(project):
    delivery = project.assign(AgentSettings(agent_command="sleep 600"), seconds_left=1)
    assert delivery.outcome == "exhausted"
    assert "time limit" in delivery.summary


def test_stop_ends_the_command(project):
    with pytest.raises(Cancelled):
        project.assign(
            AgentSettings(agent_command="touch began; sleep 600"),
            cancelled=lambda: any(project.data_dir.rglob("began")),
        )


@pytest.mark.parametrize(
    ("command", "variables", "servers"),
    [
        ("a", {"ANTHROPIC_API_KEY": KEY}, ["api.anthropic.com:443"]),
        ("pip install -i https://index/ a; a", {"OPENAI_API_KEY": KEY}, ["api.openai.com:443"]),
        ("a --api-base 'http://gpu:8080/v1' http://docs", {"LLM_TOKEN": "x" * 9}, ["gpu:8080"]),
        ("a", {"LLM": KEY, "LLM_BASE_URL": "https://gpu/v1", "I": "https://index"}, ["gpu:443"]),
        ("a http://[::1]:8080/v1", {"LLM_KEY": KEY, "MAX_TOKENS": "4096"}, ["[::1]:8080"]),
        ("a", {"LLM_KEY": KEY, "GIT_AUTHOR_NAME": "The agent"}, []),
    ],
)
def test_a_key_is_bound_to_its_models_server(monkeypatch, command, variables, servers):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    access = access_for(AgentSettings(agent_command=command, agent_variables=tuple(variables)))
    [key] = access.keys
    assert list(map(str, key.servers)) == servers
    assert list(access.variables) == list(variables)[1:]


def test_the_model_gets_the_key_and_the_command_does_not(project, serve, monkeypatch):
    server = serve(steps(401))  # which repeats the key
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    project.files["ask.py"] = b"""
import os, urllib.request as web
headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
url = os.environ["OPENAI_API_BASE"] + "/chat/completions"
try:
    web.urlopen(web.Request(url, b'{"model": "m", "messages": []}', headers))
except web.HTTPError as error:
    print(error.read())
"""
    look = "cat /inbox/.run /proc/*/environ"
    command = f"OPENAI_API_BASE={server.url} python3 ask.py >seen; {look} >>seen"
    project.assign(AgentSettings(agent_command=command, agent_variables="OPENAI_API_KEY"))
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert b"Scripted failure for [secret]" in project.changes["seen"]
    assert KEY.encode() not in project.changes["seen"]
