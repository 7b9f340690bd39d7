"""Reverts by hand, pulls, amends and squashes: the right thing is ticked, kept or reverted."""

import pytest


def test_a_revert_by_hand_after_a_merge_ticks_nothing_and_ends_the_try(desk):
    desk.say("try N1")
    desk.work("N1: work", "needs/Gamma")
    attempt = desk.world.head
    desk.merge_main()
    desk.git("revert", attempt)
    assert desk.push() == []
    desk.work("Fix a typo", "typo")
    assert desk.graph.done == set()


def test_the_advice_after_a_conflict_works(exploring):
    desk = exploring
    desk.work("N1: work", "needs/Gamma", "README=mine")
    attempt = desk.world.head
    desk.merge_main("README")
    desk.commit("Merge main", "README=both")
    desk.push()
    assert desk.say("approve") == ["revert_conflicts"]
    desk.git("revert", attempt, check=False)
    (desk.tree / "README").write_text("Theirs\n")
    desk.git("commit", "--all")
    assert desk.push() == []
    assert desk.world.state.pending.attempt is None


def test_a_merge_from_the_base_and_then_a_pull_is_no_attempt(exploring):
    exploring.say("add Clean up")
    exploring.merge_main()
    exploring.pull()
    assert exploring.push() == []


def test_a_false_leaf_takes_neither_a_leaf_nor_an_unrelated_commit_along(desk):
    desk.say("add Clean up")
    desk.commit("N1: alpha", "has/Alpha")
    desk.commit("Fix the docs", "manual")
    desk.commit("N2: beta", "needs/Gamma")
    desk.pull()
    desk.push()
    desk.say("approve")
    assert (desk.graph.done, desk.files) == ({"N1"}, {"has/Alpha", "manual"})


def test_a_leaf_in_two_commits_is_judged_as_one(desk):
    desk.commit("N1: part 1", "has/Alpha")
    desk.commit("N1: part 2", "needs/Gamma")
    assert desk.push() == ["gate_two"]
    assert (desk.graph.done, desk.world.state.pending.attempt.node) == (set(), "N1")
    assert "N1: part 1" in desk.said[-1]


def test_a_red_follow_up_to_a_done_node_is_not_blamed_on_the_next(desk):
    desk.work("N1: alpha", "has/Alpha")
    assert desk.work("N1: polish", "needs/Gamma") == ["which_node"]


def test_amended_commits_are_judged_again(desk):
    desk.work("Alpha", "has/Alpha")
    for change in ("has/Alpha", "has/Alpha=better"):  # the second drops the bot's tick
        desk.commit("N1: alpha", change, amend=True)
        desk.push()
        assert desk.graph.done == {"N1"}
    desk.work("Beta", "has/Beta", tick="N2")
    desk.commit("Beta", "needs/Gamma", amend=True)
    assert desk.push() == ["gate_two"]
    desk.say("discard")
    assert (desk.graph.done, desk.files) == ({"N1"}, {"has/Alpha"})


def test_an_amended_subject_is_another_proposal(exploring):
    exploring.work("N1: work", "needs/Gamma")
    exploring.commit("N2: work", amend=True)
    exploring.push(seen=False)
    assert exploring.say("approve") == ["stale", "gate_two"]
    assert exploring.world.state.pending.attempt.node == "N2"


def test_after_a_squash_an_old_approval_cannot_revert_what_had_landed(desk):
    desk.work("N1: alpha", "has/Alpha")
    desk.work("N2: beta", "needs/Gamma")
    desk.git("reset", "--soft", desk.world.base)
    squashed = desk.commit("All of it")
    desk.push(seen=False)
    assert desk.say("approve") == ["stale", "gate_two"]
    assert desk.world.head == squashed
    assert "reopens **N1**" in desk.said[-1]


def test_leaves_pushed_while_the_base_is_red_are_ticked_with_its_fix(desk):
    desk.merge_main("needs/Zeta")
    assert desk.push() == ["red_baseline"]
    desk.work("N1: alpha", "has/Alpha")
    desk.work("Mend the base", "has/Zeta")
    assert desk.graph.done == {"N1"}


def test_a_graph_commit_that_mentions_a_node_does_not_tick_it(desk):
    desk.work("mikado-graph: think about N1\n\nMikado-Node: N1")
    assert desk.graph.done == set()


def test_tidy_takes_in_the_fixes_from_the_review(desk):
    desk.work("N1: alpha", "has/Alpha")
    desk.work("N2: beta", "has/Beta")
    desk.say("done goal")
    desk.work("Address the review", "needs/Gamma")
    assert desk.say("tidy") == ["tidy_is_red"]
    desk.git("rm", "needs/Gamma")
    desk.commit("Address the review", "nit", amend=True)
    desk.push()
    assert desk.say("tidy") == ["tidied"]
    assert "nit" in desk.files


