"""The goal's test in the graph file: one line of prose, above the graph."""

import re

from mikado.graph.edit import EditRefused
from mikado.graph.model import GOAL, Graph
from mikado.graph.reader import parse
from mikado.graph.scanner import LINE_END

_LINE = re.compile(
    r"(?<![^\r\n\ufeff])\**Proved by:\**[^\S\r\n]*(`++)([^\r\n]+)\1[^\S\r\n]*(?:\r\n?|\n|\Z){1,2}",
    re.IGNORECASE,
)
_OPENING = re.compile(r"\ufeff?(?:---\s.*?\n---\s+)?(?:# [^\r\n]*[\r\n]+)?", re.DOTALL)


def read(graph: Graph) -> str:
    found = _LINE.search(graph.text)
    return found[2].strip() if found else ""


def write(graph: Graph, command: str) -> Graph:
    """With that test, or with none. Above the graph, no reader takes it for a node's annotation."""
    text = _LINE.sub("", graph.text)
    if command:
        opening, line_end = _OPENING.match(text), LINE_END.search(text)
        at, end = opening.end() if opening else 0, line_end[0] if line_end else "\n"
        ticks = "`" * max([1, *(len(run) + 1 for run in re.findall("`+", command))])
        pad = " " * (len(ticks) > 1)
        text = f"{text[:at]}Proved by: {ticks}{pad}{command}{pad}{ticks}{end}{end}{text[at:]}"
    new = parse(text)
    if not new.valid or read(new) != command or new.nodes[GOAL].title != graph.nodes[GOAL].title:
        raise EditRefused("The graph file cannot hold that command. Put it into a script.")
    return new
