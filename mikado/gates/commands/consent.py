"""A decision counts only for the code that its author could see."""

from dataclasses import replace

from mikado.gates.branch import commits
from mikado.gates.judge import pushes
from mikado.gates.transaction import Refused, Transaction
from mikado.history import Sha
from mikado.model.messages import Problem, refusals
from mikado.model.messages.refusals import Refusal
from mikado.model.pending import AwaitingLeaf, AwaitingLevel, Judged, OnBranch, Pending
from mikado.model.snapshot import Request
from mikado.model.state import Decision


def record(tx: Transaction, verb: str, request: Request) -> Pending:
    """The open gate, once it is sure that the author could see the code that it is about."""
    gate, base = tx.pending, tx.branch.baseline
    if gate.question and gate.question.code != tx.code:
        is_about_green = isinstance(gate, AwaitingLevel | AwaitingLeaf)
        if not is_about_green or commits.has_work_since(tx, gate.question.head):
            raise Refused(_stale(tx, verb, gate.question.head))
        pushes.settle(tx)  # only a merge from the base, which must be green
    is_unjudged = gate.question is None and base and base.code != tx.code
    if is_unjudged and base and commits.has_work_since(tx, base.commit):
        raise Refused(_stale(tx, verb, base.commit))
    # Gate 3 is about code that they have seen, and a level may be chosen before it opens.
    if gate.question and gate.gate != "level" and gate.question.key not in request.seen:
        raise Refused(refusals.TooSoon(verb, gate.question.head))
    decisions = (*tx.refactoring.decisions, Decision(request.author, verb, tx.head))
    tx.refactoring = replace(tx.refactoring, decisions=decisions)
    return gate


def _stale(tx: Transaction, verb: str, seen: Sha) -> Problem:
    is_retried = tx.branch.owed == tx.branch.retried_by and tx.branch.head == tx.head
    if is_retried or seen == tx.head:
        return refusals.JudgedAgain(verb, tx.head)
    is_rewritten = not tx.history.is_ancestor(seen, tx.head)
    return refusals.Stale(verb, seen, tx.head, [] if is_rewritten else tx.own_commits(seen))


def shown_attempt(tx: Transaction, verb: str) -> Judged:
    """The gate that showed the pending attempt, with no commit more or less."""
    old = tx.pending
    pushes.settle(tx)  # the same code may sit on rewritten commits
    new = tx.pending
    if not isinstance(new, Judged):
        raise Refused(Refusal.NO_ATTEMPT)
    if old.question and old.question.key == new.question.key:
        return new
    match old.attempt, new.attempt:
        case OnBranch(head=tx.head, commits=shown), OnBranch(commits=now) if shown != now:
            raise Refused(refusals.OtherCommits(verb))
    raise Refused(_stale(tx, verb, old.question.head if old.question else tx.head))
