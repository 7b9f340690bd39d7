"""What people decide at the gates: `approve`, `reject` and `discard`."""

from mikado.commands import Command
from mikado.gates.automation import referee as leaves
from mikado.gates.branch import reverts
from mikado.gates.commands import consent
from mikado.gates.commands import lifecycle as opening
from mikado.gates.judge import acceptance
from mikado.gates.transaction import Refusal, Turn
from mikado.model.snapshot import Order

MAX_DIRECTIONS = 5


def approve(turn: Turn, command: Command, order: Order) -> None:
    state = turn.state
    question = consent.record(turn, command, order)
    if question is None:
        raise Refusal("nothing_to_approve")
    if question.declined and question.gate != "goal":
        raise Refusal("declined", gate=question.gate)
    if command.numbers and question.gate not in ("nodes", "green"):
        raise Refusal("no_such_number", numbers=command.numbers, offered=[])
    match question.gate:
        case "goal":
            opening.approve_goal(turn, order)
        case "level":
            raise Refusal("choose_a_level")
        case "leaf":
            state.question = state.delegation.leaf = None
            opening.renew(turn)
            turn.say("going_on")
        case _:
            attempt = consent.pending_attempt(turn, command)
            if attempt.verdict == "held":
                raise Refusal("nothing_proposed")
            saved, change = acceptance.accept(
                turn, attempt, f"Approved by {order.author}.", command.numbers
            )
            turn.say("approved", attempt=attempt, saved=saved, change=change)


def reject(turn: Turn, command: Command, order: Order) -> None:
    state = turn.state
    question, attempt, delegation = state.question, state.attempt, state.delegation
    if question is None or question.gate == "attempt":
        raise Refusal("nothing_to_reject")
    by_agent = attempt is not None and attempt.basis == "agent"
    if question.gate == "leaf" or by_agent:
        # It undoes the bot's work, so it must be the work they saw.
        consent.record(turn, command, order)
        opening.renew(turn)
        if command.text:
            delegation.directions = [*delegation.directions, command.text][-MAX_DIRECTIONS:]
    if question.gate == "leaf":
        leaves.take_back(turn, order.author, command.text)
    elif attempt and by_agent:
        state.attempt = state.question = None
        turn.say("trying_again", node=attempt.node, why=command.text)
    else:
        question.declined, turn.asking = True, None
        if attempt:
            attempt.edits, attempt.pattern = [], ""
        turn.say("rejected", gate=question.gate, on_branch=bool(attempt and not attempt.before))


def discard(turn: Turn, command: Command, order: Order) -> None:
    consent.record(turn, command, order)
    attempt = consent.pending_attempt(turn, command)
    why = f"Discarded by {order.author}; no node is added."
    saved = reverts.retire(turn, attempt, why, discarded=True)
    if attempt.basis in ("agent", "replay"):
        leaves.pause(turn)  # or the bot would make the same attempt again
    turn.say("discarded", attempt=attempt, saved=saved)
