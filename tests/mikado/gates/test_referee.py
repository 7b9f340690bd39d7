"""What the gates conclude from an agent's deliveries."""

import pytest

from mikado.model.jobs import Delivery

LEAVES = {"N1": {"has/Alpha": ""}, "N2": {"has/Beta": ""}}


def hire(desk, changes, status=0, idle_status=0):
    """An agent that makes the change listed for each node."""

    def agent(job):
        files = changes.get(job.briefing.node)
        commit = desk.world.commit(job.base, files, "Attempt") if files else None
        return Delivery("finished", commit, exit_status=status if files else idle_status)

    desk.world.agent = agent


@pytest.mark.parametrize("statuses", [(0, 0), (1, 1), (1, 0)])
def test_the_last_leaf_ticks_a_goal_that_needs_no_change(desk, statuses):
    hire(desk, LEAVES, *statuses)
    assert desk.say("level 3")[-1] == "finished"


def test_a_crash_does_not_pass_for_a_goal_that_needs_no_change(desk):
    hire(desk, LEAVES, idle_status=139)
    assert desk.say("level 3")[-1] == "agent_paused"
    assert desk.graph.done == {"N1", "N2"}
    assert "status 139" in desk.said[-1]
    assert "done goal" not in desk.said[-1]


@pytest.mark.parametrize("outcome", ["red", "setup", "limit"])
def test_only_a_red_build_shows_that_the_tests_failed_first(desk, outcome):
    hire(desk, {"N1": {"has/Alpha": "", "test_alpha.py": "def test_alpha():\n    pass\n"}})
    desk.world.outcome_of = lambda files: (
        outcome if "test_alpha.py" in files and "has/Alpha" not in files else None
    )
    assert desk.say("level 2")[-1] == "leaf_landed"
    message = desk.world.git.commit(desk.world.head).message
    assert ("failed first" in desk.said[-1]) == ("tests fail" in message) == (outcome == "red")


@pytest.mark.parametrize("size", [3_000_000, 21_000_000])
def test_a_weakened_test_does_not_hide_behind_a_large_file(desk, size):
    test = "def test_it():\n    assert total() == 1\n"
    desk.world.head = desk.world.commit(desk.world.head, {"test_it.py": test}, "Test it")
    desk.look()
    lock = ("x" * 99 + "\n") * (size // 100)
    hire(desk, {"N1": {"a.lock": lock, "test_it.py": f"@pytest.mark.skip\n{test}"}})
    assert desk.say("level 3")[-1] == "tests_weakened"
    assert ("too large" if size > 20_000_000 else "skips test_it") in desk.said[-1]


@pytest.mark.parametrize("disguise", ["# \0\n", f"x = '{'x' * 600}'; "], ids=["binary", "long"])
def test_nor_in_a_file_that_looks_binary_or_at_the_end_of_a_long_line(desk, disguise):
    test = "def test_it():\n    assert total() == 1\n"
    desk.world.head = desk.world.commit(desk.world.head, {"test_it.py": test}, "Test it")
    desk.look()
    hire(desk, {"N1": {"test_it.py": f"{disguise}pytestmark = pytest.mark.skip\n{test}"}})
    assert desk.say("level 3")[-1] == "tests_weakened"
