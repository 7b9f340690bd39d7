"""A leaf that has landed, and that someone then reverts, is open again."""

from collections.abc import Mapping, Sequence

from mikado.commit_messages import named_node, reverted_ids
from mikado.gates.branch import baseline, commits, graph_commits, reverts
from mikado.gates.transaction import Transaction
from mikado.history import Commit, Conflict, Sha
from mikado.model.messages.replies import LeafTakenBack


def undone_by(tx: Transaction, commit: Commit) -> list[str]:
    """The done nodes whose work this commit takes back. Another node's leaf takes none."""
    graph = tx.graph_at(tx.head)
    if graph is None or commit.by_bot or not tx.is_work(commit):
        return []
    named = commits.naming(tx, commit, graph)
    if (named and named not in graph.done) or tx.ticks(commit):
        return []
    landed = ((n, work) for n, work in _landed(tx, commit).items() if named in (None, n))
    return [node for node, work in landed if _undoes(tx, commit, work)]


def _landed(tx: Transaction, later: Commit) -> dict[str, list[Commit]]:
    """The commits of each done node, among the branch's own and those that `later` mentions."""
    history, graph = tx.history, tx.any_graph()
    done = graph.done | (tx.graph_at(later.parents[0]) or graph).done
    mentioned = commits.reverted_by(history, later)
    own = tx.own_commits() if done else []
    found: dict[str, list[Commit]] = {}
    for commit in filter(tx.is_work, dict.fromkeys((*own, *mentioned))):
        node = tx.branch.credits.get(commit.stamp) or next(iter(tx.ticks(commit)), None)
        if node is None and commit not in own and tx.graph_at(commit.sha):
            node = named_node(commit, graph, tx.refactoring.name)  # of an earlier pull request
        if node and node in done and commit != later:
            found.setdefault(node, []).append(commit)
    return found


def _undoes(tx: Transaction, commit: Commit, work: Sequence[Commit]) -> bool:
    """By its exact change, or by its word where the change does not contradict that."""
    history = tx.history
    before, after = history.code(commit.parents[0]), history.code(commit.sha)
    touched = set(history.changed(commit.parents[0], commit.sha))
    if not any(touched.intersection(history.changed(c.parents[0], c.sha)) for c in work):
        return False
    if _without(tx, before, work) == after:
        return True
    for one in work if commit.subject.lower().startswith("revert") else ():
        is_named = one.sha.startswith(reverted_ids(commit)) or one.subject in commit.subject
        left = _without(tx, after, [one])
        is_gone = left == after or (left is None and is_named)
        if is_gone and _without(tx, before, [one]) != before:
            return True
    return False


def _without(tx: Transaction, code: Sha, work: Sequence[Commit]) -> Sha | None:
    try:
        return reverts.without(tx, code, work)
    except Conflict:
        return None


def reopen(tx: Transaction, undone: Mapping[str, Commit]) -> None:
    """Untick each node, unless its revert has, and with it those that rest on it."""
    for node, commit in undone.items():
        old = tx.any_graph()
        new = reverts.unticked(old, [node, *_resting_on(tx, node)])
        if new.done != old.done:
            why = f"Its work is reverted in {commit.sha[:7]}."
            graph_commits.commit_graph(tx, new, f"reopen {node}", why, node=node)
        baseline.forget_saved(tx, [node])
        tx.say(LeafTakenBack(node, commit.sha, also=sorted(old.done - new.done - {node})))


def _resting_on(tx: Transaction, node: str) -> list[str]:
    graph = tx.any_graph()
    return [other for other in graph.done if node in graph.prerequisites(other)]
