"""Code after the baseline is an attempt: whose is it, and what did its build say?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import assert_never

from mikado.commit_messages import trailer_in
from mikado.gates.branch import baseline, commits, reverts
from mikado.gates.judge import attribution, drafts, early, proposals, questions
from mikado.gates.transaction import Outage, Refused, Transaction, Waiting
from mikado.graph.model import GOAL, Graph
from mikado.history import Commit, Conflict, Sha
from mikado.model.messages.gates import (
    AboutAttempt,
    AttemptBreaksGraph,
    AttemptNotBuilt,
    BadSyntax,
    Evidence,
    NotALeaf,
    TestsMissing,
    WhichNode,
)
from mikado.model.messages.refusals import RedBaseline
from mikado.model.messages.replies import Answer
from mikado.model.pending import (
    Attempt,
    AwaitingApproval,
    AwaitingBuild,
    Basis,
    Blocked,
    Judged,
    OffBranch,
    OnBranch,
    Proposal,
    is_green,
)
from mikado.model.verdict import BuildResult, Failed, Inconclusive, Passed
from mikado.planning.node import mark_of


def whose(tx: Transaction, attempt: OnBranch, graph: Graph) -> tuple[str | None, Basis | None]:
    own = [commit for commit in commits.pending(tx) if commit.sha not in attempt.kept]
    names_a_done_node = False
    for commit in reversed(own):
        node = commits.naming(tx, commit, graph)
        if node and node not in graph.done:
            return node, "trailer" if trailer_in(commit.message) else "prefix"
        names_a_done_node |= node is not None
        if commit.by_bot or commits.is_overruled(tx, commit):
            continue
        if ticks := [node for node in tx.ticks(commit) if node in graph.nodes]:
            return ticks[0], "tick"
    for commit in reverts.commits_of(tx, attempt):
        if node := commits.tried_node(tx, commit, graph):
            return node, "try"
    leaves = graph.true_leaves()
    return (leaves[0], "only leaf") if len(leaves) == 1 and not names_a_done_node else (None, None)


def examine(tx: Transaction) -> None:
    """Find the attempt among the commits after the baseline and judge it, unless that is done."""
    old, unjudged = tx.pending, commits.unjudged(tx)
    if isinstance(old, Judged) and _still_stands(tx, old, unjudged):
        return
    own, built = attribution.single_out(tx, unjudged)
    kept = tuple(commit.sha for commit in unjudged if commit not in own)
    attempt = OnBranch(tx.head, tx.code, built, tuple(commit.sha for commit in own), kept)
    if isinstance(old.attempt, OnBranch):
        baseline.withdraw(tx)
    _judge(tx, attempt)
    if isinstance(old, Blocked) and getattr(old.attempt, "commits", None) == attempt.commits:
        questions.as_before(tx, old)


def _judge(tx: Transaction, attempt: OnBranch) -> None:
    scope = questions.scope(tx, attempt)
    try:
        graph = questions.graph_to_edit(tx, attempt)
    except Refused as refused:
        return _block(tx, AttemptBreaksGraph(attempt, scope, refused.message))
    node, basis = whose(tx, attempt, graph)
    attempt = replace(attempt, node=node, basis=basis)
    if tx.refactoring.phase == "executing" and (early := _too_early(tx, attempt, graph)):
        return _block(tx, NotALeaf(attempt, scope, *early, graph))
    return present(tx, attempt)


def _still_stands(tx: Transaction, gate: Judged, unjudged: Sequence[Commit]) -> bool:
    """Whether the verdict on the pending attempt holds, graph edits since then included."""
    attempt, shas = gate.attempt, tuple(commit.sha for commit in unjudged)
    if isinstance(attempt, OffBranch) or attempt.code != tx.code:
        return False
    if not attempt.commits and tx.history.is_ancestor(attempt.head, tx.head):
        attempt = replace(attempt, commits=shas)  # they were not recorded
    if {*attempt.commits, *attempt.kept} != set(shas):
        return False
    if attempt.head != tx.head and (
        isinstance(gate, Blocked) or not _still_fits(tx, gate, attempt)
    ):
        return False
    tx.move_to(replace(gate, attempt=replace(attempt, head=tx.head)))
    return True


def _still_fits(tx: Transaction, gate: AwaitingApproval, attempt: OnBranch) -> bool:
    try:
        graph = questions.graph_to_edit(tx, attempt)
        drafts.apply(graph, gate.proposal.edits)
    except Refused:
        return False
    node, basis = whose(tx, attempt, graph)
    is_renamed = basis in ("trailer", "prefix") and attempt.basis != "try" and node != attempt.node
    return attempt.node in graph.nodes and not is_renamed


def try_again(tx: Transaction) -> bool:
    """Whether an attempt that had no verdict has one now, and so is to be judged anew."""
    gate = tx.pending
    if not isinstance(gate, Blocked) or gate.build != "inconclusive":
        return False
    tx.stuck = isinstance(tx.verdict(gate.attempt.built), Inconclusive)
    if not tx.stuck:
        judge_again(tx)
    return not tx.stuck


def is_overruled_by_ci(tx: Transaction) -> bool:
    """A re-run replaces the result that a gate showed. While it runs, the gate waits."""
    gate = tx.pending
    if not (tx.refactoring.ci and isinstance(gate, Judged) and gate.question.code == tx.code):
        return False
    if not tx.history.is_ancestor(gate.attempt.built, tx.head):
        return False
    shown = gate.build if isinstance(gate, Blocked) else "passed" if is_green(gate) else "failed"
    return tx.verdict(gate.attempt.built).name != shown


def confirm_early_gate(tx: Transaction) -> None:
    """The whole build has the last word on a gate that a few tests opened."""
    gate = tx.pending
    if not (isinstance(gate, AwaitingApproval) and gate.is_early and gate.question.code == tx.code):
        return
    try:
        verdict = tx.verdict(tx.head)
    except Waiting as whole:
        early.go_on_building(tx, whole)
        return
    except Outage:
        return
    tx.move_to(replace(gate, is_early=False))
    if isinstance(verdict, Passed):
        tx.say(Answer.WHOLE_BUILD_PASSED)
        judge_again(tx)
    elif isinstance(verdict, Failed):
        before, result = _own_errors(tx, gate.attempt, verdict.result)
        causes, shown = proposals.diagnose(tx, before, tx.head, result).causes, gate.proposal.errors
        if not all(any(cause.matches("", error) for error in shown) for cause in causes):
            tx.say(Answer.WHOLE_BUILD_FOUND_MORE)
            judge_again(tx)


def judge_again(tx: Transaction) -> None:
    attempt = tx.pending.attempt
    baseline.withdraw(tx)
    if isinstance(attempt, OffBranch):  # the branch cannot tell that it is there
        tx.move_to(AwaitingBuild(attempt))


def _too_early(tx: Transaction, attempt: OnBranch, graph: Graph) -> tuple[str, list[str]] | None:
    """A node that the attempt works on before its prerequisites are done, and those."""
    done = tx.any_graph().done
    for node in (*filter(done.__contains__, reverts.pushed_ticks(tx, attempt.kept)), attempt.node):
        if node and node in graph.nodes:
            waiting = [needed for needed in graph.prerequisites(node) if needed not in done]
            if waiting:
                return node, waiting
    return None


def present(tx: Transaction, attempt: Attempt) -> None:
    """Open the gate that the attempt's build calls for."""
    scope, node = questions.scope(tx, attempt), attempt.node
    verdict = early.verdict(tx, attempt.built, [node]) if node else tx.verdict(attempt.built)
    match verdict:
        case Inconclusive(result):
            return _block(tx, AttemptNotBuilt(attempt, scope, result))
        case Failed(result) if result.tests_lost:
            return _block(tx, TestsMissing(attempt, scope, result))
        case Failed(result):
            before, result = _own_errors(tx, attempt, result)
            analysis = proposals.diagnose(tx, before, attempt.built, result)
            if analysis.syntax_errors:
                return _block(tx, BadSyntax(attempt, scope, analysis.syntax_errors))
            if attempt.node:
                return proposals.propose(tx, attempt, attempt.node, analysis, result)
        case Passed(result):
            if attempt.node:
                gate = AwaitingApproval(tx.new_question(), attempt, Proposal(attempt.node), "green")
                lost = baseline.tests_lost(tx, result)
                return questions.show(tx, gate, Evidence(result, tests_lost=lost))
        case _:
            assert_never(verdict)
    return _block(tx, WhichNode(attempt, scope, questions.graph_to_edit(tx, attempt), result))


