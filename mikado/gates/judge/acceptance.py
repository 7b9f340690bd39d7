"""Carrying out a proposal: the attempt's revert, then the graph commit."""

from collections.abc import Sequence

from mikado.gates.branch import graph_commits, reverts
from mikado.gates.judge import drafts
from mikado.gates.transaction import Turn
from mikado.graph import Graph
from mikado.model.state import Attempt, SavedAttempt


def accept(
    turn: Turn, attempt: Attempt, approval: str, chosen: Sequence[int] = ()
) -> tuple[SavedAttempt, drafts.Difference]:
    """Revert the attempt, then commit the graph that it called for."""
    found = "It builds green, and is kept for later." if attempt.green else "It is red."
    saved = reverts.retire(turn, attempt, f"{found} {approval}")
    if attempt.node and attempt.node not in turn.state.tried:
        turn.state.tried.append(attempt.node)
    turn.state.delegation.directions = []
    return saved, commit_proposal(turn, attempt, approval, chosen)


def commit_proposal(
    turn: Turn, attempt: Attempt, approval: str, chosen: Sequence[int] = ()
) -> drafts.Difference:
    old = turn.graph
    new = drafts.finalise(old, attempt.edits, chosen)
    change = drafts.difference(old, new)
    if change:
        added = (new.nodes[node] for node in change.added)
        graph_commits.commit_graph(
            turn,
            new,
            _subject(turn, attempt, old, new),
            [f"{node.id} {node.title}: {node.error}" for node in added],
            [f"{node} requires {required}" for node, required in change.links],
            attempt.pattern and f"Pattern: {attempt.pattern}. {attempt.pattern_why}",
            approval,
            node=attempt.node,
        )
    return change


def _subject(turn: Turn, attempt: Attempt, old: Graph, new: Graph) -> str:
    node = attempt.node or ""
    now = new.prerequisites(node) if node in new.nodes else ()
    needed = [required for required in now if required not in old.prerequisites(node)]
    if not needed:
        return f"edit the graph after the attempt at {node}"
    if turn.state.phase == "executing":
        return f"false leaf - {node} blocked by {', '.join(needed)}"
    errors = [new.nodes[required].error or "" for required in needed if required not in old.nodes]
    places = (error.partition(": ")[0] for error in (*errors, *attempt.errors))
    place = next((place for place in places if place.rpartition(":")[2].isdecimal()), None)
    return f"{node} requires {', '.join(needed)}" + (f" in {place}" if place else "")
