"""Finding the baseline, and finding it again after the branch was rewritten."""

from collections.abc import Sequence

from mikado.builds import BuildResult
from mikado.gates.turn import Refusal, Turn
from mikado.history import Commit, Sha
from mikado.state import Baseline

LOOK_BACK = 5  # distinct trees, before trying the merge base


def move(turn: Turn, sha: Sha, result: BuildResult | None = None, *, sure: bool = True) -> None:
    """Make that commit the baseline. Without a result, its code is the baseline's already."""
    commit, old = turn.history.commit(sha), turn.state.baseline
    turn.state.baseline = Baseline(
        commit=sha,
        code=turn.history.code(sha),
        # A rebase drops merges, so the commit before one is what can be found again.
        stamp=old.stamp if old and commit.is_merge else commit.stamp,
        tests=result.reading.tests_run if result else old.tests if old else None,
        sure=sure,
    )


def tests_lost(turn: Turn, result: BuildResult) -> tuple[int, int] | None:
    """How many tests ran at the baseline and now, if there are fewer."""
    before = turn.state.baseline.tests if turn.state.baseline else None
    now = result.reading.tests_run or 0
    return (before, now) if result.green and before and now < before else None


def establish(turn: Turn) -> None:
    """Make sure that the baseline is a green commit of the branch as it is now."""
    old = turn.state.baseline
    if old and old.sure and turn.history.is_ancestor(old.commit, turn.head):
        return None
    line, merge_base = _first_parents(turn)
    whole = [*line, merge_base]
    if old and old.sure:
        for commit in whole:
            if turn.history.code(commit.sha) == old.code:
                return move(turn, commit.sha)
    anchor = _anchor(whole, old) if old else None
    if anchor:
        # What came before it was accepted, so only newer commits can stand in for it.
        candidates = [anchor, *_newest_trees(turn, whole[: whole.index(anchor)])]
    else:
        candidates = [*_newest_trees(turn, line), merge_base]
    for commit in candidates:
        result = turn.build(commit.sha)
        if result.green:
            return move(turn, commit.sha, result)
    shown = turn.head if anchor else merge_base.sha
    raise Refusal(
        "red_baseline",
        head=turn.head,
        commit=shown,
        result=turn.build(shown),
        plan=turn.plan,
        is_merge_base=anchor is None,
    )


def _anchor(line: Sequence[Commit], old: Baseline) -> Commit | None:
    same = (commit for commit in line if commit.sha == old.commit)
    rebased = (commit for commit in line if commit.stamp == old.stamp)
    return next(same, None) or next(rebased, None)


def _first_parents(turn: Turn) -> tuple[list[Commit], Commit]:
    """The pull request's own line of commits, newest first, and where it meets the base."""
    own = {commit.sha: commit for commit in turn.own_commits()}
    line, sha = [], turn.head
    while sha in own:
        line.append(own[sha])
        sha = next(iter(own[sha].parents), "")
    merge_base = turn.history.merge_base(turn.head, turn.snapshot.base)
    if merge_base is None:
        raise Refusal("unrelated_histories")
    return line, turn.history.commit(merge_base)


def _newest_trees(turn: Turn, line: Sequence[Commit]) -> list[Commit]:
    newest: dict[Sha, Commit] = {}
    for commit in line:
        newest.setdefault(turn.history.code(commit.sha), commit)
        if len(newest) == LOOK_BACK:
            break
    return list(newest.values())
