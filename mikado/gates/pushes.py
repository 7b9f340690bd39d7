"""What people have pushed since the baseline, and what each commit says that it is for."""

import re

from mikado.commit_messages import is_graph_commit, named_node
from mikado.gates.turn import Turn
from mikado.graph import Graph
from mikado.history import Commit, Sha

_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{7,40})\b", re.MULTILINE)


def pending(turn: Turn, since: Sha | None = None) -> list[Commit]:
    """The commits after the baseline, without those that their authors have taken back."""
    history, start = turn.history, since or turn.baseline.commit
    commits = turn.commits_since(start)
    undone: set[Sha] = set()
    for commit in reversed(commits):
        for named in _REVERTS.findall(commit.message) if commit.sha not in undone else ():
            if reverted := [other.sha for other in commits if other.sha.startswith(named)]:
                undone |= {commit.sha, *reverted}
    for commit in commits:  # however it was done, the code is back where it began
        if history.code(commit.sha) == history.code(start) and turn.is_work(commit):
            earlier = history.between(commit.sha, start, turn.snapshot.base)
            undone |= {other.sha for other in earlier if turn.is_work(other)}
    return [commit for commit in commits if commit.sha not in undone]


def work(turn: Turn) -> list[Commit]:
    return [commit for commit in pending(turn) if turn.is_work(commit)]


def has_work_since(turn: Turn, commit: Sha) -> bool:
    if not turn.history.is_ancestor(commit, turn.head):
        return True
    return any(map(turn.is_work, turn.commits_since(commit)))


def naming(turn: Turn, commit: Commit, graph: Graph) -> str | None:
    """The node that a person's commit names as its work, unless `try` has corrected it."""
    trying = turn.state.trying
    if commit.by_bot or (trying and commit.sha in trying.overrules):
        return None
    only_mentions = is_graph_commit(commit) or commit.subject.lower().startswith("revert")
    return None if only_mentions else named_node(commit, graph)


def claims(turn: Turn, commit: Commit) -> list[str]:
    """The nodes that a person's commit would land: those that it ticks, or an open one it names."""
    graph = turn.graph_at(turn.head)
    if commit.by_bot or graph is None or turn.state.phase != "executing":
        return []
    named = naming(turn, commit, graph)
    still_ticked = [node for node in turn.ticks(commit) if node in graph.done]
    return [*still_ticked, *([named] if named and named not in graph.done else [])]


def tried_node(turn: Turn, graph: Graph) -> str | None:
    trying = turn.state.trying
    is_open = trying and trying.node in graph.nodes and trying.node not in graph.done
    return trying.node if trying and is_open else None
