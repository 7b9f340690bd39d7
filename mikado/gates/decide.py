"""The state machine's entry: answer one comment, then go as far as the known facts allow."""

import hashlib
from collections.abc import Callable

from mikado.commands import Command, Malformed, is_public
from mikado.gates.automation import agent as delegation
from mikado.gates.automation import replays
from mikado.gates.branch import rewrites
from mikado.gates.commands import attempts as corrections
from mikado.gates.commands import decisions as approvals
from mikado.gates.commands import edits as editing
from mikado.gates.commands import levels, tidy
from mikado.gates.commands import lifecycle as opening
from mikado.gates.judge import attempts
from mikado.gates.judge import pushes as judging
from mikado.gates.transaction import Outage, Refusal, Turn, Waiting
from mikado.graph import GOAL
from mikado.history import Sha
from mikado.model.snapshot import Job, Kind, Message, Order, Post, Snapshot, Step
from mikado.model.state import Refactoring

Handler = Callable[[Turn, Command, Order], None]

_HANDLERS: dict[str, Handler] = {
    "start": opening.start,
    "goal": editing.reword_goal,
    "approve": approvals.approve,
    "reject": approvals.reject,
    "level": levels.level,
    "try": corrections.try_node,
    "discard": approvals.discard,
    "retry": corrections.retry,
    **dict.fromkeys(("add", "rename", "move", "drop", "link", "unlink"), editing.change),
    "done": editing.done,
    "reopen": editing.reopen,
    "explore": delegation.explore,
    "guide": replays.guide,
    "replay": replays.replay_command,
    "tidy": tidy.tidy,
    "stop": opening.stop,
    "resume": opening.resume,
}
_ANY_TIME = {"start", "resume"}
_AT_GATE_ONE = {"goal", "approve", "reject", "retry", "stop"}
_WHEN_FINISHED = {"tidy", "reopen", "guide", "goal", "rename"}


def decide(state: Refactoring | None, snapshot: Snapshot) -> Step:
    turn, order, jobs = _answer_one(state, snapshot)
    # A comment that changed nothing writes nothing; what is due follows in the next step.
    if order is None or _changed(turn, state):
        try:
            _advance(turn)
        except Waiting as waiting:
            jobs.append(waiting.job)
        except Refusal as refusal:
            _tell_once(turn, refusal.message)
            turn.stuck = isinstance(refusal, Outage)
    changed = _changed(turn, state)
    posts = _posts(turn, order, changed)
    if changed:
        turn.state.head, graph = turn.head, turn.graph_at(turn.head)
        turn.state.nodes = list(graph.nodes) if graph and graph.valid else turn.state.nodes
    return Step(
        turn.refactoring, turn.head, changed, turn.saves, posts, tuple(jobs), order, turn.stuck
    )


def _changed(turn: Turn, state: Refactoring | None) -> bool:
    return turn.refactoring != state or turn.head != turn.snapshot.head


# Commands


def _answer_one(
    state: Refactoring | None, snapshot: Snapshot
) -> tuple[Turn, Order | None, list[Job]]:
    """Run the oldest comment that can run. While it waits for a job, `status` may overtake it."""
    jobs: list[Job] = []
    for place, order in enumerate(snapshot.orders):
        if jobs and order.may_approve and not all(map(is_public, order.commands)):
            continue
        turn = Turn(state, snapshot)
        try:
            _run(turn, order)
        except Waiting as waiting:
            if not any(map(_stops, snapshot.orders[place + 1 :])):
                jobs.append(waiting.job)
                continue
            turn = Turn(state, snapshot)
            turn.say("overtaken_by_stop", kind="problem")
        return turn, order, jobs
    return Turn(state, snapshot), None, jobs


def _stops(order: Order) -> bool:
    return order.may_approve and Command("stop") in order.commands


def _run(turn: Turn, order: Order) -> None:
    for place, command in enumerate(order.commands):
        try:
            with turn.all_or_nothing():
                _run_one(turn, command, order)
        except Refusal as refusal:
            turn.said += (("problem", refusal.message),)
            if skipped := len(order.commands) - place - 1:
                turn.say("rest_skipped", kind="problem", count=skipped)
            return


def _run_one(turn: Turn, command: Command | Malformed, order: Order) -> None:
    if isinstance(command, Malformed):
        raise Refusal("malformed", command=command)
    if is_public(command):
        turn.say(command.verb)
        return
    if not order.may_approve:
        raise Refusal("not_allowed", author=order.author, needs=turn.snapshot.config.approvers)
    _check_place(turn, command.verb)
    if turn.refactoring and (not turn.state.stopped or command.verb == "resume"):
        rewrites.follow(turn)
    opening.unfinish(turn)
    if command.verb not in _ANY_TIME:
        _check_phase(turn, command.verb)
    _HANDLERS[command.verb](turn, command, order)


