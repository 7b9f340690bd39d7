"""Finding the baseline, and finding it again after the branch was rewritten."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from mikado.gates.transaction import Outage, Refused, Transaction
from mikado.history import Commit, Sha, fork_point
from mikado.model.failures import names, unmatched
from mikado.model.messages.refusals import RedBaseline
from mikado.model.messages.replies import TestsChanged
from mikado.model.pending import AwaitingApproval, Idle, OnBranch
from mikado.model.state import Baseline, Refactoring
from mikado.model.verdict import BuildResult, Failed, Inconclusive, Passed, Plan

LOOK_BACK = 5  # distinct trees, before trying the merge base
MAX_FLAKY = 100  # names that are remembered, so as not to be told again


def move(
    tx: Transaction, sha: Sha, result: BuildResult | None = None, *, sure: bool = True
) -> None:
    """Make that commit the baseline. Without a result, its code is the baseline's already."""
    commit, old = tx.history.commit(sha), tx.branch.baseline
    new = Baseline(
        commit=sha,
        code=tx.history.code(sha),
        # A rebase drops merges, so the commit before one is what can be found again.
        stamp=old.stamp if old and commit.is_merge else commit.stamp,
        tests=result.reading.tests_run if result else old.tests if old else None,
        plan=tx.plan().digest if result else old.plan if old else "",
        sure=sure,
        merges=() if sure else tuple(merge.sha for merge in merges(tx, sha)),
    )
    if old:
        new = replace(new, known=old.known, fork=old.fork, flaky=old.flaky)
    tx.branch = replace(tx.branch, baseline=_with_tests(tx, new, result) if result else new)
    if old and not tx.snapshot.automation.agent and tx.history.resolve(old.commit):
        forget_saved(tx, _done(tx, old.commit) - _done(tx, sha))


def _with_tests(tx: Transaction, new: Baseline, result: BuildResult) -> Baseline:
    """Take over that build's known failures, and tell what has changed. Gate 1 tells the first."""
    before, now = names(new.known), names(result.known)
    arrived = unmatched(result.known, new.known)
    flaky = [test for test in result.flaky if test not in new.flaky]
    gone = [test for test in before if test not in now]
    if (arrived or gone or flaky) and tx.refactoring.phase != "goal":
        has_lost_tests = (result.reading.tests_run or 0) < (_tests_before(tx) or 0)
        tx.say(TestsChanged(new.commit, arrived, gone, has_lost_tests, flaky))
    fork = fork_point(tx.history, new.commit, tx.upstream)
    return replace(new, known=result.known, fork=fork, flaky=(*new.flaky, *flaky)[-MAX_FLAKY:])


def _tests_before(tx: Transaction) -> int | None:
    return tx.branch.baseline.tests if tx.branch.baseline else None


def forget_saved(tx: Transaction, nodes: Collection[str]) -> None:
    """Those nodes had landed, so a replay would only bring back what was taken back."""
    saved = {node: one for node, one in tx.refactoring.saved.items() if node not in nodes}
    tx.refactoring = replace(tx.refactoring, saved=saved)


def merges(tx: Transaction, sha: Sha) -> list[Commit]:
    """The merges that have changed the code between the last green build and that commit."""
    history, old = tx.history, tx.branch.baseline
    if old is None or not history.is_ancestor(old.commit, sha):
        return []
    new = (c for c in tx.own_commits(old.commit) if c.is_merge)
    bringing = (c for c in new if history.code(c.sha) != history.code(c.parents[0]))
    return [
        *map(history.commit, old.merges),
        *(c for c in bringing if history.is_ancestor(c.sha, sha)),
    ]


def _done(tx: Transaction, commit: Sha) -> frozenset[str]:
    graph = tx.graph_at(commit)
    return graph.done if graph else frozenset()


def holds(baseline: Baseline | None, plan: Plan | None) -> bool:
    """Whether it is known to be green with these commands, which the default branch may change."""
    return baseline is not None and baseline.sure and (not plan or baseline.plan == plan.digest)


def current_plan(refactoring: Refactoring, commands: Plan | None) -> Plan | None:
    return Plan((), checks=refactoring.ci.names) if refactoring.ci else commands


def tests_lost(tx: Transaction, result: BuildResult) -> tuple[int, int] | None:
    """How many tests ran at the baseline and now, if there are fewer."""
    before = _tests_before(tx)
    now = result.reading.tests_run or 0
    return (before, now) if result.green and before and now < before else None


