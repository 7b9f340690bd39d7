import pytest

from mikado.graph import edit
from mikado.tracker import combining
from tests.support.world import PATH


def with_graph(graph):
    return f"{PATH}={graph.text}"


def faults(office, pull):
    return combining.problems(office.git, PATH, office.head(pull), office.branches[pull.base])


@pytest.mark.parametrize(
    ("message", "title"),
    [("N2: add it", ""), ("Add it\n\nMikado-Node: work/N2", ""), ("Add it", "n2: Beta")],
)
def test_naming_a_node_joins_and_a_green_leaf_gets_only_its_tick(office, message, title):
    pull = office.open("leaf", message, "has/Beta", title=title, by="bob")
    assert office.graph(pull).text == edit.tick(office.graph(), "N2").text
    assert pull.heard == []
    assert f"bob in #{pull.number}" in office.status(office.home)
    assert "review and merge" in office.status(pull)


def test_a_tick_joins_and_so_does_try(office):
    ticked = office.open("one", "Add it", "has/Alpha", with_graph(edit.tick(office.graph(), "N1")))
    tried = office.open("two", "Add it", "has/Beta")
    assert (office.shared.pull(ticked.number).ticks, tried.state) == (("N1",), None)
    assert office.say(tried, "try N2", by="stranger") == ["not_allowed"] and tried.state is None
    office.say(tried, "try N2")
    assert office.graph(tried).done == {"N2"}


@pytest.mark.parametrize("message", ["fix: N1", "N9: no such node", "X\n\nMikado-Node: other/N1"])
def test_other_pull_requests_stay_undisturbed(office, message):
    before = office.shared
    pull = office.open("other", message, "needs/Zeta")
    assert (pull.state, pull.heard, office.shared) == (None, [], before)


def test_a_refactoring_that_finishes_in_one_pull_request_shares_nothing(empty):
    first = empty.begin("Alpha", attempts=True, level=3)
    empty.merge(first)
    assert "finished" in first.heard and (empty.known, empty.home) == ({}, None)


def test_work_waits_for_its_prerequisites_and_goes_on_when_they_merge(office):
    office.say(office.home, "link N2 requires N1, N3")
    office.merge(office.bots[0])
    early = office.open("two", "N2: add it", "has/Beta")
    assert early.heard == ["not_a_leaf"] and "**N1**" in [*early.said.values()][-1]
    office.merge(office.open("three", "N3: add it", "has/Gamma"))
    assert early.heard == ["not_a_leaf"]
    assert "**Next:** wait for **N1** to merge" in office.status(early)
    office.merge(office.open("one", "N1: add it", "has/Alpha"))
    assert office.graph(early).done == {"N1", "N2", "N3"}


def test_a_branch_from_before_the_graph_gets_it(empty):
    old = empty.branches["main"]
    empty.merge(empty.begin("Alpha"))
    assert empty.graph(empty.open("one", "N1: add it", "has/Alpha", start=old)).done == {"N1"}


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_branch_that_goes_on_after_its_merge_gets_no_tick_for_old_attempts(empty, method):
    office, first = empty, empty.begin("Alpha", "Beta", "Gamma", attempts=True)
    office.push(first, "N1: add it", "has/Alpha", "both=1\n")
    office.merge(first, method)
    unrelated = office.open("notes", "Write notes", "notes", start=office.head(first))
    assert unrelated.state is None
    pull = first
    for node, name in (("N2", "Beta"), ("N3", "Gamma")):
        done, files = office.graph().done, (f"has/{name}", f"both={name}\n")
        pull = office.open("work", f"{node}: add it", *files, start=office.head(pull))
        assert (pull.heard, office.shared.pull(pull.number).nodes) == ([], (node,))
        office.merge(pull)
        assert office.graph().done == done | {node}
        assert office.git.text(office.branches["main"], "both") == f"{name}\n"


@pytest.mark.parametrize(
    ("message", "file", "done", "heard"),
    [
        ("N1: add it", "has/Alpha", {"N1"}, []),
        ("N1: add it", "has/Alpha=amended", {"N1"}, []),
        ("N2: add that", "has/Beta", {"N2"}, []),
        ("N1: add it", "needs/Ledger", set(), ["gate_two"]),
    ],
)
def test_a_force_push_that_drops_the_tick_is_judged_anew(office, message, file, done, heard):
    pull = office.open("one", "N1: add it", "has/Alpha")
    office.branches["one"] = office.branches["main"]
    assert (office.push(pull, message, file), office.graph(pull).done) == (heard, done)


def test_the_goals_leaf_can_be_amended_too(empty):
    empty.merge(empty.begin("Alpha"))
    empty.merge(empty.open("one", "N1: add it", "has/Alpha"))
    pull = empty.open("last", "goal: use it", "needs/Alpha")
    empty.branches["last"] = empty.branches["main"]
    empty.push(pull, "goal: use it", "needs/Alpha=amended")
    assert "goal" in empty.graph(pull).done


def test_a_closed_pull_requests_branch_gets_no_tick_for_what_was_reverted_there(office):
    old = office.open("one", "Prepare", "prepared", title="N1: alpha")
    office.push(old, "N2: try", "needs/Ledger")
    office.say(old, "discard")
    office.close(old)
    new = office.open("two", "N3: add it", "has/Gamma", start=office.head(old))
    assert (office.graph(new).done, new.heard) == ({"N1", "N3"}, [])


