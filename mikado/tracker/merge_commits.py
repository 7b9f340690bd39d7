"""The commits that bring the base into a pull request.

A rebase merge drops merge commits, and with them whatever was resolved in one. So the graph is
resolved in a commit of its own wherever that can be done.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from mikado.commit_messages import GRAPH_PREFIX, compose
from mikado.gates.branch import baseline, graph_commits
from mikado.gates.transaction import Transaction
from mikado.graph.model import Graph
from mikado.history import Commit, Sha
from mikado.model.shared import Pull
from mikado.tracker import sharing
from mikado.tracker.combining import Outlook

_RESOLVED = "merge the graph by meaning"


def commit(tx: Transaction, code: Sha, ahead: Outlook, graph: Graph) -> None:
    _merge(tx, tx.history.write(code, tx.refactoring.path, (ahead.by_lines or graph).text.encode()))
    if ahead.by_lines and not ahead.is_clean:
        tx.commit(tx.with_graph(tx.head, graph), compose(f"{GRAPH_PREFIX} {_RESOLVED}"))


def _merge(tx: Transaction, tree: Sha) -> None:
    base = sharing.team_of(tx).base_branch
    message = compose(f"Merge branch '{base}'", "No conflict in code was resolved.")
    is_behind = tx.history.is_ancestor(tx.head, tx.snapshot.base)
    parents = [tx.head, tx.snapshot.base]
    tx.head = tx.snapshot.base if is_behind else tx.history.new_commit(tree, parents, message)


def _to_replace(tx: Transaction, own: Pull) -> Sequence[Commit]:
    """In a team that merges by rebasing, the bot's last commits, if no others change the graph."""
    if not any(pull.is_rebased for pull in sharing.of(tx).pulls):
        return []
    history, commits = tx.history, tx.own_commits()
    changing = (
        c.is_merge or tx.refactoring.path in history.changed(c.parents[0], c.sha)
        for c in commits
        if c.parents
    )
    last = commits[next((at for at, changes in enumerate(changing) if changes), len(commits)) :]
    leaf = own.commit if own.kind == "leaf" else None
    is_own = all(c.sha == leaf or (c.by_bot and not tx.is_work(c)) for c in last)
    return last if is_own else []


def without_own(tx: Transaction, own: Pull) -> Transaction | None:
    """The branch without those, if there are any. A leaf of the bot's only loses its tick."""
    if not (replaced := _to_replace(tx, own)):
        return None
    tx = copy(tx)
    tx.head = replaced[0].parents[0]
    for leaf in filter(tx.is_work, replaced):
        tx.commit(
            tx.history.graft(leaf.sha, tx.head, [tx.refactoring.path]), leaf.message, leaf.author
        )
    return tx


def commit_instead(tx: Transaction, code: Sha, graph: Graph) -> None:
    """`code` has the base's graph, on which the branch's changes to it are made again."""
    _merge(tx, code)
    graph_commits.commit_graph(tx, graph, _RESOLVED)
    tx.branch = replace(tx.branch, head=tx.snapshot.head)  # this is no force push of theirs
    baseline.move(tx, tx.head, sure=False)
