"""What was pushed since the baseline: merges pass, leaves land, and the rest is an attempt."""

from collections.abc import Sequence
from dataclasses import replace

from mikado.gates.branch import baseline, commits, graph_commits, sources
from mikado.gates.judge import attempts, landing
from mikado.gates.transaction import Transaction
from mikado.graph.model import GOAL
from mikado.history import Commit
from mikado.model.pending import AwaitingBuild, AwaitingLeaf, Idle, OnBranch, Question


def judge(tx: Transaction) -> bool:
    """Take one step towards a judged head. False once the head is judged."""
    if not sources.is_chosen(tx):
        sources.choose(tx)
    sources.count_again(tx)
    if attempts.is_overruled_by_ci(tx):
        attempts.judge_again(tx)
    attempts.confirm_early_gate(tx)
    before = tx.branch.baseline
    if red := baseline.establish(tx):
        landing.land_skipped(tx, red)
    if tx.branch.baseline != before:
        return True
    if (adopted_at := tx.branch.adopted_at) and tx.refactoring.phase == "executing":
        tx.branch = replace(tx.branch, adopted_at=None)
        if tx.history.is_ancestor(adopted_at, tx.head):
            landing.land_skipped(tx, adopted_at)
        return True
    if tx.head == tx.baseline().commit:
        _follow_head(tx)
        return False
    pending = commits.pending(tx)
    if _pass_over(tx, pending):
        return True
    if tx.refactoring.phase in ("executing", "finished") and landing.land_next(tx, pending):
        return True
    attempts.examine(tx)
    return False


def settle(tx: Transaction) -> None:
    while judge(tx):
        pass


def _pass_over(tx: Transaction, pending: Sequence[Commit]) -> bool:
    """Move the baseline over graph edits and merges from the base: all, or the leading ones."""
    to_judge = [commit for commit in pending if tx.is_work(commit) or commits.claims(tx, commit)]
    to_judge = commits.without_configuring(tx, to_judge)
    reached = tx.baseline().commit if to_judge else tx.head
    for commit in pending[: pending.index(to_judge[0])] if to_judge else ():
        if reached in commit.parents:
            reached = commit.sha
    if reached == tx.baseline().commit:
        return False
    if not to_judge and isinstance(tx.pending.attempt, OnBranch):
        commits.end_tries(tx, tx.pending.attempt.node)  # it has been reverted by hand
    baseline.move(tx, reached, sure=tx.history.code(reached) == tx.baseline().code)
    return True


def _follow_head(tx: Transaction) -> None:
    """The head is the baseline: nothing on the branch waits for a decision."""
    graph, attempt = tx.graph(), tx.pending.attempt
    tx.refactoring = replace(tx.refactoring, goal=graph.nodes[GOAL].title)
    graph_commits.forget_dropped(tx, graph)
    if isinstance(attempt, OnBranch):  # reverted or dropped by hand
        commits.end_tries(tx, attempt.node)
    if attempt and (attempt.on_branch or attempt.node not in graph.nodes.keys() - graph.done):
        tx.move_to(Idle())
    if tx.pending.attempt is None:
        tx.branch = replace(tx.branch, earlier=None)
    match tx.pending:
        case Idle():
            pass
        case AwaitingBuild(attempt):
            attempts.present(tx, attempt)
        case gate if gate.question.code == tx.code:
            pass
        case AwaitingLeaf(question) if commits.has_work_since(tx, question.head):
            tx.move_to(Idle())  # it is asked again, about the code as it is now
        case gate:
            tx.move_to(replace(gate, question=Question(gate.question.key, tx.head, tx.code)))
