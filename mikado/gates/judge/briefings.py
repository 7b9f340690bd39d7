"""What an agent or a model is told. Of people's comments, only approvers' commands get here."""

from dataclasses import replace

from mikado.gates.transaction import Turn, Waiting
from mikado.graph import GOAL
from mikado.model.jobs import Advice, Briefing, Consultation
from mikado.model.state import SavedAttempt

MAX_HOUSE_RULES = 32_000


def saved_attempt(turn: Turn, node: str) -> SavedAttempt | None:
    """The node's saved attempt, unless someone has deleted its ref."""
    saved = turn.state.saved.get(node)
    there = saved and turn.history.resolve(saved.before) and turn.history.resolve(saved.after)
    return saved if there else None


def saved_diff(turn: Turn, saved: SavedAttempt) -> str:
    return turn.history.diff(turn.history.code(saved.before), turn.history.code(saved.after))


def briefing(turn: Turn, node: str = GOAL) -> Briefing:
    rules = turn.history.text(turn.head, "AGENTS.md") or ""
    known = Briefing(
        goal=turn.state.goal,
        title=turn.state.goal,
        house_rules=rules[:MAX_HOUSE_RULES],
        directions=tuple(turn.state.delegation.directions),
    )
    graph = turn.graph_at(turn.head)
    if graph is None or node not in graph.nodes:
        return known
    saved = saved_attempt(turn, node)
    errors = (graph.nodes[node].error, *(saved.errors if saved else ()))
    return replace(
        known,
        graph=graph.text,
        node=node,
        title=graph.nodes[node].title,
        errors=tuple(error for error in errors if error),
        attempt=saved_diff(turn, saved) if saved else "",
    )


def consult(turn: Turn, consultation: Consultation) -> Advice:
    """The model's advice, which is empty where there is no model or no budget for one."""
    staff, delegation = turn.snapshot.staff, turn.state.delegation
    if not staff.model or delegation.spent.tokens >= staff.tokens:
        return Advice()
    advice = turn.snapshot.results.advice(consultation)
    if advice is None:
        raise Waiting(consultation)
    delegation.spent.tokens += advice.tokens
    delegation.tokens += advice.tokens
    return advice
