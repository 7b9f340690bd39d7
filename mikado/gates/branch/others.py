"""What other pull requests of the refactoring have: their nodes, their ids and their leaves."""

import itertools
from collections.abc import Iterator

from mikado.gates.transaction import Transaction
from mikado.graph import merging
from mikado.graph.model import Graph, Node
from mikado.model.shared import Pull


def _pulls(tx: Transaction) -> list[Pull]:
    pulls = tx.shared.pulls if tx.shared else ()
    return [pull for pull in pulls if pull.is_open and pull.number != tx.snapshot.thread.number]


def nodes(tx: Transaction) -> dict[str, Node]:
    """Those of the base, and those that are on their way there."""
    base = tx.graph_at(tx.snapshot.base) if tx.shared else None
    found = {node.id: node for pull in _pulls(tx) for node in pull.found}
    return {**(base.nodes if base and base.valid else {}), **found}


def highest(*graphs: Graph | None) -> int:
    return max((int(next(graph.fresh_ids())[1:]) - 1 for graph in graphs if graph), default=0)


def fresh_ids(tx: Transaction, graph: Graph) -> Iterator[str]:
    if tx.shared is None:
        return graph.fresh_ids()
    taken = max(tx.shared.highest, highest(graph, tx.graph_at(tx.snapshot.base)))
    return (f"N{number}" for number in itertools.count(taken + 1))


def without_twins(tx: Transaction, old: Graph, new: Graph) -> Graph:
    """A new node whose cause another pull request has found becomes that node, line for line."""
    known = {id: node for id, node in nodes(tx).items() if id not in old.nodes}
    added = [node for node in new.nodes.values() if node.id not in old.nodes]
    if not (twins := merging.twins(added, known.values())):
        return new
    theirs = merging.with_nodes(old, known, twins.values())
    return merging.merge(old, new, theirs, fresh_ids(tx, new)).graph


def settled(tx: Transaction) -> set[tuple[str, str | None]]:
    """Each node that came from elsewhere, with the `discovered-by` that it has there."""
    graphs = filter(None, map(tx.graph_at, (*tx.upstream, tx.fork_point())))
    theirs = [node for graph in graphs for node in graph.nodes.values()]
    theirs += [node for pull in _pulls(tx) for node in pull.found]
    return {(node.id, node.discovered_by) for node in theirs}


def leaves(tx: Transaction) -> list[str]:
    """The true leaves that the bot may work on here."""
    own = tx.shared.pull(tx.snapshot.thread.number) if tx.shared else None
    held = {node for pull in _pulls(tx) for node in pull.nodes}
    if tx.shared and tx.refactoring.ci and not (own and own.nodes and own.kind != "origin"):
        # A draft that was closed leaves its node to people, and a merged one's tick is coming.
        held |= {node for pull in tx.shared.pulls if pull.kind == "leaf" for node in pull.nodes}
    free = [node for node in tx.graph().true_leaves() if node not in held]
    if own is None or own.kind == "origin" or not own.nodes:
        return free
    graph = tx.graph()
    mine = [node for node in own.nodes if node in graph.nodes]
    return [n for n in free if any(n == m or graph.depends_on(m, n) for m in mine)]


def has_room(tx: Transaction) -> bool:
    """For another of the drafts in which the bot's leaves reach CI."""
    limit = 1 if tx.refactoring.level == 2 else tx.snapshot.config.parallel_leaves
    branch = tx.snapshot.thread.branch
    return sum(pull.kind == "leaf" and pull.base == branch for pull in _pulls(tx)) < limit
