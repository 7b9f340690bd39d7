import pytest

from mikado.model.jobs import Delivery
from tests.support.office import METHODS


def test_take_applies_the_attempt_and_says_who_has_a_node(explored):
    home = explored.home
    assert explored.say(home, "take n2", by="bob") == ["taken_now"]
    [pull] = explored.bots
    assert explored.graph(pull).done == {"N2"}
    assert explored.say(home, "take N2") == ["taken_already"]
    assert f"bob in #{pull.number}" in [*home.said.values()][-1]
    assert explored.say(home, "take goal") == ["open_prerequisites"]
    assert explored.say(home, "take N1", by="stranger") == ["not_allowed"]


def test_what_is_taken_without_an_attempt_is_ticked_for_any_push(office):
    office.say(office.home, "take N1")
    [pull] = office.bots
    assert office.graph(pull).done == set()
    office.push(pull, "Add it", "has/Alpha")
    assert office.graph(pull).done == {"N1"}


def test_a_taken_attempt_that_is_red_goes_to_gate_two_there(empty):
    first = empty.begin("Alpha")
    empty.push(first, "N1: try", "needs/Ledger")
    empty.say(first, "discard")
    empty.merge(first)
    empty.say(empty.home, "take N1")
    [pull] = empty.bots
    assert pull.heard == ["gate_two"]
    empty.say(pull, "approve")
    empty.merge(pull)
    assert empty.graph().true_leaves() == ("N2",)


def test_edits_share_one_pull_request_while_it_is_open(office):
    home = office.home
    assert office.say(home, "add Clean up", "link N4 requires N1")[-1] == "edits_proposed"
    office.merge(office.open("one", "N1: add it", "has/Alpha"))
    office.say(home, "rename N2 Beta exists", "done N3", "reopen N1")
    assert office.say(home, "drop N7") == ["no_such_node"]
    [edits] = office.bots
    assert "N4" not in office.graph().nodes
    office.merge(edits)
    graph = office.graph()
    assert (graph.done, graph.nodes["N2"].title) == ({"N3"}, "Beta exists")
    assert graph.nodes["N4"].requires == ("N1",)
    office.say(home, "drop N4", "add Again")
    assert list(office.graph(office.bots[0]).nodes)[-1] == "N5"


def test_a_plan_is_imported_with_ids_that_no_pull_request_has(office):
    finder = office.open("one", "N1: try", "needs/Ledger")
    office.say(finder, "approve")
    office.home.description = "Ours:\n\n- [ ] Tidy up\n  - [x] List the callers\n"
    assert office.say(office.home, "import") == ["imported", "edits_proposed"]
    assert list(office.graph(office.bots[0]).nodes)[-2:] == ["N5", "N6"]
    office.merge(office.open("plan", "Write a plan", "PLAN.md=- [ ] Tidy up\n- [ ] Announce it\n"))
    assert office.say(office.home, "import PLAN.md") == ["imported", "edits_proposed"]
    assert office.say(office.home, "import nowhere.md") == ["not_imported"]
    for pull in (*office.bots, finder):
        office.merge(pull)
    graph = office.graph()
    assert (graph.valid, graph.done, len(graph.nodes)) == (True, {"N6"}, 8)
    assert (graph.nodes["N6"].parent, graph.nodes["N7"].title) == ("N5", "Announce it")


def test_the_goals_test_counts_once_it_has_merged_and_the_home_shows_its_result(office):
    home = office.home
    office.say(home, "prove test -e wrong")
    office.close(office.bots[0])
    office.say(home, "prove test -e first")
    office.say(home, "prove test -e has/Beta")
    [edits], early = office.bots, office.open("one", "N1: add it", "has/Alpha")
    assert (edits.heard, early.heard, office.shared.refactoring.proof) == ([], [], "")
    office.merge(edits)
    assert "test fails:** `test -e has/Beta`" in office.status(home)
    office.merge(office.open("two", "N2: add it", "has/Beta"))
    assert "test passes" in office.status(home) and home.heard[-1] == "proof_passes_early"
    office.close(early)
    office.say(home, "drop rest", "done goal")
    office.merge(office.bots[0])
    assert home.heard[-1] == "all_merged" and "goal's test" not in office.status(home)


def test_an_edit_that_just_missed_the_merge_gets_another_pull_request(office):
    office.say(office.home, "add First")
    [edits] = office.bots
    merged = office.head(edits)
    office.say(office.home, "add Second")
    edits.last, edits.status = (merged, office.branches["main"]), "merged"
    office.branches["main"] = office.merged(edits, "squash")
    office.look(edits)
    office.merge(office.bots[0])
    assert office.graph().valid and office.graph().nodes["N5"].title == "Second"


