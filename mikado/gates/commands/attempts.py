"""Having a push judged again: `try` corrects its node, and `retry` its build."""

from mikado.commands import Command
from mikado.gates.branch import baseline, reverts
from mikado.gates.branch import commits as pushes
from mikado.gates.commands import lifecycle as opening
from mikado.gates.commands.references import open_node, require_true_leaf
from mikado.gates.judge import pushes as judging
from mikado.gates.judge import questions as presenting
from mikado.gates.transaction import Turn
from mikado.model.snapshot import Order
from mikado.model.state import Attempt, Trying


def try_node(turn: Turn, command: Command, order: Order) -> None:
    state = turn.state
    if state.attempt and not state.attempt.before and state.attempt.code == turn.code:
        judging.settle(turn)
    attempt = _to_correct(turn, order.author)
    graph = presenting.graph_to_edit(turn, attempt) if attempt else turn.graph
    node = open_node(graph, command.nodes[0])
    if state.phase == "executing":
        require_true_leaf(graph, node)
    overrules = (attempt.commits or []) if attempt else []
    others = (t for t in state.trying if t.by not in ("", order.author))
    state.trying = [trying for trying in others if not set(overrules) & set(trying.overrules)]
    state.trying.append(Trying(node=node, by=order.author, overrules=overrules))
    if attempt:
        state.rebuilt, state.attempt = state.rebuilt or attempt, None
        judging.settle(turn)
    if turn.asking is None:
        since = state.baseline.commit if state.baseline else turn.head
        pushed = turn.commits_since(since) if turn.history.resolve(since) else []
        is_theirs = any(turn.is_work(c) and pushes.is_by(turn, c, order.author) for c in pushed)
        turn.say("trying", node=graph.nodes[node], pending=attempt is not None or is_theirs)


def _to_correct(turn: Turn, speaker: str) -> Attempt | None:
    """The pending attempt, unless it is someone else's who has named its node."""
    attempt = turn.state.attempt
    if attempt is None or attempt.before or attempt.code != turn.code:
        return None
    is_theirs = any(pushes.is_by(turn, c, speaker) for c in reverts.commits_of(turn, attempt))
    return attempt if is_theirs or attempt.basis in (None, "only leaf") else None


def retry(turn: Turn, command: Command, order: Order) -> None:
    state = turn.state
    _ = turn.plan
    state.retried_by = state.owed = order.key
    opening.renew(turn)
    state.question = None
    if state.attempt and state.attempt.verdict != "held":
        state.rebuilt = state.attempt.model_copy(deep=True)
    if state.attempt and state.attempt.before:
        state.attempt.verdict = "unbuilt"
    elif state.attempt:
        state.attempt = None
    elif state.baseline and state.baseline.commit == turn.head:
        baseline.move(turn, turn.head, sure=False)
