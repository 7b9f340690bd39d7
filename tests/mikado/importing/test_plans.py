import pytest
from hypothesis import given
from hypothesis import strategies as st

from mikado.graph import edit
from mikado.graph.drawing import mermaid
from mikado.graph.model import GOAL
from mikado.importing.merging import as_graph, extend
from mikado.importing.reading import read_plan
from mikado.importing.values import PlanRefused

TREE = ["_ Port", "  x Tests", "  _ Clock", "    x Fake", "_ Settings"]


def imported(text):
    return as_graph(read_plan(text), "plan", "", "anticipated")


def drawn(graph):
    depths, lines = {GOAL: -1}, []
    for node in list(graph.nodes.values())[1:]:
        depths[node.id] = depths[node.parent] + 1
        needs = "".join(f" > {graph.nodes[id].title}" for id in node.requires)
        lines.append(f"{'  ' * depths[node.id]}{'x' if node.done else '_'} {node.title}{needs}")
    return lines


def remarks(merged):
    return [(remark.lines, remark.reason) for remark in merged.remarks]


@given(
    indent=st.sampled_from(["  ", "   ", "    ", "\t", "│ ", "\xa0\xa0"]),
    bullet=st.sampled_from(["", "- ", "* ", "+ ", "1. ", "10) "]),
    marks=st.sampled_from([("[x]", "[ ]"), ("[X]", "[]"), ("X", "_"), ("x", "/"), ("✅", "⬜")]),
    end=st.sampled_from(["\n", "\r\n", "\r", " \n\n"]),
    above=st.sampled_from(
        ["", "\ufeff", "\x1b[0m", "# Mail\n\n", "Mail\n====\n", "Our notes:\n", "```\n"]
    ),
)
def test_a_list_reads_the_same_however_it_is_typed(indent, bullet, marks, end, above):
    text = above
    for row in TREE:
        mark, title = row.split()
        text += f"{indent * (row.index(mark) // 2)}{bullet}{marks[mark == '_']} {title}{end}"
    assert imported(text).graph.text == imported("\n".join(TREE)).graph.text
    assert drawn(imported(text).graph) == TREE


@pytest.mark.parametrize("top", ["# GOAL: Mail", "[ ] Goal: Mail", "**Goal:** Mail", "_ Mail"])
def test_the_goal_is_no_node(top):
    graph = imported("\n  ".join([top, *TREE])).graph
    assert (graph.nodes[GOAL].title, drawn(graph)) == ("Mail", TREE)


def test_every_line_that_is_left_out_or_changed_is_named():
    text = f"X Port\n  / Clock\n  see the wiki\n  and ask\n_ {'a' * 301}\n\nParking:\n  _ Fax\n"
    merged = imported(text)
    assert drawn(merged.graph)[:2] == ["_ Port", "  _ Clock"]
    assert remarks(merged) == [
        ("1", "not ticked, as it needs an open node"),
        ("3-4", "left out, as it is no item"),
        ("5", "shortened to 300 characters"),
        ("7", "left out, as it is no item"),
        ("8", "left out, as it is parked"),
    ]


def test_a_description_s_template_code_and_diagram_stay_out():
    text = (
        "<!-- - [ ] Hint -->\n## Plan\n- Mail\n  - [ ] Extract a\n    port\n"
        "    - a note\n- [x] Tests\n"
        "```diff\n- [ ] old\n```\n```mermaid\ngraph LR\nweb --> db\n```\n## Checklist\n- [x] CLA\n"
    )
    assert drawn(imported(text).graph) == ["_ Mail", "  _ Extract a port", "x Tests"]


def test_a_second_import_adds_only_what_is_new():
    graph = edit.mark(imported("\n".join(TREE)).graph, ["N5"], done=True)
    more = read_plan("\n".join([*TREE[:4], "    _ Tests", TREE[4], "  _ Late", "_ Docs"]))
    merged = extend(graph, more, "anticipated")
    assert drawn(merged.graph) == [*TREE[:4], "    _ Tests", "x Settings", "_ Docs"]
    assert (merged.known, [line for line, _ in remarks(merged)]) == (5, ["7"])