def test_a_tick_that_the_base_has_made_too_early_fails_the_check_until_it_is_not(office):
    leaf = office.open("one", "N1: add it", "has/Alpha")
    office.say(office.home, "add Prepare under N1")
    office.merge(office.bots[0])
    assert leaf.heard == ["ticked_too_early"]
    assert "before {N4}" in faults(office, leaf)[0].message
    office.merge(office.open("four", "N4: prepare", "prepared"))
    assert faults(office, leaf) == []
    office.merge(leaf)
    assert office.graph().valid and office.graph().done == {"N1", "N4"}


def test_two_graphs_that_could_be_meant_are_asked_about_once(office):
    office.merge(office.begin("Delta", branch="second"))
    pull = office.open("one", "N1: add it", "has/Alpha")
    office.look(pull)
    assert (pull.heard, pull.state) == (["which_refactoring"], None)
    office.push(pull, "Say which\n\nMikado-Node: work/N1")
    assert office.graph(pull).done == {"N1"}
    assert office.graph(pull, "docs/mikado/second.mikado.md").done == set()


def test_ids_are_unique_and_one_cause_is_one_node(office):
    one = office.open("one", "N1: try", "needs/Ledger", "needs/Clock")
    two = office.open("two", "N3: try", "needs/Ledger", "needs/Queue")
    for pull in (one, two):
        office.say(pull, "approve")
    assert "Ledger" in office.status(office.home) and "Clock" in office.status(two)
    office.merge(two)
    office.merge(one)
    graph = office.graph()
    [ledger] = [node.id for node in graph.nodes.values() if "Ledger" in node.title]
    assert graph.valid and len(graph.nodes) == 7
    assert graph.depends_on("N1", ledger) and graph.depends_on("N3", ledger)


def test_a_node_can_be_done_before_its_discovery_merges(office):
    finder = office.open("one", "N1: try", "needs/Ledger")
    office.say(finder, "approve")
    assert "go on here with **N4**:" in office.status(finder)
    doer = office.open("four", "N4: add it", "has/Ledger", by="bob")
    assert "go on here" not in office.status(finder)
    office.merge(doer)
    assert "`/mikado replay N1`" in office.status(finder)
    office.merge(finder)
    assert office.graph().valid and office.graph().done == {"N4"}


def test_a_conflict_in_code_is_left_to_people(office):
    one = office.open("one", "N2: add it", "has/Beta", "both=one\n")
    two = office.open("two", "N1: add it", "has/Alpha", "both=two\n")
    office.say(two, "reopen N1", "add Prepare under N1")
    head = office.head(two)
    office.merge(one)
    assert (office.head(two), two.heard[-1]) == (head, "base_not_merged")
    assert office.look(two) == []


def test_a_merge_that_would_be_red_is_not_pushed(office):
    office.world.outcome_of = lambda files: "red" if {"x", "y"} <= set(files) else None
    one, two = office.open("one", "N2: add it", "x"), office.open("two", "N1: add it", "y")
    office.say(two, "reopen N1", "add Prepare under N1")
    head = office.head(two)
    office.merge(one)
    assert (office.head(two), two.heard[-1]) == (head, "base_not_merged")


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_stacked_leaf_survives_the_merge_below_it(office, method):
    lower = office.open("one", "N1: add it", "has/Alpha", "both=first\n")
    upper = office.open("two", "N2: add it", "has/Beta", "both=second\n", base="one")
    office.merge(lower, method)
    office.merge(upper)
    assert office.graph().done == {"N1", "N2"}
    assert office.git.text(office.branches["main"], "both") == "second\n"
    assert [office.shared.pull(pull.number).ticks for pull in (lower, upper)] == [("N1",), ("N2",)]


def test_resume_in_a_new_pull_request_has_the_saved_attempts(explored):
    pull = explored.open("more", "Go on", "notes")
    assert explored.say(pull, "resume") == ["joined"]
    explored.say(pull, "replay N2")
    assert explored.graph(pull).done == {"N2"}


def test_a_pull_request_that_reverts_a_merged_leaf_reopens_its_node(explored):
    office, git = explored, explored.git
    leaf = office.open("one", "N1: add it", "has/Alpha")
    work = git.commit(office.head(leaf)).parents[0]
    office.merge(leaf, "merge")
    main, message = office.branches["main"], f'Revert "N1: add it"\n\nThis reverts commit {work}.\n'
    undone = git.new_commit(git.delete(main, "has/Alpha"), [main], message, git.commit(work).author)
    revert = office.open("undo", "Say why", "notes", start=undone)
    assert revert.heard == ["leaf_taken_back"]
    office.merge(revert)
    office.say(office.home, "level 3")
    assert [pull.title[:2] for pull in office.bots] == ["N2", "N3"]


def test_a_leaf_on_a_merged_branch_that_was_kept_is_told_to_move(office):
    lower = office.open("one", "N1: add it", "has/Alpha")
    upper = office.open("two", "N2: add it", "has/Beta", base="one")
    office.merge(lower, delete=False)
    assert "change this pull request's base to `main`" in office.status(upper)
    office.merge(upper)
    assert "nobody yet" in next(
        row for row in office.status(office.home).split("\n") if "| **N2" in row
    )
