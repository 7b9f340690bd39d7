"""Which of the commits after the baseline are the attempt, and which are someone else's work."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mikado.commit_messages import compose
from mikado.gates.branch import commits, reverts
from mikado.gates.transaction import Transaction
from mikado.graph.model import Graph
from mikado.history import Commit, Conflict, Sha
from mikado.model.verdict import Passed


@dataclass
class _Share:
    """The commits for one node, or one author's that name none."""

    node: str | None = None
    commits: list[Commit] = field(default_factory=list)


class _Unseen(Exception):
    pass


def single_out(tx: Transaction, work: Sequence[Commit]) -> tuple[Sequence[Commit], Sha]:
    """The share to decide on first, and the commit whose build judges it."""
    graph, whole = tx.graph_at(tx.head), (work, tx.head)
    shares = _shares(tx, graph, work) if graph else []
    if graph is None or len(shares) < 2:
        return whole
    is_green = isinstance(tx.verdict(tx.head), Passed)
    try:
        if is_green and tx.refactoring.phase != "exploring":
            share, built = _too_early(graph, shares), tx.head
        elif red := _first_not_green(tx, work, shares):
            share, built = (None, tx.head) if is_green else red  # the later ones complete it
        else:
            share, built = next((s for s in shares if s.node), shares[0]), tx.head
    except (Conflict, _Unseen):  # they are interwoven, or were pushed to CI together
        return whole
    return (share.commits, built) if share and not _is_gone(tx, share) else whole


def _shares(tx: Transaction, graph: Graph, work: Sequence[Commit]) -> list[_Share]:
    shares: list[_Share] = []
    latest: dict[str, _Share] = {}  # by the author's address
    for commit in work:
        named = commits.naming(tx, commit, graph) or next(iter(tx.ticks(commit)), None)
        own = latest.get(commit.author.email)
        node = named or (None if own else commits.tried_node(tx, commit, graph))
        share = next((share for share in shares if node and share.node == node), None)
        # While exploring, a person's newest naming commit speaks for all of theirs.
        if (
            share is None
            and own
            and (not (node and own.node) or tx.refactoring.phase == "exploring")
        ):
            share = own
        if share is None and node is None:
            share = next((s for s in reversed(shares) if _rests_on(tx, commit, s)), None)
        if share is None:
            shares.append(share := _Share())
        share.node = node or share.node
        share.commits.append(commit)
        latest[commit.author.email] = share
    return shares


def _rests_on(tx: Transaction, commit: Commit, share: _Share) -> bool:
    """Whether it changes the very lines that the share wrote, as a formatter's commit does."""
    history, parent = tx.history, commit.parents[0]
    try:
        without = reverts.without(tx, parent, share.commits)
    except Conflict:
        return False
    try:
        history.merge(history.code(parent), without, history.code(commit.sha))
    except Conflict:
        return True
    return False


def _first_not_green(
    tx: Transaction, work: Sequence[Commit], shares: Sequence[_Share]
) -> tuple[_Share, Sha] | None:
    later = list(work)
    for share in shares:
        later = [commit for commit in later if commit not in share.commits]
        built = commit_with(tx, reverts.without(tx, tx.head, later))
        verdict = tx.verdict(built)
        if verdict.result.outcome == "unseen":
            raise _Unseen
        if not isinstance(verdict, Passed):
            return share, built
    return None


def _too_early(graph: Graph, shares: Sequence[_Share]) -> _Share | None:
    claimed = {share.node for share in shares}
    known = (s for s in shares if s.node in graph.nodes)
    return next((s for s in known if set(graph.open_prerequisites(s.node or "")) - claimed), None)


def _is_gone(tx: Transaction, share: _Share) -> bool:
    """Whether later commits have taken its code back already."""
    try:
        is_unchanged = reverts.without(tx, tx.head, share.commits) == tx.code
    except Conflict:
        return False
    return is_unchanged and any(map(tx.is_work, share.commits))


def commit_with(tx: Transaction, code: Sha) -> Sha:
    """A commit with that code, to be built: one of the branch's, if any has it."""
    history, baseline = tx.history, tx.baseline().commit
    known = (tx.head, baseline, *(commit.sha for commit in tx.own_commits(baseline)))
    if found := next((sha for sha in known if history.code(sha) == code), None):
        return found
    message = compose("The branch without some commits", "Made by the bot; not on any branch.")
    return history.new_commit(tx.with_code(code), [baseline], message)
