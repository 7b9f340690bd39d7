"""Having a push judged again: `try` corrects its node, and `retry` its build."""

from mikado.commands import Command
from mikado.gates import baseline, judging, opening, presenting
from mikado.gates.references import open_node, require_true_leaf
from mikado.gates.snapshot import Order
from mikado.gates.turn import Turn
from mikado.state import Trying


def try_node(turn: Turn, command: Command, order: Order) -> None:
    state, attempt = turn.state, turn.state.attempt
    judged = attempt is not None and not attempt.before and attempt.code == turn.code
    if judged:
        judging.settle(turn)
    graph = presenting.graph_to_edit(turn, attempt) if attempt and judged else turn.graph
    node = open_node(graph, command.nodes[0])
    if state.phase == "executing":
        require_true_leaf(graph, node)
    state.trying = Trying(node=node)
    if judged:
        pending = turn.commits_since(turn.baseline.commit)
        state.trying.overrules = [commit.sha for commit in pending]
        state.rebuilt, state.attempt = state.rebuilt or state.attempt, None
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
    if state.attempt and state.attempt.verdict != "held":
        state.rebuilt = state.attempt.model_copy(deep=True)
    if state.attempt and state.attempt.before:
        state.attempt.verdict = "unbuilt"
    elif state.attempt:
        state.attempt = None
    elif state.baseline and state.baseline.commit == turn.head:
        baseline.move(turn, turn.head, sure=False)
