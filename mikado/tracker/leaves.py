"""Levels 2 and 3 in the home: each leaf is built aside, and gets its pull request once green.

With verdicts from CI it gets a draft first, and is judged there.
"""

from dataclasses import replace

from mikado.gates.automation import agent, codemods, replays
from mikado.gates.branch import baseline, graph_commits, sources
from mikado.gates.judge import proof
from mikado.gates.transaction import Refused, Transaction, Waiting
from mikado.graph.model import GOAL, Graph
from mikado.history import Conflict, Sha
from mikado.model.jobs import Checks
from mikado.model.messages import Message, name_of
from mikado.model.messages.automation import AgentPaused, ReplayNotBuilt
from mikado.model.messages.team import (
    FalseLeafFound,
    LeafConflicts,
    LeafDescription,
    LeafForPeople,
    LeafIsRed,
    LeafMadeAgain,
)
from mikado.model.pending import AwaitingApproval
from mikado.model.shared import Pull, SharedState, Work
from mikado.model.state import Delegation, Spent
from mikado.tracker import combining, graph_edits, opening, overview, sharing

ALWAYS = "always"


def open_next(tx: Transaction) -> None:
    graph, shared = tx.graph(), sharing.of(tx)
    limit = 1 if tx.refactoring.level == 2 else tx.snapshot.config.parallel_leaves
    own = (pull for pull in shared.open if pull.kind in ("leaf", "edits"))
    room = limit - sum(not graph.done.issuperset(pull.nodes) for pull in own)
    for pull in (pull for pull in shared.open if pull.kind == "leaf" and pull.number):
        node = pull.nodes[0]
        is_own = shared.holders(node) == [pull] and not overview.is_for_people(shared, node)
        if is_own and node in graph.true_leaves() and not _is_paused(tx, node):
            _mend(tx, pull)
    due = _due(tx, graph, sharing.of(tx))
    at_once = min(room, len(due))
    for node in due:
        if room > 0:
            room -= _work_on(tx, node, at_once)


def _due(tx: Transaction, graph: Graph, shared: SharedState) -> list[str]:
    """Those that an agent is at work on come first, so that they keep their places."""
    view, work = overview.with_findings(graph, shared), shared.work
    free = [
        node
        for node in graph.true_leaves()
        if not (shared.holders(node) or view.open_prerequisites(node))
        if not overview.is_for_people(shared, node)
        if not _is_paused(tx, node)
    ]
    return sorted(free, key=lambda node: work.get(node, Work()).start is None)


def _is_paused(tx: Transaction, node: str) -> bool:
    return _work(tx, node).paused_at in (ALWAYS, tx.code)


def _mend(tx: Transaction, pull: Pull) -> None:
    """A leaf whose code now conflicts with the base is made anew, if nobody has touched it."""
    node, own = pull.nodes[0], tx.history.resolve(pull.commit or "")
    if pull.base != sharing.of(tx).base or (own and not _conflicts(tx, own)):
        return
    tip = sharing.team_of(tx).remote.tips([pull.branch]).get(pull.branch)
    if tip and _conflicts(tx, tip):
        if tip == pull.commit and not tx.refactoring.ci:
            _work_on(tx, node, 1)
        else:
            _hand_over(tx, node, LeafConflicts(node, pull))


def _conflicts(tx: Transaction, tip: Sha) -> bool:
    fork = tx.history.merge_base(tip, tx.head) or tx.head
    try:
        combining.merged_code(tx.history, tx.refactoring.path, fork, tip, tx.head)
    except Conflict:
        return True
    return False


def _pull_for(tx: Transaction, node: str) -> Pull | None:
    return next((pull for pull in sharing.of(tx).holders(node) if pull.kind == "leaf"), None)


def renew(tx: Transaction) -> None:
    """A person wants the bot to go on. A try's number stays, as results are kept under it."""
    shared = sharing.of(tx)
    rounds = {node: Delegation(round=work.delegation.round) for node, work in shared.work.items()}
    work = {node: Work(delegation) for node, delegation in rounds.items()}
    tx.shared = replace(shared, work=work, is_unsigned=False)
    tx.delegation = replace(tx.delegation, spent=Spent())


def _work(tx: Transaction, node: str) -> Work:
    return sharing.of(tx).work.get(node, Work())


def _note(tx: Transaction, node: str, work: Work) -> None:
    shared = sharing.of(tx)
    if work != _work(tx, node):
        tx.shared = replace(shared, work={**shared.work, node: work})


def _work_on(tx: Transaction, node: str, at_once: int) -> bool:
    """Whether the leaf takes up one of the places."""
    if tx.snapshot.automation.agent and not tx.history.resolve(_work(tx, node).start or ""):
        _note(tx, node, replace(_work(tx, node), start=tx.head))
    takes_a_place = None
    try:
        while takes_a_place is None:
            with tx.all_or_nothing():
                takes_a_place = _try(tx, node, at_once)
    except Waiting as waiting:
        tx.jobs += tuple(job for job in waiting.jobs if not isinstance(job, Checks))
        return True
    except Refused:
        _note(tx, node, replace(_work(tx, node), start=None))  # a later base may be sound
        raise
    return takes_a_place


