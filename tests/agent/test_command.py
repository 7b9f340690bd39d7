import pytest

from tests.agent.model_server import KEY, steps, task_of
from worker.agent.run import leaks
from worker.agent.settings import AgentSettings
from worker.builds.builder import Cancelled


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
