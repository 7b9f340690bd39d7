"""What people decide at the gates: `approve`, `reject`, `discard` and `level`."""

from dataclasses import replace
from typing import assert_never

from mikado.gates.automation import pushed_attempts, referee
from mikado.gates.branch import reverts
from mikado.gates.commands import consent
from mikado.gates.judge import acceptance, attempts, goal, pushes
from mikado.gates.transaction import Refused, Transaction
from mikado.model.commands import Approve, Discard, Level, Reject
from mikado.model.messages import refusals
from mikado.model.messages.automation import TryingAgain
from mikado.model.messages.refusals import Refusal
from mikado.model.messages.replies import Answer, Approved, Discarded, LevelSet, Rejected
from mikado.model.pending import (
    AwaitingApproval,
    AwaitingBuild,
    AwaitingGoal,
    AwaitingLeaf,
    AwaitingLevel,
    Blocked,
    Idle,
    Judged,
    OffBranch,
    OnBranch,
    Proposal,
    is_green,
)
from mikado.model.snapshot import Request
from mikado.model.state import Trying

MAX_DIRECTIONS = 5


def approve(tx: Transaction, command: Approve, request: Request) -> None:
    gate, approval = consent.record(tx, "approve", request), f"Approved by {request.author}."
    match gate:
        case Idle() | AwaitingBuild():
            raise Refused(Refusal.NOTHING_TO_APPROVE)
        case AwaitingApproval(declined=True) | AwaitingLevel(declined=True):
            raise Refused(refusals.Declined(gate.gate))
        case _ if command.numbers and not isinstance(gate, AwaitingApproval):
            raise Refused(refusals.NoSuchNumber(command.numbers, offered=[]))
        case AwaitingGoal():
            goal.accept(tx, approval)
        case AwaitingLevel():
            raise Refused(Refusal.CHOOSE_A_LEVEL)
        case AwaitingLeaf():
            referee.end_review(tx)
            referee.renew(tx)
            tx.say(Answer.GOING_ON)
        case AwaitingApproval() | Blocked():
            shown = consent.shown_attempt(tx, "approve")
            if isinstance(shown, Blocked):
                raise Refused(Refusal.NOTHING_PROPOSED)
            saved, change = acceptance.accept(tx, shown, approval, command.numbers)
            tx.say(Approved(shown.attempt, saved, change))
        case _:
            assert_never(gate)


def reject(tx: Transaction, command: Reject, request: Request) -> None:
    match gate := tx.pending:
        case Idle() | AwaitingBuild() | Blocked():
            raise Refused(Refusal.NOTHING_TO_REJECT)
        case AwaitingLeaf():
            _redirect(tx, command, request)
            return referee.take_back(tx, request.author, command.why)
        case AwaitingApproval() if pushed_attempts.is_the_agents(tx, gate.attempt):
            _redirect(tx, command, request)
            if gate.attempt.on_branch:
                shown = consent.shown_attempt(tx, "reject")
                reverts.retire(tx, shown, f"Rejected by {request.author}.", discarded=True)
            tx.move_to(Idle())
            return tx.say(TryingAgain(gate.proposal.node, command.why))
        case AwaitingApproval(proposal=proposal):
            tx.move_to(
                replace(gate, proposal=Proposal(proposal.node, (), proposal.errors), declined=True)
            )
        case AwaitingLevel():
            tx.move_to(replace(gate, declined=True))
        case AwaitingGoal():
            pass  # nothing is committed either way, and `approve` still works
        case _:
            assert_never(gate)
    tx.asking = None
    return tx.say(Rejected(gate.gate, on_branch=isinstance(gate.attempt, OnBranch)))


def _redirect(tx: Transaction, command: Reject, request: Request) -> None:
    """It undoes the bot's work, so it must be the work they saw."""
    consent.record(tx, "reject", request)
    referee.renew(tx)
    directions = (*tx.delegation.directions, *filter(None, [command.why]))
    tx.delegation = replace(tx.delegation, directions=directions[-MAX_DIRECTIONS:])


def discard(tx: Transaction, command: Discard, request: Request) -> None:
    consent.record(tx, "discard", request)
    gate = consent.shown_attempt(tx, "discard")
    why = f"Discarded by {request.author}; no node is added."
    saved = reverts.retire(tx, gate, why, discarded=True)
    if gate.attempt.basis == "replay" or pushed_attempts.is_the_agents(tx, gate.attempt):
        referee.pause(tx)  # or the bot would make the same attempt again
    tx.say(Discarded(gate.attempt, saved))


def level(tx: Transaction, command: Level, request: Request) -> None:
    consent.record(tx, "level", request)
    pushes.settle(tx)
    kept, never_tried = None, []
    if tx.refactoring.phase == "exploring":
        if isinstance(tx.pending, Judged):
            kept = _keep_green_attempt(tx, tx.pending, request)
        never_tried = attempts.untried(tx.any_graph(), (*tx.refactoring.tried, kept or ""))
        tx.move_to(Idle())
    elif command.level != 2:
        referee.end_review(tx)
    tx.refactoring = replace(tx.refactoring, phase="executing", level=command.level)
    tx.delegation = replace(tx.delegation, explores=False)
    referee.renew(tx)
    tx.say(LevelSet(command.level, never_tried, kept))


def _keep_green_attempt(tx: Transaction, gate: Judged, request: Request) -> str | None:
    if not is_green(gate):
        raise Refused(Refusal.RED_ATTEMPT_PENDING)
    tx.graph()
    if isinstance(gate, AwaitingApproval):
        acceptance.commit_proposal(tx, gate.proposal, f"Approved by {request.author}.")
    if isinstance(attempt := gate.attempt, OffBranch):
        reverts.retire(tx, gate, "")
        return None
    if attempt.node and attempt.basis == "only leaf":
        trying = (*tx.refactoring.trying, Trying(attempt.node, overrules=attempt.commits))
        tx.refactoring = replace(tx.refactoring, trying=trying)
    return attempt.node
