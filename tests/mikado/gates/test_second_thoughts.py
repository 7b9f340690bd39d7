"""Work that people take back, builds that they repeat, and commands that change under them."""

import pytest

from mikado.model.verdict import Plan


def explored(desk):
    """Save a green attempt at each node, to be replayed."""
    for node, name in (("N1", "Alpha"), ("N2", "Beta")):
        desk.work(f"{node}: work", f"has/{name}")
        desk.say("approve")


def revert(desk, commit="HEAD"):
    desk.pull()
    desk.git("revert", commit)
    return desk.push()


@pytest.mark.parametrize("judged", [True, False])
def test_a_leaf_that_is_backed_out_along_with_other_work_is_not_ticked(desk, judged):
    desk.commit("N1: work", "has/Alpha", "needs/Gamma")
    desk.push(seen=judged)
    desk.git("rm", "has/Alpha", "needs/Gamma")
    desk.commit("N2: this instead", "has/Beta")
    desk.push()
    assert desk.graph.done == {"N2"}


def test_a_green_leaf_counts_though_the_next_one_removes_its_files(desk):
    desk.commit("N1: expand", "shim")
    desk.git("rm", "shim")
    desk.commit("N2: contract", "has/Beta")
    desk.push()
    assert desk.graph.done == {"N1", "N2"}


def test_a_replayed_leaf_that_is_reverted_by_hand_does_not_land_again(exploring):
    desk = exploring
    explored(desk)
    desk.say("level 2")
    revert(desk)
    assert (desk.graph.done, desk.files) == ({"N2"}, {"has/Beta"})


def test_reverting_the_goal_opens_the_refactoring_again(desk):
    desk.say("done N1", "done N2")
    assert desk.work("Reach it", "last", tick="goal") == ["finished"]
    revert(desk)
    assert desk.world.state.refactoring.phase == "executing"
    assert desk.say("done goal") == ["ticked", "finished_again"]


def test_a_subject_that_begins_with_revert_may_name_its_node(desk):
    desk.work("Revert the old flag\n\nMikado-Node: N1", "has/Alpha")
    assert desk.graph.done == {"N1"}


def test_a_leaf_may_revert_a_part_of_its_attempt(desk):
    attempt = desk.commit("N1: work", "has/Alpha", "needs/Gamma")
    desk.push()
    desk.git("rm", "needs/Gamma")
    desk.commit(f"N1: keep only Alpha\n\nThis reverts commit {attempt} in part.")
    desk.push()
    assert desk.graph.done == {"N1"}


@pytest.mark.parametrize("tick", ["N1", None])
def test_tidy_keeps_a_leaf_whose_revert_was_reverted(desk, tick):
    desk.work("N1: work", "has/Alpha", tick=tick)
    leaf = desk.git("rev-parse", "HEAD")
    revert(desk, leaf)
    revert(desk, desk.git("rev-parse", "HEAD"))
    assert desk.say("tidy") == ["tidied"]
    assert desk.subjects[-1].startswith("Revert ")
    assert (desk.graph.done, desk.files) == ({"N1"}, {"has/Alpha"})


def test_tidy_keeps_a_leaf_that_landed_by_reverting_the_bots_revert(exploring):
    desk = exploring
    desk.say("try N1")
    desk.work("Work", "has/Alpha")
    desk.say("approve")
    reverted = desk.world.head
    desk.say("level 1", "try N1")
    revert(desk, reverted)
    assert desk.say("tidy") == ["tidied"]
    assert desk.subjects[-1].startswith("Revert ")
    assert (desk.graph.done, desk.files) == ({"N1"}, {"has/Alpha"})


@pytest.mark.parametrize("command", [None, "approve"])
def test_commands_that_make_the_baseline_red_are_not_blamed_on_an_attempt(desk, command):
    desk.work("N1: work", "needs/Gamma")
    desk.world.plan = Plan(("check", "lint"))
    desk.world.outcome_of = lambda files: None if "linter" in files else "red"
    said = desk.say(command) if command else desk.work("N1: fix", "has/Gamma")
    assert set(said) == {"red_baseline"}
    assert len(desk.graph.nodes) == 3
    desk.merge_main("linter")
    desk.commit("N1: the rest", "has/Gamma")
    desk.push()
    assert desk.graph.done == {"N1"}


def test_an_approval_does_not_outlive_a_change_of_commands(desk):
    desk.work("N1: work", "needs/Gamma")
    desk.world.plan = Plan(("check", "lint"))
    assert desk.say("approve") == ["judged_again", "gate_two"]
    assert desk.say("approve") == ["approved"]


def test_a_retry_that_finds_the_same_errors_keeps_the_edits(desk):
    desk.work("N1: work", "needs/Gamma")
    desk.say("rename 1 Make the port", "add Clean up under the goal")
    assert desk.say("retry") == ["gate_two"]
    desk.say("approve")
    added = list(desk.graph.nodes.values())
    assert {("Make the port", "N1"), ("Clean up", "goal")} <= {(n.title, n.parent) for n in added}


def test_an_approval_during_a_retry_is_not_told_of_a_push(desk):
    desk.work("N1: work", "needs/Gamma")
    assert desk.say("retry", "approve")[:2] == ["judged_again", "gate_two"]
