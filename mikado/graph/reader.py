"""Builds a graph from a file, with everything that is wrong with it."""

from collections import defaultdict
from dataclasses import replace

from mikado.graph import rules
from mikado.graph.entry import SHA, Entry, Value
from mikado.graph.layout import Layout
from mikado.graph.model import GOAL, Graph, Node, Problem
from mikado.graph.scanner import GOAL_FORM, Unreadable, scan
from mikado.graph.wording import listed, named, sentence

MAX_BYTES = 5_000_000

_SAVE_AS_UTF_8 = "It may be UTF-16 or a legacy encoding such as Windows-1252. Save it as UTF-8."


def parse(source: bytes | str) -> Graph:
    """Never raises: whatever is wrong with `source` is in the graph's `problems`."""
    text = ""
    try:
        text = _text(source)
        entries, problems = scan(text)
    except Unreadable as fault:
        return Graph(text, {GOAL: Node(GOAL, "")}, (fault.problem,))

    placed = _place(entries, problems)
    children = defaultdict(list)
    for id, (_, parent) in placed.items():
        children[parent].append(id)
    nodes = {GOAL: Node(GOAL, "", children=tuple(children[GOAL]))}
    for id, (entry, parent) in placed.items():
        nodes[id] = _node(id, entry, parent, tuple(children[id]))
        problems += rules.check_entry(id, entry)

    graph = Graph(text, nodes)
    edge_lines: dict[tuple[str, str], int] = {}
    for id, (entry, _) in placed.items():
        if entry.clauses:
            required = _resolve(graph, id, entry, problems)
            edge_lines.update(((id, other), line) for other, line in required.items())
            nodes[id] = replace(nodes[id], requires=tuple(required))
    problems += rules.check_cycles(graph, edge_lines)
    problems += rules.check_ticks(graph)
    return Graph(text, nodes, tuple(sorted(problems, key=lambda problem: problem.line)))


def _text(source: bytes | str) -> str:
    data = source.encode(errors="surrogatepass") if isinstance(source, str) else source
    if len(data) > MAX_BYTES:
        raise Unreadable(
            1, f"The file is larger than {MAX_BYTES // 10**6} MB. Split it into smaller goals."
        )
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        raise Unreadable(
            data.count(b"\n", 0, error.start) + 1,
            f"The file is not UTF-8 (byte 0x{data[error.start]:02X}). {_SAVE_AS_UTF_8}",
        ) from error
    if "\0" in text:
        raise Unreadable(
            text.count("\n", 0, text.index("\0")) + 1,
            f"The file is not UTF-8 text (byte 0x00). {_SAVE_AS_UTF_8}",
        )
    return text


def _place(entries: list[Entry], problems: list[Problem]) -> dict[str, tuple[Entry, str | None]]:
    """Each id's entry and parent. A misplaced node hangs under the nearest one that fits."""

    def error(line: int, message: str) -> None:
        problems.append(Problem(line, "error", message))

    goal = next((entry for entry in entries if entry.id == GOAL), None)
    if goal is None:
        line = entries[0].line if entries else 1
        error(line, f"The graph has no goal. Start it with the line {GOAL_FORM}.")
    placed: dict[str, tuple[Entry, str | None]] = {}
    ancestors = [(0, GOAL)]
    for entry, depth in zip(entries, Layout(entries).depths(problems), strict=True):
        while len(ancestors) > 1 and ancestors[-1][0] >= depth:
            ancestors.pop()
        above, parent = ancestors[-1]
        id = entry.id
        if id == GOAL:
            if GOAL in placed:
                error(
                    entry.line,
                    f"This is a second goal; the first is on line {placed[GOAL][0].line}. Make it "
                    "a node, or move it to a file of its own.",
                )
            placed.setdefault(GOAL, (entry, None))
            continue
        if id and goal and entry.line < goal.line:
            error(entry.line, f"{named(id)} is above the goal. Move it below line {goal.line}.")
        elif id and depth > above + 1:
            error(
                entry.line,
                f"{named(id)} skips a level: it has {depth} rails, and a child of {named(parent)} "
                f"has {above + 1}. Remove the extra rails, or add the node that is missing.",
            )
        if id in placed:
            error(
                entry.line,
                f"The id {named(id)} is already used on line {placed[id][0].line}. Give this node "
                f"another, or share the first with `requires: {named(id)}`.",
            )
        elif id:
            placed[id] = (entry, parent)
            parent = id
        ancestors.append((depth, parent))
    return placed


def _node(id: str, entry: Entry, parent: str | None, children: tuple[str, ...]) -> Node:
    sha = entry.shas[-1].text if entry.shas else ""
    return Node(
        id=id,
        title=_joined(entry.title),
        done=entry.mark.text in ("x", "X"),
        parent=parent,
        children=children,
        discovered_by=sha.lower() if SHA.fullmatch(sha) else None,
        error=_joined(entry.errors) or None,
        line=entry.line,
    )


def _joined(parts: list[Value]) -> str:
    return " ".join(" ".join(part.text for part in parts).split())


def _resolve(graph: Graph, id: str, entry: Entry, problems: list[Problem]) -> dict[str, int]:
    """The nodes that an entry requires, each with the line that says so."""
    required: dict[str, int] = {}
    for clause in entry.clauses:
        unknown = []
        for reference in clause.ids:
            if found := graph.find(reference):
                required.setdefault(found, clause.span.line)
            else:
                unknown.append(reference)
        if unknown:
            message = (
                f"{named(id)} requires {listed(unknown)}, which the graph does not have. "
                "Correct the id, add that node, or remove the reference."
            )
            problems.append(Problem(clause.span.line, "error", sentence(message)))
    return required
