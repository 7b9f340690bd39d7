"""The rules that need no history. Each problem names its line and its fix."""

from collections.abc import Iterator, Mapping

from mikado.graph.entry import SHA, Entry
from mikado.graph.model import GOAL, Graph, Problem
from mikado.graph.wording import listed, named, one_line, sentence

_LONGEST_CYCLE_SHOWN = 8


def check_entry(id: str, entry: Entry) -> Iterator[Problem]:
    def error(line: int, fault: str) -> Problem:
        return Problem(line, "error", sentence(f"{named(id)} {fault}"))

    if entry.mark.text not in ("", "x", "X"):
        mark = one_line(entry.mark.text, 12)
        yield error(entry.line, f"has the unknown mark `[{mark}]`. Use `[ ]`, or `[x]` when done.")
    if not any(part.text for part in entry.title):
        yield error(entry.line, "has no title. Say on this line what is to be achieved.")
    if id == GOAL:
        return
    if not entry.shas:
        yield error(
            entry.line,
            "has no discovered-by. Add the line `[discovered-by: <sha>]` below it, naming the "
            "newest `mikado-graph:` commit before it was found.",
        )
    elif not SHA.fullmatch((sha := entry.shas[-1]).text):
        yield error(
            sha.span.line,
            f'has "{one_line(sha.text, 70)}" as discovered-by. Write the id of a commit: 6 or '
            "more hexadecimal digits.",
        )
    if not entry.errors:
        yield error(
            entry.line,
            "has no parent-error. Add the line `[parent-error: <file:line: message>]` below it, "
            "with the error or the debt that makes it necessary.",
        )
    elif entry.error_is_open:
        yield error(entry.errors[0].span.line, "has an unclosed parent-error. End it with `]`.")
    elif not any(part.text for part in entry.errors):
        yield error(
            entry.errors[0].span.line,
            "has an empty parent-error. Write the error or the debt that makes it necessary.",
        )
    if len(entry.shas) > 1:
        yield Problem(
            entry.shas[-1].span.line,
            "warning",
            f"{named(id)} has more than one discovered-by, and the last counts. Remove the others, "
            "or restore the node line that is missing between them.",
        )


def check_ticks(graph: Graph) -> Iterator[Problem]:
    for id, node in graph.nodes.items():
        if node.done and (waiting := graph.open_prerequisites(id)):
            message = (
                f"{named(id)} is ticked before {listed(waiting)}, which it needs. Untick it, or "
                "finish its prerequisites first."
            )
            yield Problem(node.line, "error", sentence(message))


def check_cycles(graph: Graph, edge_lines: Mapping[tuple[str, str], int]) -> Iterator[Problem]:
    """Blames each cycle on a `requires:` edge, as the tree alone cannot hold one."""
    path = [GOAL]
    position = {GOAL: 0}
    remaining = [iter(graph.prerequisites(GOAL))]
    finished = set()
    blamed = set()
    while path:
        target = next(remaining[-1], None)
        if target is None:
            remaining.pop()
            finished.add(path.pop())
        elif target in finished:
            continue
        elif target not in position:
            position[target] = len(path)
            path.append(target)
            remaining.append(iter(graph.prerequisites(target)))
        else:
            start = position[target]
            edge = (path[-1], target)
            if edge not in edge_lines:
                # The walk came back by a tree edge, so it left the tree somewhere on the way.
                steps = ((path[at], path[at + 1]) for at in range(start, len(path) - 1))
                edge = next(step for step in steps if step in edge_lines)
            if edge not in blamed:
                blamed.add(edge)
                yield Problem(edge_lines[edge], "error", _cycle(path, start, edge))


def _cycle(path: list[str], start: int, edge: tuple[str, str]) -> str:
    names = [named(id) for id in path[start : start + _LONGEST_CYCLE_SHOWN]]
    if len(path) - start > _LONGEST_CYCLE_SHOWN:
        names.append("…")
    return (
        f"There is a cycle: {' → '.join([*names, names[0]])}, where each needs the next. Remove "
        f"{named(edge[1])} from what {named(edge[0])} requires, or split one of these nodes."
    )
