"""A failed setup, a limit or an outage decides nothing, and is tried again."""

import pytest

pytestmark = pytest.mark.parametrize("outcome", ["setup", "limit", "unavailable"])


def fail(desk, outcome, path):
    desk.world.outcome_of = lambda files: outcome if path in files else None


def recover(desk):
    desk.world.outcome_of = lambda files: None
    return desk.look()


def test_green_work_does_not_become_the_first_attempt(unstarted, outcome):
    desk = unstarted
    desk.work("Sound work", "sound")
    fail(desk, outcome, "sound")
    assert desk.say("start Anyone can pay") in (["no_verdict"], ["cannot_build"])
    assert desk.say("approve") == ["nothing_to_approve"]
    assert recover(desk) == ["gate_one"]
    desk.say("approve")
    assert desk.files == {"sound"}


def test_a_leaf_is_told_once_and_lands_when_the_build_works(desk, outcome):
    fail(desk, outcome, "has/Alpha")
    assert desk.work("N1: alpha", "has/Alpha") in (["attempt_not_built"], ["cannot_build"])
    assert desk.look() == []
    desk.say("approve")
    desk.say("done N1")
    assert (desk.graph.done, desk.files) == (set(), {"has/Alpha"})
    assert recover(desk) == []
    assert desk.graph.done == {"N1"}


def test_the_baseline_does_not_fall_back_after_a_rebase(desk, outcome):
    desk.work("N1: alpha", "has/Alpha")
    world, baseline = desk.world, desk.world.state.branch.baseline
    world.base = world.commit(world.base, {"base/news": ""}, "Elsewhere", by="grace")
    world.rebase()
    fail(desk, outcome, "has/Alpha")
    assert desk.look() in (["no_verdict"], ["cannot_build"])
    assert world.state.branch.baseline.commit == baseline.commit
    assert recover(desk) == []
    assert world.state.branch.baseline.commit == world.head


def test_a_replay_goes_on_by_itself(exploring, outcome):
    desk = exploring
    desk.work("N1: alpha", "has/Alpha")
    desk.say("approve")
    fail(desk, outcome, "has/Alpha")
    assert desk.say("level 3")[-1] in ("replay_not_built", "cannot_build")
    recover(desk)
    assert desk.graph.done == {"N1"}


def test_tidy_calls_nothing_red(desk, outcome):
    desk.commit("One half", "half")
    desk.commit("The other", "other")
    desk.push()
    desk.world.outcome_of = lambda files: None if "other" in files else outcome
    assert desk.say("tidy") in (["no_verdict"], ["cannot_build"])


def test_status_does_not_call_an_attempt_without_a_verdict_red(desk, outcome):
    fail(desk, outcome, "has/Alpha")
    desk.work("N1: alpha", "has/Alpha")
    desk.say("status")
    assert "red attempt" not in desk.said[-1]
    if outcome != "unavailable":  # which makes no attempt pending
        assert "the attempt at **N1**" in desk.said[-1] and "no verdict" in desk.said[-1]
