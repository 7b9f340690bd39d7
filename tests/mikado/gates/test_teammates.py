"""Each commit is judged for its own author and node."""

import pytest

from tests.support.world import PATH


@pytest.mark.parametrize("one_push", [False, True])
@pytest.mark.parametrize("ticks", [False, True])
@pytest.mark.parametrize("second", ["ada", "bob"])
def test_a_sound_leaf_on_a_red_one_is_neither_blamed_nor_lost(desk, second, ticks, one_push):
    red = desk.by("bob").commit("N1: alpha", "needs/Gamma", tick="N1" if ticks else None)
    desk.push(seen=not one_push)
    sound = desk.by(second).commit("N2: beta", "has/Beta", tick="N2" if ticks else None)
    assert desk.push() == ["gate_two"]
    undone, stays = desk.said[-1].split("It stays on the branch")
    assert (red[:7] in undone, sound[:7] in undone, sound[:7] in stays) == (True, False, True)
    desk.say("approve")
    assert (desk.graph.done, desk.files) == ({"N2"}, {"has/Beta"})
    assert desk.graph.nodes["N1"].children == ("N3",)
    assert desk.say("tidy") == ["tidied"]
    assert "N1: alpha" not in desk.subjects


def test_two_red_leaves_each_get_their_own_errors(desk):
    desk.by("bob").work("N1: alpha", "needs/Gamma")
    desk.by("ada").work("N2: beta", "needs/Delta")
    assert "Delta" not in desk.said[-1]
    assert desk.say("approve") == ["approved", "gate_two"]
    desk.say("approve")
    nodes = desk.graph.nodes
    assert ["Gamma" in nodes["N3"].title, nodes["N3"].parent] == [True, "N1"]
    assert ["Delta" in nodes["N4"].title, nodes["N4"].parent] == [True, "N2"]
    assert desk.files == set()


def test_the_saved_attempt_holds_only_its_own_commits_and_author(desk):
    desk.by("bob").work("N1: alpha", "needs/Gamma")
    desk.by("ada").work("N2: beta", "has/Beta")
    desk.by("bob").work("More of it", "has/Alpha")
    desk.say("approve")
    assert desk.files == {"has/Beta"}
    desk.by("ada").work("N3: gamma", "has/Gamma")
    desk.say("replay N1")
    assert desk.files == {"has/Alpha", "has/Beta", "has/Gamma", "needs/Gamma"}
    assert desk.world.git.commit(desk.world.head).author.name == "bob"


@pytest.mark.parametrize("before", [False, True])
def test_a_teammates_unrelated_commit_outlasts_an_attempt_while_exploring(exploring, before):
    desk, work = exploring, [("bob", "N1: alpha", "needs/Gamma"), ("ada", "Fix a typo", "typo")]
    for person, *commit in reversed(work) if before else work:
        desk.by(person).work(*commit)
    desk.say("approve")
    assert desk.files == {"typo"}


def test_a_teammate_may_complete_an_attempt(desk):
    desk.by("bob").work("N1: alpha", "needs/Gamma")
    desk.by("ada").work("Add what it lacks", "has/Gamma")
    assert desk.graph.done == {"N1"}


def test_a_leaf_that_comes_too_early_does_not_take_a_sound_one_along(desk):
    desk.say("add Clean up", "link N3 requires N1")
    desk.by("bob").work("N3: clean up", "clean")
    assert desk.by("ada").work("N2: beta", "has/Beta") == ["not_a_leaf"]
    desk.say("discard")
    assert (desk.graph.done, desk.files) == ({"N2"}, {"has/Beta"})


def test_each_try_binds_its_speaker_alone(desk):
    desk.by("ada").say("try N1")
    desk.by("bob").say("try N2")
    desk.by("eve").work("Fix a typo", "typo")
    assert desk.graph.done == set()
    desk.by("bob").work("Beta", "has/Beta")
    assert desk.graph.done == {"N2"}
    desk.by("ada").work("Alpha", "has/Alpha")
    assert desk.graph.done == {"N1", "N2"}


def test_a_try_does_not_relabel_what_a_teammate_has_named(desk):
    desk.by("bob").work("N1: alpha", "needs/Gamma")
    assert desk.by("ada").say("try N2") == ["try_noted"]
    assert desk.world.state.pending.attempt.node == "N1"


def test_anyone_may_name_an_attempt_that_names_no_node(desk):
    assert desk.by("bob").work("Work", "needs/Gamma") == ["which_node"]
    assert desk.by("ada").say("try N2") == ["gate_two"]
    assert desk.world.state.pending.attempt.node == "N2"


