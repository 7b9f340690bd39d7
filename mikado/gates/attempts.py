"""Code after the baseline is an attempt: whose is it, and what did its build say?"""

from collections.abc import Sequence

from mikado.commit_messages import trailer
from mikado.gates import baseline, drafts, presenting, proposals, pushes, reverts
from mikado.gates.turn import Refusal, Turn
from mikado.graph import GOAL, Graph
from mikado.state import Attempt, Basis


def whose(turn: Turn, graph: Graph) -> tuple[str | None, Basis | None]:
    overruled = turn.state.trying.overrules if turn.state.trying else []
    names_a_done_node = False
    for commit in reversed(pushes.pending(turn)):
        node = pushes.naming(turn, commit, graph)
        if node and node not in graph.done:
            return node, "trailer" if trailer(commit) else "prefix"
        names_a_done_node |= node is not None
        if commit.by_bot or commit.sha in overruled:
            continue
        if ticks := [node for node in turn.ticks(commit) if node in graph.nodes]:
            return ticks[0], "tick"
    if node := pushes.tried_node(turn, graph):
        return node, "try"
    leaves = graph.true_leaves()
    return (leaves[0], "only leaf") if len(leaves) == 1 and not names_a_done_node else (None, None)


def examine(turn: Turn) -> None:
    """Judge the commits after the baseline as one attempt, unless that has been done."""
    if _still_stands(turn):
        return None
    result = turn.build(turn.head)
    if turn.state.attempt and turn.state.attempt.verdict != "held":
        turn.state.question = None  # even about the same code, it is another proposal
        turn.state.rebuilt = None if turn.state.attempt.before else turn.state.attempt
    attempt = turn.state.attempt = Attempt(head=turn.head, code=turn.code, green=result.green)
    try:
        graph = presenting.graph_to_edit(turn, attempt)
    except Refusal as refusal:
        return hold(turn, attempt, "attempt_breaks_graph", fault=refusal.message)
    attempt.node, attempt.basis = whose(turn, graph)
    if turn.state.phase == "executing" and (early := _too_early(turn, attempt, graph)):
        return hold(turn, attempt, "not_a_leaf", node=early[0], waiting=early[1], graph=graph)
    return present(turn, attempt)


def _still_stands(turn: Turn) -> bool:
    """Whether the verdict on the pending attempt holds, graph edits since then included."""
    attempt = turn.state.attempt
    if attempt is None or attempt.before or attempt.code != turn.code:
        return False
    if attempt.head == turn.head:
        return True
    if attempt.verdict == "held":
        return False
    try:
        graph = presenting.graph_to_edit(turn, attempt)
        drafts.apply(graph, attempt.edits)
    except Refusal:
        return False
    attempt.head = turn.head
    node, basis = whose(turn, graph)
    is_renamed = basis in ("trailer", "prefix") and attempt.basis != "try" and node != attempt.node
    return attempt.node in graph.nodes and not is_renamed


def _too_early(turn: Turn, attempt: Attempt, graph: Graph) -> tuple[str, list[str]] | None:
    """A node that the attempt works on before its prerequisites are done, and those."""
    ticked = turn.any_graph.done
    for node in (*filter(ticked.__contains__, reverts.attempt_ticks(turn)), attempt.node):
        if node and node in graph.nodes:
            waiting = [needed for needed in graph.prerequisites(node) if needed not in ticked]
            if waiting:
                return node, waiting
    return None


def present(turn: Turn, attempt: Attempt) -> None:
    """Open the gate that the attempt's build calls for."""
    result = turn.build(attempt.head)
    attempt.green, attempt.edits, attempt.pattern = result.green, [], ""
    if not result.green:
        before = attempt.before or turn.baseline.commit
        analysis = proposals.diagnose(turn, before, attempt.head, result)
        cut_short = result.outcome == "limit" and not result.reading.diagnostics
        if result.outcome == "setup" or cut_short:
            return hold(turn, attempt, "attempt_not_built", result=result)
        if analysis.syntax_errors:
            return hold(turn, attempt, "syntax_error", errors=analysis.syntax_errors)
        if attempt.node:
            return proposals.propose(turn, attempt, attempt.node, analysis, result)
    graph = presenting.graph_to_edit(turn, attempt)
    if attempt.node is None:
        return hold(turn, attempt, "which_node", graph=graph, result=result)
    attempt.verdict = "green"
    return presenting.show(turn, attempt, result=result, lost=baseline.tests_lost(turn, result))


def hold(turn: Turn, attempt: Attempt, name: str, /, **facts: object) -> None:
    attempt.verdict = "held"
    turn.ask("attempt", name, attempt=attempt, **facts)


def untried(graph: Graph, tried: Sequence[str]) -> list[str]:
    """The open childless nodes that nobody has attempted: the goal, in a root-only graph."""
    nodes = (graph.nodes[node] for node in graph.order())
    found = [n.id for n in nodes if not n.done and not n.children and n.id not in tried]
    return found if len(graph.nodes) == 1 else [node for node in found if node != GOAL]
