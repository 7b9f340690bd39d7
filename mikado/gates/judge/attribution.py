"""Which of the commits after the baseline are the attempt, and which are someone else's work."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mikado.commit_messages import compose
from mikado.gates.branch import commits as pushes
from mikado.gates.branch import reverts
from mikado.gates.transaction import Turn
from mikado.graph import Graph
from mikado.history import Commit, Conflict, Sha


@dataclass
class _Share:
    """The commits for one node, or one author's that name none."""

    node: str | None = None
    commits: list[Commit] = field(default_factory=list)


def single_out(turn: Turn, commits: Sequence[Commit]) -> tuple[Sequence[Commit], Sha]:
    """The share to decide on first, and the commit whose build judges it."""
    graph, whole = turn.graph_at(turn.head), (commits, turn.head)
    shares = _shares(turn, graph, commits) if graph else []
    if graph is None or len(shares) < 2:
        return whole
    is_green = turn.result(turn.head).green
    try:
        if is_green and turn.state.phase != "exploring":
            share, built = _too_early(graph, shares), turn.head
        elif red := _first_not_green(turn, commits, shares):
            share, built = (None, turn.head) if is_green else red  # the later ones complete it
        else:
            share, built = next((s for s in shares if s.node), shares[0]), turn.head
    except Conflict:  # they are interwoven
        return whole
    return (share.commits, built) if share and not _is_gone(turn, share) else whole


def _shares(turn: Turn, graph: Graph, commits: Sequence[Commit]) -> list[_Share]:
    shares: list[_Share] = []
    latest: dict[str, _Share] = {}  # by the author's address
    for commit in commits:
        named = pushes.naming(turn, commit, graph) or next(iter(turn.ticks(commit)), None)
        own = latest.get(commit.author.email)
        node = named or (None if own else pushes.tried_node(turn, commit, graph))
        share = next((share for share in shares if node and share.node == node), None)
        # While exploring, a person's newest naming commit speaks for all of theirs.
        if share is None and own and (not (node and own.node) or turn.state.phase == "exploring"):
            share = own
        if share is None and node is None:
            share = next((s for s in reversed(shares) if _rests_on(turn, commit, s)), None)
        if share is None:
            shares.append(share := _Share())
        share.node = node or share.node
        share.commits.append(commit)
        latest[commit.author.email] = share
    return shares


def _rests_on(turn: Turn, commit: Commit, share: _Share) -> bool:
    """Whether it changes the very lines that the share wrote, as a formatter's commit does."""
    history, parent = turn.history, commit.parents[0]
    try:
        without = reverts.without(turn, parent, share.commits)
    except Conflict:
        return False
    try:
        history.merge(history.code(parent), without, history.code(commit.sha))
    except Conflict:
        return True
    return False


def _first_not_green(
    turn: Turn, commits: Sequence[Commit], shares: Sequence[_Share]
) -> tuple[_Share, Sha] | None:
    later = list(commits)
    for share in shares:
        later = [commit for commit in later if commit not in share.commits]
        built = commit_with(turn, reverts.without(turn, turn.head, later))
        if not turn.result(built).green:
            return share, built
    return None


def _too_early(graph: Graph, shares: Sequence[_Share]) -> _Share | None:
    claimed = {share.node for share in shares}
    known = (s for s in shares if s.node in graph.nodes)
    return next((s for s in known if set(graph.open_prerequisites(s.node or "")) - claimed), None)


def _is_gone(turn: Turn, share: _Share) -> bool:
    """Whether later commits have taken its code back already."""
    try:
        is_unchanged = reverts.without(turn, turn.head, share.commits) == turn.code
    except Conflict:
        return False
    return is_unchanged and any(map(turn.is_work, share.commits))


def commit_with(turn: Turn, code: Sha) -> Sha:
    """A commit with that code, to be built: one of the branch's, if any has it."""
    history, baseline = turn.history, turn.baseline.commit
    known = (turn.head, baseline, *(commit.sha for commit in turn.commits_since(baseline)))
    if found := next((sha for sha in known if history.code(sha) == code), None):
        return found
    message = compose("The branch without some commits", "Made by the bot; not on any branch.")
    return history.new_commit(turn.with_code(code), [baseline], message)
