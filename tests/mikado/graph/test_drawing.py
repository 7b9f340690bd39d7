from mikado.graph.drawing import MAX_EDGES, mermaid, outline
from mikado.graph.reader import parse
from tests.mikado.graph.texts import HABITS, PLAIN, file, node


def test_mermaid_tells_done_nodes_true_leaves_and_links_apart():
    lines = [line.strip() for line in mermaid(parse(PLAIN)).split("\n")]
    assert lines[:12] == [
        "flowchart TD",
        'n0{{"Goal · Pay anyone"}}:::waiting',
        'n1("N1 · Charge through the port"):::waiting',
        'n2("► N3 · Create the port"):::leaf',
        'n3("✓ N4 · Create the package"):::done',
        'n4("N2 · Remove the client"):::waiting',
        *("n0 --> n1", "n0 --> n4", "n1 --> n2", "n2 --> n3", "n4 -.-> n1", "n4 -.-> n2"),
    ]
    assert lines[-1].startswith("linkStyle 4,5 ")


def test_mermaid_syntax_in_a_title_is_escaped():
    chart = mermaid(parse('[ ] Goal: "`<b>` direction LR #1;'))
    assert "#34;#96;#60;b#62;#96; direction#32;LR #35;1#59;" in chart


def test_there_is_no_chart_past_mermaids_limits():
    nodes = [node(f"N{number}") for number in range(MAX_EDGES + 1)]
    assert mermaid(parse(file(*nodes[1:])))
    assert mermaid(parse(file(*nodes))) is None
    assert mermaid(parse(file(*nodes[:100]).replace("Do", "<" * 150))) is None


def test_the_outline_is_the_tree_without_justifications():
    assert outline(parse(HABITS["ASCII tree"](PLAIN))).split("\n") == [
        "[ ] Goal: Pay anyone",
        "│ [ ] {N1} Charge through the port",
        "│ │ [ ] {N3} Create the port",
        "│ │ │ [x] {N4} Create the package",
        "│ [ ] {N2} Remove the client  requires: {N1}, {N3}",
    ]