def _try(tx: Transaction, node: str, at_once: int) -> bool | None:
    """None if the agent is to try again."""
    work, has_agent = _work(tx, node), tx.snapshot.automation.agent
    made = opening.aside(tx, work.start if work.start and has_agent else tx.head)
    made.delegation = before = replace(work.delegation, spent=_all_but_a_share(tx, at_once))
    if sources.wanted(made) == "ci" and not made.refactoring.ci:
        sources.choose(made)
        tx.refactoring = replace(tx.refactoring, ci=made.refactoring.ci)
    if made.refactoring.ci:  # the leaf's draft is judged, and its base with it
        baseline.move(made, made.head)
    else:
        baseline.establish(made)
    failure = None
    own = Pull("leaf", "", "", tx.snapshot.thread.number, nodes=(node,))
    made.shared = sharing.with_pull(
        sharing.of(tx), _pull_for(tx, node), own
    )  # so it sees no other leaf
    if codemods.land_a_leaf(made):
        pass
    elif has_agent:
        agent.work(made, "implement", node)
    else:
        failure = replays.replay(made, node)
    after, said = made.delegation, made.said[-1][1] if made.said else None
    tx.refactoring = sharing.spend(tx.refactoring, before, after)
    tx.saves = (*tx.saves, *made.saves)
    tries = Delegation(round=after.round, tries=after.tries, feedback=after.feedback)
    _note(tx, node, replace(work, delegation=tries))
    is_unchanged = isinstance(said, AgentPaused) and said.reason == "no change"
    if is_unchanged or (failure and failure.reason == "empty"):
        if node == GOAL and (objection := proof.objection(made, made.head)):
            return _hand_over(tx, node, objection)
        graph_commits.tick(made, node, "Nothing was left to change, and the build is green.")
    if made.unbuilt:
        made.landed, made.head = made.unbuilt
    if made.unbuilt or node in made.graph().done:
        return _open(tx, node, made)
    if failure and failure.reason == "not built":
        tx.stuck = True
        return _hand_over(tx, node, ReplayNotBuilt(node, failure.details[0]), pause=False)
    if failure:
        return _hand_over(tx, node, LeafForPeople(failure, tx.graph()), failure.reason)
    if made.pending.attempt:
        return _false_leaf(tx, node, made)
    if isinstance(said, AgentPaused):
        said = replace(said, spent=tx.delegation.spent)
    return _hand_over(tx, node, said) if said and after.paused_at else None


def _all_but_a_share(tx: Transaction, at_once: int) -> Spent:
    """Leaves that are worked on at once share what is left of the budget."""
    budget, spent, part = tx.snapshot.automation, tx.delegation.spent, 1 - 1 / max(1, at_once)
    tokens = int(max(0, budget.tokens - spent.tokens) * part)
    seconds = int(max(0, budget.minutes * 60 - spent.seconds) * part)
    return replace(spent, tokens=spent.tokens + tokens, seconds=spent.seconds + seconds)


def _open(tx: Transaction, node: str, made: Transaction) -> bool:
    shared, found = sharing.of(tx), made.graph().nodes[node]
    tx.shared = replace(shared, work={n: work for n, work in shared.work.items() if n != node})
    if pull := _pull_for(tx, node):
        tx.say(LeafMadeAgain(node, opening.push(tx, pull, made, pull.commit)))
    else:
        wanted = opening.for_node("leaf", found, shared.base)
        opening.open_pull(tx, made, wanted, LeafDescription(found, made.landed))
    return True


def _false_leaf(tx: Transaction, node: str, made: Transaction) -> bool:
    """Its prerequisites go to the graph's pull request, whose reviewer is their gate 2."""
    gate, was_open = made.pending, any(p.kind == "edits" and p.nodes for p in sharing.of(tx).open)
    if not isinstance(gate, AwaitingApproval):
        return _hand_over(tx, node, LeafIsRed(node, ()))

    def accept(edits: Transaction) -> None:
        edits.move_to(gate)
        agent.add_late_prerequisites(edits, gate)

    try:
        edits, pull = graph_edits.edit(tx, accept, (node,))
    except Refused:
        pull = None
    if pull is None:
        return _hand_over(tx, node, LeafIsRed(node, gate.proposal.errors))
    number, common = tx.snapshot.thread.number, replace(sharing.of(tx), refactoring=tx.refactoring)
    common = sharing.with_attempts(common, edits.refactoring, number)
    tx.refactoring = replace(common.refactoring, delegation=edits.delegation)
    _note(tx, node, Work(Delegation(round=_work(tx, node).delegation.round)))
    graph = edits.graph()
    tx.say(FalseLeafFound(node, graph.open_prerequisites(node), graph, pull))
    return not was_open


def _hand_over(
    tx: Transaction, node: str, why: Message, reason: str = "", *, pause: bool = True
) -> bool:
    """A replay is tried again on other code. An agent costs money, so it waits to be asked."""
    if pull := _pull_for(tx, node):
        why, reason = LeafConflicts(node, pull), ""
    work, told = _work(tx, node), f"{name_of(why)} {reason}"
    if told != work.told:
        tx.say(why, "problem")
    until = "" if not pause else ALWAYS if tx.snapshot.automation.agent else tx.code
    _note(tx, node, replace(work, start=None, paused_at=until, told=told))
    return False
