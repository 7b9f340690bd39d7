"""A decision counts only for the code that its author could see."""

from mikado.commands import Command
from mikado.gates.branch import commits as pushes
from mikado.gates.judge import pushes as judging
from mikado.gates.transaction import Refusal, Turn
from mikado.history import Sha
from mikado.model.snapshot import Order
from mikado.model.state import Attempt, Decision, Question


def record(turn: Turn, command: Command, order: Order) -> Question | None:
    """The open question, once it is sure that the author could see the code that it is about."""
    state = turn.state
    question, base = state.question, state.baseline
    if question and question.code != turn.code:
        if question.gate in ("level", "leaf") and not pushes.has_work_since(turn, question.head):
            judging.settle(turn)  # only a merge from the base, which must be green
        else:
            raise _stale(turn, command, question.head)
    unjudged = question is None and base and base.code != turn.code
    if unjudged and base and pushes.has_work_since(turn, base.commit):
        raise _stale(turn, command, base.commit)
    # Gate 3 is about code that they have seen, and a level may be chosen before it opens.
    if question and question.gate != "level" and question.key not in order.seen:
        raise Refusal("too_soon", verb=command.verb, head=question.head)
    state.decisions.append(Decision(by=order.author, command=command.verb, head=turn.head))
    return question


def _stale(turn: Turn, command: Command, seen: Sha) -> Refusal:
    state = turn.state
    is_retried = state.owed == state.retried_by and state.head == turn.head
    if is_retried or seen == turn.head:
        return Refusal("judged_again", verb=command.verb, head=turn.head)
    rewritten = not turn.history.is_ancestor(seen, turn.head)
    pushed = [] if rewritten else turn.commits_since(seen)
    return Refusal("stale", verb=command.verb, seen=seen, head=turn.head, pushed=pushed)


def pending_attempt(turn: Turn, command: Command) -> Attempt:
    """The attempt that the open gate showed, with no commit more or less."""
    state = turn.state
    question, shown = state.question, state.attempt.commits if state.attempt else None
    judging.settle(turn)  # the same code may sit on rewritten commits
    if state.attempt is None:
        raise Refusal("no_attempt")
    if state.question is not question:
        if question and shown and shown != state.attempt.commits and question.head == turn.head:
            raise Refusal("other_commits", verb=command.verb)
        raise _stale(turn, command, question.head if question else turn.head)
    return state.attempt
