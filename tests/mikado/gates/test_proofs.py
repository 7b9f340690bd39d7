"""The goal is held to its test. Here a test passes once the file that it ends in exists."""

import pytest

from mikado.graph import proof
from mikado.model.jobs import Delivery
from tests.support.world import PATH

PROVE = "prove test -e reached"


def only_the_goal_is_left(desk, test=PROVE):
    assert desk.say(test, "done N1", "done N2")[0] == "proof_set"


def test_a_test_that_passes_already_is_refused(desk):
    assert desk.say("prove test -e README") == ["proof_passes_already"]
    assert proof.read(desk.graph) == ""


def test_one_given_at_gate_one_goes_into_the_first_graph(unstarted):
    unstarted.say("start Anyone can pay")
    assert unstarted.say(PROVE, "approve") == ["proof_set", "goal_approved"]
    assert proof.read(unstarted.graph) == "test -e reached"


@pytest.mark.parametrize("how", ["done", "named", "ticked"])
def test_the_goal_stays_open_until_its_test_passes(desk, how):
    only_the_goal_is_left(desk)
    if how == "done":
        said = desk.say("done goal")
    else:
        said = desk.work("goal: half", "half", tick="goal" if how == "ticked" else None)
    assert (said, "goal" in desk.graph.done) == (["proof_fails"], False)
    assert desk.work("goal: all of it", "reached") == ["finished"]


def test_a_test_that_passes_early_is_told_once_and_the_rest_can_be_dropped(desk):
    desk.say(PROVE, "add Clean up under N2")
    assert desk.work("N1: alpha", "reached") == ["proof_passes_early"]
    assert desk.work("A typo", "typo") == []
    assert desk.say("drop rest", "done goal")[-1] == "finished"
    assert list(desk.graph.nodes) == ["goal", "N1"]


@pytest.mark.parametrize("written", ["test -e README", ""])
def test_an_edit_of_the_file_changes_no_test(desk, written):
    only_the_goal_is_left(desk)
    desk.pull()
    (desk.tree / PATH).write_text(proof.write(desk.graph, written).text)
    assert desk.work("Make it easy") == ["proof_unapproved"]
    assert desk.say("done goal") == ["proof_fails"]
    assert desk.say("prove none", "done goal")[-1] == "finished"


@pytest.mark.parametrize(("merged", "said"), [(True, "proof_fails"), (False, "proof_unapproved")])
def test_an_adopted_graphs_test_counts_only_if_it_was_merged(desk, merged, said):
    only_the_goal_is_left(desk)
    desk.world.state = None
    desk.world.base = desk.world.head if merged else desk.world.base
    desk.say("resume")
    assert desk.say("done goal") == [said]


def test_a_test_that_cannot_run_is_not_kept(desk):
    desk.world.outcome_of = lambda files: "unavailable"
    assert desk.say(PROVE) == ["proof_cannot_run"]


def test_a_replayed_goal_lands_without_its_tick_if_it_is_not_proved(desk):
    desk.say(PROVE)
    desk.work("N1: alpha", "has/Alpha")
    desk.work("N2: beta", "has/Beta")
    assert desk.say("level 3") == ["level_set", "proof_fails"]
    assert ("needs/Alpha" in desk.files, "goal" in desk.graph.done) == (True, False)


@pytest.mark.parametrize(
    ("change", "end"),
    [("reached", "finished"), ("other", "agent_paused"), ("check.sh reached", "agent_paused")],
)
def test_an_agent_must_pass_the_test_and_cannot_change_it(desk, change, end):
    only_the_goal_is_left(desk, "prove sh ./check.sh reached")
    files = dict.fromkeys(change.split(), "")
    desk.world.agent = lambda job: Delivery("finished", desk.world.commit(job.base, files, "Try"))
    assert desk.say("level 3")[-1] == end
    assert ("goal" in desk.graph.done) == (end == "finished") == bool(desk.files)
