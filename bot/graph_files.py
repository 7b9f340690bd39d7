"""Graph files on this machine: reading one, and wording the verdict on it."""

from pathlib import Path

from mikado.graph.model import GOAL, Graph
from mikado.graph.reader import MAX_BYTES, parse
from mikado.graph.wording import counted


class UsageError(Exception):
    pass


def read_graph(file: str) -> Graph:
    try:
        with Path(file).open("rb") as stream:
            return parse(stream.read(MAX_BYTES + 1))
    except OSError as error:
        raise UsageError(
            f"cannot read {file}: {error.strerror}. Name a graph file, such as "
            "docs/mikado/NAME.mikado.md."
        ) from error


def report(file: str, graph: Graph) -> str:
    lines = [f"{file}:{each.line}: {each.severity}: {each.message}" for each in graph.problems]
    if not graph.valid:
        verdict = f"invalid, {counted(len(graph.errors), 'error')}"
    elif GOAL in graph.done:
        verdict = f"valid, {counted(len(graph.nodes) - 1, 'node')}, finished"
    else:
        leaves = graph.true_leaves()
        names = ", ".join(leaves[:20]) + (", ..." if len(leaves) > 20 else "")
        verdict = f"valid, {counted(len(graph.nodes) - 1, 'node')}, true leaves: {names}"
    return "\n".join([*lines, f"{file}: {verdict}"])
