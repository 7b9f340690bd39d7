"""What an agent or a model is told. Of people's comments, only approvers' commands get here."""

from dataclasses import replace

from mikado.gates.transaction import Transaction, Waiting
from mikado.graph.model import GOAL
from mikado.model.failures import names
from mikado.model.jobs import Advice, Briefing, Consultation
from mikado.model.state import SavedAttempt, Spent

MAX_HOUSE_RULES = 32_000


def saved_attempt(tx: Transaction, node: str) -> SavedAttempt | None:
    """The node's saved attempt, unless someone has deleted its ref."""
    saved = tx.refactoring.saved.get(node)
    there = saved and tx.history.resolve(saved.before) and tx.history.resolve(saved.after)
    return saved if there else None


def saved_diff(tx: Transaction, saved: SavedAttempt) -> str:
    return tx.history.diff(tx.history.code(saved.before), tx.history.code(saved.after))


def briefing(tx: Transaction, node: str = GOAL) -> Briefing:
    rules = tx.history.text(tx.head, "AGENTS.md") or ""
    known = Briefing(
        goal=tx.refactoring.goal,
        title=tx.refactoring.goal,
        house_rules=rules[:MAX_HOUSE_RULES],
        directions=tx.delegation.directions,
        known_failures=names(tx.branch.baseline.known) if tx.branch.baseline else (),
    )
    graph = tx.graph_at(tx.head)
    if graph is None or node not in graph.nodes:
        return known
    saved = saved_attempt(tx, node)
    errors = (graph.nodes[node].error, *(saved.errors if saved else ()))
    return replace(
        known,
        graph=graph.text,
        node=node,
        title=graph.nodes[node].title,
        errors=tuple(error for error in errors if error),
        attempt=saved_diff(tx, saved) if saved else "",
    )


def consult(tx: Transaction, consultation: Consultation) -> Advice:
    """The model's advice, which is empty where there is no model or no budget for one."""
    budget = tx.snapshot.automation
    if not budget.model or tx.delegation.spent.tokens >= budget.tokens:
        return Advice()
    advice = tx.snapshot.results.advice(consultation)
    if advice is None:
        raise Waiting(consultation)
    spend(tx, Spent(advice.tokens))
    return advice


def spend(tx: Transaction, more: Spent) -> None:
    old = tx.delegation.spent
    spent = Spent(old.tokens + more.tokens, old.seconds + more.seconds, old.nodes + more.nodes)
    tx.delegation = replace(tx.delegation, spent=spent, tokens=tx.delegation.tokens + more.tokens)
