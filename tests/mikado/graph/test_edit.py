import pytest

from mikado.graph import edit
from mikado.graph.edit import EditRefused
from mikado.graph.model import GOAL
from mikado.graph.reader import parse
from mikado.graph.wording import MAX_ERROR, MAX_TITLE
from tests.mikado.graph.texts import HABITS, PLAIN, SHA, file, meaning, node

GRAPH = parse(PLAIN)


def add(graph, id="N5", title="Do N5", parent=GOAL, discovered_by=SHA, error="a.py:1: broken"):
    return edit.add(graph, id, title, parent=parent, discovered_by=discovered_by, error=error)


EDITS = {
    "add at the end": add,
    "add in the middle": lambda graph: add(graph, parent="N3"),
    "add a first child": lambda graph: add(graph, parent="N2"),
    "rename": lambda graph: edit.rename(edit.rename(graph, "N3", "Port"), "N2", "Client"),
    "rename the goal": lambda graph: edit.rename(graph, GOAL, "Pay less"),
    "move up": lambda graph: edit.move(graph, "N3", GOAL),
    "move down": lambda graph: edit.move(graph, "N1", "N2"),
    "link": lambda graph: edit.link(edit.link(graph, "N2", "N4"), "N3", "N4"),
    "unlink the first": lambda graph: edit.unlink(graph, "N2", "N1"),
    "unlink both": lambda graph: edit.unlink(edit.unlink(graph, "N2", "N3"), "N2", "N1"),
    "drop": lambda graph: edit.drop(graph, "N2"),
    "drop by force": lambda graph: edit.drop(graph, "N1", force=True),
    "tick": lambda graph: edit.mark(graph, ["N3", "N1"], done=True),
    "untick": lambda graph: edit.mark(graph, ["N4"], done=False),
    "rediscover": lambda graph: edit.rediscover(graph, {"N2": "abcdef12"}),
}


@pytest.mark.parametrize("habit", HABITS)
def test_edits_mean_the_same_whatever_the_habit(habit):
    graph = parse(HABITS[habit](PLAIN))
    for name, change in EDITS.items():
        edited = change(graph)
        assert edited.problems == (), name
        assert meaning(edited) == meaning(change(GRAPH)) != meaning(GRAPH), name


@pytest.mark.parametrize("habit", ["CRLF", "CR", "BOM", "ASCII rails", "prose"])
@pytest.mark.parametrize("name", EDITS)
def test_edits_keep_the_habit(habit, name):
    assert EDITS[name](parse(HABITS[habit](PLAIN))).text == HABITS[habit](EDITS[name](GRAPH).text)


def test_unusual_rails_are_not_mixed_with_standard_ones():
    assert "\n│   │   [ ] {N5}" in add(parse(HABITS["wide rails"](PLAIN)), parent="N2").text


def test_what_the_bot_writes():
    graph = add(add(edit.new("pay", "Pay anyone"), "A", "Do A"), "B", "Do B")
    graph = edit.link(add(graph, "C", "Do C", parent="A"), "B", "C")
    nodes = file(node("A"), node("C", depth=2), node("B", requires="{C}"))
    assert graph.text == f"# Mikado graph: pay\n\n```text\n{nodes}```\n"


def test_a_subtree_moves_whole():
    graph = parse(file(node("A"), node("B", depth=2), node("C")))
    assert edit.move(graph, "a", "{C}").text == file(
        node("C"), node("A", depth=2), node("B", depth=3)
    )


def test_force_hoists_the_children_and_removes_the_edges():
    graph = parse(file(node("A"), node("B", depth=2), node("C", requires="{A}")))
    assert edit.drop(graph, "A", force=True).text == file(node("B"), node("C"))


def test_a_missing_final_newline_is_added():
    assert add(parse(file().rstrip())).text == file(node("N5"))


def test_text_becomes_one_bounded_line():
    graph = add(GRAPH, title="a\r\n\x1b[31mb\x00 " + "c" * 999, error="requires: {N1}\n" * 999)
    added = graph.nodes["N5"]
    assert added.title == "a b " + "c" * (MAX_TITLE - 5) + "…"
    assert added.error.startswith("requires {N1} requires")
    assert len(added.error) <= MAX_ERROR


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda: edit.new("pay", " \n"), "title is empty"),
        (lambda: add(GRAPH, "n1"), "already exists. Use N5"),
        (lambda: add(GRAPH, "Goal"), "already exists"),
        (lambda: add(GRAPH, "-n"), "cannot be an id"),
        (lambda: add(GRAPH, parent="N9"), "no node {N9}"),
        (lambda: add(GRAPH, parent="N4"), "Reopen it first"),
        (lambda: add(GRAPH, error=""), "needs a reason"),
        (lambda: add(GRAPH, discovered_by="HEAD"), "needs the commit"),
        (lambda: edit.move(GRAPH, GOAL, "N1"), "stays at the top"),
        (lambda: edit.move(GRAPH, "N3", "N1"), "already under"),
        (lambda: edit.move(GRAPH, "N1", "N3"), "cycle"),
        (lambda: edit.move(GRAPH, "N2", "N1"), "cycle"),
        (lambda: edit.link(GRAPH, "N1", "N1"), "its own prerequisite"),
        (lambda: edit.link(GRAPH, "N1", GOAL), "cycle"),
        (lambda: edit.link(GRAPH, "N2", "N1"), "already requires"),
        (lambda: edit.link(add(GRAPH), "N4", "N5"), "Reopen it first"),
        (lambda: edit.unlink(GRAPH, "N1", "N3"), "is a child"),
        (lambda: edit.unlink(GRAPH, "N2", "N4"), "links are to {N1}, {N3}"),
        (lambda: edit.drop(GRAPH, GOAL, force=True), "cannot be dropped"),
        (lambda: edit.drop(GRAPH, "N1"), "{N3} under it"),
        (lambda: edit.drop(edit.link(GRAPH, "N2", "N4"), "N4"), "required by {N2}"),
        (lambda: add(parse(b"\xff")), "not UTF-8"),
        (lambda: add(parse(PLAIN.replace("[x]", "[?]"))), "fix line 11 first"),
    ],
)
def test_a_refusal_gives_the_reason(change, words):
    with pytest.raises(EditRefused) as refusal:
        change()
    assert words in str(refusal.value)


def test_an_invalid_graph_takes_an_edit_that_mends_it():
    graph = parse(file(node("A", requires="{B}"), node("B", requires="{A}")))
    assert edit.unlink(graph, "B", "A").valid


def test_a_tick_waits_for_its_prerequisites():
    with pytest.raises(edit.EditRefused, match=r"\{N1\} still needs \{N3\}"):
        edit.tick(GRAPH, "N1")
    assert edit.tick(GRAPH, "N1", "N3").valid


def test_mark_and_rediscover_never_refuse():
    assert not edit.mark(GRAPH, ["N1", "N9"], done=True).valid
    assert edit.rediscover(GRAPH, {"N9": SHA, GOAL: SHA, "N1": "\n"}) == GRAPH
    unreadable = parse(b"\xff")
    assert edit.mark(unreadable, [GOAL], done=True) == unreadable


@pytest.mark.parametrize("line", ["", "│   [discovered-by: ]\n", "│   [discovered-by: the last]\n"])
def test_rediscover_mends_a_missing_commit(line):
    graph = parse(file(node("A")).replace(f"│   [discovered-by: {SHA}]\n", line))
    assert edit.rediscover(graph, {"A": SHA}).text == file(node("A"))
