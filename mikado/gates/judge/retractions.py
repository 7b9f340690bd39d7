"""A leaf that has landed, and that someone then reverts, is open again."""

from collections.abc import Mapping, Sequence

from mikado.commit_messages import named_node, reverted_ids
from mikado.gates.branch import commits as pushes
from mikado.gates.branch import graph_commits, reverts
from mikado.gates.transaction import Turn
from mikado.history import Commit, Conflict, Sha


def undone_by(turn: Turn, commit: Commit) -> list[str]:
    """The done nodes whose work this commit takes back. Another node's leaf takes none."""
    graph = turn.graph_at(turn.head)
    if graph is None or commit.by_bot or not turn.is_work(commit):
        return []
    named = pushes.naming(turn, commit, graph)
    if (named and named not in graph.done) or turn.ticks(commit):
        return []
    landed = ((n, work) for n, work in _landed(turn, commit).items() if named in (None, n))
    return [node for node, work in landed if _undoes(turn, commit, work)]


def _landed(turn: Turn, later: Commit) -> dict[str, list[Commit]]:
    """The commits of each done node, among the branch's own and those that `later` mentions."""
    history, state, graph = turn.history, turn.state, turn.any_graph
    done = graph.done | (turn.graph_at(later.parents[0]) or graph).done
    mentioned = pushes.reverted_by(history, later)
    own = turn.own_commits() if done else []
    found: dict[str, list[Commit]] = {}
    for commit in filter(turn.is_work, dict.fromkeys((*own, *mentioned))):
        node = state.credits.get(commit.stamp) or next(iter(turn.ticks(commit)), None)
        if node is None and commit not in own and turn.graph_at(commit.sha):
            node = named_node(commit, graph, state.name)  # it landed in an earlier pull request
        if node and node in done and commit != later:
            found.setdefault(node, []).append(commit)
    return found


def _undoes(turn: Turn, commit: Commit, work: Sequence[Commit]) -> bool:
    """By its exact change, or by its word where the change does not contradict that."""
    history = turn.history
    before, after = history.code(commit.parents[0]), history.code(commit.sha)
    touched = set(history.changed(commit.parents[0], commit.sha))
    if not any(touched.intersection(history.changed(c.parents[0], c.sha)) for c in work):
        return False
    if _without(turn, before, work) == after:
        return True
    for one in work if commit.subject.lower().startswith("revert") else ():
        is_named = one.sha.startswith(reverted_ids(commit)) or one.subject in commit.subject
        left = _without(turn, after, [one])
        is_gone = left == after or (left is None and is_named)
        if is_gone and _without(turn, before, [one]) != before:
            return True
    return False


def _without(turn: Turn, code: Sha, commits: Sequence[Commit]) -> Sha | None:
    try:
        return reverts.without(turn, code, commits)
    except Conflict:
        return None


def reopen(turn: Turn, undone: Mapping[str, Commit]) -> None:
    """Untick each node, unless its revert has, and with it those that rest on it."""
    for node, commit in undone.items():
        old = turn.any_graph
        new = reverts.unticked(old, [node, *_resting_on(turn, node)])
        if new.done != old.done:
            why = f"Its work is reverted in {commit.sha[:7]}."
            graph_commits.commit_graph(turn, new, f"reopen {node}", why, node=node)
        turn.state.saved.pop(node, None)  # a replay would bring back what was taken back
        also = sorted(old.done - new.done - {node})
        turn.say("leaf_taken_back", kind="problem", node=node, commit=commit.sha, also=also)


def _resting_on(turn: Turn, node: str) -> list[str]:
    graph = turn.any_graph
    return [other for other in graph.done if node in graph.prerequisites(other)]
