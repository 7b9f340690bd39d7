"""Gate 3: `level` chooses who implements, and ends exploration."""

from typing import Literal, cast

from mikado.commands import Command
from mikado.gates.branch import reverts
from mikado.gates.commands import consent
from mikado.gates.commands import lifecycle as opening
from mikado.gates.judge import acceptance, attempts
from mikado.gates.judge import pushes as judging
from mikado.gates.transaction import Refusal, Turn
from mikado.model.snapshot import Order
from mikado.model.state import Trying


def level(turn: Turn, command: Command, order: Order) -> None:
    state = turn.state
    consent.record(turn, command, order)
    judging.settle(turn)
    chosen = cast(Literal[1, 2, 3], command.numbers[0])
    kept, never_tried = None, []
    if state.phase == "exploring":
        kept = _keep_green_attempt(turn, order)
        tried = [*state.tried, *([kept] if kept else [])]
        never_tried = attempts.untried(turn.any_graph, tried)
        state.phase, state.attempt, state.question = "executing", None, None
    elif chosen != 2:
        state.delegation.leaf = None
        if state.question and state.question.gate == "leaf":
            state.question = None
    state.level, state.delegation.explores = chosen, False
    opening.renew(turn)
    turn.say("level_set", level=chosen, never_tried=never_tried, kept=kept)


def _keep_green_attempt(turn: Turn, order: Order) -> str | None:
    attempt = turn.state.attempt
    if attempt is None:
        return None
    if not attempt.green:
        raise Refusal("red_attempt_pending")
    _ = turn.graph
    acceptance.commit_proposal(turn, attempt, f"Approved by {order.author}.")
    if attempt.before:
        reverts.retire(turn, attempt, "")
        return None
    if attempt.node and attempt.basis == "only leaf":
        turn.state.trying.append(Trying(node=attempt.node, overrules=attempt.commits or []))
    return attempt.node