@pytest.mark.parametrize(("level", "at_once"), [(2, 1), (3, 3)])
def test_the_bot_opens_leaves_as_others_merge_until_the_goal_is_reached(explored, level, at_once):
    explored.say(explored.home, f"level {level}")
    assert len(explored.bots) == at_once
    for method in (*METHODS, "squash"):
        assert 0 < len(explored.bots) <= at_once
        explored.merge(explored.bots[-1], method)
    assert explored.home.heard == ["home_level", "all_merged"] and not explored.bots


def test_the_level_and_the_budget_outlive_the_merge(empty):
    def agent(job):
        name = {"N1": "Alpha", "N2": "Beta"}.get(job.briefing.node)
        commit = name and empty.world.commit(job.base, {f"has/{name}": ""}, "attempt at it")
        return Delivery("finished", commit, tokens=100)

    empty.world.agent = agent
    first = empty.begin("Alpha", "Beta", level=2)
    assert first.heard[-1] == "leaf_landed"
    empty.merge(first)
    [leaf] = empty.bots
    assert empty.graph(leaf).done == {"N1", "N2", "goal"}
    assert (empty.shared.refactoring.level, empty.shared.refactoring.delegation.tokens) == (2, 300)


def test_a_false_leaf_of_the_bots_goes_to_the_graphs_pull_request(empty):
    first = empty.begin("Alpha", "Beta", attempts=True)
    empty.merge(first)
    empty.world.outcome_of = lambda files: None
    missing = empty.world.missing
    empty.world.missing = lambda commit: (
        missing(commit)
        + ["Ledger"]
        * ("has/Alpha" in empty.git.files(commit) and "has/Ledger" not in empty.git.files(commit))
    )
    assert empty.say(empty.home, "level 3") == ["home_level", "false_leaf_found"]
    for pull in empty.bots:
        empty.merge(pull)
    assert empty.home.heard[-1] == "leaf_for_people" and empty.graph().true_leaves() == ("N3",)
    empty.merge(empty.open("ledger", "N3: add it", "has/Ledger"))
    assert empty.graph(empty.bots[0]).done == {"N1", "N2", "N3"}
    assert empty.home.heard.count("leaf_for_people") == 1


@pytest.mark.parametrize("how", ["untouched", "pushed to", "replayed"])
def test_a_leaf_whose_code_conflicts_is_made_anew_or_else_handed_over(empty, how):
    office, git = empty, empty.git

    def work(base, node):
        text = f"{git.text(base, 'both') or ''}{node}\n"
        return {f"has/{ {'N1': 'Alpha', 'N2': 'Beta'}.get(node) }": "", "both": text}

    def agent(job):
        commit = office.world.commit(job.base, work(job.base, job.briefing.node), "attempt at it")
        return Delivery("finished", commit, tokens=1)

    first = office.begin("Alpha", "Beta")
    office.merge(first)
    for node in ("N1", "N2") if how == "replayed" else ():
        files = (f"{path}={text}" for path, text in work(office.head(first), node).items())
        office.world.outcome_of = lambda files: "red" if "both" in files else None
        office.say(attempt := office.open(node, f"{node}: try", *files), "discard")
        office.close(attempt)
    office.world.outcome_of = lambda files: None
    office.world.agent = None if how == "replayed" else agent
    office.say(office.home, "level 3")
    one, two = office.bots
    if how == "pushed to":
        office.push(two, "Polish", "polished")
    before = office.head(two)
    office.merge(one)
    office.look(office.home)
    if how == "untouched":
        assert (office.home.heard[1:], two.heard, office.bots) == (["leaf_made_again"], [], [two])
        assert "review and merge" in office.status(two)
        office.merge(two, "rebase")
        assert git.text(office.branches["main"], "both") == "N1\nN2\n"
        assert office.graph().done == {"N1", "N2"}
    else:
        assert (office.home.heard[1:], office.head(two)) == (["leaf_conflicts"], before)


def test_a_leaf_that_another_pull_request_has_done_is_told_to_close(explored):
    explored.say(explored.home, "level 2")
    [leaf], theirs = explored.bots, explored.open("mine", "N1: my way", "has/Alpha")
    assert f"**N1**: me in #{leaf.number}" in explored.status(theirs)
    explored.merge(theirs)
    assert "**Next:** close this" in explored.status(leaf)


