"""Saving an attempt and taking it off the branch."""

from collections.abc import Iterable

from mikado.commit_messages import compose
from mikado.gates import baseline, pushes
from mikado.gates.turn import Refusal, Turn
from mikado.graph import Graph, edit
from mikado.history import Commit, Conflict, Sha
from mikado.state import Attempt, SavedAttempt


def attempt_ticks(turn: Turn) -> list[str]:
    """The nodes that people have ticked since the baseline."""
    pending = turn.commits_since(turn.baseline.commit)
    return [node for commit in pending if not commit.by_bot for node in turn.ticks(commit)]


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


def undo(turn: Turn, commits: Iterable[Commit]) -> Sha:
    """The branch's code without those commits' changes, given newest first."""
    history, code = turn.history, turn.code
    try:
        for commit in commits:
            code = history.merge(history.code(commit.sha), code, history.code(commit.parents[0]))
    except Conflict as conflict:
        raise Refusal("revert_conflicts", files=conflict.files) from conflict
    return code


def revert(turn: Turn, attempt: Attempt, why: str) -> Sha:
    """Save the attempt and revert it. Returns the commit that it is a change to."""
    history, old, saved = turn.history, turn.baseline, turn.head
    work = pushes.work(turn)
    merge_base = history.merge_base(turn.head, turn.snapshot.base) or old.commit
    merged = not history.is_ancestor(merge_base, old.commit)
    tree = turn.with_code(undo(turn, reversed(work)) if merged else old.code)
    if graph := _graph_to_keep(turn):
        tree = turn.with_graph(tree, graph)
    message = compose(
        f"revert: attempt at {attempt.node or 'an unnamed node'}",
        why,
        f"The attempt is saved under refs/mikado/ as {saved}.",
        [f"{commit.sha[:7]} {commit.subject}" for commit in work[-20:]],
        node=attempt.node,
    )
    turn.save(saved)
    turn.commit(tree, message)
    if not merged:
        baseline.move(turn, turn.head)
        return old.commit
    if attempt.green and not (result := turn.build(turn.head)).green:
        raise Refusal("revert_is_red", result=result)
    turn.save(turn.head)
    baseline.move(turn, turn.head, sure=False)  # nobody has built the merge without the attempt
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
    earlier = state.saved.get(attempt.node or "")
    # Neither a replay of the saved attempt nor a discarded one takes an approved one's place.
    yields = earlier and (attempt.basis == "replay" or (discarded and not earlier.discarded))
    if attempt.node and not yields:
        state.saved[attempt.node] = saved
    if state.trying and state.trying.node == attempt.node:
        state.trying = None
    state.attempt = state.question = None
    return saved
