"""Asking about the pending attempt, with what people have already decided about it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mikado.gates.branch import reverts
from mikado.gates.judge import drafts
from mikado.gates.transaction import Turn
from mikado.graph import Graph
from mikado.history import Commit, Sha
from mikado.model.state import Attempt, Edit


@dataclass(frozen=True)
class Scope:
    """All that a revert of the attempt takes away, and what it leaves. People must see both."""

    newest: Sha  # the commit that stands for the attempt
    commits: Sequence[Commit] = ()
    kept: Sequence[Commit] = ()
    reopens: Sequence[str] = ()


def scope(turn: Turn, attempt: Attempt) -> Scope:
    if attempt.before or not attempt.commits:
        return Scope(attempt.head)
    graph = turn.graph_at(turn.head)
    reopens = graph.done - reverts.graph_without_attempt(turn).done if graph else ()
    kept = [turn.history.commit(sha) for sha in attempt.kept]
    return Scope(attempt.commits[-1], reverts.commits_of(turn, attempt), kept, sorted(reopens))


def graph_to_edit(turn: Turn, attempt: Attempt) -> Graph:
    return turn.graph if attempt.before else turn.checked(reverts.graph_without_attempt(turn))


def show(turn: Turn, attempt: Attempt, **details: object) -> None:
    """Ask about the pending attempt. Without details, only its proposal is shown again."""
    graph = graph_to_edit(turn, attempt)
    details["edits_lost"] = _keep_edits(turn, graph, attempt)
    change = drafts.difference(graph, drafts.apply(graph, attempt.edits))
    details["scope"] = scope(turn, attempt)
    if attempt.verdict == "green":
        turn.ask("green", "green_attempt", attempt=attempt, change=change, **details)
    else:
        turn.ask("nodes", "gate_two", attempt=attempt, change=change, **details)


def _keep_edits(turn: Turn, graph: Graph, attempt: Attempt) -> int:
    """Make people's edits to the earlier proposal again. Returns how many no longer fit."""
    old, turn.state.rebuilt = turn.state.rebuilt, None
    if old is None:
        return 0
    now = {reason: node for node, reason in _reasons(attempt.edits).items()}
    ids: dict[str | None, str | None] = {old.node: attempt.node}
    ids |= {node: now.get(reason) for node, reason in _reasons(old.edits).items()}
    lost = 0
    for change in (change for change in old.edits if change.by_hand):
        if change.verb == "add":
            ids[change.node] = drafts.next_id(attempt.edits)
        node, other = ids.get(change.node, change.node), ids.get(change.other, change.other)
        again, before = change.model_copy(update={"node": node, "other": other}), len(attempt.edits)
        if node and (other or not change.other):
            drafts.add_possible(graph, attempt, [again])
        if len(attempt.edits) == before:
            lost += change.verb != "drop"
            ids |= {change.node: None} if change.verb == "add" else {}
    return lost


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
