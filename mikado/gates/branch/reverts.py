"""Saving an attempt and taking it off the branch."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from mikado.commit_messages import compose
from mikado.gates.branch import baseline
from mikado.gates.transaction import Refusal, Turn
from mikado.graph import Graph, edit
from mikado.history import Commit, Conflict, Sha
from mikado.model.state import Attempt, SavedAttempt


def pushed_ticks(turn: Turn, but: Sequence[Sha] = ()) -> list[str]:
    """The nodes that people have ticked since the baseline."""
    pending = (c for c in turn.commits_since(turn.baseline.commit) if c.sha not in but)
    return [node for commit in pending if not commit.by_bot for node in turn.ticks(commit)]


def attempt_ticks(turn: Turn) -> list[str]:
    return pushed_ticks(turn, but=turn.state.attempt.kept if turn.state.attempt else ())


def unticked(graph: Graph, nodes: Iterable[str]) -> Graph:
    """The graph with those nodes open, and so everything that depends on them."""
    opened = set(nodes) & graph.done
    if not opened:
        return graph
    for node in graph.order():
        if node in graph.done and opened.intersection(graph.prerequisites(node)):
            opened.add(node)
    return edit.mark(graph, opened, done=False)


def graph_without_attempt(turn: Turn) -> Graph:
    """The graph as a revert would leave it. It may be invalid, as people left it."""
    return unticked(turn.any_graph, attempt_ticks(turn))


def without(turn: Turn, commit: Sha, commits: Sequence[Commit]) -> Sha:
    """The commit's code without those commits' changes. Raises `Conflict`."""
    history, code = turn.history, turn.history.code(commit)
    for undone in reversed(commits):
        code = history.merge(history.code(undone.sha), code, history.code(undone.parents[0]))
    return code


def undo(turn: Turn, commits: Sequence[Commit]) -> Sha:
    """The branch's code without those commits' changes."""
    try:
        return without(turn, turn.head, commits)
    except Conflict as conflict:
        raise Refusal("revert_conflicts", files=conflict.files) from conflict


def commits_of(turn: Turn, attempt: Attempt) -> list[Commit]:
    return [turn.history.commit(sha) for sha in attempt.commits or ()]


def code_before(turn: Turn, attempt: Attempt, commit: Sha) -> Sha:
    """That commit's code without the attempt's commits, and with all else. Raises `Conflict`."""
    try:
        return _with_upstream(turn, commit, without(turn, commit, commits_of(turn, attempt)))
    except Conflict:
        since = turn.baseline.commit
        if attempt.kept or turn.history.between(turn.head, since) != turn.commits_since(since):
            raise
        return turn.baseline.code  # they conflict only with each other, across a `git pull`


def _with_upstream(turn: Turn, commit: Sha, code: Sha) -> Sha:
    """An attempt may hold a change that has also been merged in since. That change stays."""
    history = turn.history
    for tip in turn.upstream:
        then, now = (history.merge_base(sha, tip) for sha in (turn.baseline.commit, turn.head))
        if then and now and then != now:
            theirs = history.graft(then, now, history.changed(history.code(commit), code))
            with suppress(Conflict):  # whoever merged has decided otherwise
                code = history.merge(history.code(then), code, history.code(theirs))
    return code


def revert(turn: Turn, attempt: Attempt, why: str) -> Sha:
    """Save the attempt and revert its commits. Returns the commit that it is a change to."""
    old, saved = turn.baseline, turn.head
    work = list(filter(turn.is_work, commits_of(turn, attempt)))
    try:
        code = code_before(turn, attempt, turn.head)
    except Conflict as conflict:
        raise Refusal("revert_conflicts", files=conflict.files) from conflict
    tree = turn.with_code(code)
    if graph := _graph_to_keep(turn):
        tree = turn.with_graph(tree, graph)
    message = compose(
        f"revert: attempt at {attempt.node or 'an unnamed node'}",
        why,
        f"The attempt is saved under refs/mikado/ as {saved}.",
        [f"{commit.sha[:7]} {commit.subject}" for commit in work[-20:]],
        node=attempt.node,
        reverts=(attempt.commits or ()) if attempt.kept else (),
    )
    turn.save(saved)
    turn.commit(tree, message)
    if code == old.code and not attempt.kept:
        baseline.move(turn, turn.head)
        return old.commit
    if attempt.green and not (result := turn.build(turn.head)).green:
        raise Refusal("revert_is_red", result=result)
    turn.save(turn.head)
    if not attempt.kept:  # nobody has built the merge without the attempt
        baseline.move(turn, turn.head, sure=False)
    return turn.head


def _graph_to_keep(turn: Turn) -> Graph | None:
    if turn.state.phase == "goal":
        return None
    now = graph_without_attempt(turn) if turn.graph_at(turn.head) else None
    return now if now and now.valid else turn.graph_at(turn.baseline.commit)


def retire(turn: Turn, attempt: Attempt, why: str, *, discarded: bool = False) -> SavedAttempt:
    """End the pending attempt, keeping it for a later replay."""
    state = turn.state
    after = attempt.head if attempt.before else turn.head
    before = attempt.before or revert(turn, attempt, why)
    turn.save(after)
    saved = SavedAttempt(before=before, after=after, errors=attempt.errors, discarded=discarded)
    saved.last = attempt.commits[-1] if attempt.commits and attempt.kept else None
    earlier = state.saved.get(attempt.node or "")
    # Neither a replay of the saved attempt nor a discarded one takes an approved one's place.
    yields = earlier and (attempt.basis == "replay" or (discarded and not earlier.discarded))
    if attempt.node and not yields:
        state.saved[attempt.node] = saved
    state.end_tries(attempt.node)
    state.attempt = state.question = state.rebuilt = None
    return saved
