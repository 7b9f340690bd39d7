import json
from itertools import islice

import pytest

from mikado.graph.model import GOAL, Node
from mikado.graph.reader import MAX_BYTES, parse
from mikado.graph.scanner import MAX_NODES
from tests.mikado.graph.texts import HABITS, PLAIN, SAMPLES, SHA, file, meaning, node

EXPECTED = json.loads((SAMPLES / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_samples_get_their_verdicts(name):
    graph, expected = parse((SAMPLES / name).read_bytes()), EXPECTED[name]
    assert graph.valid == expected["valid"]
    if graph.valid:
        assert len(graph.nodes) - 1 == expected["nodes"]
        assert [id for id in graph.true_leaves() if id != GOAL] == expected["leaves"]
    elif lines := expected["error_on_one_of_lines"]:
        assert {problem.line for problem in graph.errors} <= set(lines)


def test_a_node_holds_what_the_file_says():
    assert parse(PLAIN).nodes["N2"] == Node(
        id="N2",
        title="Remove the client",
        parent=GOAL,
        requires=("N1", "N3"),
        discovered_by=SHA,
        error="a.py:4: unused once {N1} is done",
        line=14,
    )


def test_the_questions_of_the_method():
    graph = parse(PLAIN)
    assert graph.order() == ("N4", "N3", "N1", "N2", GOAL)
    assert graph.true_leaves() == ("N3",)
    assert graph.done == {"N4"}
    assert (graph.prerequisites("N3"), graph.open_prerequisites("N3")) == (("N4",), ())
    assert graph.depends_on("N2", "N4")
    assert not graph.depends_on("N4", "N2")
    assert not graph.depends_on("N2", "N2")
    assert [graph.find(text) for text in ("{n1}", " Goal", "N9")] == ["N1", GOAL, None]
    assert list(islice(graph.fresh_ids(), 2)) == ["N5", "N6"]
    assert parse(file(node("A", mark="x"))).true_leaves() == (GOAL,)


@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_does_not_change_the_meaning(habit):
    text = HABITS[habit](PLAIN)
    graph = parse(text.encode())
    assert graph.problems == ()
    assert meaning(graph) == meaning(parse(PLAIN))
    assert graph.text == text


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("[ ] Goal: Pay anyone", "[ ] Goal:", 4, "no title"),
        ("[ ] Goal:", "│ [ ] Goal:", 4, "goal has no rail"),
        ("[ ] Goal:", "Goal:", 5, "no goal"),
        ("[ ] Goal:", "[ ]", 5, "no goal"),
        ("[ ] Goal:", "[ ] {N0} Goal:", 4, "takes no id"),
        ("[ ] Goal:", node("N9") + "[ ] Goal:", 4, "above the goal"),
        ("{N2} Remove the client", "{N2}", 14, "no title"),
        ("{N2}", "{N 2}", 14, "not an id"),
        ("{N2}", "{Goal}", 14, "kept for the goal"),
        ("{N2}", "N2", 14, "no id"),
        ("{N2}", "{N2", 14, "no id"),
        ("{N2}", "{N4}", 14, "already used on line 11"),
        ("[ ] {N2}", "{N2}", 14, "does not start with `[ ]`"),
        ("[ ] {N2}", "(x) {N2}", 14, "does not start with `[ ]`"),
        ("[ ] {N2}", "[ {N2}", 14, "does not start with `[ ]`"),
        ("[ ] {N2}", "[done] {N2}", 14, "unknown mark"),
        ("[ ] {N2}", "[✔️] {N2}", 14, "unknown mark"),
        ("[ ] {N2}", "- [ ] {N2}", 14, "Remove the bullet"),
        ("│ [ ] {N2}", "# Later\n│ [ ] Later {N2}", 15, "no id"),
        ("│ [ ] {N2}", "[ ] {N2}", 14, "no rail"),
        ("│ [ ] {N2}", "  [ ] {N2}", 14, "no rail"),
        ("│ [ ] {N2}", "> │ [ ] {N2}", 14, "does not start with"),
        ("│ │ │ [x]", "│ │ │ │ [x]", 11, "skips a level"),
        ("[ ] {N1}", "[x] {N1}", 5, "ticked before {N3}"),
        ("{N1}, {N3}", "{N1}, {N8}, N9", 15, "{N8}, {N9}, which the graph does not have"),
        ("{N1}, {N3}", "{N1} (first), {N8}", 15, "{N8}, which the graph does not have"),
        ("{N1}, {N3}", "{N2}", 15, "cycle: {N2} → {N2}"),
        ("{N1}, {N3}", "{goal}", 15, "cycle: the goal → {N2} → the goal"),
        ("Create the port", "Create it requires: {N1}", 8, "cycle: {N1} → {N3} → {N1}"),
        (f"{SHA}]\n│   [parent-error: a.py:4", "HEAD]\n│   [parent-error: a", 16, '"HEAD"'),
        ("a.py:2: no module]", "]", 10, "empty parent-error"),
        ("no module]", "no module", 10, "unclosed parent-error"),
    ],
)
def test_one_fault_gives_one_error_on_its_line(old, new, line, words):
    assert old in PLAIN
    (problem,) = parse(PLAIN.replace(old, new)).errors
    assert problem.line == line
    assert words in problem.message


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("requires: {N1}", "depends on: {N1}", "adds no edge"),
        ("│ [ ] {N2}", "│     [ ] {N2}", "only rails count"),
        ("no package]", "no package]\n│   requires: {N5}", "fewer rails"),
        ("│ │ │ [x] {N4} Create the package\n", "", "more than one discovered-by"),
    ],
)
def test_what_may_be_misread_gets_a_warning(old, new, words):
    graph = parse(PLAIN.replace(old, new) + node("N5", mark="x"))
    assert graph.valid
    assert any(words in problem.message for problem in graph.problems)