SHARED = ["_ Port", "  x Tests", "_ Settings > Tests"]


@pytest.mark.parametrize(
    "chart",
    [
        "graph TD\nG[Goal: Mail] --> P[Port] & S(Settings)\nP-->T{{Tests}}:::done\nS -.-> T",
        'flowchart BT;P["P: Port"]-->G(["Goal: Mail"]);S[Settings]==>G;T[✅ Tests]-->P & S',
        "graph LR\ngoal[Mail] --- Port --- Tests\ngoal --- Settings --> Tests\nclass Tests done\n"
        "goal --> Port",
        "```mermaid\n---\ntitle: x\n---\ngraph TD\n%% note\n"
        "subgraph a [A]\nM((Mail)) --> Port\nend\n"
        "M --> Settings\nPort -- why --> T[Tests]\nSettings -->|a b| T\n```\n"
        "| ID | Status |\n|-|-|\n| T | done in #4 |",
    ],
)
def test_a_flowchart_gives_children_and_shared_prerequisites(chart):
    graph = imported(chart).graph
    assert (graph.nodes[GOAL].title, drawn(graph)) == ("Mail", SHARED)


@pytest.mark.parametrize(
    "arrows", ["A -->|requires| B --> C", "C -- enables --> B --> A", "Goal --> A --> B --> C"]
)
def test_a_label_or_a_goal_gives_a_chain_its_direction(arrows):
    graph = extend(edit.new("plan", "Mail"), read_plan(f"graph TD\n{arrows}"), "why").graph
    assert drawn(graph) == ["_ A", "  _ B", "    _ C"]


def test_a_lone_end_is_taken_for_the_goal_and_that_is_said():
    outline = read_plan("graph TD\nA & B --> C --> Z[Ship]")
    assert "“Ship”" in outline.assumption
    assert drawn(as_graph(outline, "plan", "", "why").graph) == ["_ C", "  _ A", "  _ B"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("graph TD\nA --> B --> C", "Which way"),
        ("graph TD\nA --> B & C --> D", "Which way"),
        ("graph TD\nA & B --> C & D", "Which way"),
        ("graph TD\nA --> Goal --> B", "Which way"),
        ("```mermaid\ngraph TD\nA --> B\n```\n" * 2, "Which flowchart"),
        ("X marks the spot.\n", "no plan"),
        ("- [ ] a\n" * 501, "more than 500 items"),
        ("- [ ] a\0", "UTF-8"),
    ],
    ids=lambda value: value[:25],
)
def test_what_is_ambiguous_or_too_much_is_refused(text, reason):
    with pytest.raises(PlanRefused, match=reason):
        read_plan(text)


def test_a_cycle_and_a_broken_line_are_named():
    merged = imported("graph TD\nGoal --> A --> B\nB --> A\nB --> [oops")
    assert drawn(merged.graph) == ["_ A", "  _ B"]
    assert [line for line, _ in remarks(merged)] == ["3", "4"]


def test_our_own_file_and_drawing_read_back():
    graph = edit.link(imported("\n".join([*TREE, '_ Say "a|b" & <c>'])).graph, "N5", "N3")
    assert drawn(imported(graph.text).graph) == drawn(graph)
    assert drawn(imported(mermaid(graph)).graph) == drawn(graph)


PARTS = [*'\n\n\n\tAB&;[]()"|#', "  ", "- ", "[x] ", "_ ", "X ", "-->", "---", "```", "Goal: "]


@given(st.sampled_from(["", "graph TD\n"]), st.lists(st.sampled_from([*PARTS, "requires: {N1}"])))
def test_any_text_gives_a_valid_graph_or_a_refusal(start, parts):
    try:
        outline = read_plan(start + "".join(parts))
    except PlanRefused:
        return
    first = extend(edit.new("plan", "Mail"), outline, "why")
    assert first.graph.valid
    assert extend(first.graph, outline, "why").added == ()
