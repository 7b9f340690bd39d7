"""Committing the graph, with every `discovered-by` true of the branch as it is now."""

from collections.abc import Sequence

from mikado.commit_messages import GRAPH_PREFIX, compose, is_graph_commit
from mikado.gates.branch import baseline
from mikado.gates.transaction import Turn, refusing_bad_edits
from mikado.graph import GOAL, Graph, edit
from mikado.history import Sha

UNDISCOVERED = "0000000"  # a new node's `discovered-by`, until its graph is committed
ABBREVIATION = 10
REMEMBERED = 500


def commit_graph(
    turn: Turn, graph: Graph, subject: str, *body: str | Sequence[str], node: str | None = None
) -> None:
    at_baseline = turn.state.baseline and turn.state.baseline.commit == turn.head
    if len(graph.nodes) > 1 and not any(map(is_graph_commit, turn.own_commits())):
        why = "The branch has no graph commit for its nodes' discovered-by to name."
        adopt = compose(f"{GRAPH_PREFIX} adopt graph for {turn.state.name}", why)
        turn.commit(turn.history.commit(turn.head).tree, adopt)
    tree = turn.with_graph(turn.head, rediscovered(turn, graph))
    turn.commit(tree, compose(f"{GRAPH_PREFIX} {subject}", *body, node=node))
    remember(turn)
    forget_dropped(turn, graph)
    if at_baseline and turn.state.baseline:
        baseline.move(turn, turn.head, sure=turn.state.baseline.sure)


def tick(turn: Turn, node: str, why: str) -> None:
    with refusing_bad_edits():
        graph = edit.tick(turn.any_graph, node)
    commit_graph(turn, graph, f"{node} done", f"{graph.nodes[node].title}.", why, node=node)


def forget_dropped(turn: Turn, graph: Graph) -> None:
    """A dropped node's id may be used again, by a node that has nothing to do with it."""
    state, nodes = turn.state, graph.nodes
    state.tried = [node for node in state.tried if node in nodes]
    state.saved = {node: saved for node, saved in state.saved.items() if node in nodes}
    state.credits = {stamp: node for stamp, node in state.credits.items() if node in nodes}
    state.trying = [trying for trying in state.trying if trying.node in nodes]


def remember(turn: Turn) -> None:
    found = {commit.sha: commit.stamp for commit in turn.own_commits() if is_graph_commit(commit)}
    known = turn.state.graph_commits | found
    turn.state.graph_commits = dict(list(known.items())[-REMEMBERED:])


def rediscovered(turn: Turn, graph: Graph) -> Graph:
    """Point new nodes, and those whose commit a rewrite took away, at commits of the branch."""
    own = [commit for commit in turn.own_commits() if is_graph_commit(commit)]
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
        for sha, stamp in turn.state.graph_commits.items():
            if sha.startswith(written) and stamp in twins:
                return twins[stamp]
        found = turn.history.resolve(written)
        on_base = found and turn.history.is_ancestor(found, turn.head)
        return found if found and on_base and is_graph_commit(turn.history.commit(found)) else None

    def precedes(earlier: Sha, later: Sha) -> bool:
        if earlier in rank or later in rank:
            return rank.get(earlier, -1) <= rank.get(later, -1)
        return turn.history.is_ancestor(earlier, later)

    nodes = [node for node in graph.nodes.values() if node.id != GOAL and node.discovered_by]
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
