"""A proposal is a list of edits. Its new nodes go by numbers until it is approved."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from mikado.gates.transaction import Refused
from mikado.graph import edit
from mikado.graph.model import GOAL, UNDISCOVERED, Graph
from mikado.model.messages import refusals
from mikado.model.pending import Edit

_DRAFT = "proposed-"


def draft_id(number: int) -> str:
    return f"{_DRAFT}{number}"


def number_of(node: str) -> int | None:
    digits = node.removeprefix(_DRAFT)
    return int(digits) if node.startswith(_DRAFT) and digits.isdecimal() else None


def next_id(edits: Sequence[Edit]) -> str:
    return draft_id(1 + sum(change.verb == "add" for change in edits))


def apply(graph: Graph, edits: Sequence[Edit], ids: Mapping[str, str] | None = None) -> Graph:
    """The graph after those edits, with proposed nodes called as `ids` says."""
    ids = ids or {}
    try:
        for change in edits:
            node, other = ids.get(change.node, change.node), change.other or GOAL
            other = ids.get(other, other)
            match change.verb:
                case "add":
                    graph = edit.add(
                        graph,
                        node,
                        change.title,
                        parent=other,
                        discovered_by=UNDISCOVERED,
                        error=change.error,
                    )
                case "rename":
                    graph = edit.rename(graph, node, change.title)
                case "move":
                    graph = edit.move(graph, node, other)
                case "drop":
                    graph = edit.drop(graph, node, force=number_of(node) is not None)
                case "link":
                    graph = edit.link(graph, node, other)
                case "unlink":
                    graph = edit.unlink(graph, node, other)
    except edit.EditRefused as refused:
        reason = str(refused).replace(_DRAFT, "proposed node ")
        raise Refused(refusals.EditRefused(reason=reason)) from refused
    return graph


def with_possible(graph: Graph, edits: Sequence[Edit], more: Sequence[Edit]) -> tuple[Edit, ...]:
    """The edits, and those of `more` that the graph does not refuse."""
    draft, possible = apply(graph, edits), list(edits)
    for change in more:
        with suppress(Refused):
            draft = apply(draft, [change])
            possible.append(change)
    return tuple(possible)


def finalise(
    graph: Graph, edits: Sequence[Edit], chosen: Sequence[int], fresh: Iterable[str]
) -> Graph:
    """The graph with the chosen nodes of a proposal, or all of them, under their real ids."""
    drafts = {n: node for node in apply(graph, edits).nodes if (n := number_of(node)) is not None}
    if unknown := sorted(set(chosen) - set(drafts)):
        raise Refused(refusals.NoSuchNumber(numbers=unknown, offered=sorted(drafts)))
    kept = sorted(set(chosen) or drafts)
    dropped = [Edit(verb="drop", node=drafts[number]) for number in drafts if number not in kept]
    ids = dict(zip((drafts[number] for number in kept), fresh, strict=False))
    return apply(graph, [*edits, *dropped], ids)
