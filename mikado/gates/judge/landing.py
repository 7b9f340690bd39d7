"""Execution: people's green commits are accepted in order, and the leaves they name are ticked."""

from collections.abc import Sequence
from dataclasses import replace

from mikado.gates.branch import baseline, commits, graph_commits, reverts
from mikado.gates.judge import early, proof, retractions
from mikado.gates.transaction import Transaction
from mikado.graph.model import GOAL, Graph
from mikado.history import Commit, Sha
from mikado.model.messages.replies import FewerTests, JudgedTogether
from mikado.model.pending import Idle, OnBranch
from mikado.model.verdict import Failed, Inconclusive


def land_next(tx: Transaction, pending: Sequence[Commit]) -> bool:
    """Accept the first green commit that ticks or names true leaves, or else a green head."""
    graph, attempt = tx.graph_at(tx.head), tx.pending.attempt
    if graph is None or (isinstance(attempt, OnBranch) and attempt.head == tx.head):
        return False
    claims_of = _claims(tx, graph, pending)
    claimed: list[tuple[str, Commit]] = []
    work: list[Commit] = []
    unrelated: list[Commit] = []
    for place, commit in enumerate(pending):
        own = claims_of[commit.sha]
        if own and not claimed and not attempt:
            unrelated, work = work, []  # they came before it, and named no node
        claimed += [(node, commit) for node in own]
        work += [commit] if tx.is_work(commit) else []
        is_last = commit is pending[-1]
        later = {node for other in pending[place + 1 :] for node in claims_of[other.sha]}
        is_unfinished = not tx.ticks(commit) and later.intersection(own)
        if not is_last and (not own or is_unfinished or not _can_be_baseline(tx, commit.sha)):
            continue
        reached = tx.head if is_last else commit.sha
        claims = [n for n, by in claimed if n in graph.done or not _is_undone(tx, by, reached)]
        if _accept_if_green(tx, graph, reached, claims, work):
            return True
    # What fails must not take the unrelated commits before it along when it is reverted.
    if unrelated and _can_be_baseline(tx, unrelated[-1].sha):
        return _accept_if_green(tx, graph, unrelated[-1].sha, [], unrelated)
    return False


def _claims(tx: Transaction, graph: Graph, pending: Sequence[Commit]) -> dict[Sha, list[str]]:
    """Each commit's own claims. A `try` speaks for the commits of an author who makes none."""
    found = {commit.sha: commits.claims(tx, commit) for commit in pending}
    claimants = {commit.author.email for commit in pending if found[commit.sha]}
    for commit in filter(tx.is_work, pending if tx.refactoring.trying else ()):
        node = commit.author.email not in claimants and commits.tried_node(tx, commit, graph)
        if node and not retractions.undone_by(tx, commit):
            found[commit.sha] = [node]
    return found


def land_skipped(tx: Transaction, since: Sha) -> None:
    """Tick what was pushed before `resume`, or while the base made the branch red."""
    graph, reached = tx.graph_at(tx.head), tx.baseline().commit
    skipped = [c for c in commits.pending(tx, since) if tx.history.is_ancestor(c.sha, reached)]
    for commit in skipped:
        claims = [] if _is_undone(tx, commit, reached) else commits.claims(tx, commit)
        if graph and claims and _in_order(tx, tx.any_graph(), reached, claims):
            _tick(tx, reached, claims, [commit])


def _is_undone(tx: Transaction, commit: Commit, later: Sha) -> bool:
    """Whether every file that the commit changed is back as it was, whatever the messages say."""
    if commit.sha == later or not tx.is_work(commit):
        return False
    history = tx.history
    before, after, now = map(history.code, (commit.parents[0], commit.sha, later))
    return history.graft(now, before, history.changed(before, after)) == now


def _can_be_baseline(tx: Transaction, commit: Sha) -> bool:
    """One made before a `git pull` can, if all that it lacks is the bot's graph commits."""
    lacking = tx.history.between(tx.baseline().commit, commit)
    return all(other.by_bot and not other.is_merge and not tx.is_work(other) for other in lacking)


def _accept_if_green(
    tx: Transaction, graph: Graph, commit: Sha, claims: list[str], work: list[Commit]
) -> bool:
    is_new = tx.history.code(commit) != tx.baseline().code
    verdict = early.verdict(tx, commit, claims) if is_new else None
    if isinstance(verdict, Failed | Inconclusive) or not _in_order(tx, graph, commit, claims):
        return False
    result = verdict.result if verdict else None
    if result and (lost := baseline.tests_lost(tx, result)):
        tx.say(FewerTests(commit, lost))
    undone = {
        node: retraction
        for retraction in work
        for node in retractions.undone_by(tx, retraction)
        if node not in claims
    }
    if tx.refactoring.ci and len(set(claims)) > 1 and len(work) > 1:
        tx.say(JudgedTogether(commit, list(dict.fromkeys(claims))))
    baseline.move(tx, commit, result)
    _tick(tx, commit, claims, work)
    retractions.reopen(tx, undone)
    if work:
        unnamed = (done for done in work if not claims and not commits.naming(tx, done, graph))
        tx.branch = replace(tx.branch, last_push=tuple(done.stamp for done in unnamed))
    if isinstance(tx.pending.attempt, OnBranch) and commit != tx.head:
        baseline.withdraw(tx)
    elif tx.pending.attempt and (work or tx.pending.attempt.on_branch):
        tx.branch = replace(tx.branch, earlier=None)
        tx.move_to(Idle())
    return True


def _in_order(tx: Transaction, graph: Graph, commit: Sha, claims: list[str]) -> bool:
    """Whether the commit leaves a sound graph in which each claimed node was a true leaf."""
    then = tx.graph_at(commit)
    if then is None:
        return False
    # A node that has been reopened since does not count, nor does a tick that is still unjudged.
    unjudged = set(reverts.pushed_ticks(tx)) - then.done
    done = (graph.done - unjudged) | set(claims)
    known = [node for node in claims if node in graph.nodes]
    sound = then.valid or reverts.unticked(tx.any_graph(), reverts.pushed_ticks(tx)).valid
    return sound and all(done.issuperset(graph.prerequisites(node)) for node in known)


def _tick(tx: Transaction, commit: Sha, claims: list[str], work: list[Commit]) -> None:
    graph = tx.any_graph()
    for node in graph.order():
        if node not in claims or node in graph.done:
            continue
        if node == GOAL and (why := proof.objection(tx, commit)):
            tx.say(why)
        else:
            graph_commits.tick(tx, node, f"Its commit {commit[:7]} builds green.")
    for done in work if claims else ():  # each for its own node, where several land at once
        named = commits.naming(tx, done, graph) or commits.tried_node(tx, done, graph)
        ticked = next(iter(tx.ticks(done)), None)
        node = next((node for node in claims if node in (named, ticked)), claims[0])
        tx.branch = replace(tx.branch, credits={**tx.branch.credits, done.stamp: node})
    commits.end_tries(tx, *claims)
