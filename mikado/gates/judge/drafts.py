"""A proposal is a list of edits. Its new nodes go by numbers until it is approved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mikado.gates.branch.graph_commits import UNDISCOVERED
from mikado.gates.transaction import Refusal
from mikado.graph import GOAL, Graph, edit
from mikado.model.state import Attempt, Edit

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
        raise Refusal("edit_refused", reason=reason) from refused
    return graph


def add_possible(graph: Graph, attempt: Attempt, edits: Sequence[Edit]) -> None:
    """Add those edits to the proposal, leaving out any that the graph refuses."""
    draft = apply(graph, attempt.edits)
    for change in edits:
        try:
            draft = apply(draft, [change])
        except Refusal:
            continue
        attempt.edits.append(change)


def finalise(graph: Graph, edits: Sequence[Edit], chosen: Sequence[int]) -> Graph:
    """The graph with the chosen nodes of a proposal, or all of them, under their real ids."""
    drafts = {n: node for node in apply(graph, edits).nodes if (n := number_of(node)) is not None}
    if unknown := sorted(set(chosen) - set(drafts)):
        raise Refusal("no_such_number", numbers=unknown, offered=sorted(drafts))
    kept = sorted(set(chosen) or drafts)
    dropped = [Edit(verb="drop", node=drafts[number]) for number in drafts if number not in kept]
    ids = dict(zip((drafts[number] for number in kept), graph.fresh_ids(), strict=False))
    return apply(graph, [*edits, *dropped], ids)


@dataclass(frozen=True)
class Difference:
    """What one graph has that another has not, in terms that people can check."""

    old: Graph
    graph: Graph
    added: tuple[str, ...]
    links: tuple[tuple[str, str], ...]  # from nodes that were there before
    unlinks: tuple[tuple[str, str], ...]
    moved: tuple[str, ...]
    renamed: tuple[str, ...]
    dropped: tuple[str, ...]

    def __bool__(self) -> bool:
        return any((self.added, self.links, self.unlinks, self.moved, self.renamed, self.dropped))


def difference(old: Graph, new: Graph) -> Difference:
    kept = [(old.nodes[node], new.nodes[node]) for node in new.nodes if node in old.nodes]
    added = (node for node in new.nodes if node not in old.nodes)
    return Difference(
        old=old,
        graph=new,
        added=tuple(sorted(added, key=lambda node: (len(node), node))),
        links=tuple((b.id, to) for a, b in kept for to in b.requires if to not in a.requires),
        unlinks=tuple((b.id, to) for a, b in kept for to in a.requires if to not in b.requires),
        moved=tuple(b.id for a, b in kept if a.parent != b.parent),
        renamed=tuple(b.id for a, b in kept if a.title != b.title),
        dropped=tuple(node for node in old.nodes if node not in new.nodes),
    )
