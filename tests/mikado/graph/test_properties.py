import re
from contextlib import suppress
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from mikado.graph import edit
from mikado.graph.drawing import mermaid, outline
from mikado.graph.edit import EditRefused
from mikado.graph.model import GOAL
from mikado.graph.reader import parse
from mikado.graph.wording import MAX_ERROR, MAX_TITLE, inert
from tests.mikado.graph.texts import HABITS, PLAIN, SHA, meaning

seeded = settings(derandomize=True, deadline=None, max_examples=120, database=None)

NOTATION = st.sampled_from(
    [
        *("\n", "\r", "\u2028", "\x85", " ", "\t", "\xa0", "\ufeff", "\0", "\ud800", "\x1b[0m"),
        *("│ ", "| ", "├── ", "- ", "[ ] ", "[x] ", "[", "]", "{", "}", "(", ")", ":", ",", '"'),
        *("{N1}", "{N2}", "N1", "Goal: ", "requires", "requires: ", "REQUIRES :", "```", "~~~"),
        *("[discovered-by: abcdef1]", "[parent-error: ", "<<<<<<< ", "|---|", "#", "word"),
    ]
)
TEXT = st.lists(NOTATION | st.text(max_size=3), max_size=12).map("".join)
WORDS = TEXT.filter(lambda text: inert(text, MAX_TITLE))


@st.composite
def steps(draw, graph):
    """One edit, and the nodes whose lines it may touch."""
    ids = st.sampled_from(list(graph.nodes))
    a, b, title, error = draw(ids), draw(ids), draw(WORDS), draw(WORDS)
    fresh = next(graph.fresh_ids())
    dependants = [id for id, node in graph.nodes.items() if a in node.requires]
    choices = [
        (lambda: edit.add(graph, fresh, title, parent=a, discovered_by=SHA, error=error), [fresh]),
        (lambda: edit.link(graph, a, b), [a]),
        (lambda: edit.move(graph, a, b), graph.subtree(a)),
        (lambda: edit.rename(graph, a, title), [a]),
        (lambda: edit.unlink(graph, (*dependants, b)[0], a), dependants[:1]),
        (lambda: edit.drop(graph, a, force=True), [*graph.subtree(a), *dependants]),
        (lambda: edit.mark(graph, [graph.true_leaves()[-1]], done=True), graph.true_leaves()[-1:]),
    ]
    return draw(st.sampled_from(choices[: None if graph.true_leaves() else -1]))


def other_lines(graph, ids):
    """The text, less the node lines of `ids` and the annotations under them."""
    starts = {node.line: id for id, node in graph.nodes.items()}
    kept, owner = [], None
    for number, line in enumerate(graph.text.splitlines(keepends=True), start=1):
        owner = starts.get(number, owner if line.startswith("│") else None)
        if owner not in ids:
            kept.append(line)
    return kept


def as_a_line_matcher_reads(text):
    """Each id's rails, commits and edges, if keywords count wherever they are on a line."""
    found = {}
    for line in text.split("\n")[:-1]:
        if match := re.match(r"((?:│ )+)\[.\] \{([\w-]+)\} ", line):
            depth, commits, edges = found[match[2]] = (len(match[1]) // 2, [], [])
            assert depth
        if found:
            commits += re.findall(r"\[discovered-by:\s*(\w*)", line)
            edges += re.findall(r"[^\s,{}]+", line.partition("requires:")[2])
    return {id: (commits, edges) for id, (_, commits, edges) in found.items()}


@seeded
@given(name=TEXT, goal=WORDS, title=WORDS, error=WORDS)
def test_text_reads_back_and_adds_no_node_or_edge(name, goal, title, error):
    graph = edit.new(name, goal)
    for id in ("N1", "N2"):
        graph = edit.add(graph, id, title, parent=GOAL, discovered_by=SHA, error=error)
    written = (inert(title, MAX_TITLE), False, GOAL, (), set(), SHA, inert(error, MAX_ERROR))
    assert graph.problems == ()
    assert meaning(parse(graph.text.encode())) == {
        GOAL: (inert(goal, MAX_TITLE), False, None, ("N1", "N2"), set(), None, None),
        "N1": written,
        "N2": written,
    }
    assert as_a_line_matcher_reads(graph.text) == {"N1": ([SHA], []), "N2": ([SHA], [])}


@settings(seeded, max_examples=60)
@given(data=st.data(), end=st.sampled_from(["\n", "\r\n"]))
def test_edits_touch_only_their_own_lines_and_keep_the_graph_valid(data, end):
    graph = parse(("\ufeff" + PLAIN + "\nSome prose.  \n").replace("\n", end))
    for _ in range(5):
        change, touched = data.draw(steps(graph))
        try:
            edited = change()
        except EditRefused as refusal:
            assert "invalid" not in str(refusal)  # each refusal has a reason of its own
            continue
        assert edited.problems == ()
        assert other_lines(edited, touched) == other_lines(graph, touched)
        assert edited.text.count("\n") == edited.text.count(end)
        assert as_a_line_matcher_reads(edited.text) == {
            id: ([SHA], list(node.requires)) for id, node in edited.nodes.items() if id != GOAL
        }
        graph = edited


@settings(seeded, max_examples=200)
@given(
    habit=st.sampled_from(list(HABITS)),
    damage=st.lists(st.tuples(st.integers(0, 700), st.integers(0, 30), TEXT), max_size=3),
)
def test_no_damage_crashes_the_reader_or_an_edit(habit, damage):
    text = HABITS[habit](PLAIN)
    for start, length, inserted in damage:
        text = text[:start] + inserted + text[start + length :]
    graph = parse(text)
    order = graph.order()
    assert sorted(order) == sorted(graph.nodes)
    assert len(outline(graph).split("\n")) == len(graph.nodes)
    assert edit.mark(graph, order, done=False).done == set()
    assert edit.rediscover(graph, dict.fromkeys(order, SHA)).nodes.keys() == graph.nodes.keys()
    if graph.valid:
        assert all(
            order.index(needed) < order.index(id)
            for id in order
            for needed in graph.prerequisites(id)
        )
        with suppress(EditRefused):
            assert edit.drop(graph, order[0], force=True).nodes.keys() == set(order[1:])


@seeded
@given(st.binary())
def test_no_bytes_crash_the_reader(source):
    assert parse(source).errors[0].line >= 1


@seeded
@given(TEXT)
def test_a_title_stays_inside_its_mermaid_label(title):
    graph = parse(PLAIN)
    titled = replace(graph, nodes={id: replace(n, title=title) for id, n in graph.nodes.items()})
    chart = mermaid(titled)
    assert not re.search(r"[`<%@]", chart)
    assert len(chart.splitlines()) == len(mermaid(graph).splitlines())
    assert re.sub(r'"[^"]*"', "", chart) == re.sub(r'"[^"]*"', "", mermaid(graph))
