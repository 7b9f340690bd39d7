"""What the bot does unasked: its agent's exploration, and the leaves of levels 2 and 3."""

from dataclasses import replace
from typing import Literal

from mikado import proofs
from mikado.gates.automation import codemods, pushed_attempts, referee, replays
from mikado.gates.branch import others
from mikado.gates.judge import acceptance, attempts, briefings, proof, proposals
from mikado.gates.transaction import Outage, Transaction, Waiting
from mikado.graph.model import GOAL
from mikado.history import Sha
from mikado.model.jobs import Assignment, Delivery
from mikado.model.messages.automation import (
    AgentPaused,
    HandedOver,
    LeafPauseAgain,
    NodeBudget,
    ReplayNotBuilt,
)
from mikado.model.messages.proofs import ProofFails
from mikado.model.pending import AwaitingApproval, AwaitingLeaf, OffBranch
from mikado.model.state import SavedAttempt, Spent
from mikado.model.verdict import BuildResult, Failed, Inconclusive, Passed

MAX_FEEDBACK = 6000


def carry_on(tx: Transaction) -> bool:
    """Take the next step that is the bot's to take. False if there is none."""
    if tx.pending.question or tx.delegation.paused_at == tx.history.commit(tx.head).tree:
        return False
    has_agent, graph, leaf = tx.snapshot.automation.agent, tx.graph(), tx.delegation.leaf
    leaf = leaf if leaf and leaf.node in graph.done else None
    tx.delegation = replace(tx.delegation, paused_at=None, leaf=leaf)
    if leaf:
        tx.move_to(AwaitingLeaf(tx.new_question()), LeafPauseAgain(leaf, tx.head))
        return False
    if tx.refactoring.phase == "exploring":
        if not (tx.delegation.explores and has_agent):
            return False
        work(tx, "explore", attempts.untried(graph, tx.refactoring.tried)[0])
    elif tx.refactoring.level == 1 or tx.unbuilt or not (others.leaves(tx) and others.has_room(tx)):
        return False
    elif codemods.land_a_leaf(tx):
        return True
    elif has_agent:
        work(tx, "implement", others.leaves(tx)[0])
    else:
        _replay_a_leaf(tx)
    if tx.refactoring.level == 3 and isinstance(gate := tx.pending, AwaitingApproval):
        add_late_prerequisites(tx, gate)
    return True


def _replay_a_leaf(tx: Transaction) -> None:
    failures = []
    for node in others.leaves(tx):
        failure = replays.replay(tx, node)
        if failure is None:
            return
        failures.append(failure)
    if unbuilt := [failure for failure in failures if failure.reason == "not built"]:
        raise Outage(ReplayNotBuilt(unbuilt[0].node, unbuilt[0].details[0]))
    referee.pause(tx)
    tx.say(HandedOver(failures, tx.graph()))


def add_late_prerequisites(tx: Transaction, gate: AwaitingApproval) -> None:
    """Level 3 clears its own gate 2, while the proposal makes progress and the budget lasts."""
    edits, spent, limit = gate.proposal.edits, tx.delegation.spent, tx.snapshot.automation.new_nodes
    if not any(gate.proposal.node in (change.node, change.other) for change in edits):
        return
    added = sum(change.verb == "add" for change in edits)
    if spent.nodes + added > limit:
        tx.say(NodeBudget(limit, spent.nodes))
        return
    briefings.spend(tx, Spent(nodes=added))
    acceptance.accept(tx, gate, "Added by the bot at level 3.")


def _is_spent(tx: Transaction) -> bool:
    budget, spent = tx.snapshot.automation, tx.delegation.spent
    return spent.tokens >= budget.tokens or spent.seconds >= budget.minutes * 60


def work(tx: Transaction, task: Literal["explore", "implement"], node: str) -> None:
    """Give the agent one try at a node, and judge what it delivers."""
    if _is_spent(tx):
        return _pause(tx, node, "budget", "")
    delivery = _deliver(tx, task, node, tx.head)
    if delivery.outcome in ("unavailable", "exhausted"):
        return _pause(tx, node, delivery.outcome, delivery.summary)
    code = _code_of(tx, delivery, tx.head)
    if delivery.outcome == "failed":
        return _try_again(tx, node, f"The try ended without a result: {delivery.summary}")
    if code == tx.code and delivery.exit_status:
        crash = f"The command exited with status {delivery.exit_status} and changed nothing."
        return _try_again(tx, node, f"{crash}\n{delivery.summary}")
    if code == tx.code and (task == "explore" or node == GOAL):
        return _pause(tx, node, "no change", delivery.summary)
    if code == tx.code:
        return _try_again(tx, node, "The try changed nothing that may land.")
    if altered := proofs.altered(tx.refactoring.proof, tx.history, tx.code, code):
        return _try_again(tx, node, f"The try changed the goal's test: {', '.join(altered)}.")
    commit = _as_candidate(tx, delivery, code) or referee.candidate(tx, code, node)
    match referee.verdict(tx, commit):
        case Inconclusive(result, "setup"):  # no fault of the agent's, unlike a build that hangs
            raise tx.no_verdict(commit, result)
        case Inconclusive(_, "unseen") if task == "explore":
            return pushed_attempts.push(tx, node, code)
        case Inconclusive(result, "unseen"):
            return referee.land_or_stop(tx, referee.review(tx, node, code, result, delivery))
        case Failed(result) | Inconclusive(result):
            return _after_red(tx, task, node, commit, result)
        case Passed(result):
            pass
    if task == "explore":
        tx.save(commit)
        saved = {**tx.refactoring.saved, node: SavedAttempt(before=tx.head, after=commit)}
        tx.refactoring = replace(tx.refactoring, saved=saved, tried=(*tx.refactoring.tried, node))
        return referee.note_success(tx)
    if node == GOAL and isinstance(fails := proof.objection(tx, commit), ProofFails):
        feedback = f"The goal's test still fails: {fails.command}\n\n{fails.result.log}"
        return _try_again(tx, node, feedback[:MAX_FEEDBACK])
    found = referee.review(tx, node, code, result, delivery)
    with_goal = not found.weakened and _goal_needs_no_more(tx, node, commit, delivery)
    return referee.land_or_stop(tx, found, with_goal=with_goal)


