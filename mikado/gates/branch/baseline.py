"""Finding the baseline, and finding it again after the branch was rewritten."""

from collections.abc import Sequence
from typing import Literal

from mikado.gates.transaction import Outage, Refusal, Turn
from mikado.history import Commit, Sha
from mikado.model.state import Baseline
from mikado.model.verdict import BuildResult, Plan

LOOK_BACK = 5  # distinct trees, before trying the merge base

Cause = Literal["base", "rebase", "merge", "commands", "unknown"]


def move(turn: Turn, sha: Sha, result: BuildResult | None = None, *, sure: bool = True) -> None:
    """Make that commit the baseline. Without a result, its code is the baseline's already."""
    commit, old = turn.history.commit(sha), turn.state.baseline
    turn.state.baseline = Baseline(
        commit=sha,
        code=turn.history.code(sha),
        # A rebase drops merges, so the commit before one is what can be found again.
        stamp=old.stamp if old and commit.is_merge else commit.stamp,
        tests=result.reading.tests_run if result else old.tests if old else None,
        plan=turn.plan.digest if result else old.plan if old else "",
        sure=sure,
        merges=[] if sure else merges(turn, sha),
    )
    if old and not turn.snapshot.staff.agent and turn.history.resolve(old.commit):
        for node in _done(turn, old.commit) - _done(turn, sha):
            turn.state.saved.pop(node, None)  # a replay would bring back what was taken back


def merges(turn: Turn, sha: Sha) -> list[Sha]:
    """The merges that have changed the code between the last green build and that commit."""
    history, old = turn.history, turn.state.baseline
    if old is None or not history.is_ancestor(old.commit, sha):
        return []
    new = (c for c in turn.commits_since(old.commit) if c.is_merge)
    bringing = (c for c in new if history.code(c.sha) != history.code(c.parents[0]))
    return [*old.merges, *(c.sha for c in bringing if history.is_ancestor(c.sha, sha))]


def _done(turn: Turn, commit: Sha) -> frozenset[str]:
    graph = turn.graph_at(commit)
    return graph.done if graph else frozenset()


def holds(baseline: Baseline | None, plan: Plan | None) -> bool:
    """Whether it is known to be green with these commands, which the default branch may change."""
    return baseline is not None and baseline.sure and (not plan or baseline.plan == plan.digest)


def tests_lost(turn: Turn, result: BuildResult) -> tuple[int, int] | None:
    """How many tests ran at the baseline and now, if there are fewer."""
    before = turn.state.baseline.tests if turn.state.baseline else None
    now = result.reading.tests_run or 0
    return (before, now) if result.green and before and now < before else None


def establish(turn: Turn) -> Sha | None:
    """Make sure that the baseline is a green commit of the branch as it is now.

    If it had to move on from a commit that turned out red, that commit is returned.
    """
    state, old = turn.state, turn.state.baseline
    is_sure = holds(old, None if turn.snapshot.config_fault else turn.snapshot.plan)
    if old and is_sure and turn.history.is_ancestor(old.commit, turn.head):
        return None
    line, merge_base = _first_parents(turn)
    anchors = _anchors(turn, [*line, merge_base], old) if old else []
    if anchors:
        # What came before them was accepted, so only newer commits can stand in for them.
        newer = turn.commits_since(anchors[0].sha)
        others = _newest_trees(turn, [commit for commit in line if commit in newer])
    else:
        others = [*_newest_trees(turn, line), merge_base]
    cut_short: Outage | None = None
    for commit in (*anchors, *others):
        if cut_short and commit in anchors:
            continue
        is_known = old and is_sure and turn.history.code(commit.sha) == old.code
        result = None if is_known else turn.result(commit.sha)
        if result is None or result.green:
            if not is_known and state.attempt and not state.attempt.before:
                state.rebuilt = state.rebuilt or state.attempt
                state.attempt = state.question = None  # a revert would now undo something else
            move(turn, commit.sha, result)
            return anchors[0].sha if anchors and commit not in anchors else None
        if result.inconclusive:  # an older commit must not stand in, but a later fix of a hang may
            cut_short = turn.no_verdict(commit.sha, result)
            if commit not in anchors or result.outcome != "limit":
                break
    if cut_short:
        raise cut_short
    if old is None or not anchors:
        raise red(turn, merge_base.sha, turn.build(merge_base.sha), "base")
    result = turn.build(turn.head)
    if not turn.history.is_ancestor(old.commit, turn.head):
        raise red(turn, turn.head, result, "rebase", [merge_base.sha])
    if old.merges:
        raise red(turn, turn.head, result, "merge", old.merges)
    cause: Cause = "commands" if old.plan != turn.plan.digest else "unknown"
    raise red(turn, turn.head, result, cause, [old.commit])


def red(
    turn: Turn, commit: Sha, result: BuildResult, cause: Cause, since: Sequence[Sha] = ()
) -> Refusal:
    """The build is red and no attempt is to blame."""
    commits = [turn.history.commit(sha) for sha in since]
    return Refusal("red_baseline", commit=commit, result=result, cause=cause, since=commits)


def _anchors(turn: Turn, line: list[Commit], old: Baseline) -> list[Commit]:
    """Where the old baseline may be in a line of commits, likeliest first."""
    if turn.history.is_ancestor(old.commit, turn.head):
        return [turn.history.commit(old.commit)]
    rebased = [commit for commit in line if commit.stamp == old.stamp][:1]
    older = line[line.index(rebased[0]) + 1 :] if rebased else line
    since = turn.commits_since(turn.history.resolve(old.rewritten_to or "") or turn.head)
    own = [commit for commit in older[:-1] if commit.by_bot and commit not in since][:1]
    same_code = next(([c] for c in line if turn.history.code(c.sha) == old.code), [])
    if turn.state.phase == "executing":  # an amended leaf must be judged again
        return [*rebased, *own, *same_code]
    return [*same_code, *rebased, *own]


def _first_parents(turn: Turn) -> tuple[list[Commit], Commit]:
    """The pull request's own line of commits, newest first, and where it meets the base."""
    own = {commit.sha: commit for commit in turn.own_commits()}
    line, sha = [], turn.head
    while sha in own:
        line.append(own[sha])
        sha = next(iter(own[sha].parents), "")
    return line, turn.history.commit(turn.fork_point)


def _newest_trees(turn: Turn, line: Sequence[Commit]) -> list[Commit]:
    newest: dict[Sha, Commit] = {}
    for commit in line:
        newest.setdefault(turn.history.code(commit.sha), commit)
        if len(newest) == LOOK_BACK:
            break
    return list(newest.values())
