"""What the bot does unasked: its agent's exploration, and the leaves of levels 2 and 3."""

from dataclasses import replace
from typing import Literal

from mikado.commands import Command
from mikado.gates.automation import referee as leaves
from mikado.gates.automation import replays
from mikado.gates.commands import lifecycle as opening
from mikado.gates.judge import acceptance, attempts, briefings, proposals
from mikado.gates.judge import pushes as judging
from mikado.gates.transaction import Outage, Refusal, Turn, Waiting
from mikado.graph import GOAL
from mikado.history import Sha
from mikado.model.jobs import Assignment, Delivery
from mikado.model.snapshot import Order
from mikado.model.state import SavedAttempt
from mikado.model.verdict import BuildResult

MAX_FEEDBACK = 6000


def explore(turn: Turn, command: Command, order: Order) -> None:
    state = turn.state
    if state.phase != "exploring":
        raise Refusal("exploration_is_over")
    if not turn.snapshot.staff.agent:
        raise Refusal("no_agent")
    judging.settle(turn)
    if state.attempt:
        raise Refusal("attempt_pending", verb=command.verb)
    untried = attempts.untried(turn.graph, state.tried)
    if not untried:
        raise Refusal("all_tried")
    opening.renew(turn)
    state.delegation.explores = True
    turn.say("exploring", untried=untried)


def carry_on(turn: Turn) -> bool:
    """Take the next step that is the bot's to take. False if there is none."""
    state = turn.state
    if state.question or state.delegation.paused_at == turn.history.commit(turn.head).tree:
        return False
    state.delegation.paused_at = None
    has_agent, graph, leaf = turn.snapshot.staff.agent, turn.graph, state.delegation.leaf
    if leaf and leaf.node in graph.done:
        turn.ask("leaf", "leaf_pause_again", leaf=leaf, head=turn.head)
        return False
    state.delegation.leaf = None
    if state.phase == "exploring":
        if not (state.delegation.explores and has_agent):
            return False
        _work(turn, "explore", attempts.untried(graph, state.tried)[0])
    elif state.level == 1:
        return False
    elif has_agent:
        _work(turn, "implement", graph.true_leaves()[0])
    else:
        _replay_a_leaf(turn)
    if state.level == 3 and state.attempt:
        _add_late_prerequisites(turn)
    return True


def _replay_a_leaf(turn: Turn) -> None:
    setbacks = []
    for node in turn.graph.true_leaves():
        setback = replays.replay(turn, node)
        if setback is None:
            return
        setbacks.append(setback)
    if unbuilt := [setback for setback in setbacks if setback.reason == "not built"]:
        raise Outage("replay_not_built", node=unbuilt[0].node, why=unbuilt[0].details[0])
    leaves.pause(turn)
    turn.say("handed_over", kind="problem", setbacks=setbacks, graph=turn.graph)


def _add_late_prerequisites(turn: Turn) -> None:
    """Level 3 clears its own gate 2, while the proposal makes progress and the budget lasts."""
    attempt, spent = turn.state.attempt, turn.state.delegation.spent
    if attempt is None or attempt.verdict != "red":
        return
    if not any(attempt.node in (change.node, change.other) for change in attempt.edits):
        return
    added = sum(change.verb == "add" for change in attempt.edits)
    if spent.nodes + added > turn.snapshot.staff.new_nodes:
        turn.say("node_budget", limit=turn.snapshot.staff.new_nodes, spent=spent.nodes)
        return
    spent.nodes += added
    acceptance.accept(turn, attempt, "Added by the bot at level 3.")


def _is_spent(turn: Turn) -> bool:
    staff, spent = turn.snapshot.staff, turn.state.delegation.spent
    return spent.tokens >= staff.tokens or spent.seconds >= staff.minutes * 60