@pytest.mark.parametrize(("committer", "done"), [("ada", {"N1"}), ("bob", set())])
def test_an_address_that_github_does_not_know_counts_only_if_it_is_the_only_one(
    desk, committer, done
):
    desk.world.logins = {committer: None}
    desk.say("try N1")
    desk.by(committer).work("Work", "has/Alpha")
    assert desk.graph.done == done


def test_gate_two_and_retry_name_the_persons_commit_and_not_the_tick(desk):
    leaf = desk.commit("N1: alpha", "has/Alpha")
    desk.push()
    desk.say("retry")
    assert f"I built {leaf[:7]} again" in desk.said[-1]
    desk.say("add Clean up")
    desk.pull()
    desk.commit("N3: clean up", "clean")
    red = desk.commit("N2: beta", "needs/Gamma")
    desk.push()
    assert f"I took {red[:7]}" in desk.said[-1]


def test_a_commit_for_another_graphs_node_ticks_nothing(desk):
    text = (desk.tree / PATH).read_text().replace("Anyone can pay", "Mail goes out")
    desk.git("checkout", "-b", "other", desk.world.base)
    (desk.tree / "other.mikado.md").write_text(text)
    desk.commit("mikado-graph: another graph")
    theirs = desk.commit("N1: the mailer", "mailer")
    desk.git("checkout", "--detach", desk.world.head)
    desk.git("cherry-pick", theirs)
    desk.commit("The clock\n\nMikado-Node: other/N2", "clock")
    desk.push()
    desk.git("merge", "other")
    desk.push()
    assert desk.graph.done == set()
    desk.work("Beta\n\nMikado-Node: work/N2", "has/Beta")
    assert desk.graph.done == {"N2"}


@pytest.mark.parametrize("how", ["git revert", "by hand", "after an edit", "with its tick"])
def test_a_landed_leaf_that_is_reverted_is_open_again(desk, how):
    desk.say("add Clean up", "link N3 requires N1")
    desk.pull()
    leaf = desk.commit("N1: alpha", "has/Alpha", tick="N1" if how == "with its tick" else None)
    desk.push()
    if how == "after an edit":
        desk.work("N3: clean up", "has/Alpha=better")
    desk.by("bob").pull()
    if how in ("git revert", "with its tick"):
        desk.git("revert", leaf)
    else:
        desk.git("rm", "has/Alpha")
        desk.commit("Not this way" if how == "by hand" else 'Revert "N1: alpha"')
    assert desk.push() == ["leaf_taken_back"]
    assert (desk.graph.done, desk.graph.valid) == (set(), True)


def test_a_revert_after_the_goal_opens_the_refactoring_again(desk):
    leaf = desk.commit("N1: alpha", "has/Alpha")
    desk.push()
    desk.say("done N2", "done goal")
    desk.pull()
    desk.git("revert", leaf)
    assert desk.push() == ["leaf_taken_back"]
    assert (desk.graph.done, desk.world.state.refactoring.phase) == ({"N2"}, "executing")


def test_later_work_in_a_leafs_files_does_not_reopen_it(desk):
    desk.work("N1: alpha", "has/Alpha", "shim")
    desk.pull()
    desk.git("rm", "shim")
    desk.commit("Drop the shim")
    assert desk.push() == []
    assert desk.graph.done == {"N1"}


@pytest.mark.parametrize("backed_out", [False, True])
def test_a_leaf_that_was_pushed_before_resume_is_ticked(desk, backed_out):
    world = desk.world
    world.base, world.state = world.head, None
    desk.work("N1: alpha", "has/Alpha")
    if backed_out:
        desk.git("revert", "HEAD")
        desk.push()
    desk.say("resume")
    assert ("work for **N1**" in desk.said[-1]) != backed_out
    desk.say("level 1")
    assert desk.graph.done == (set() if backed_out else {"N1"})


@pytest.mark.parametrize("then", ["merge", "rebase", "pull"])
def test_a_sound_leaf_stays_apart_whatever_moves_the_branch(desk, then):
    before, world = desk.world.head, desk.world
    desk.by("bob").work("N1: alpha", "needs/Gamma")
    if then == "pull":
        desk.git("reset", "--hard", before)
    desk.by("ada").commit("N2: beta", "has/Beta")
    if then == "rebase":
        world.base = world.commit(world.base, {"base/news": ""}, "Elsewhere", by="grace")
        desk.git("rebase", world.base)
    else:
        desk.merge_main() if then == "merge" else desk.pull()
    desk.push()
    desk.say("approve")
    assert (desk.graph.done, desk.files - {"base/news"}) == ({"N2"}, {"has/Beta"})
    assert desk.graph.nodes["N1"].children == ("N3",)
