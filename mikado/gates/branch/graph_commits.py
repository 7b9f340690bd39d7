"""Committing the graph, with every `discovered-by` true of the branch as it is now."""

from collections.abc import Sequence
from dataclasses import replace

from mikado.commit_messages import GRAPH_PREFIX, compose, is_graph_commit
from mikado.gates.branch import baseline, others
from mikado.gates.transaction import Transaction, refusing_bad_edits
from mikado.graph import edit
from mikado.graph.model import GOAL, UNDISCOVERED, Graph, Node
from mikado.history import Sha

ABBREVIATION = 10
REMEMBERED = 500


def commit_graph(
    tx: Transaction, graph: Graph, subject: str, *body: str | Sequence[str], node: str | None = None
) -> None:
    at_baseline = tx.branch.baseline and tx.branch.baseline.commit == tx.head
    if _own_nodes(tx, graph) and not any(map(is_graph_commit, tx.own_commits())):
        why = "The branch has no graph commit for its nodes' discovered-by to name."
        adopt = compose(f"{GRAPH_PREFIX} adopt graph for {tx.refactoring.name}", why)
        tx.commit(tx.history.commit(tx.head).tree, adopt)
    tree = tx.with_graph(tx.head, rediscovered(tx, graph))
    tx.commit(tree, compose(f"{GRAPH_PREFIX} {subject}", *body, node=node))
    remember(tx)
    forget_dropped(tx, graph)
    if at_baseline and tx.branch.baseline:
        baseline.move(tx, tx.head, sure=tx.branch.baseline.sure)


def tick(tx: Transaction, node: str, why: str) -> None:
    with refusing_bad_edits():
        graph = edit.tick(tx.any_graph(), node)
    commit_graph(tx, graph, f"{node} done", f"{graph.nodes[node].title}.", why, node=node)


def forget_dropped(tx: Transaction, graph: Graph) -> None:
    """A dropped node's id may be used again, by a node that has nothing to do with it."""
    old, nodes = tx.refactoring, graph.nodes
    tx.refactoring = replace(
        old,
        tried=tuple(node for node in old.tried if node in nodes),
        saved={node: saved for node, saved in old.saved.items() if node in nodes},
        trying=tuple(trying for trying in old.trying if trying.node in nodes),
    )
    credits = {stamp: node for stamp, node in tx.branch.credits.items() if node in nodes}
    tx.branch = replace(tx.branch, credits=credits)


def remember(tx: Transaction) -> None:
    found = {commit.sha: commit.stamp for commit in tx.own_commits() if is_graph_commit(commit)}
    known = {**tx.branch.graph_commits, **found}
    tx.branch = replace(tx.branch, graph_commits=dict(list(known.items())[-REMEMBERED:]))


def _own_nodes(tx: Transaction, graph: Graph) -> list[Node]:
    """The lines of any other node stay as they are, or two pull requests would conflict."""
    settled, nodes = others.settled(tx), graph.nodes.values()
    return [n for n in nodes if n.id != GOAL and (n.id, n.discovered_by) not in settled]


def rediscovered(tx: Transaction, graph: Graph) -> Graph:
    """Point new nodes, and those whose commit a rewrite took away, at commits of the branch."""
    own = [commit for commit in tx.own_commits() if is_graph_commit(commit)]
    if not own:
        return graph
    rank = {commit.sha: place for place, commit in enumerate(own)}
    twins = {commit.stamp: commit.sha for commit in own}

    def locate(written: str) -> Sha | None:
        if written == UNDISCOVERED:
            return None
        for sha in rank:
            if sha.startswith(written):
                return sha
        for sha, stamp in tx.branch.graph_commits.items():
            if sha.startswith(written) and stamp in twins:
                return twins[stamp]
        found = tx.history.resolve(written)
        on_base = found and tx.history.is_ancestor(found, tx.head)
        return found if found and on_base and is_graph_commit(tx.history.commit(found)) else None

    def precedes(earlier: Sha, later: Sha) -> bool:
        if earlier in rank or later in rank:
            return rank.get(earlier, -1) <= rank.get(later, -1)
        return tx.history.is_ancestor(earlier, later)

    nodes = [node for node in _own_nodes(tx, graph) if node.discovered_by]
    located = {written: locate(written) for written in {n.discovered_by or "" for n in nodes}}
    right: dict[str, Sha] = {}
    changes = {}
    for node in nodes:
        written = node.discovered_by or ""
        sha = located[written] or own[-1].sha
        parents = right.get(node.parent or GOAL)
        right[node.id] = parents if parents and not precedes(parents, sha) else sha
        if not right[node.id].startswith(written):
            changes[node.id] = right[node.id][:ABBREVIATION]
    return edit.rediscover(graph, changes) if changes else graph
