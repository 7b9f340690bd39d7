"""Code after the baseline is an attempt: whose is it, and what did its build say?"""

from collections.abc import Sequence
from dataclasses import replace

from mikado.commit_messages import trailer
from mikado.gates.branch import baseline, reverts
from mikado.gates.branch import commits as pushes
from mikado.gates.judge import attribution, drafts, proposals
from mikado.gates.judge import questions as presenting
from mikado.gates.transaction import Refusal, Turn
from mikado.graph import GOAL, Graph
from mikado.history import Conflict, Sha
from mikado.model.state import Attempt, Basis
from mikado.model.verdict import BuildResult
from mikado.planning import is_planned


def whose(turn: Turn, attempt: Attempt, graph: Graph) -> tuple[str | None, Basis | None]:
    commits = [commit for commit in pushes.pending(turn) if commit.sha not in attempt.kept]
    names_a_done_node = False
    for commit in reversed(commits):
        node = pushes.naming(turn, commit, graph)
        if node and node not in graph.done:
            return node, "trailer" if trailer(commit) else "prefix"
        names_a_done_node |= node is not None
        if commit.by_bot or pushes.is_overruled(turn, commit):
            continue
        if ticks := [node for node in turn.ticks(commit) if node in graph.nodes]:
            return ticks[0], "tick"
    for commit in reverts.commits_of(turn, attempt):
        if node := pushes.tried_node(turn, commit, graph):
            return node, "try"
    leaves = graph.true_leaves()
    return (leaves[0], "only leaf") if len(leaves) == 1 and not names_a_done_node else (None, None)


def examine(turn: Turn) -> None:
    """Find the attempt among the commits after the baseline and judge it, unless that is done."""
    state, old, unjudged = turn.state, turn.state.attempt, pushes.unjudged(turn)
    if _still_stands(turn, {commit.sha for commit in unjudged}):
        return None
    commits, built = attribution.single_out(turn, unjudged)
    attempt = state.attempt = Attempt(
        head=turn.head,
        code=turn.code,
        commits=[commit.sha for commit in commits],
        kept=[commit.sha for commit in unjudged if commit not in commits],
        built=None if built == turn.head else built,
        green=turn.result(built).green,
    )
    if not turn.history.is_ancestor(built, turn.head):
        turn.save(built)
    if old and (old.verdict != "held" or old.commits != attempt.commits):
        state.question = None  # even about the same code, it is another proposal
    if old and old.verdict != "held" and not old.before:
        state.rebuilt = old
    try:
        graph = presenting.graph_to_edit(turn, attempt)
    except Refusal as refusal:
        return hold(turn, attempt, "attempt_breaks_graph", fault=refusal.message)
    attempt.node, attempt.basis = whose(turn, attempt, graph)
    if state.phase == "executing" and (early := _too_early(turn, attempt, graph)):
        return hold(turn, attempt, "not_a_leaf", node=early[0], waiting=early[1], graph=graph)
    return present(turn, attempt)


def _still_stands(turn: Turn, unjudged: set[Sha]) -> bool:
    """Whether the verdict on the pending attempt holds, graph edits since then included."""
    attempt = turn.state.attempt
    if attempt is None or attempt.before or attempt.code != turn.code:
        return False
    if attempt.commits is None and turn.history.is_ancestor(attempt.head, turn.head):
        attempt.commits = [commit.sha for commit in pushes.unjudged(turn)]
    if {*(attempt.commits or ()), *attempt.kept} != unjudged:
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
    node, basis = whose(turn, attempt, graph)
    is_renamed = basis in ("trailer", "prefix") and attempt.basis != "try" and node != attempt.node
    return attempt.node in graph.nodes and not is_renamed


def try_again(turn: Turn, attempt: Attempt) -> bool:
    """Whether an attempt that had no verdict has one now, and so is to be judged anew."""
    if not attempt.inconclusive:
        return False
    if turn.result(attempt.built or attempt.head).inconclusive:
        turn.stuck = True
        return False
    attempt.verdict, attempt.inconclusive = "unbuilt", False
    turn.state.attempt, turn.state.question = attempt if attempt.before else None, None
    return True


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
    built = attempt.built or attempt.head
    result = turn.result(built)
    attempt.green, attempt.edits, attempt.pattern = result.green, [], ""
    attempt.inconclusive = result.inconclusive
    if result.inconclusive:
        return hold(turn, attempt, "attempt_not_built", result=result)
    if not result.green:
        before, result = _own_errors(turn, attempt, result)
        analysis = proposals.diagnose(turn, before, built, result)
        if analysis.syntax_errors:
            return hold(turn, attempt, "syntax_error", errors=analysis.syntax_errors)
        if attempt.node:
            return proposals.propose(turn, attempt, attempt.node, analysis, result)
    graph = presenting.graph_to_edit(turn, attempt)
    if attempt.node is None:
        return hold(turn, attempt, "which_node", graph=graph, result=result)
    attempt.verdict = "green"
    return presenting.show(turn, attempt, result=result, lost=baseline.tests_lost(turn, result))


def _own_errors(turn: Turn, attempt: Attempt, result: BuildResult) -> tuple[Sha, BuildResult]:
    """The code that the attempt changes, and its result without what a merge has brought in."""
    if attempt.before:
        return attempt.before, result
    try:
        before = reverts.code_before(turn, attempt, attempt.built or attempt.head)
    except Conflict:
        return turn.baseline.commit, result
    if before == turn.baseline.code:
        return before, result
    without = turn.build(attribution.commit_with(turn, before))
    if without.green:
        return before, result
    known = {(error.file, error.message) for error in without.reading.diagnostics}
    own = tuple(e for e in result.reading.diagnostics if (e.file, e.message) not in known)
    if not own:
        raise baseline.red(turn, turn.head, result, "merge", baseline.merges(turn, turn.head))
    return before, replace(result, reading=replace(result.reading, diagnostics=own))


def hold(turn: Turn, attempt: Attempt, name: str, /, **facts: object) -> None:
    attempt.verdict = "held"
    turn.ask("attempt", name, attempt=attempt, scope=presenting.scope(turn, attempt), **facts)


def untried(graph: Graph, tried: Sequence[str]) -> list[str]:
    """The open childless nodes that nobody has attempted: the goal, in a root-only graph.

    A planned step that waits for another is left out, as an attempt would only find that one.
    """
    nodes = (graph.nodes[node] for node in graph.order())
    unplanned = (n for n in nodes if not (n.requires and is_planned(n.error or "")))
    found = [n.id for n in unplanned if not n.done and not n.children and n.id not in tried]
    return found if len(graph.nodes) == 1 else [node for node in found if node != GOAL]
