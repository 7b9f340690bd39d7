"""Carrying out a proposal: the attempt's revert, then the graph commit."""

from collections.abc import Sequence
from dataclasses import replace

from mikado.gates.branch import graph_commits, others, reverts
from mikado.gates.judge import drafts
from mikado.gates.transaction import Transaction
from mikado.graph.difference import Difference, difference
from mikado.graph.model import Graph
from mikado.model.pending import AwaitingApproval, Proposal, is_green
from mikado.model.state import SavedAttempt


def accept(
    tx: Transaction, gate: AwaitingApproval, approval: str, chosen: Sequence[int] = ()
) -> tuple[SavedAttempt, Difference]:
    """Revert the attempt, then commit the graph that it called for."""
    found = "It builds green, and is kept for later." if is_green(gate) else "It is red."
    saved = reverts.retire(tx, gate, f"{found} {approval}")
    tried = tuple(dict.fromkeys((*tx.refactoring.tried, gate.proposal.node)))
    tx.refactoring = replace(tx.refactoring, tried=tried)
    tx.delegation = replace(tx.delegation, directions=())
    return saved, commit_proposal(tx, gate.proposal, approval, chosen)


def commit_proposal(
    tx: Transaction, proposal: Proposal, approval: str, chosen: Sequence[int] = ()
) -> Difference:
    old = tx.graph()
    new = drafts.finalise(old, proposal.edits, chosen, others.fresh_ids(tx, old))
    new = others.without_twins(tx, old, new)
    change = difference(old, new)
    if change:
        added = (new.nodes[node] for node in change.added)
        graph_commits.commit_graph(
            tx,
            new,
            _subject(tx, proposal, old, new),
            [f"{node.id} {node.title}: {node.error}" for node in added],
            [f"{node} requires {required}" for node, required in change.links],
            proposal.pattern and f"Pattern: {proposal.pattern}. {proposal.pattern_why}",
            approval,
            node=proposal.node,
        )
    return change


def _subject(tx: Transaction, proposal: Proposal, old: Graph, new: Graph) -> str:
    node = proposal.node
    now = new.prerequisites(node) if node in new.nodes else ()
    needed = [required for required in now if required not in old.prerequisites(node)]
    if not needed:
        return f"edit the graph after the attempt at {node}"
    if tx.refactoring.phase == "executing":
        return f"false leaf - {node} blocked by {', '.join(needed)}"
    errors = [new.nodes[required].error or "" for required in needed if required not in old.nodes]
    places = (error.partition(": ")[0] for error in (*errors, *proposal.errors))
    place = next((place for place in places if place.rpartition(":")[2].isdecimal()), None)
    return f"{node} requires {', '.join(needed)}" + (f" in {place}" if place else "")