def _deliver(
    tx: Transaction, task: Literal["explore", "implement"], node: str, base: Sha
) -> Delivery:
    budget, delegation = tx.snapshot.automation, tx.delegation
    assignment = Assignment(
        task,
        base,
        briefings.briefing(tx, node),
        feedback=delegation.feedback if base == tx.head else "",
        round=delegation.round,
        tokens_left=max(1, budget.tokens - delegation.spent.tokens),
        seconds_left=max(1, int(budget.minutes * 60 - delegation.spent.seconds)),
    )
    tx.commands()
    delivery = tx.snapshot.results.delivery(assignment)
    if delivery is None:
        raise Waiting(assignment)
    tx.delegation = replace(delegation, round=delegation.round + 1)
    briefings.spend(tx, Spent(delivery.tokens, delivery.seconds))
    return delivery


def _code_of(tx: Transaction, delivery: Delivery, base: Sha) -> Sha:
    history = tx.history
    commit = history.resolve(delivery.commit) if delivery.commit else None
    return history.code(referee.confine(history, base, commit)[0] if commit else base)


def _as_candidate(tx: Transaction, delivery: Delivery, code: Sha) -> Sha | None:
    """The agent's own commit, which is pushed already, if it is just that code on the head."""
    made = tx.history.commit(delivery.commit) if delivery.commit else None
    fits = made and made.parents == (tx.head,) and made.tree == tx.with_code(code)
    return delivery.commit if fits else None


def _goal_needs_no_more(tx: Transaction, node: str, commit: Sha, leaf: Delivery) -> bool:
    """After the last leaf, whether the agent finds nothing left to change for the goal."""
    graph = tx.graph()
    if node == GOAL or graph.nodes.keys() - graph.done != {node, GOAL}:
        return False
    if _is_spent(tx) or proof.objection(tx, commit):
        return False
    delivery = _deliver(tx, "implement", GOAL, commit)
    unchanged = _code_of(tx, delivery, commit) == tx.history.code(commit)
    # A crash changes nothing either. It shows in a status unlike that of the run that just worked.
    ended_as_usual = delivery.exit_status in (0, leaf.exit_status)
    return delivery.outcome == "finished" and ended_as_usual and unchanged


def _after_red(tx: Transaction, task: str, node: str, commit: Sha, result: BuildResult) -> None:
    delegation = tx.delegation
    analysis = proposals.diagnose(tx, tx.head, commit, result)
    errors = "\n".join(cause.error for cause in analysis.causes[: proposals.MAX_NODES])
    feedback = f"The build was red. {result.reason}\n{errors}\n\n{result.log[-MAX_FEEDBACK:]}"
    teaches = result.outcome == "red" and not (analysis.syntax_errors or result.tests_lost)
    if task == "implement":
        is_last_try = delegation.tries + 1 >= tx.snapshot.automation.tries
        teaches &= is_last_try and not replays.recurring_errors(tx, node, commit, result)
    if teaches:
        tx.delegation = replace(delegation, tries=0, feedback="")
        replays.open_gate(tx, OffBranch(tx.head, commit, node, "agent"))
    else:
        _try_again(tx, node, feedback[:MAX_FEEDBACK])


def _try_again(tx: Transaction, node: str, feedback: str) -> None:
    tx.delegation = replace(tx.delegation, tries=tx.delegation.tries + 1, feedback=feedback)
    if tx.delegation.tries >= tx.snapshot.automation.tries:
        _pause(tx, node, "tries", feedback)


def _pause(tx: Transaction, node: str, reason: str, account: str) -> None:
    referee.pause(tx)
    spent, budget = tx.delegation.spent, tx.snapshot.automation
    tx.say(AgentPaused(tx.graph().nodes[node], reason, account, spent, budget))