def _own_errors(tx: Transaction, attempt: Attempt, result: BuildResult) -> tuple[Sha, BuildResult]:
    """The code that the attempt changes, and its result without what a merge has brought in."""
    if isinstance(attempt, OffBranch):
        return attempt.before, result
    try:
        before = reverts.code_before(tx, attempt, attempt.built)
    except Conflict:
        return tx.baseline().commit, result
    if before == tx.baseline().code:
        return before, result
    without = tx.verdict(other := attribution.commit_with(tx, before))
    if without.result.outcome == "unseen":  # CI knows only the base that was merged in
        without = tx.verdict(tx.fork_point())
    elif isinstance(without, Inconclusive):
        raise tx.no_verdict(other, without.result)
    if not isinstance(without, Failed):
        return before, result
    known = {(error.file, error.message) for error in without.result.reading.diagnostics}
    own = tuple(e for e in result.reading.diagnostics if (e.file, e.message) not in known)
    if not own:
        raise Refused(RedBaseline(tx.head, result, "merge", baseline.merges(tx, tx.head)))
    return before, replace(result, reading=replace(result.reading, diagnostics=own))


def _block(tx: Transaction, why: AboutAttempt) -> None:
    tx.move_to(Blocked(tx.new_question(), why.attempt, tx.verdict(why.attempt.built).name), why)


def untried(graph: Graph, tried: Sequence[str]) -> list[str]:
    """The open childless nodes that nobody has attempted: the goal, in a root-only graph.

    A planned step that waits for another is left out, as an attempt would only find that one.
    """
    nodes = (graph.nodes[node] for node in graph.order())
    unplanned = (n for n in nodes if not (n.requires and mark_of(n.error or "")))
    found = [n.id for n in unplanned if not n.done and not n.children and n.id not in tried]
    return found if len(graph.nodes) == 1 else [node for node in found if node != GOAL]
