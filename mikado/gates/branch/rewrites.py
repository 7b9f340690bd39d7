"""Following what people do to the branch itself: stacking it, renaming its graph, force pushes."""

from collections.abc import Sequence

from mikado.commit_messages import is_graph_commit
from mikado.gates.branch import graph_commits
from mikado.gates.judge import drafts
from mikado.gates.transaction import Turn
from mikado.graph import GOAL, SUFFIX, Graph, edit
from mikado.history import Commit


def follow(turn: Turn) -> None:
    _note_base(turn)
    state, pushed = turn.state, turn.snapshot.head
    if state.phase == "goal":
        return
    _follow_rename(turn)
    if state.head == pushed:
        return
    graph_commits.remember(turn)
    if not turn.history.is_ancestor(state.head, turn.head):
        if state.baseline and not turn.history.is_ancestor(state.baseline.commit, turn.head):
            state.baseline.rewritten_to = pushed
        _restore_graph(turn)


def _note_base(turn: Turn) -> None:
    """What came from a stacked pull request's base stays no attempt after a retarget."""
    state, history, snapshot = turn.state, turn.history, turn.snapshot
    shared = snapshot.base != snapshot.default and history.merge_base(turn.head, snapshot.base)
    if not shared or shared in state.inherited or history.is_ancestor(shared, snapshot.default):
        return
    others = (sha for sha in state.inherited if not history.is_ancestor(sha, shared))
    state.inherited = [*filter(history.resolve, others), shared]


def name_of(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(SUFFIX)


def _follow_rename(turn: Turn) -> None:
    state, history = turn.state, turn.history
    if not history.is_free(turn.head, state.path):
        return
    had_it = history.resolve(state.head) and not history.is_free(state.head, state.path)
    known = history.graph_paths(state.head) if had_it else ()
    graphs = {
        path: graph
        for path in history.graph_paths(turn.head)
        if path.isprintable() and path not in known and (graph := turn.graph_at(turn.head, path))
    }
    same = [path for path, graph in graphs.items() if graph.nodes[GOAL].title == state.goal]
    reworded = (p for p in graphs if history.is_free(turn.fork_point, p))
    same = same or [path for path in reworded if list(graphs[path].nodes) == state.nodes]
    if len(same) == 1:
        state.former_paths = [path for path in (state.path, *state.former_paths) if path != same[0]]
        state.path, state.name = same[0], name_of(same[0])


def _restore_graph(turn: Turn) -> None:
    """After a force push, bring back the bot's dropped graph commits, or else say what is gone."""
    state, history, old = turn.state, turn.history, turn.state.head
    now = turn.graph_at(turn.head)
    if now is None or not now.valid:
        return
    was = turn.graph_at(old) if history.resolve(old) else None
    restored = _restored(turn, was, now) if was and was.valid else now
    change, marks = drafts.difference(now, restored), sorted(now.done ^ restored.done)
    if change or marks:
        graph_commits.commit_graph(turn, restored, "restore what a force push dropped")
        turn.say("graph_restored", kind="problem", change=change, marks=marks)
    elif gone := [node for node in state.nodes if node not in now.nodes]:
        turn.say("nodes_dropped", kind="problem", nodes=gone, was=was, old=old)
    else:
        return
    state.head = turn.head


def _restored(turn: Turn, was: Graph, now: Graph) -> Graph:
    """The graph as it was, if the new one is merely an earlier version and no edit of theirs."""
    gone = turn.history.between(turn.state.head, turn.head, *turn.upstream)
    stamps = {commit.stamp for commit in turn.own_commits()}
    dropped = [c for c in gone if c.by_bot and is_graph_commit(c) and c.stamp not in stamps]
    earlier = (turn.graph_at(commit.parents[0]) for commit in dropped)
    if not any(graph and not drafts.difference(graph, now) for graph in earlier):
        return now
    differing = was.done ^ now.done
    theirs = {node for node in differing if not _was_decided(turn, node, gone, dropped)}
    graph = edit.mark(edit.mark(was, theirs & now.done, done=True), theirs - now.done, done=False)
    return graph if graph.valid else now


def _was_decided(turn: Turn, node: str, gone: Sequence[Commit], dropped: Sequence[Commit]) -> bool:
    """Whether a dropped commit set the node's mark, for work that is still on the branch."""
    if any(turn.state.credits.get(commit.stamp) == node for commit in gone):
        return False  # whatever is left of that work is judged again

    def is_done(sha: str) -> bool:
        graph = turn.graph_at(sha)
        return graph is not None and node in graph.done

    marking = (c for c in reversed(gone) if c.parents and is_done(c.sha) != is_done(c.parents[0]))
    return next(marking, None) in dropped