def test_done_leaves_another_nodes_attempt_to_that_node(desk):
    desk.say("link N2 requires N1")
    assert desk.work("N2: beta", "has/Beta") == ["not_a_leaf"]
    desk.say("done N1")
    assert desk.graph.done == {"N1", "N2"}


def test_a_replay_uses_neither_a_discarded_attempt_nor_a_dropped_nodes(exploring):
    desk = exploring
    desk.work("N2: beta", "has/Beta")
    desk.say("approve")
    desk.work("N1: alpha", "has/Alpha")
    desk.say("drop N2", "approve")
    desk.work("N1: a bad idea", "junk")
    desk.say("discard")
    desk.say("add Remove the old client.")
    assert desk.say("level 3")[-1] == "handed_over"
    assert (desk.graph.done, desk.files) == ({"N1"}, {"has/Alpha"})


def test_the_level_two_pause_outlasts_a_discarded_push(exploring):
    desk = exploring
    desk.work("N1: alpha", "has/Alpha")
    desk.say("approve")
    assert desk.say("level 2")[-1] == "leaf_landed"
    desk.work("Oops", "needs/Zeta")
    assert desk.say("discard") == ["discarded", "leaf_pause_again"]
    assert desk.say("reject")[0] == "leaf_reverted"


def test_reopen_takes_back_a_tick_that_came_too_early(desk):
    desk.say("link N2 requires N1")
    assert desk.work("Tick it", tick="N2") == ["not_a_leaf"]
    assert desk.say("reopen N2") == ["reopened"]
    assert desk.world.state.pending.attempt is None


@pytest.mark.parametrize("tick", [None, "N1"])
def test_a_leaf_made_before_its_prerequisite_was_reopened_has_to_wait(desk, tick):
    desk.say("add Clean up", "link N1 requires N3", "done N3")
    desk.pull()
    desk.commit("N1: alpha", "has/Alpha", tick=tick)
    desk.say("reopen N3")
    desk.pull()
    assert desk.push() == ["not_a_leaf"]
    assert desk.graph.done == ({tick} if tick else set())


def revert_and_add(desk, commit, *files):
    desk.git("revert", "--no-commit", commit)
    desk.commit(f"Revert it\n\nThis reverts commit {commit}.", *files)


@pytest.mark.parametrize("merged", [False, True])
def test_new_work_in_a_revert_is_an_attempt(desk, merged):
    attempt = desk.commit("N1: work", "needs/Gamma")
    if merged:
        desk.merge_main()
    revert_and_add(desk, attempt, "needs/Delta")
    assert desk.push() == ["which_node"]
    assert desk.say("discard") == ["discarded"]
    assert desk.files - {"base/news"} == set()


def test_green_work_in_a_revert_does_not_tick_the_reverted_node(desk):
    revert_and_add(desk, desk.commit("N1: work", "needs/Gamma"), "typo")
    assert desk.push() == []
    assert (desk.graph.done, desk.files) == (set(), {"typo"})


def test_new_work_beside_a_reverts_conflict_is_an_attempt(desk):
    attempt = desk.commit("N1: work", "README=mine")
    desk.merge_main("README")
    desk.commit("Merge main", "README=both")
    desk.commit(f"Revert it\n\nThis reverts commit {attempt}.", "README=theirs", "needs/Delta")
    assert desk.push() == ["which_node"]


def test_tidy_keeps_peoples_trailers_as_trailers(desk):
    signed, helped = "Signed-off-by: ada <ada@example.com>", "Co-authored-by: bo <bo@example.com>"
    desk.commit(f"N1: part 1\n\nWhy.\n\n{helped}\n{signed}", "has/Alpha")
    desk.commit(f"N1: part 2\n\n(cherry picked from commit abc)\n{signed}", "more")
    desk.push()
    assert desk.say("tidy") == ["tidied"]
    trailers = desk.git("log", "-1", "--format=%(trailers)", desk.world.head)
    assert trailers.splitlines() == [helped, signed, "Mikado-Node: N1"]
    message = desk.world.git.commit(desk.world.head).message
    assert ("Why." in message, "cherry picked" in message, message.count(signed)) == (True, True, 1)


def test_tidy_keeps_the_bots_own_message_whatever_the_title(exploring):
    desk = exploring
    desk.say("rename N1 Drop @cached, as in #12")
    desk.work("N1: alpha", "has/Alpha")
    desk.say("approve", "level 1")
    desk.say("replay N1")
    message = desk.world.git.commit(desk.world.head).message
    assert desk.say("tidy") == ["tidied"]
    assert desk.world.git.commit(desk.world.head).message == message