def test_a_closed_leaf_is_not_opened_again_unasked(explored):
    explored.say(explored.home, "level 2")
    explored.close(explored.bots[0])
    explored.say(explored.home, "stop", "resume", "level 3")
    assert "pull_rejected" in explored.home.heard
    assert [pull.title[:2] for pull in explored.bots] == ["N2", "N3"]
    assert explored.say(explored.home, "take N1") == ["taken_now"]


def test_stop_halts_the_bot_everywhere(explored):
    pull = explored.open("one", "Begin", "notes", title="N1: alpha")
    explored.say(explored.home, "level 2")
    explored.say(explored.home, "stop")
    explored.merge(explored.bots[0])
    assert explored.push(pull, "N3: try", "needs/Ledger") == [] and explored.bots == []
    assert explored.say(explored.home, "take N3") == ["stopped"]


def test_resume_on_an_issue_adopts_a_graph_unless_it_has_a_home(office):
    other = office.issue()
    assert office.say(other, "resume nothing") == ["which_graph"]
    assert office.say(other, "resume work") == ["tracked_elsewhere"]
    office.known.clear()
    assert office.say(other, "resume work", "take N1") == ["at_home", "taken_now"]


@pytest.mark.parametrize("method", METHODS)
def test_the_first_pull_request_goes_on_after_each_ship(empty, method):
    first = empty.begin("Alpha", "Beta", "Gamma")
    assert empty.say(first, "ship") == ["nothing_to_ship"]
    empty.push(first, "N1: try", "needs/Ledger")
    empty.say(first, "discard")
    for node, name, text in (("N1", "Alpha", "one"), ("N2", "Beta", "two")):
        empty.push(first, f"{node}: add it", f"has/{name}", f"both={text}\n")
        assert empty.say(first, "ship") == ["shipped"]
        assert empty.say(first, "ship") == ["shipping_already"]
        empty.push(first, "Go on", f"both={text} and more\n")
        empty.merge(empty.bots[0], method)
        assert node in empty.graph().done and empty.graph().valid and empty.can_merge(first)
        assert empty.git.text(empty.branches["main"], "both") == f"{text}\n"
    assert empty.home is None and "needs/Ledger" not in empty.git.files(empty.branches["main"])
    empty.close(first)
    assert "Gamma" in empty.status(empty.home)


@pytest.mark.parametrize("method", METHODS)
def test_a_team_that_rebases_can_still_do_so_after_a_conflict_in_the_graph(empty, method):
    empty.merge(empty.begin("Alpha", "Beta"), method)
    finder = empty.open("one", "N1: try", "needs/Ledger")
    theirs = empty.head(finder)
    empty.say(finder, "approve")
    before = empty.head(finder)
    empty.merge(empty.open("two", "N2: add it", "has/Beta"), method)
    assert empty.git.is_ancestor(theirs if method == "rebase" else before, empty.head(finder))
    empty.merge(finder, method)
    assert empty.graph().valid and empty.graph().true_leaves() == ("N3",)


@pytest.mark.parametrize("how", ["amended code", "amended merge", "other graph", "later commit"])
def test_replacing_its_own_commits_the_bot_drops_nobodys_work(empty, how):
    """An amended commit still has the bot as its author."""
    office, git = empty, empty.git
    office.merge(office.begin("Alpha", "Beta", "Gamma"), "rebase")
    path = "docs/mikado/other.mikado.md" if how == "other graph" else "precious"
    pull = office.open("one", "N1: try", "needs/Ledger")
    office.say(pull, "approve")
    last, theirs = git.commit(office.head(pull)), None
    if how == "amended merge":
        office.merge(office.open("notes", "Notes", "notes"))
        theirs = office.branches["main"]
    tree = git.merge(git.merge_base(last.sha, theirs), last.sha, theirs) if theirs else last.sha
    parents = [last.sha, theirs] if theirs else last.parents
    office.branches["one"] = (
        office.world.commit(last.sha, {path: "mine"}, "More")
        if how == "later commit"
        else git.new_commit(git.write(tree, path, b"mine"), parents, last.message, last.author)
    )
    office.look(pull)
    before = office.head(pull)
    office.merge(office.open("two", "N2: add it", "has/Beta"), "rebase")
    assert office.head(pull) != before and office.can_merge(pull)
    assert git.is_ancestor(before, office.head(pull))
    assert git.text(office.merged(pull, "squash"), path) == "mine"