@pytest.mark.parametrize("indent", ["   ", "            "])
def test_indentation_must_line_up(indent):
    text = file(node("A"), node("B", depth=2), node("C")).replace("│ [ ] {C}", indent + "[ ] {C}")
    assert [problem.line for problem in parse(text.replace("│", " ")).errors] == [8]


def test_all_problems_come_at_once_in_file_order():
    text = file(
        node("A", requires="{B}"),
        node("B", requires="{A}"),
        node("C", requires="{C}, {Z}", mark="?"),
        node("D", depth=3),
        "│ [ ] {E} Unjustified\n",
    )
    assert [problem.line for problem in parse(text).errors] == [7, 10, 11, 11, 14, 17, 17]


def test_a_cycle_closed_by_a_tree_edge_is_blamed_on_a_link():
    text = file(node("A", requires="{C}"), node("B"), node("C", depth=2, requires="{B}"))
    (problem,) = parse(text).errors
    assert "Remove {B} from what {C} requires" in problem.message


@pytest.mark.parametrize("first", ["- [ ] Goal: Pay", "* [x] Pay", "1. [ ] Pay"])
def test_a_checklist_is_named_once(first):
    (problem,) = parse(f"# Plan\n{first}\n  - [ ] {{N1}} Charge\n  - [x] Refund\n").problems
    assert (problem.line, problem.severity) == (2, "error")
    assert "another tool's format" in problem.message


@pytest.mark.parametrize("items", ["- [ ] Charge\n  - [x] Refund", "\n- [ ] {N1} Charge"])
def test_a_checklist_under_a_goal_is_named_once(items):
    (problem,) = parse(file(items)).problems
    assert "another tool's format" in problem.message


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32", "cp437"])
def test_another_encoding_is_named(encoding):
    (problem,) = parse(PLAIN.encode(encoding)).problems
    assert "Save it as UTF-8" in problem.message


@pytest.mark.parametrize("rail", ["?", "\ufffd", "â”‚", "Γöé", "‚îÇ", "→"])
def test_nodes_behind_something_other_than_rails_are_not_passed_over(rail):
    text = PLAIN.replace("│", rail)
    for version in (text, text.replace("```text", "\n").replace("anyone\n", "anyone\n\n")):
        (problem,) = parse(version).problems
        assert f"`{rail}` where its rails belong" in problem.message


def test_prose_after_the_graph_may_mention_a_node():
    assert parse(PLAIN + "\n✅ [x] {N1} went well\n").valid


def test_colour_codes_are_named():
    (problem,) = parse(PLAIN.replace("│ [ ]", "\x1b[32m│ [ ]\x1b[0m")).problems
    assert "colour codes" in problem.message


def test_the_longest_chain_needs_no_recursion():
    nodes = [node(f"N{number}", requires=f"{{N{number + 1}}}") for number in range(1, MAX_NODES)]
    graph = parse(file(*nodes, node(f"N{MAX_NODES}")))
    assert graph.valid
    assert graph.order()[0] == f"N{MAX_NODES}"
    assert graph.depends_on("N1", f"N{MAX_NODES}")

    (problem,) = parse(file(*nodes, node(f"N{MAX_NODES}", requires="{N1}"))).problems
    assert "cycle" in problem.message
    assert len(problem.message) < 300


def test_the_limits():
    (problem,) = parse(file(*(node(f"N{number}") for number in range(MAX_NODES + 1)))).problems
    assert "more than 10,000 nodes" in problem.message
    (problem,) = parse(file(node("A")) + "│\n" * 200_000).problems
    assert "more than 200,000 lines" in problem.message
    (problem,) = parse(PLAIN + " " * MAX_BYTES).problems
    assert "larger than 5 MB" in problem.message
