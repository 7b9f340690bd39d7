"""What people decide at the gates: `approve`, `reject`, `discard`, `level`, `try` and `retry`."""

from collections.abc import Sequence
from typing import Literal, cast

from mikado.commands import Command
from mikado.gates import (
    attempts,
    baseline,
    drafts,
    graph_commits,
    judging,
    leaves,
    opening,
    proposals,
    pushes,
    reverts,
)
from mikado.gates.editing import open_node
from mikado.gates.snapshot import Order
from mikado.gates.turn import Refusal, Turn
from mikado.graph import Graph
from mikado.history import Sha
from mikado.state import Attempt, Decision, Question, SavedAttempt, Trying

MAX_DIRECTIONS = 5


def _decided(turn: Turn, command: Command, order: Order) -> Question | None:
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
    rewritten = not turn.history.is_ancestor(seen, turn.head)
    pushed = [] if rewritten else turn.commits_since(seen)
    return Refusal("stale", verb=command.verb, seen=seen, head=turn.head, pushed=pushed)


def _pending(turn: Turn, command: Command) -> Attempt:
    question = turn.state.question
    judging.settle(turn)  # the same code may sit on rewritten commits
    if turn.state.attempt is None:
        raise Refusal("no_attempt")
    if question and turn.state.question is not question:
        raise _stale(turn, command, question.head)
    return turn.state.attempt


def approve(turn: Turn, command: Command, order: Order) -> None:
    state = turn.state
    question = _decided(turn, command, order)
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
            attempt = _pending(turn, command)
            if attempt.verdict == "held":
                raise Refusal("nothing_proposed")
            saved, change = accept(turn, attempt, f"Approved by {order.author}.", command.numbers)
            turn.say("approved", attempt=attempt, saved=saved, change=change)


def accept(
    turn: Turn, attempt: Attempt, approval: str, chosen: Sequence[int] = ()
) -> tuple[SavedAttempt, drafts.Difference]:
    """Revert the attempt, then commit the graph that it called for."""
    found = "It builds green, and is kept for later." if attempt.green else "It is red."
    saved = reverts.retire(turn, attempt, f"{found} {approval}")
    if attempt.node and attempt.node not in turn.state.tried:
        turn.state.tried.append(attempt.node)
    turn.state.delegation.directions = []
    return saved, _commit_proposal(turn, attempt, approval, chosen)


def _commit_proposal(
    turn: Turn, attempt: Attempt, approval: str, chosen: Sequence[int] = ()
) -> drafts.Difference:
    old = turn.graph
    new = drafts.finalise(old, attempt.edits, chosen)
    change = drafts.difference(old, new)
    if change:
        added = (new.nodes[node] for node in change.added)
        graph_commits.commit_graph(
            turn,
            new,
            _subject(turn, attempt, old, new),
            [f"{node.id} {node.title}: {node.error}" for node in added],
            [f"{node} requires {required}" for node, required in change.links],
            attempt.pattern and f"Pattern: {attempt.pattern}. {attempt.pattern_why}",
            approval,
            node=attempt.node,
        )
    return change


def _subject(turn: Turn, attempt: Attempt, old: Graph, new: Graph) -> str:
    node = attempt.node or ""
    now = new.prerequisites(node) if node in new.nodes else ()
    needed = [required for required in now if required not in old.prerequisites(node)]
    if not needed:
        return f"edit the graph after the attempt at {node}"
    if turn.state.phase == "executing":
        return f"false leaf - {node} blocked by {', '.join(needed)}"
    errors = [new.nodes[required].error or "" for required in needed if required not in old.nodes]
    places = (error.partition(": ")[0] for error in (*errors, *attempt.errors))
    place = next((place for place in places if place.rpartition(":")[2].isdecimal()), None)
    return f"{node} requires {', '.join(needed)}" + (f" in {place}" if place else "")


def reject(turn: Turn, command: Command, order: Order) -> None:
    state = turn.state
    question, attempt, delegation = state.question, state.attempt, state.delegation
    if question is None or question.gate == "attempt":
        raise Refusal("nothing_to_reject")
    by_agent = attempt is not None and attempt.basis == "agent"
    if question.gate == "leaf" or by_agent:
        _decided(turn, command, order)  # it undoes the bot's work, so it must be the work they saw
        opening.renew(turn)
        if command.text:
            delegation.directions = [*delegation.directions, command.text][-MAX_DIRECTIONS:]
    if question.gate == "leaf":
        leaves.take_back(turn, order.author, command.text)
    elif attempt and by_agent:
        state.attempt = state.question = None
        turn.say("trying_again", node=attempt.node, why=command.text)
    else:
        question.declined = True
        if attempt:
            attempt.edits, attempt.pattern = [], ""
        turn.say("rejected", gate=question.gate, on_branch=bool(attempt and not attempt.before))


def discard(turn: Turn, command: Command, order: Order) -> None:
    _decided(turn, command, order)
    attempt = _pending(turn, command)
    why = f"Discarded by {order.author}; no node is added."
    saved = reverts.retire(turn, attempt, why, discarded=True)
    if attempt.basis in ("agent", "replay"):
        leaves.pause(turn)  # or the bot would make the same attempt again
    turn.say("discarded", attempt=attempt, saved=saved)


def level(turn: Turn, command: Command, order: Order) -> None:
    state = turn.state
    _decided(turn, command, order)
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
    _commit_proposal(turn, attempt, f"Approved by {order.author}.")
    if attempt.before:
        reverts.retire(turn, attempt, "")
        return None
    if attempt.node and attempt.basis == "only leaf":
        turn.state.trying = Trying(node=attempt.node)
    return attempt.node


def try_node(turn: Turn, command: Command, order: Order) -> None:
    state, attempt = turn.state, turn.state.attempt
    judged = attempt is not None and not attempt.before and attempt.code == turn.code
    if judged:
        judging.settle(turn)
    graph = proposals.graph_to_edit(turn, attempt) if attempt and judged else turn.graph
    node = open_node(graph, command.nodes[0])
    if state.phase == "executing" and (waiting := graph.open_prerequisites(node)):
        raise Refusal("open_prerequisites", node=node, waiting=waiting, graph=graph)
    state.trying = Trying(node=node)
    if judged:
        pending = turn.commits_since(turn.baseline.commit)
        state.trying.overrules = [commit.sha for commit in pending]
        state.attempt = None
        judging.settle(turn)
    if turn.asking is None:
        building = state.baseline is not None and state.baseline.code != turn.code
        turn.say("trying", node=graph.nodes[node], pending=judged or building)


def retry(turn: Turn, command: Command, order: Order) -> None:
    state = turn.state
    _ = turn.plan
    state.retried_by = state.owed = order.key
    opening.renew(turn)
    state.question = None
    if state.attempt and state.attempt.before:
        state.attempt.verdict = "unbuilt"
    elif state.attempt:
        state.attempt = None
    elif state.baseline and state.baseline.commit == turn.head:
        baseline.move(turn, turn.head, sure=False)
