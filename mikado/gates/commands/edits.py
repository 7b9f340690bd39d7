"""Commands that change the graph, or the pending proposal."""

import re

from mikado.commands import Command
from mikado.gates.branch import baseline, graph_commits, reverts
from mikado.gates.commands import lifecycle as opening
from mikado.gates.commands.references import any_node, find, open_node, require_true_leaf, unknown
from mikado.gates.judge import drafts
from mikado.gates.judge import pushes as judging
from mikado.gates.judge import questions as presenting
from mikado.gates.transaction import Refusal, Turn
from mikado.graph import GOAL, Graph, edit
from mikado.model.snapshot import Order
from mikado.model.state import Attempt, Edit

_LOOKS_LIKE_AN_ID = re.compile(r"[A-Za-z]{0,2}\d+")


def _proposal(turn: Turn, command: Command) -> Attempt | None:
    attempt = turn.state.attempt
    if attempt is None or attempt.verdict not in ("red", "green"):
        return None
    if not attempt.before and attempt.code != turn.code:
        raise Refusal("proposal_outdated", verb=command.verb)
    judging.settle(turn)
    return turn.state.attempt


def change(turn: Turn, command: Command, order: Order) -> None:
    """`add`, `rename`, `move`, `drop`, `link` and `unlink`."""
    attempt = _proposal(turn, command)
    if attempt:
        draft = drafts.apply(presenting.graph_to_edit(turn, attempt), attempt.edits)
        new = _edit(draft, command, order, drafts.next_id(attempt.edits), attempt.node or GOAL)
        if new.verb == "drop" and new.node == attempt.node:
            raise Refusal("drop_attempted", node=attempt.node)
        attempt.edits.append(new.model_copy(update={"by_hand": True}))
        presenting.show(turn, attempt)
        return
    graph = turn.graph
    _commit(turn, graph, _edit(graph, command, order, next(graph.fresh_ids()), GOAL), order)


def _edit(graph: Graph, command: Command, order: Order, fresh_id: str, parent: str) -> Edit:
    if command.verb != "add":
        node, *other = (any_node(graph, reference) for reference in command.nodes)
        fields = {"node": node, "other": next(iter(other), None), "title": command.text}
        return Edit.model_validate({"verb": command.verb, **fields})
    title = command.text
    for reference in command.nodes:
        if named := find(graph, reference):
            parent = named
        elif _LOOKS_LIKE_AN_ID.fullmatch(reference):
            fault = unknown(graph, reference).message
            raise Refusal("no_such_parent", unknown=fault, title=command.typed, parent=parent)
        else:
            title = command.typed  # "Keep retries under control"
    error = f"anticipated by {order.author}"
    return Edit(verb="add", node=fresh_id, other=parent, title=title, error=error)


def _commit(turn: Turn, graph: Graph, change: Edit, order: Order) -> None:
    state, new = turn.state, drafts.apply(graph, [change])
    difference = drafts.difference(graph, new)
    joint = "under" if change.verb in ("add", "move") else "requires"
    subject = f"{change.verb} {change.node}" + (f" {joint} {change.other}" if change.other else "")
    if difference:
        asked = f"Asked for by {order.author}."
        graph_commits.commit_graph(turn, new, subject, change.title, asked, node=change.node)
    state.goal = new.nodes[GOAL].title
    earlier = turn.said[-1][1] if turn.said else None
    before = earlier.facts["change"] if earlier and earlier.name == "edited" else None
    if isinstance(before, drafts.Difference):  # several edits in a row get one account
        turn.said, difference = turn.said[:-1], drafts.difference(before.old, new)
    turn.say("edited", change=difference)


def reword_goal(turn: Turn, command: Command, order: Order) -> None:
    state = turn.state
    if state.phase != "goal":
        _commit(turn, turn.graph, Edit(verb="rename", node=GOAL, title=command.text), order)
        return
    state.goal = opening.as_written(command.text)
    if opening.is_gate_one_current(turn):
        opening.ask_about_goal(turn)
    else:
        turn.say("goal_noted", goal=state.goal)


def done(turn: Turn, command: Command, order: Order) -> None:
    state = turn.state
    open_node(turn.graph, command.nodes[0])
    judging.settle(turn)
    graph, attempt = turn.graph, state.attempt
    node = any_node(graph, command.nodes[0])
    require_true_leaf(graph, node)
    if attempt and not attempt.before:
        if attempt.inconclusive:
            raise Refusal("attempt_pending", verb=command.verb)
        if not attempt.green:
            raise Refusal("head_is_red", node=node)
        if attempt.node in (None, node) and not attempt.kept:  # it is this node's work, and stays
            state.last_push = [commit.stamp for commit in reverts.commits_of(turn, attempt)]
            baseline.move(turn, turn.head, turn.build(turn.head))
            state.attempt = state.question = None
        elif state.phase == "exploring":
            raise Refusal("attempt_pending", verb=command.verb)
    if node not in graph.done:  # unless its own commit has landed meanwhile
        state.credits |= dict.fromkeys(state.last_push, node)
        graph_commits.tick(turn, node, f"The build is green. Ticked by {order.author}.")
    state.last_push = []
    turn.say("ticked", node=graph.nodes[node])


def reopen(turn: Turn, command: Command, order: Order) -> None:
    state, graph = turn.state, turn.any_graph
    node = any_node(graph, command.nodes[0])
    if node not in graph.done:
        raise Refusal("open_already", node=node)
    if resting := sorted(graph.done - reverts.unticked(graph, [node]).done - {node}):
        order_of_reopening = [other for other in reversed(graph.order()) if other in resting]
        raise Refusal("others_rest_on_it", node=node, resting=order_of_reopening)
    new = turn.checked(edit.mark(graph, [node], done=False))
    graph_commits.commit_graph(
        turn, new, f"reopen {node}", f"Asked for by {order.author}.", node=node
    )
    state.saved.pop(node, None)  # it has landed, so replaying it would change nothing
    opening.unfinish(turn)
    turn.say("reopened", node=new.nodes[node])
