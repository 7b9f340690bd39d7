"""Saving an attempt and taking it off the branch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from mikado.commit_messages import compose
from mikado.config import CONFIG_PATH
from mikado.gates.branch import baseline, commits
from mikado.gates.transaction import Refused, Transaction
from mikado.graph import edit
from mikado.graph.model import Graph
from mikado.history import Commit, Conflict, Sha
from mikado.model.messages import Problem, refusals
from mikado.model.pending import AwaitingApproval, Idle, Judged, OnBranch, is_green
from mikado.model.state import SavedAttempt
from mikado.model.verdict import BuildResult, Failed


def pushed_ticks(tx: Transaction, but: Sequence[Sha] = ()) -> list[str]:
    """The nodes that people have ticked since the baseline."""
    pending = (c for c in tx.own_commits(tx.baseline().commit) if c.sha not in but)
    return [node for commit in pending if not commit.by_bot for node in tx.ticks(commit)]


def unticked(graph: Graph, nodes: Iterable[str]) -> Graph:
    """The graph with those nodes open, and so everything that depends on them."""
    opened = set(nodes) & graph.done
    if not opened:
        return graph
    for node in graph.order():
        if node in graph.done and opened.intersection(graph.prerequisites(node)):
            opened.add(node)
    return edit.mark(graph, opened, done=False)


def graph_without(tx: Transaction, attempt: OnBranch) -> Graph:
    """The graph as a revert would leave it. It may be invalid, as people left it."""
    return unticked(tx.any_graph(), pushed_ticks(tx, but=attempt.kept))


def without(tx: Transaction, commit: Sha, work: Sequence[Commit]) -> Sha:
    """The commit's code without those commits' changes. Raises `Conflict`."""
    history, code = tx.history, tx.history.code(commit)
    for undone in reversed(work):
        code = history.merge(history.code(undone.sha), code, history.code(undone.parents[0]))
    return code


def with_work(tx: Transaction, work: Sequence[Commit]) -> Sha:
    """The head's code with those commits' changes. Raises `Conflict`."""
    history, code = tx.history, tx.code
    for done in work:
        code = history.merge(history.code(done.parents[0]), code, history.code(done.sha))
    return code


@contextmanager
def refusing_conflicts(refusal: Callable[[Sequence[str]], Problem]) -> Iterator[None]:
    try:
        yield
    except Conflict as conflict:
        raise Refused(refusal(conflict.files)) from conflict


def require_green(tx: Transaction) -> BuildResult:
    """A revert never turns a green branch red. CI can tell only once it is pushed."""
    if (result := tx.verdict(tx.head).result).outcome == "unseen":
        return result
    verdict = tx.conclusive(tx.head)
    if isinstance(verdict, Failed):
        raise Refused(refusals.RevertIsRed(verdict.result))
    return verdict.result


def commits_of(tx: Transaction, attempt: OnBranch) -> list[Commit]:
    return [tx.history.commit(sha) for sha in attempt.commits]


def code_before(tx: Transaction, attempt: OnBranch, commit: Sha) -> Sha:
    """That commit's code without the attempt's commits, and with all else. Raises `Conflict`."""
    try:
        return _with_upstream(tx, attempt, commit, without(tx, commit, commits_of(tx, attempt)))
    except Conflict:
        since = tx.baseline().commit
        if attempt.kept or tx.history.between(tx.head, since) != tx.own_commits(since):
            raise
        if not any(CONFIG_PATH in _changed(tx, c) for c in commits_of(tx, attempt)):
            return tx.history.graft(tx.baseline().code, commit, [CONFIG_PATH])
        return tx.baseline().code  # they conflict only with each other, across a `git pull`


def _changed(tx: Transaction, commit: Commit) -> Sequence[str]:
    return tx.history.changed(commit.parents[0], commit.sha)


def _with_upstream(tx: Transaction, attempt: OnBranch, commit: Sha, code: Sha) -> Sha:
    """An attempt may hold a change that has also been merged in since. That change stays."""
    history, first = tx.history, next(iter(attempt.commits), tx.head)
    for tip in tx.upstream:
        then, now = (history.merge_base(sha, tip) for sha in (first, tx.head))
        if then and now and then != now:
            theirs = history.graft(then, now, history.changed(history.code(commit), code))
            with suppress(Conflict):  # whoever merged has decided otherwise
                code = history.merge(history.code(then), code, history.code(theirs))
    return code


def revert(tx: Transaction, attempt: OnBranch, why: str, *, green: bool = False) -> Sha:
    """Save the attempt and revert its commits. Returns the commit that it is a change to."""
    old, saved = tx.baseline(), tx.head
    work = list(filter(tx.is_work, commits_of(tx, attempt)))
    with refusing_conflicts(refusals.RevertConflicts):
        code = code_before(tx, attempt, tx.head)
    tree = tx.with_code(code)
    if graph := _graph_to_keep(tx, attempt):
        tree = tx.with_graph(tree, graph)
    message = compose(
        f"revert: attempt at {attempt.node or 'an unnamed node'}",
        why,
        f"The attempt is saved under refs/mikado/ as {saved}.",
        [f"{commit.sha[:7]} {commit.subject}" for commit in work[-20:]],
        node=attempt.node,
        reverts=attempt.commits if attempt.kept else (),
    )
    tx.save(saved)
    tx.commit(tree, message)
    if code == old.code and not attempt.kept:
        baseline.move(tx, tx.head)
        return old.commit
    if green:
        require_green(tx)
    tx.save(tx.head)
    if not attempt.kept:  # nobody has built the merge without the attempt
        baseline.move(tx, tx.head, sure=False)
    return tx.head


def _graph_to_keep(tx: Transaction, attempt: OnBranch) -> Graph | None:
    if tx.refactoring.phase == "goal":
        return None
    now = graph_without(tx, attempt) if tx.graph_at(tx.head) else None
    return now if now and now.valid else tx.graph_at(tx.baseline().commit)


def retire(tx: Transaction, gate: Judged, why: str, *, discarded: bool = False) -> SavedAttempt:
    """End the pending attempt, keeping it for a later replay."""
    attempt = gate.attempt
    if isinstance(attempt, OnBranch):
        after, last = tx.head, attempt.commits[-1] if attempt.kept else None
        before = revert(tx, attempt, why, green=is_green(gate))
        saved = SavedAttempt(before, after, discarded=discarded, last=last)
    else:
        saved = SavedAttempt(attempt.before, attempt.built, discarded=discarded)
    if isinstance(gate, AwaitingApproval):
        saved = replace(saved, errors=gate.proposal.errors, tests=gate.proposal.tests)
    tx.save(saved.after)
    earlier = tx.refactoring.saved.get(attempt.node or "")
    # Neither a replay of the saved attempt nor a discarded one takes an approved one's place.
    yields = earlier and (attempt.basis == "replay" or (discarded and not earlier.discarded))
    if attempt.node and not yields:
        tx.refactoring = replace(
            tx.refactoring, saved={**tx.refactoring.saved, attempt.node: saved}
        )
    commits.end_tries(tx, attempt.node)
    tx.branch = replace(tx.branch, earlier=None)
    tx.move_to(Idle())
    return saved
