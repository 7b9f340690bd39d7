"""What people have pushed since the baseline, and what each commit says that it is for."""

from collections.abc import Sequence
from dataclasses import replace

from mikado.commit_messages import is_graph_commit, named_node, reverted_ids
from mikado.config import CONFIG_PATH
from mikado.gates.transaction import Transaction
from mikado.graph.model import Graph
from mikado.history import Commit, Conflict, History, Sha

_REVERT_SUBJECTS = ("revert:", 'revert "')  # the method's, and git's


def pending(tx: Transaction, since: Sha | None = None) -> list[Commit]:
    """The commits after the baseline, without those that their authors have taken back."""
    commits, superseded = _uncancelled(tx, since or tx.baseline().commit)
    return [commit for commit in commits if commit.sha not in superseded]


def unjudged(tx: Transaction) -> list[Commit]:
    """The commits after the baseline that change code, or in which a person ticks a node."""
    commits = _uncancelled(tx, tx.baseline().commit)[0]
    found = [c for c in commits if tx.is_work(c) or (not c.by_bot and tx.ticks(c))]
    return without_configuring(tx, found)


def without_configuring(tx: Transaction, commits: Sequence[Commit]) -> list[Commit]:
    """A commit that only edits the configuration is no attempt, unless an attempt edits it too."""
    history, graph = tx.history, tx.graph_at(tx.head)

    def edits_it(commit: Commit) -> bool:
        versions = {history.read(sha, CONFIG_PATH) for sha in (commit.sha, *commit.parents[:1])}
        return len(versions) > 1

    def does_more(commit: Commit) -> bool:
        is_named = graph is not None and naming(tx, commit, graph) is not None
        return is_named or list(history.changed(commit.parents[0], commit.sha)) != [CONFIG_PATH]

    editing = list(filter(edits_it, commits))
    return (
        list(commits) if any(map(does_more, editing)) else [c for c in commits if c not in editing]
    )


def _uncancelled(tx: Transaction, start: Sha) -> tuple[list[Commit], set[Sha]]:
    """The commits that do not cancel out, and which of them were reverted along with new work."""
    history = tx.history
    commits = [c for c in tx.own_commits(start) if not _is_from_upstream(tx, c)]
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
        if history.code(commit.sha) == history.code(start) and tx.is_work(commit):
            earlier = history.between(commit.sha, start, *tx.upstream)
            cancelled |= {other.sha for other in earlier if tx.is_work(other)}
    return [commit for commit in commits if commit.sha not in cancelled], superseded


def _is_from_upstream(tx: Transaction, commit: Commit) -> bool:
    """Whether a rebase or a cherry-pick has copied it from a branch that this one builds on."""
    history, tips = tx.history, tx.upstream
    copies = _copies(tx, commit) if not commit.by_bot and tx.is_work(commit) else ()
    return any(history.is_ancestor(copy.sha, tip) for copy in copies for tip in tips)


def _copies(tx: Transaction, commit: Commit) -> Sequence[Commit]:
    return tx.history.copies(commit, tx.snapshot.head, *tx.upstream)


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


def has_work_since(tx: Transaction, commit: Sha) -> bool:
    if not tx.history.is_ancestor(commit, tx.head):
        return True
    return any(map(tx.is_work, tx.own_commits(commit)))


def naming(tx: Transaction, commit: Commit, graph: Graph) -> str | None:
    """The node that a person's commit is the work of, unless `try` has corrected it."""
    if commit.by_bot or is_overruled(tx, commit):
        return None
    for landed in (commit, *_reapplied(tx.history, commit)):
        if credited := tx.branch.credits.get(landed.stamp):  # and rewritten or taken back since
            return graph.find(credited)
    only_mentions = is_graph_commit(commit) or commit.subject.lower().startswith(_REVERT_SUBJECTS)
    node = None if only_mentions else named_node(commit, graph, tx.refactoring.name)
    return None if node is None or is_for_another_graph(tx, commit, node) else node


def reverted_by(history: History, commit: Commit) -> list[Commit]:
    return [history.commit(sha) for id in reverted_ids(commit) if (sha := history.resolve(id))]


def _reapplied(history: History, commit: Commit) -> list[Commit]:
    return [c for revert in reverted_by(history, commit) for c in reverted_by(history, revert)]


def is_for_another_graph(tx: Transaction, commit: Commit, node: str) -> bool:
    """Every graph has an N1. A commit belongs to the one that was there when it was made."""
    history = tx.history

    def has_node(sha: Sha, path: str) -> bool:
        graph = tx.graph_at(sha, path)
        return graph is not None and node in graph.nodes

    for made in (commit, *_copies(tx, commit)):
        others = set(history.graph_paths(made.sha)) - {tx.path_at(made.sha)}
        if others and made.parents and tx.graph_at(made.sha):
            changed = history.changed(made.parents[0], made.sha)
            others = set() if tx.path_at(made.sha) in changed else others.intersection(changed)
        if any(has_node(made.sha, path) for path in others):
            return True
    return False


def claims(tx: Transaction, commit: Commit) -> list[str]:
    """The nodes that a person's commit would land: those that it ticks, or an open one it names."""
    graph = tx.graph_at(tx.head)
    if commit.by_bot or graph is None or tx.refactoring.phase != "executing":
        return []
    named = naming(tx, commit, graph)
    still_ticked = [node for node in tx.ticks(commit) if node in graph.done]
    return [*still_ticked, *([named] if named and named not in graph.done else [])]


def is_overruled(tx: Transaction, commit: Commit) -> bool:
    return any(commit.sha in trying.overrules for trying in tx.refactoring.trying)


def tried_node(tx: Transaction, commit: Commit, graph: Graph) -> str | None:
    """The open node that a `try` has given to this commit, or to its author's next push."""
    tries = [t for t in tx.refactoring.trying if t.node in graph.nodes.keys() - graph.done]
    tries.sort(key=lambda trying: commit.sha not in trying.overrules)
    bound = (t for t in tries if commit.sha in t.overrules or is_by(tx, commit, t.by))
    return next((trying.node for trying in bound), None)


def end_tries(tx: Transaction, *nodes: str | None) -> None:
    others = tuple(trying for trying in tx.refactoring.trying if trying.node not in nodes)
    tx.refactoring = replace(tx.refactoring, trying=others)


def is_by(tx: Transaction, commit: Commit, login: str) -> bool:
    """An address that GitHub does not know is taken for theirs if nobody else commits here."""
    if commit.by_bot or not login:
        return not commit.by_bot
    if known := tx.snapshot.login_of(commit):
        return known.lower() == login.lower()
    return {c.author.email for c in tx.own_commits() if not c.by_bot} == {commit.author.email}