def _work(turn: Turn, task: Literal["explore", "implement"], node: str) -> None:
    """Give the agent one try at a node, and judge what it leaves."""
    delegation = turn.state.delegation
    if _is_spent(turn):
        return _pause(turn, node, "budget", "")
    delivery = _deliver(turn, task, node, turn.head)
    if delivery.outcome in ("unavailable", "exhausted"):
        return _pause(turn, node, delivery.outcome, delivery.summary)
    code = _code_of(turn, delivery, turn.head)
    if delivery.outcome == "failed":
        return _try_again(turn, node, f"The try ended without a result: {delivery.summary}")
    if code == turn.code and delivery.exit_status:
        crash = f"The command exited with status {delivery.exit_status} and changed nothing."
        return _try_again(turn, node, f"{crash}\n{delivery.summary}")
    if code == turn.code and (task == "explore" or node == GOAL):
        return _pause(turn, node, "no change", delivery.summary)
    if code == turn.code:
        return _try_again(turn, node, "The try changed nothing that may land.")
    commit = _as_candidate(turn, delivery, code) or leaves.candidate(turn, code, node)
    result = turn.result(commit)
    if result.outcome == "setup":  # no fault of the agent's, unlike a build that never ends
        raise turn.no_verdict(commit, result)
    if not result.green:
        return _after_red(turn, task, node, commit, result)
    if task == "explore":
        turn.save(commit)
        turn.state.saved[node] = SavedAttempt(before=turn.head, after=commit)
        turn.state.tried.append(node)
        delegation.end_tries(succeeded=True)
        return None
    found = leaves.review(turn, node, code, result, by_agent=True)
    found = replace(found, summary=delivery.summary, ignored=delivery.ignored)
    with_goal = not found.weakened and _goal_needs_no_more(turn, node, commit, delivery)
    why = f"Written by the bot's agent at level {turn.state.level}; the bot's own build is green."
    return leaves.land_or_stop(turn, found, why, with_goal=with_goal)


def _deliver(turn: Turn, task: Literal["explore", "implement"], node: str, base: Sha) -> Delivery:
    staff, delegation = turn.snapshot.staff, turn.state.delegation
    assignment = Assignment(
        task,
        base,
        briefings.briefing(turn, node),
        feedback=delegation.feedback if base == turn.head else "",
        round=delegation.round,
        tokens_left=max(1, staff.tokens - delegation.spent.tokens),
        seconds_left=max(1, int(staff.minutes * 60 - delegation.spent.seconds)),
    )
    _ = turn.plan
    delivery = turn.snapshot.results.delivery(assignment)
    if delivery is None:
        raise Waiting(assignment)
    delegation.round += 1
    delegation.tokens += delivery.tokens
    delegation.spent.tokens += delivery.tokens
    delegation.spent.seconds += delivery.seconds
    return delivery


def _code_of(turn: Turn, delivery: Delivery, base: Sha) -> Sha:
    history = turn.history
    commit = history.resolve(delivery.commit) if delivery.commit else None
    return history.code(leaves.confine(history, base, commit)[0] if commit else base)


def _as_candidate(turn: Turn, delivery: Delivery, code: Sha) -> Sha | None:
    """The agent's own commit, which is pushed already, if it is just that code on the head."""
    made = turn.history.commit(delivery.commit) if delivery.commit else None
    fits = made and made.parents == (turn.head,) and made.tree == turn.with_code(code)
    return delivery.commit if fits else None


def _goal_needs_no_more(turn: Turn, node: str, commit: Sha, leaf: Delivery) -> bool:
    """After the last leaf, whether the agent finds nothing left to change for the goal."""
    graph = turn.graph
    if node == GOAL or graph.nodes.keys() - graph.done != {node, GOAL}:
        return False
    if _is_spent(turn):
        return False
    delivery = _deliver(turn, "implement", GOAL, commit)
    unchanged = _code_of(turn, delivery, commit) == turn.history.code(commit)
    # A crash changes nothing either. It shows in a status unlike that of the run that just worked.
    ended_as_usual = delivery.exit_status in (0, leaf.exit_status)
    return delivery.outcome == "finished" and ended_as_usual and unchanged


def _after_red(turn: Turn, task: str, node: str, commit: Sha, result: BuildResult) -> None:
    delegation = turn.state.delegation
    analysis = proposals.diagnose(turn, turn.head, commit, result)
    errors = "\n".join(cause.error for cause in analysis.causes[: proposals.MAX_NODES])
    feedback = f"The build was red. {result.reason}\n{errors}\n\n{result.log[-MAX_FEEDBACK:]}"
    teaches = result.outcome == "red" and not analysis.syntax_errors
    if task == "implement":
        is_last_try = delegation.tries + 1 >= turn.snapshot.staff.tries
        teaches &= is_last_try and not replays.recurring_errors(turn, node, commit, result)
    if teaches:
        delegation.end_tries()
        replays.open_gate(turn, node, commit, "agent")
    else:
        _try_again(turn, node, feedback[:MAX_FEEDBACK])


def _try_again(turn: Turn, node: str, feedback: str) -> None:
    delegation = turn.state.delegation
    delegation.tries, delegation.feedback = delegation.tries + 1, feedback
    if delegation.tries >= turn.snapshot.staff.tries:
        _pause(turn, node, "tries", feedback)


def _pause(turn: Turn, node: str, reason: str, account: str) -> None:
    leaves.pause(turn)
    turn.say(
        "agent_paused",
        kind="problem",
        node=turn.graph.nodes[node],
        reason=reason,
        account=account,
        spent=turn.state.delegation.spent,
        staff=turn.snapshot.staff,
    )
