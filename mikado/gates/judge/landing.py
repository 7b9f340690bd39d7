"""Execution: people's green commits are accepted in order, and the leaves they name are ticked."""

from collections.abc import Sequence

from mikado.gates.branch import baseline, graph_commits, reverts
from mikado.gates.branch import commits as pushes
from mikado.gates.judge import retractions
from mikado.gates.transaction import Turn
from mikado.graph import Graph
from mikado.history import Commit, Sha
from mikado.model.verdict import BuildResult


def land_next(turn: Turn, pending: Sequence[Commit]) -> bool:
    """Accept the first green commit that ticks or names true leaves, or else a green head."""
    graph, attempt = turn.graph_at(turn.head), turn.state.attempt
    if graph is None or (attempt and attempt.head == turn.head and not attempt.before):
        return False
    claims_of = _claims(turn, graph, pending)
    claimed: list[tuple[str, Commit]] = []
    work: list[Commit] = []
    unrelated: list[Commit] = []
    for place, commit in enumerate(pending):
        own = claims_of[commit.sha]
        if own and not claimed and not attempt:
            unrelated, work = work, []  # they came before it, and named no node
        claimed += [(node, commit) for node in own]
        work += [commit] if turn.is_work(commit) else []
        is_last = commit is pending[-1]
        later = {node for other in pending[place + 1 :] for node in claims_of[other.sha]}
        is_unfinished = not turn.ticks(commit) and later.intersection(own)
        if not is_last and (not own or is_unfinished or not _can_be_baseline(turn, commit.sha)):
            continue
        reached = turn.head if is_last else commit.sha
        claims = [n for n, by in claimed if n in graph.done or not _is_undone(turn, by, reached)]
        if _accept_if_green(turn, graph, reached, claims, work):
            return True
    # What fails must not take the unrelated commits before it along when it is reverted.
    if unrelated and _can_be_baseline(turn, unrelated[-1].sha):
        return _accept_if_green(turn, graph, unrelated[-1].sha, [], unrelated)
    return False


def _claims(turn: Turn, graph: Graph, pending: Sequence[Commit]) -> dict[Sha, list[str]]:
    """Each commit's own claims. A `try` speaks for the commits of an author who makes none."""
    found = {commit.sha: pushes.claims(turn, commit) for commit in pending}
    claimants = {commit.author.email for commit in pending if found[commit.sha]}
    for commit in filter(turn.is_work, pending if turn.state.trying else ()):
        node = commit.author.email not in claimants and pushes.tried_node(turn, commit, graph)
        if node and not retractions.undone_by(turn, commit):
            found[commit.sha] = [node]
    return found


def land_skipped(turn: Turn, since: Sha) -> None:
    """Tick what was pushed before `resume`, or while the base made the branch red."""
    graph, reached = turn.graph_at(turn.head), turn.baseline.commit
    skipped = [c for c in pushes.pending(turn, since) if turn.history.is_ancestor(c.sha, reached)]
    for commit in skipped:
        claims = [] if _is_undone(turn, commit, reached) else pushes.claims(turn, commit)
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
        result = turn.result(commit)
    if (result and not result.green) or not _in_order(turn, graph, commit, claims):
        return False
    if result and (lost := baseline.tests_lost(turn, result)):
        turn.say("fewer_tests", kind="problem", commit=commit, lost=lost)
    undone = {
        node: retraction
        for retraction in work
        for node in retractions.undone_by(turn, retraction)
        if node not in claims
    }
    baseline.move(turn, commit, result)
    _tick(turn, commit, claims, work)
    retractions.reopen(turn, undone)
    if work:
        unnamed = (done for done in work if not claims and not pushes.naming(turn, done, graph))
        state.last_push = [done.stamp for done in unnamed]
    if state.attempt and (work or not state.attempt.before):
        state.rebuilt = None if state.attempt.before or commit == turn.head else state.attempt
        state.attempt = state.question = None
    return True


def _in_order(turn: Turn, graph: Graph, commit: Sha, claims: list[str]) -> bool:
    """Whether the commit leaves a sound graph in which each claimed node was a true leaf."""
    then = turn.graph_at(commit)
    if then is None:
        return False
    # A node that has been reopened since does not count, nor does a tick that is still unjudged.
    unjudged = set(reverts.pushed_ticks(turn)) - then.done
    done = (graph.done - unjudged) | set(claims)
    known = [node for node in claims if node in graph.nodes]
    sound = then.valid or reverts.unticked(turn.any_graph, reverts.pushed_ticks(turn)).valid
    return sound and all(done.issuperset(graph.prerequisites(node)) for node in known)


def _tick(turn: Turn, commit: Sha, claims: list[str], work: list[Commit]) -> None:
    state, graph = turn.state, turn.any_graph
    for node in graph.order():
        if node in claims and node not in graph.done:
            graph_commits.tick(turn, node, f"Its commit {commit[:7]} builds green.")
    for done in work if claims else ():  # each for its own node, where several land at once
        named = pushes.naming(turn, done, graph) or pushes.tried_node(turn, done, graph)
        ticked = next(iter(turn.ticks(done)), None)
        state.credits[done.stamp] = next((n for n in claims if n in (named, ticked)), claims[0])
    state.end_tries(*claims)
