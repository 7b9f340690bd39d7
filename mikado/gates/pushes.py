"""What people have pushed since the baseline, and what each commit says that it is for."""

import re
from collections.abc import Sequence

from mikado.commit_messages import is_graph_commit, named_node
from mikado.gates.turn import Turn
from mikado.graph import Graph
from mikado.history import Commit, Conflict, History, Sha

_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{7,40})\b", re.MULTILINE)
_REVERT_SUBJECTS = ("revert:", 'revert "')  # the method's, and git's


def pending(turn: Turn, since: Sha | None = None) -> list[Commit]:
    """The commits after the baseline, without those that their authors have taken back."""
    commits, superseded = _uncancelled(turn, since or turn.baseline.commit)
    return [commit for commit in commits if commit.sha not in superseded]


def work(turn: Turn) -> list[Commit]:
    """The commits that a revert of the attempt has to undo."""
    return list(filter(turn.is_work, _uncancelled(turn, turn.baseline.commit)[0]))


def _uncancelled(turn: Turn, start: Sha) -> tuple[list[Commit], set[Sha]]:
    """The commits that do not cancel out, and which of them were reverted along with new work."""
    history, commits = turn.history, turn.commits_since(start)
    cancelled: set[Sha] = set()
    superseded: set[Sha] = set()
    for commit in reversed(commits):
        named = tuple(_REVERTS.findall(commit.message))
        if not named or commit.sha in cancelled | superseded:
            continue
        if reverted := [other for other in commits if other.sha.startswith(named)]:
            if _only_reverts(history, commit, reverted):
                cancelled |= {commit.sha, *(other.sha for other in reverted)}
            else:
                superseded |= {other.sha for other in reverted}
    for commit in commits:  # however it was done, the code is back where it began
        if history.code(commit.sha) == history.code(start) and turn.is_work(commit):
            earlier = history.between(commit.sha, start, turn.snapshot.base)
            cancelled |= {other.sha for other in earlier if turn.is_work(other)}
    return [commit for commit in commits if commit.sha not in cancelled], superseded


def _only_reverts(history: History, commit: Commit, reverted: Sequence[Commit]) -> bool:
    """Whether it undoes those commits and no more. In files that conflict, its author decides."""
    if not all(each.parents for each in (commit, *reverted)):
        return False
    made, expected = history.code(commit.sha), history.code(commit.parents[0])
    for other in reversed(reverted):
        sides = history.code(other.sha), expected, history.code(other.parents[0])
        try:
            expected = history.merge(*sides)
        except Conflict as conflict:
            try:
                expected = history.merge(*(history.graft(s, made, conflict.files) for s in sides))
            except Conflict:
                return False
    return expected == made


def has_work_since(turn: Turn, commit: Sha) -> bool:
    if not turn.history.is_ancestor(commit, turn.head):
        return True
    return any(map(turn.is_work, turn.commits_since(commit)))


def naming(turn: Turn, commit: Commit, graph: Graph) -> str | None:
    """The node that a person's commit names as its work, unless `try` has corrected it."""
    trying = turn.state.trying
    if commit.by_bot or (trying and commit.sha in trying.overrules):
        return None
    only_mentions = is_graph_commit(commit) or commit.subject.lower().startswith(_REVERT_SUBJECTS)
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
