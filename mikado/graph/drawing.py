"""The graph as Mermaid and as plain text."""

import re

from mikado.graph.layout import RAIL
from mikado.graph.model import GOAL, Graph, Node
from mikado.graph.wording import MAX_TITLE, one_line

# Mermaid's defaults, past which it draws an error instead.
MAX_CHARACTERS = 50_000
MAX_EDGES = 500

_LONGEST_LABEL = 160
# Labels are read as Mermaid, as Markdown and as HTML, so most punctuation becomes an entity.
# Mermaid also finds "direction LR" anywhere on a line, and Markdown makes a link of "www.".
_ACTIVE = re.compile(r"[!\"#$%&*+:;<=>?@\[\\\]^_`{|}~]|(?<=direction) |(?<=www)\.")
# Fill and text are both set, so that they hold in light and dark themes.
_CLASSES = {
    "done": "fill:#1a7f37,stroke:#1a7f37,color:#ffffff",
    "leaf": "fill:#ffdf5d,stroke:#9a6700,stroke-width:3px,color:#1f2328",
    "waiting": "fill:#eaeef2,stroke:#6e7781,color:#1f2328",
}
_LINK_STYLE = "stroke:#d96c1f,stroke-width:2px,stroke-dasharray:6 4"


def mermaid(graph: Graph) -> str | None:
    """A flowchart whose arrows point at prerequisites, or None if Mermaid would refuse it."""
    # Our ids may be Mermaid's keywords (`end`) or hold its arrows (`a--b`).
    names = {id: f"n{number}" for number, id in enumerate(graph.nodes)}
    nodes = graph.nodes.values()
    tree = [f"{names[node.id]} --> {names[id]}" for node in nodes for id in node.children]
    links = [
        f"{names[node.id]} -.-> {names[id]}"
        for node in nodes
        for id in node.requires
        if id not in node.children
    ]
    if len(tree) + len(links) > MAX_EDGES:
        return None
    leaves = set(graph.true_leaves())
    lines = [f"{names[node.id]}{_shape(node, node.id in leaves)}" for node in nodes]
    lines += tree + links
    lines += (f"classDef {name} {style}" for name, style in _CLASSES.items())
    if links:
        numbers = ",".join(str(len(tree) + offset) for offset in range(len(links)))
        lines.append(f"linkStyle {numbers} {_LINK_STYLE}")
    text = "\n  ".join(["flowchart TD", *lines])
    javascript_length = len(text.encode("utf-16-le")) // 2
    return text if javascript_length < MAX_CHARACTERS else None


def _shape(node: Node, is_leaf: bool) -> str:
    # A sign as well as a colour, for those who cannot tell the colours apart.
    sign, kind = ("✓ ", "done") if node.done else ("► ", "leaf") if is_leaf else ("", "waiting")
    name = "Goal" if node.id == GOAL else node.id
    text = one_line(f"{sign}{name} · {node.title}", _LONGEST_LABEL)
    label = _ACTIVE.sub(lambda match: f"#{ord(match[0])};", text)
    return f'{{{{"{label}"}}}}:::{kind}' if node.id == GOAL else f'("{label}"):::{kind}'


def outline(graph: Graph) -> str:
    """The tree in the file's notation, one line per node, without the justifications."""
    depths: dict[str | None, int] = {None: -1}
    lines = []
    for id in graph.subtree(GOAL):
        node = graph.nodes[id]
        depths[id] = depths[node.parent] + 1
        name = "Goal:" if id == GOAL else f"{{{id}}}"
        line = f"{RAIL * depths[id]}[{'x' if node.done else ' '}] {name} "
        line += one_line(node.title, MAX_TITLE)
        if node.requires:
            line += "  requires: " + ", ".join(f"{{{other}}}" for other in node.requires)
        lines.append(line)
    return "\n".join(lines)
