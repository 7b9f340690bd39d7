"""`approve` reverts just what its gate showed, and never what came from another branch."""

import pytest


def stack(desk):
    """Put the pull request on a parent branch, whose first commit it has."""
    world = desk.world
    world.default = world.base
    world.base = world.commit(world.base, {"base/first": ""}, "The first part", by="grace")
    world.rebase()
    desk.git("reset", "--hard", world.head)


@pytest.mark.parametrize("source", ["default", "a colleague's branch"])
def test_what_a_stacked_pull_request_merges_in_is_no_attempt(unstarted, source):
    desk, world = unstarted, unstarted.world
    stack(desk)
    desk.start()
    theirs = world.commit(world.default, {"fix": ""}, "A fix", by="grace")
    world.default = theirs if source == "default" else world.default
    desk.git("merge", theirs)
    desk.work("N1: work", "needs/Gamma")
    desk.say("approve")
    assert desk.files == {"base/first", "fix"}


@pytest.mark.parametrize("seen", [True, False])
def test_a_retarget_does_not_widen_the_revert(unstarted, seen):
    desk, world = unstarted, unstarted.world
    stack(desk)
    desk.start()
    desk.work("N1: work", "needs/Gamma")
    desk.merge_main("base/fix")
    desk.push(seen=seen)
    world.base = world.default
    desk.look()
    assert desk.say("approve") == ["approved"]
    assert desk.files == {"base/first", "base/fix"}


def test_a_parent_that_shares_the_graph_is_remembered_after_a_retarget(desk):
    world = desk.world
    world.default, world.base = world.base, world.head
    desk.work("N1: work", "needs/Gamma")
    desk.merge_main("base/fix")
    desk.push()
    world.base = world.default
    assert desk.say("approve") == ["approved"]
    assert desk.files == {"base/fix"}


def test_a_retarget_that_narrows_the_attempt_asks_again(desk):
    first = desk.commit("N1: one half", "half")
    desk.commit("N1: the other", "needs/Gamma")
    desk.push()
    desk.world.default, desk.world.base = desk.world.base, first
    assert desk.say("approve") == ["other_commits", "gate_two"]
    desk.say("approve")
    assert desk.files == {"half"}


def test_the_same_code_in_other_commits_is_asked_about_again(desk):
    desk.commit("N1: one half", "half")
    desk.commit("N1: the other", "needs/Gamma")
    desk.push()
    desk.git("reset", "--soft", "HEAD~2")
    desk.commit("N1: both")
    desk.push(seen=False)
    assert desk.say("approve") == ["stale", "gate_two"]


def test_gate_one_is_asked_again_when_its_first_attempt_or_commands_change(unstarted):
    desk, world = unstarted, unstarted.world
    desk.work("Try it", "needs/Alpha")
    desk.say("start Anyone can pay")
    reworded = desk.commit("Try it, in other words", amend=True)
    desk.push(seen=False)
    assert desk.say("approve") == ["other_commits", "gate_one"]
    assert reworded[:7] in desk.said[-1]
    world.plan = type(world.plan)(("check", "deploy"))
    assert desk.say("approve") == ["other_commits", "gate_one"]


def test_a_gate_lists_every_commit_however_many(desk):
    commits = [desk.commit(f"N1: part {part}", f"needs/Gamma={part}") for part in range(17)]
    desk.push()
    assert [sha for sha in commits if sha[:7] not in desk.said[-1]] == []


def test_what_a_merge_commit_itself_adds_is_not_reverted(desk):
    desk.say("add Clean up")
    desk.commit("N1: work", "needs/Gamma")
    desk.git("merge", "--no-commit", desk.world.head)
    desk.commit("Merge", "slipped-in")
    desk.push()
    desk.say("approve")
    assert desk.files == {"slipped-in"}


def test_errors_that_the_base_brings_are_not_the_attempts(desk):
    desk.commit("N1: work", "needs/Gamma")
    desk.merge_main("needs/Zeta")
    merge = desk.git("rev-parse", "HEAD")
    assert desk.push() == ["gate_two"]
    assert desk.say("approve") == ["approved", "red_baseline"]
    assert f"red since the merge in {merge[:7]}" in desk.said[-1]
    assert "Zeta" not in desk.graph.text


def test_a_red_rebase_is_named_as_the_reason(desk):
    world = desk.world
    world.base = world.commit(world.base, {"needs/Zeta": ""}, "Elsewhere", by="grace")
    world.rebase()
    assert desk.look() == ["red_baseline"]
    assert "rewritten" in desk.said[-1] and world.base[:7] in desk.said[-1]


@pytest.mark.parametrize("how", ["cherry-pick", "squashed into the attempt, then merged"])
def test_a_copy_of_a_colleagues_commit_is_not_reverted(desk, how):
    world = desk.world
    world.base = world.commit(world.base, {"base/fix": ""}, "N2: a fix", by="grace")
    desk.git("cherry-pick", *["--no-commit"] * (how != "cherry-pick"), world.base)
    desk.commit("N1: work", "needs/Gamma")
    if how != "cherry-pick":
        desk.git("merge", world.base)
    desk.push()
    desk.say("approve")
    assert (desk.files, desk.graph.done) == ({"base/fix"}, set())