def establish(tx: Transaction) -> Sha | None:
    """Make sure that the baseline is a green commit of the branch as it is now.

    If it had to move on from a commit that turned out red, that commit is returned.
    """
    old = tx.branch.baseline
    is_sure = holds(
        old, current_plan(tx.refactoring, None if tx.snapshot.config_fault else tx.snapshot.plan)
    )
    if old and is_sure and tx.history.is_ancestor(old.commit, tx.head):
        return None
    line, merge_base = _first_parents(tx)
    anchors = _anchors(tx, [*line, merge_base], old) if old else []
    if anchors:
        # What came before them was accepted, so only newer commits can stand in for them.
        newer = tx.own_commits(anchors[0].sha)
        others = _newest_trees(tx, [commit for commit in line if commit in newer])
    else:
        others = [*_newest_trees(tx, line), merge_base]
    cut_short: Outage | None = None
    for commit in (*anchors, *others):
        if cut_short and commit in anchors:
            continue
        is_known = old and is_sure and tx.history.code(commit.sha) == old.code
        match None if is_known else tx.verdict(commit.sha):
            case None | Passed() as verdict:
                if verdict and isinstance(tx.pending.attempt, OnBranch):
                    withdraw(tx)  # a revert would now undo something else
                move(tx, commit.sha, verdict.result if verdict else None)
                return anchors[0].sha if anchors and commit not in anchors else None
            case Failed():
                continue
            case Inconclusive(result, "unseen"):  # it is judged together with the next one
                if commit in (*anchors, merge_base):
                    cut_short = tx.no_verdict(commit.sha, result)
            case Inconclusive(result, cause):
                cut_short = tx.no_verdict(commit.sha, result)
                # An older commit must not stand in, but a later fix of a hang may.
                if commit not in anchors or cause != "limit":
                    break
    raise cut_short or Refused(_why_red(tx, old if anchors else None, merge_base))


def candidates(tx: Transaction) -> list[Sha]:
    """The commits that may have been green last, newest first."""
    line, merge_base = _first_parents(tx)
    old = [tx.branch.baseline.commit] if tx.branch.baseline else []
    known = [sha for sha in old if tx.history.is_ancestor(sha, tx.head)]
    return [*known, *(commit.sha for commit in line[: 4 * LOOK_BACK]), merge_base.sha]


def _why_red(tx: Transaction, old: Baseline | None, merge_base: Commit) -> RedBaseline:
    if old is None:
        result = tx.conclusive(merge_base.sha).result
        return RedBaseline(merge_base.sha, result, "base", remedy=tx.remedy(result))
    result = tx.conclusive(tx.head).result
    if not tx.history.is_ancestor(old.commit, tx.head):
        return RedBaseline(tx.head, result, "rebase", [merge_base])
    if old.merges:
        return RedBaseline(tx.head, result, "merge", merges(tx, old.commit))
    since, has_changed = [tx.history.commit(old.commit)], old.plan != tx.plan().digest
    if has_changed:
        return RedBaseline(tx.head, result, "commands", since, tx.remedy(result))
    return RedBaseline(tx.head, result, "unknown", since)


def withdraw(tx: Transaction) -> None:
    """Close the gate of an attempt that is to be judged again, and keep its proposal's edits."""
    if isinstance(tx.pending, AwaitingApproval):
        tx.branch = replace(tx.branch, earlier=tx.pending.proposal)
    tx.move_to(Idle())


def _anchors(tx: Transaction, line: list[Commit], old: Baseline) -> list[Commit]:
    """Where the old baseline may be in a line of commits, likeliest first."""
    if tx.history.is_ancestor(old.commit, tx.head):
        return [tx.history.commit(old.commit)]
    rebased = [commit for commit in line if commit.stamp == old.stamp][:1]
    older = line[line.index(rebased[0]) + 1 :] if rebased else line
    since = tx.own_commits(tx.history.resolve(old.rewritten_to or "") or tx.head)
    own = [commit for commit in older[:-1] if commit.by_bot and commit not in since][:1]
    same_code = next(([c] for c in line if tx.history.code(c.sha) == old.code), [])
    if tx.refactoring.phase == "executing":  # an amended leaf must be judged again
        return [*rebased, *own, *same_code]
    return [*same_code, *rebased, *own]


def _first_parents(tx: Transaction) -> tuple[list[Commit], Commit]:
    """The pull request's own line of commits, newest first, and where it meets the base."""
    own = {commit.sha: commit for commit in tx.own_commits()}
    line, sha = [], tx.head
    while sha in own:
        line.append(own[sha])
        sha = next(iter(own[sha].parents), "")
    return line, tx.history.commit(tx.fork_point())


def _newest_trees(tx: Transaction, line: Sequence[Commit]) -> list[Commit]:
    newest: dict[Sha, Commit] = {}
    for commit in line:
        newest.setdefault(tx.history.code(commit.sha), commit)
        if len(newest) == LOOK_BACK:
            break
    return list(newest.values())
