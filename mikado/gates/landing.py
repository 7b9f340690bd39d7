"""Execution: people's green commits are accepted in order, and the leaves they name are ticked."""

from collections.abc import Sequence

from mikado.builds import BuildResult
from mikado.gates import baseline, graph_commits, pushes, reverts
from mikado.gates.turn import Turn
from mikado.graph import Graph
from mikado.history import Commit, Sha


def land_next(turn: Turn, pending: Sequence[Commit]) -> bool:
    """Accept the first green commit that ticks or names true leaves, or else a green head."""
    graph, attempt = turn.graph_at(turn.head), turn.state.attempt
    if graph is None or (attempt and attempt.head == turn.head and not attempt.before):
        return False
    claimed: list[tuple[str, Commit]] = []
    work: list[Commit] = []
    unrelated: list[Commit] = []
    for place, commit in enumerate(pending):
        own = pushes.claims(turn, commit)
        if own and not claimed and not attempt:
            unrelated, work = work, []  # they came before it, and named no node
        claimed += [(node, commit) for node in own]
        work += [commit] if turn.is_work(commit) else []
        is_last = commit is pending[-1]
        later = {node for other in pending[place + 1 :] for node in pushes.claims(turn, other)}
        is_unfinished = not turn.ticks(commit) and later.intersection(own)
        if not is_last and (not own or is_unfinished or not _can_be_baseline(turn, commit.sha)):
            continue
        reached = turn.head if is_last else commit.sha
        claims = [n for n, by in claimed if n in graph.done or not _is_undone(turn, by, reached)]
        if is_last and work and not claims and (node := pushes.tried_node(turn, graph)):
            claims = [node]
        if _accept_if_green(turn, graph, reached, claims, work):
            return True
    # What fails must not take the unrelated commits before it along when it is reverted.
    if unrelated and _can_be_baseline(turn, unrelated[-1].sha):
        return _accept_if_green(turn, graph, unrelated[-1].sha, [], unrelated)
    return False


def land_skipped(turn: Turn, since: Sha) -> None:
    """Tick what was pushed while the branch was red through no fault of its own."""
    graph, reached = turn.graph_at(turn.head), turn.baseline.commit
    skipped = [c for c in pushes.pending(turn, since) if turn.history.is_ancestor(c.sha, reached)]
    for commit in skipped:
        claims = pushes.claims(turn, commit)
        if graph and claims and _in_order(turn, turn.any_graph, reached, claims):
            _tick(turn, reached, claims, [commit])


def _is_undone(turn: Turn, commit: Commit, later: Sha) -> bool:
    """Whether every file that the commit changed is back as it was, whatever the messages say."""
    if commit.sha == later or not turn.is_work(commit):
        return False
    history = turn.history
    before, after, now = map(history.code, (commit.parents[0], commit.sha, later))
    return history.graft(now, before, history.changed(before, after)) == now


def _can_be_baseline(turn: Turn, commit: Sha) -> bool:
    """One made before a `git pull` can, if all that it lacks is the bot's graph commits."""
    lacking = turn.history.between(turn.baseline.commit, commit)
    return all(other.by_bot and not other.is_merge and not turn.is_work(other) for other in lacking)


def _accept_if_green(
    turn: Turn, graph: Graph, commit: Sha, claims: list[str], work: list[Commit]
) -> bool:
    state = turn.state
    result: BuildResult | None = None
    if turn.history.code(commit) != turn.baseline.code:
        result = turn.build(commit)
    if (result and not result.green) or not _in_order(turn, graph, commit, claims):
        return False
    if result and (lost := baseline.tests_lost(turn, result)):
        turn.say("fewer_tests", kind="problem", commit=commit, lost=lost)
    baseline.move(turn, commit, result)
    _tick(turn, commit, claims, work)
    if work:
        state.last_push = [] if claims else [done.stamp for done in work]
    if state.attempt and (work or not state.attempt.before):
        state.attempt = state.question = None
    return True


def _in_order(turn: Turn, graph: Graph, commit: Sha, claims: list[str]) -> bool:
    """Whether the commit leaves a sound graph in which each claimed node was a true leaf."""
    then = turn.graph_at(commit)
    if then is None:
        return False
    # A node that has been reopened since does not count, nor does a tick that is still unjudged.
    unjudged = set(reverts.attempt_ticks(turn)) - then.done
    done = (graph.done - unjudged) | set(claims)
    known = [node for node in claims if node in graph.nodes]
    sound = then.valid or reverts.graph_without_attempt(turn).valid
    return sound and all(done.issuperset(graph.prerequisites(node)) for node in known)


def _tick(turn: Turn, commit: Sha, claims: list[str], work: list[Commit]) -> None:
    state, graph = turn.state, turn.any_graph
    for node in graph.order():
        if node in claims and node not in graph.done:
            graph_commits.tick(turn, node, f"Its commit {commit[:7]} builds green.")
    if claims:
        state.credits |= {done.stamp: claims[0] for done in work}
    if state.trying and state.trying.node in claims:
        state.trying = None
