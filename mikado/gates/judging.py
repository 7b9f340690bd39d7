"""What was pushed since the baseline: merges pass, leaves land, and the rest is an attempt."""

from collections.abc import Sequence

from mikado.builds import BuildResult
from mikado.gates import attempts, baseline, graph_commits, reverts
from mikado.gates.turn import Turn
from mikado.graph import GOAL, Graph
from mikado.history import Commit, Sha


def judge(turn: Turn) -> bool:
    """Take one step towards a judged head. False once the head is judged."""
    state, before = turn.state, turn.state.baseline
    baseline.establish(turn)
    if state.baseline != before:
        return True
    pending = turn.commits_since(turn.baseline.commit)
    if pending:
        if _pass_over(turn, pending):
            return True
        if state.phase == "executing" and _land(turn, pending):
            return True
        if turn.code == turn.baseline.code and not _ticks_too_early(turn):
            baseline.move(turn, turn.head)
            return True
        attempts.examine(turn)
        return False
    if turn.head != turn.baseline.commit:  # the branch was moved up to a commit of the base
        baseline.move(turn, turn.head, sure=False)
        return True
    _follow_head(turn)
    return False


def settle(turn: Turn) -> None:
    while judge(turn):
        pass


def _follow_head(turn: Turn) -> None:
    """The head is the baseline: nothing on the branch waits for a decision."""
    state = turn.state
    graph = turn.graph
    state.goal = graph.nodes[GOAL].title
    if state.attempt and not state.attempt.before:  # reverted or dropped by hand
        state.attempt = state.question = state.trying = None
    if state.attempt and (state.attempt.node not in graph.nodes.keys() - graph.done):
        state.attempt = state.question = None
    if state.question and state.question.code != turn.code:
        if state.question.gate == "leaf" and has_work_since(turn, state.question.head):
            turn.ask("leaf", "leaf_pause_again", head=turn.head)
        else:
            state.question.head, state.question.code = turn.head, turn.code
    if state.attempt and state.attempt.verdict == "unbuilt":
        attempts.present(turn, state.attempt)


def has_work_since(turn: Turn, commit: Sha) -> bool:
    if not turn.history.is_ancestor(commit, turn.head):
        return True
    return any(map(turn.is_work, turn.commits_since(commit)))


def _pass_over(turn: Turn, pending: Sequence[Commit]) -> bool:
    """Move the baseline over leading graph edits and merges from the base."""
    reached = turn.baseline.commit
    for commit in pending:
        if reached not in commit.parents or turn.is_work(commit) or _claims(turn, commit):
            break
        reached = commit.sha
    if reached == turn.baseline.commit:
        return False
    same_code = turn.history.code(reached) == turn.baseline.code
    baseline.move(turn, reached, sure=same_code)
    return True


def _claims(turn: Turn, commit: Commit) -> list[str]:
    """The nodes that a person's commit ticks or names."""
    graph = turn.graph_at(turn.head)
    if commit.by_bot or graph is None or turn.state.phase != "executing":
        return []
    named = attempts.naming(turn, commit, graph)
    return [*turn.ticks(commit), *([named] if named else [])]


def _ticks_too_early(turn: Turn) -> bool:
    graph = turn.graph_at(turn.head)
    if graph is None or turn.state.phase != "executing":
        return False
    ticked = graph.done.intersection(reverts.attempt_ticks(turn))
    return any(map(graph.open_prerequisites, ticked))


def _land(turn: Turn, pending: Sequence[Commit]) -> bool:
    """Accept the first green commit that ticks or names true leaves, or else a green head."""
    graph, attempt = turn.graph_at(turn.head), turn.state.attempt
    if graph is None or (attempt and attempt.head == turn.head and not attempt.before):
        return False
    claims: list[str] = []
    work: list[Commit] = []
    for commit in pending:
        own_claims, is_work = _claims(turn, commit), turn.is_work(commit)
        if own_claims and not claims and not attempt:
            work = []  # what came before, and named no node, is not this node's
        claims += own_claims
        work += [commit] if is_work else []
        undone = turn.history.code(commit.sha) == turn.baseline.code
        if undone and is_work:  # reverted by hand, and its claims with it
            claims, work = list(turn.ticks(commit)), []
        if commit.sha != turn.head and not own_claims:
            continue
        if not turn.history.is_ancestor(turn.baseline.commit, commit.sha):
            continue  # made before a `git pull`: it is judged with the merge
        result = None if undone else turn.build(commit.sha)
        if result and not result.green:
            continue
        if work and not claims and (node := attempts.tried_node(turn, graph)):
            claims = [node]
        if _in_order(turn, graph, commit, claims):
            _accept(turn, commit, result, list(dict.fromkeys(claims)), work)
            return True
    return False


def _in_order(turn: Turn, graph: Graph, commit: Commit, claims: list[str]) -> bool:
    """Whether the commit leaves a sound graph in which each claimed node was a true leaf."""
    then = turn.graph_at(commit.sha)
    if then is None:
        return False
    done = then.done | (graph.done - set(reverts.attempt_ticks(turn))) | set(claims)
    known = [node for node in claims if node in graph.nodes]
    sound = then.valid or reverts.graph_without_attempt(turn).valid
    return sound and all(done.issuperset(graph.prerequisites(node)) for node in known)


def _accept(
    turn: Turn, commit: Commit, result: BuildResult | None, claims: list[str], work: list[Commit]
) -> None:
    state = turn.state
    if result and (lost := baseline.tests_lost(turn, result)):
        turn.say("fewer_tests", kind="problem", commit=commit.sha, lost=lost)
    baseline.move(turn, commit.sha, result)
    graph = turn.any_graph
    for node in graph.order():
        if node in claims and node not in graph.done:
            graph_commits.tick(turn, node, f"Its commit {commit.sha[:7]} builds green.")
    if claims:
        state.credits |= {done.stamp: claims[0] for done in work}
    if work:
        state.last_push = [] if claims else [done.stamp for done in work]
    if state.trying and state.trying.node in claims:
        state.trying = None
    if state.attempt and (work or not state.attempt.before):
        state.attempt = state.question = None
