"""What people have pushed since the baseline, and what each commit says that it is for."""

from collections.abc import Sequence

from mikado.commit_messages import is_graph_commit, named_node, reverted_ids
from mikado.gates.transaction import Turn
from mikado.graph import Graph
from mikado.history import Commit, Conflict, History, Sha

_REVERT_SUBJECTS = ("revert:", 'revert "')  # the method's, and git's


def pending(turn: Turn, since: Sha | None = None) -> list[Commit]:
    """The commits after the baseline, without those that their authors have taken back."""
    commits, superseded = _uncancelled(turn, since or turn.baseline.commit)
    return [commit for commit in commits if commit.sha not in superseded]


def unjudged(turn: Turn) -> list[Commit]:
    """The commits after the baseline that change code, or in which a person ticks a node."""
    commits = _uncancelled(turn, turn.baseline.commit)[0]
    return [c for c in commits if turn.is_work(c) or (not c.by_bot and turn.ticks(c))]


def _uncancelled(turn: Turn, start: Sha) -> tuple[list[Commit], set[Sha]]:
    """The commits that do not cancel out, and which of them were reverted along with new work."""
    history = turn.history
    commits = [c for c in turn.commits_since(start) if not _is_from_upstream(turn, c)]
    cancelled: set[Sha] = set()
    superseded: set[Sha] = set()
    for commit in reversed(commits):
        named = reverted_ids(commit)
        if not named or commit.sha in cancelled | superseded:
            continue
        if reverted := [other for other in commits if other.sha.startswith(named)]:
            if only_reverts(history, commit, reverted):
                cancelled |= {commit.sha, *(other.sha for other in reverted)}
            else:
                superseded |= {other.sha for other in reverted}
    for commit in commits:  # however it was done, the code is back where it began
        if history.code(commit.sha) == history.code(start) and turn.is_work(commit):
            earlier = history.between(commit.sha, start, *turn.upstream)
            cancelled |= {other.sha for other in earlier if turn.is_work(other)}
    return [commit for commit in commits if commit.sha not in cancelled], superseded


def _is_from_upstream(turn: Turn, commit: Commit) -> bool:
    """Whether a rebase or a cherry-pick has copied it from a branch that this one builds on."""
    history, tips = turn.history, turn.upstream
    copies = _copies(turn, commit) if not commit.by_bot and turn.is_work(commit) else ()
    return any(history.is_ancestor(copy.sha, tip) for copy in copies for tip in tips)


def _copies(turn: Turn, commit: Commit) -> Sequence[Commit]:
    return turn.history.copies(commit, turn.snapshot.head, *turn.upstream)


def only_reverts(history: History, commit: Commit, reverted: Sequence[Commit]) -> bool:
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
    """The node that a person's commit is the work of, unless `try` has corrected it."""
    state = turn.state
    if commit.by_bot or is_overruled(turn, commit):
        return None
    for landed in (commit, *_reapplied(turn.history, commit)):
        if credited := state.credits.get(landed.stamp):  # and rewritten or taken back since
            return graph.find(credited)
    only_mentions = is_graph_commit(commit) or commit.subject.lower().startswith(_REVERT_SUBJECTS)
    node = None if only_mentions else named_node(commit, graph, state.name)
    return None if node is None or is_for_another_graph(turn, commit, node) else node


def reverted_by(history: History, commit: Commit) -> list[Commit]:
    return [history.commit(sha) for id in reverted_ids(commit) if (sha := history.resolve(id))]


def _reapplied(history: History, commit: Commit) -> list[Commit]:
    return [c for revert in reverted_by(history, commit) for c in reverted_by(history, revert)]


def is_for_another_graph(turn: Turn, commit: Commit, node: str) -> bool:
    """Every graph has an N1. A commit belongs to the one that was there when it was made."""
    history = turn.history

    def has_node(sha: Sha, path: str) -> bool:
        graph = turn.graph_at(sha, path)
        return graph is not None and node in graph.nodes

    for made in (commit, *_copies(turn, commit)):
        others = set(history.graph_paths(made.sha)) - {turn.path_at(made.sha)}
        if others and made.parents and turn.graph_at(made.sha):
            changed = history.changed(made.parents[0], made.sha)
            others = set() if turn.path_at(made.sha) in changed else others.intersection(changed)
        if any(has_node(made.sha, path) for path in others):
            return True
    return False


def claims(turn: Turn, commit: Commit) -> list[str]:
    """The nodes that a person's commit would land: those that it ticks, or an open one it names."""
    graph = turn.graph_at(turn.head)
    if commit.by_bot or graph is None or turn.state.phase != "executing":
        return []
    named = naming(turn, commit, graph)
    still_ticked = [node for node in turn.ticks(commit) if node in graph.done]
    return [*still_ticked, *([named] if named and named not in graph.done else [])]


def is_overruled(turn: Turn, commit: Commit) -> bool:
    return any(commit.sha in trying.overrules for trying in turn.state.trying)


def tried_node(turn: Turn, commit: Commit, graph: Graph) -> str | None:
    """The open node that a `try` has given to this commit, or to its author's next push."""
    tries = [t for t in turn.state.trying if t.node in graph.nodes.keys() - graph.done]
    tries.sort(key=lambda trying: commit.sha not in trying.overrules)
    bound = (t for t in tries if commit.sha in t.overrules or is_by(turn, commit, t.by))
    return next((trying.node for trying in bound), None)


def is_by(turn: Turn, commit: Commit, login: str) -> bool:
    """An address that GitHub does not know is taken for theirs if nobody else commits here."""
    if commit.by_bot or not login:
        return not commit.by_bot
    if known := turn.snapshot.login_of(commit):
        return known.lower() == login.lower()
    return {c.author.email for c in turn.own_commits() if not c.by_bot} == {commit.author.email}
