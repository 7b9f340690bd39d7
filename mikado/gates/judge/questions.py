"""Asking about an attempt, with what people have already decided about it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from mikado.gates.branch import reverts
from mikado.gates.judge import drafts
from mikado.gates.transaction import Transaction
from mikado.graph.difference import difference
from mikado.graph.model import Graph
from mikado.model.messages.gates import Evidence, GateTwo, GreenAttempt, Scope
from mikado.model.pending import Attempt, AwaitingApproval, Edit, Judged, OffBranch, Proposal


def scope(tx: Transaction, attempt: Attempt) -> Scope:
    if isinstance(attempt, OffBranch) or not attempt.commits:
        return Scope(attempt.built)
    graph = tx.graph_at(tx.head)
    reopens = graph.done - reverts.graph_without(tx, attempt).done if graph else ()
    kept = [tx.history.commit(sha) for sha in attempt.kept]
    return Scope(attempt.commits[-1], reverts.commits_of(tx, attempt), kept, sorted(reopens))


def graph_to_edit(tx: Transaction, attempt: Attempt) -> Graph:
    return (
        tx.graph()
        if isinstance(attempt, OffBranch)
        else tx.checked(reverts.graph_without(tx, attempt))
    )


def show(tx: Transaction, gate: AwaitingApproval, evidence: Evidence) -> None:
    attempt, graph = gate.attempt, graph_to_edit(tx, gate.attempt)
    proposal, lost = _with_earlier_edits(graph, gate.proposal, tx.branch.earlier)
    tx.branch = replace(tx.branch, earlier=None)
    change = difference(graph, drafts.apply(graph, proposal.edits))
    message = GreenAttempt if gate.gate == "green" else GateTwo
    asking = message(attempt, scope(tx, attempt), proposal, change, evidence, lost)
    tx.move_to(replace(gate, proposal=proposal, declined=False), asking)


def as_before(tx: Transaction, old: Judged) -> None:
    """The same gate about the same code is the same question, which people have seen."""
    new = tx.pending
    if isinstance(new, Judged) and (new.gate, tx.code) == (old.gate, old.question.code):
        tx.move_to(replace(new, question=old.question), tx.asking)
        tx.branch = replace(tx.branch, serial=tx.branch.serial - 1)  # the new key goes unused


def _with_earlier_edits(graph: Graph, new: Proposal, old: Proposal | None) -> tuple[Proposal, int]:
    """Make people's edits to the earlier proposal again, and count those that no longer fit."""
    if old is None:
        return new, 0
    now = {reason: node for node, reason in _reasons(new.edits).items()}
    ids: dict[str | None, str | None] = {old.node: new.node}
    ids |= {node: now.get(reason) for node, reason in _reasons(old.edits).items()}
    edits, lost = new.edits, 0
    for change in (change for change in old.edits if change.by_hand):
        if change.verb == "add":
            ids[change.node] = drafts.next_id(edits)
        node, other = ids.get(change.node, change.node), ids.get(change.other, change.other)
        before = edits
        if node and (other or not change.other):
            edits = drafts.with_possible(graph, edits, [replace(change, node=node, other=other)])
        if edits == before:
            lost += change.verb != "drop"
            ids |= {change.node: None} if change.verb == "add" else {}
    return replace(new, edits=edits), lost


def _reasons(edits: Sequence[Edit]) -> dict[str, tuple[str, int]]:
    """What tells each proposed node from the others, whatever line its error has moved to."""
    seen: Counter[str] = Counter()
    reasons = {}
    for change in edits:
        if change.verb == "add" and not change.by_hand:
            error = re.sub(r":\d+:", ":", change.error)
            seen[error] += 1
            reasons[change.node] = error, seen[error]
    return reasons
