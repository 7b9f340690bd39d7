"""Following what people do to the branch itself: stacking it, renaming its graph, force pushes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from mikado.commit_messages import is_graph_commit
from mikado.gates.branch import graph_commits
from mikado.gates.transaction import Transaction
from mikado.graph import edit
from mikado.graph.difference import difference
from mikado.graph.model import GOAL, SUFFIX, Graph
from mikado.history import Commit, Sha
from mikado.model.messages.replies import GraphRestored, NodesDropped


def follow(tx: Transaction) -> None:
    _note_base(tx)
    if tx.refactoring.phase == "goal":
        return
    follow_rename(tx)
    if tx.branch.head == tx.snapshot.head:
        return
    graph_commits.remember(tx)
    if not tx.history.is_ancestor(tx.branch.head, tx.head):
        old = tx.branch.baseline
        if old and not tx.history.is_ancestor(old.commit, tx.head):
            tx.branch = replace(tx.branch, baseline=replace(old, rewritten_to=tx.snapshot.head))
        _restore_graph(tx)


def _note_base(tx: Transaction) -> None:
    """What came from a stacked pull request's base stays no attempt after a retarget."""
    known, history, snapshot = tx.branch.inherited, tx.history, tx.snapshot
    shared = snapshot.base != snapshot.default and history.merge_base(tx.head, snapshot.base)
    if shared and shared not in known and not history.is_ancestor(shared, snapshot.default):
        others = (sha for sha in known if not history.is_ancestor(sha, shared))
        tx.branch = replace(tx.branch, inherited=(*filter(history.resolve, others), shared))


def name_of(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(SUFFIX)


def graphs_among(tx: Transaction, commit: Sha, paths: Iterable[str]) -> dict[str, Graph]:
    return {p: graph for p in paths if p.isprintable() and (graph := tx.graph_at(commit, p))}


def follow_rename(tx: Transaction) -> None:
    old, seen, history = tx.refactoring, tx.branch.head, tx.history
    if not history.is_free(tx.head, old.path):
        return
    had_it = history.resolve(seen) and not history.is_free(seen, old.path)
    known = history.graph_paths(seen) if had_it else ()
    graphs = graphs_among(tx, tx.head, (p for p in history.graph_paths(tx.head) if p not in known))
    same = [path for path, graph in graphs.items() if graph.nodes[GOAL].title == old.goal]
    reworded = (p for p in graphs if history.is_free(tx.fork_point(), p))
    same = same or [path for path in reworded if tuple(graphs[path].nodes) == tx.branch.nodes]
    if len(same) == 1:
        former = tuple(path for path in (old.path, *old.former_paths) if path != same[0])
        tx.refactoring = replace(old, path=same[0], name=name_of(same[0]), former_paths=former)


def _restore_graph(tx: Transaction) -> None:
    """After a force push, bring back the bot's dropped graph commits, or else say what is gone."""
    history, old = tx.history, tx.branch.head
    now = tx.graph_at(tx.head)
    if now is None or not now.valid:
        return
    was = tx.graph_at(old) if history.resolve(old) else None
    restored = _restored(tx, was, now) if was and was.valid else now
    change, marks = difference(now, restored), sorted(now.done ^ restored.done)
    if change or marks:
        graph_commits.commit_graph(tx, restored, "restore what a force push dropped")
        tx.say(GraphRestored(change, marks))
    elif gone := [node for node in tx.branch.nodes if node not in now.nodes]:
        tx.say(NodesDropped(gone, was, old))
    else:
        return
    tx.branch = replace(tx.branch, head=tx.head)


def _restored(tx: Transaction, was: Graph, now: Graph) -> Graph:
    """The graph as it was, if the new one is merely an earlier version and no edit of theirs."""
    gone = tx.history.between(tx.branch.head, tx.head, *tx.upstream)
    stamps = {commit.stamp for commit in tx.own_commits()}
    dropped = [c for c in gone if c.by_bot and is_graph_commit(c) and c.stamp not in stamps]
    earlier = (tx.graph_at(commit.parents[0]) for commit in dropped)
    if not any(graph and not difference(graph, now) for graph in earlier):
        return now
    differing = was.done ^ now.done
    theirs = {node for node in differing if not _was_decided(tx, node, gone, dropped)}
    graph = edit.mark(edit.mark(was, theirs & now.done, done=True), theirs - now.done, done=False)
    return graph if graph.valid else now


def _was_decided(
    tx: Transaction, node: str, gone: Sequence[Commit], dropped: Sequence[Commit]
) -> bool:
    """Whether a dropped commit set the node's mark, for work that is still on the branch."""
    if any(tx.branch.credits.get(commit.stamp) == node for commit in gone):
        return False  # whatever is left of that work is judged again

    def is_done(sha: str) -> bool:
        graph = tx.graph_at(sha)
        return graph is not None and node in graph.done

    marking = (c for c in reversed(gone) if c.parents and is_done(c.sha) != is_done(c.parents[0]))
    return next(marking, None) in dropped
