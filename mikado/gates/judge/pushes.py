"""What was pushed since the baseline: merges pass, leaves land, and the rest is an attempt."""

from collections.abc import Sequence

from mikado.gates.branch import baseline, graph_commits
from mikado.gates.branch import commits as pushes
from mikado.gates.judge import attempts, landing
from mikado.gates.transaction import Turn
from mikado.graph import GOAL
from mikado.history import Commit


def judge(turn: Turn) -> bool:
    """Take one step towards a judged head. False once the head is judged."""
    state, before = turn.state, turn.state.baseline
    if red := baseline.establish(turn):
        landing.land_skipped(turn, red)
    if state.baseline != before:
        return True
    if state.adopted_at and state.phase == "executing":
        since, state.adopted_at = state.adopted_at, None
        if turn.history.is_ancestor(since, turn.head):
            landing.land_skipped(turn, since)
        return True
    if turn.head == turn.baseline.commit:
        _follow_head(turn)
        return False
    pending = pushes.pending(turn)
    if _pass_over(turn, pending):
        return True
    if state.phase in ("executing", "finished") and landing.land_next(turn, pending):
        return True
    attempts.examine(turn)
    return False


def settle(turn: Turn) -> None:
    while judge(turn):
        pass


def _pass_over(turn: Turn, pending: Sequence[Commit]) -> bool:
    """Move the baseline over graph edits and merges from the base: all, or the leading ones."""
    to_judge = [commit for commit in pending if turn.is_work(commit) or pushes.claims(turn, commit)]
    reached = turn.baseline.commit if to_judge else turn.head
    for commit in pending[: pending.index(to_judge[0])] if to_judge else ():
        if reached in commit.parents:
            reached = commit.sha
    if reached == turn.baseline.commit:
        return False
    if not to_judge and turn.state.attempt and not turn.state.attempt.before:
        turn.state.end_tries(turn.state.attempt.node)  # it has been reverted by hand
    baseline.move(turn, reached, sure=turn.history.code(reached) == turn.baseline.code)
    return True


def _follow_head(turn: Turn) -> None:
    """The head is the baseline: nothing on the branch waits for a decision."""
    state = turn.state
    graph = turn.graph
    state.goal = graph.nodes[GOAL].title
    graph_commits.forget_dropped(turn, graph)
    if state.attempt and not state.attempt.before:  # reverted or dropped by hand
        state.end_tries(state.attempt.node)
        state.attempt = state.question = None
    if state.attempt is None:
        state.rebuilt = None
    if state.attempt and (state.attempt.node not in graph.nodes.keys() - graph.done):
        state.attempt = state.question = None
    if state.question and state.question.code != turn.code:
        if state.question.gate == "leaf" and pushes.has_work_since(turn, state.question.head):
            state.question = None  # it is asked again, about the code as it is now
        else:
            state.question.head, state.question.code = turn.head, turn.code
    if state.attempt and state.attempt.verdict == "unbuilt":
        attempts.present(turn, state.attempt)