def _check_place(turn: Turn, verb: str) -> None:
    thread = turn.snapshot.thread
    if thread.is_fork:
        raise Refusal("fork")
    if not thread.is_open:
        raise Refusal("closed")
    if thread.branch == thread.default_branch and not thread.is_issue:
        raise Refusal("default_branch", branch=thread.branch)
    if turn.snapshot.config_fault and verb != "stop":  # it may be hiding a stricter `approvers`
        raise Refusal("bad_config", fault=turn.snapshot.config_fault)
    if thread.is_issue and turn.refactoring and turn.refactoring.phase != "goal":
        raise Refusal("moved", number=turn.refactoring.moved_to)


def _check_phase(turn: Turn, verb: str) -> None:
    if turn.snapshot.state_fault and turn.refactoring is None:
        raise Refusal("state_lost", fault=turn.snapshot.state_fault)
    state = turn.state
    if state.stopped:
        raise Refusal("stopped")
    if state.phase == "goal" and verb not in _AT_GATE_ONE:
        raise Refusal("goal_first", verb=verb)
    if state.phase == "finished" and verb not in _WHEN_FINISHED:
        raise Refusal("finished_already")


# What needs no command


def _advance(turn: Turn) -> None:
    thread, state = turn.snapshot.thread, turn.refactoring
    if state is None or not turn.snapshot.may_advance:
        return
    if not thread.is_open or thread.is_fork or (thread.is_issue and state.phase != "goal"):
        return
    if thread.branch == thread.default_branch and not thread.is_issue:
        return
    if not state.stopped:
        rewrites.follow(turn)
    opening.unfinish(turn)
    if not state.running:
        return
    more = True
    while more:
        with turn.all_or_nothing():
            more = _take_step(turn)
    state = turn.state
    state.told = None
    if state.owed and not turn.said and turn.asking is None:
        turn.say("still_green", head=_newest_code(turn))


def _newest_code(turn: Turn) -> Sha:
    """The commit that gave the head its code, and not a tick or a graph commit after it."""
    commit = turn.history.commit(turn.head)
    while commit.by_bot and len(commit.parents) == 1 and not turn.is_work(commit):
        commit = turn.history.commit(commit.parents[0])
    return commit.sha


def _take_step(turn: Turn) -> bool:
    state = turn.state
    if state.phase == "goal":
        opening.open_gate_one(turn)
        return False
    if judging.judge(turn):
        return True
    if state.attempt:
        return attempts.try_again(turn, state.attempt)
    graph = turn.graph
    if GOAL in graph.done:
        state.phase, state.question, state.delegation.leaf = "finished", None, None
        if state.review_asked:
            turn.say("finished_again")
        else:
            turn.say("finished", kind="finished", graph=graph)
        state.review_asked = True
        return False
    if state.phase == "exploring":
        if not attempts.untried(graph, state.tried):
            state.delegation.explores = False
            if state.question is None:
                turn.ask("level", "gate_three", graph=graph)
            return False
        state.question = None
    return delegation.carry_on(turn)


def _tell_once(turn: Turn, fault: Message) -> None:
    """Report a fault that stands until someone acts, however often it is met."""
    plain = {name: fact for name, fact in fault.facts.items() if isinstance(fact, str)}
    plain |= {"problems": ascii(fault.facts["problems"])} if "problems" in fault.facts else {}
    key = f"{fault.name} {hashlib.sha256(ascii(plain).encode()).hexdigest()[:12]}"
    if turn.state.told != key:
        turn.state.told = key
        turn.said += (("problem", fault),)


# What to say


def _posts(turn: Turn, order: Order | None, changed: bool) -> tuple[Post, ...]:
    """As few comments as can each have one kind: replies lead into whatever follows them."""
    groups: list[tuple[Kind, list[Message], str | None]] = []
    said: list[tuple[Kind, Message, str | None]] = [(kind, m, None) for kind, m in turn.said]
    question = turn.refactoring.question if turn.refactoring else None
    if turn.asking and question:
        gate: Kind = "problem" if question.gate == "attempt" else question.gate
        said.append((gate, turn.asking, question.key))
    for kind, message, key in said:
        if groups and (groups[-1][0] in ("reply", kind)):
            groups[-1] = (kind, [*groups[-1][1], message], key)
        else:
            groups.append((kind, [message], key))
    command = order.key if order else None
    if groups and changed and turn.state.owed and command in (None, turn.state.owed):
        command, turn.state.owed = turn.state.owed, None
    return tuple(
        Post(kind, turn.new_key() if changed else f"{command}/{place}", tuple(body), command, key)
        for place, (kind, body, key) in enumerate(groups)
    )
