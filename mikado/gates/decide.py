"""The state machine's entry: answer one comment, then go as far as the known facts allow."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from typing import assert_never

from mikado.gates import progress
from mikado.gates.branch import configuration
from mikado.gates.transaction import Outage, Refused, Transaction, Waiting
from mikado.gates.verbs import VERB_OF, When
from mikado.model.commands import Command, Forget, Public, Resume, Retry, Stop
from mikado.model.jobs import Checks, Job
from mikado.model.messages import Kind, Message, Problem, facts_of, name_of, refusals
from mikado.model.messages.configuration import ConfigTooEarly
from mikado.model.messages.refusals import Malformed, Refusal
from mikado.model.snapshot import Post, Request, Snapshot, Step, is_public
from mikado.model.state import State


class Procedure:
    """How a pull request on its own is run. `mikado.tracker` has those of a team's threads."""

    def run(self, tx: Transaction, command: Command, request: Request) -> None:
        self.admit(tx, command, request)
        VERB_OF[type(command)].handler(tx, command, request)

    def admit(self, tx: Transaction, command: Command, request: Request) -> None:
        if not isinstance(command, Public):
            _admit(tx, command, request)

    def advance(self, tx: Transaction) -> None:
        if not _wrong_place(tx):
            progress.advance(tx)


def decide(state: State | None, snapshot: Snapshot, procedure: Procedure | None = None) -> Step:
    procedure = procedure or Procedure()
    tx, request, jobs = _answer_one(state, snapshot, procedure)
    # A comment that changed nothing writes nothing; what is due follows in the next step.
    may_advance = snapshot.may_advance and not tx.snapshot.is_outdated
    if (request is None or _changed(tx, state)) and may_advance:
        try:
            procedure.advance(tx)
        except Waiting as waiting:
            jobs += waiting.jobs
        except Refused as refused:
            _tell_once(tx, refused.message)
            tx.stuck = isinstance(refused, Outage)
        if not (jobs or snapshot.thread.is_issue or _wrong_place(tx)):
            configuration.point_out(tx)
    elif request and (tx.refactoring.ci or tx.refactoring.phase == "goal") and not _wrong_place(tx):
        jobs += _awaited(Transaction(state, snapshot))  # for the answer to name
    changed = _changed(tx, state)
    posts = _posts(tx, request, changed)
    # `forget` also works where pushes are not being followed, and must not pass over them.
    if changed and not (tx.forgets and (tx.refactoring.stopped or _wrong_place(tx))):
        graph = tx.graph_at(tx.head)
        nodes = tuple(graph.nodes) if graph and graph.valid else tx.branch.nodes
        tx.branch = replace(tx.branch, head=tx.head, nodes=nodes)
    work = (*(job for job in jobs if not isinstance(job, Checks)), *tx.jobs)
    awaited = next((job for job in jobs if isinstance(job, Checks)), None)
    step = Step(tx.state, tx.head, changed, tx.saves, posts, work, request, tx.stuck)
    return replace(step, awaited=awaited, shared=tx.shared, pushes=tx.pushes, forgets=tx.forgets)


def _awaited(tx: Transaction) -> list[Checks]:
    try:
        with suppress(Refused):
            progress.advance(tx)
    except Waiting as waiting:
        return [job for job in waiting.jobs if isinstance(job, Checks)]
    return []


def _changed(tx: Transaction, state: State | None) -> bool:
    return (tx.state, tx.head, tx.shared) != (state, tx.snapshot.head, tx.snapshot.shared)


def _answer_one(
    state: State | None, snapshot: Snapshot, procedure: Procedure
) -> tuple[Transaction, Request | None, list[Job | Checks]]:
    """Run the oldest comment that can run. While it waits for a job, `status` may overtake it."""
    jobs: list[Job | Checks] = []
    for place, request in enumerate(snapshot.requests):
        if jobs and request.may_approve and not all(map(is_public, request.commands)):
            continue
        tx = Transaction(state, snapshot)
        try:
            _run(tx, request, procedure)
        except Waiting as waiting:
            if not any(
                r.may_approve and Stop() in r.commands for r in snapshot.requests[place + 1 :]
            ):
                jobs += waiting.jobs
                continue
            tx = Transaction(state, snapshot)
            tx.say(Refusal.OVERTAKEN_BY_STOP, "problem")
        return tx, request, jobs
    return Transaction(state, snapshot), None, jobs


def _run(tx: Transaction, request: Request, procedure: Procedure) -> None:
    for place, command in enumerate(request.commands):
        try:
            with tx.all_or_nothing():
                if isinstance(command, Malformed):
                    raise Refused(command)
                procedure.run(tx, command, request)
        except Refused as refused:
            tx.say(refused.message, "problem")
            if skipped := len(request.commands) - place - 1:
                tx.say(refusals.RestSkipped(skipped))
            return
        if tx.snapshot.is_outdated:
            if rest := [later for later in request.commands[place + 1 :] if later != Retry()]:
                tx.say(refusals.RestSkipped(len(rest)))
            return


def _admit(tx: Transaction, command: Command, request: Request) -> None:
    """Refuse a command from the wrong person, in the wrong place or at the wrong time."""
    refusal = _wrong_place(tx) if request.may_approve else None
    if refusal and (refusal, command) != (Refusal.CLOSED, Forget()):
        raise Refused(refusal)
    require_approver(tx, command, request)
    if command != Forget():
        progress.catch_up(tx, even_if_stopped=isinstance(command, Resume))
    require_phase(tx, command)


def require_approver(tx: Transaction, command: Command, request: Request) -> None:
    snapshot = tx.snapshot
    if not request.may_approve:
        raise Refused(refusals.NotAllowed(request.author, snapshot.config.approvers))
    if snapshot.config_fault and command != Stop():  # it may be hiding a stricter `approvers`
        raise Refused(refusals.BadConfig(snapshot.config_fault))


def require_phase(tx: Transaction, command: Command) -> None:
    verb = VERB_OF[type(command)]
    when: When = "stopped" if tx.refactoring.stopped else tx.refactoring.phase
    if when not in verb.phases:
        raise Refused(_wrong_time(when, verb.name, tx.snapshot.state_fault))


def _wrong_place(tx: Transaction) -> Problem | Refusal | None:
    thread = tx.snapshot.thread
    if thread.is_fork or not thread.is_open:
        return Refusal.FORK if thread.is_fork else Refusal.CLOSED
    if thread.is_issue and tx.refactoring.phase not in ("none", "goal"):
        return refusals.Moved(tx.refactoring.moved_to)
    is_default = thread.branch == thread.default_branch and not thread.is_issue
    return refusals.DefaultBranch(thread.branch) if is_default else None


def _wrong_time(when: When, verb: str, state_fault: str) -> Problem | Refusal:
    match when:
        case "none" if verb == "config" and not state_fault:
            return ConfigTooEarly()
        case "none":
            return refusals.StateLost(state_fault) if state_fault else Refusal.NOT_STARTED
        case "goal":
            return refusals.GoalFirst(verb)
        case "exploring":
            return Refusal.CHOOSE_A_LEVEL
        case "executing":
            return Refusal.EXPLORATION_IS_OVER
        case "finished":
            return Refusal.FINISHED_ALREADY
        case "stopped":
            return Refusal.STOPPED
    assert_never(when)


def _tell_once(tx: Transaction, fault: Message) -> None:
    """Report a fault that stands until someone acts, however often it is met."""
    facts = facts_of(fault).items()
    about = {name: fact for name, fact in facts if isinstance(fact, str) or name == "problems"}
    key = f"{name_of(fault)} {hashlib.sha256(ascii(about).encode()).hexdigest()[:12]}"
    if tx.branch.told != key:
        tx.branch = replace(tx.branch, told=key)
        tx.say(fault, "problem")


def _posts(tx: Transaction, request: Request | None, changed: bool) -> tuple[Post, ...]:
    """As few comments as can each have one kind: replies lead into whatever follows them."""
    groups: list[tuple[Kind, list[Message], str | None]] = []
    said: list[tuple[Kind, Message, str | None]] = [(kind, m, None) for kind, m in tx.said]
    if tx.asking and tx.pending.question:
        said.append((tx.pending.gate, tx.asking, tx.pending.question.key))
    for kind, message, key in said:
        earlier = groups.pop()[1] if groups and groups[-1][0] in ("reply", kind) else []
        groups.append((kind, [*earlier, message], key))
    command = request.key if request else None
    if groups and changed and tx.branch.owed and command in (None, tx.branch.owed):
        command, tx.branch = tx.branch.owed, replace(tx.branch, owed=None)
    return tuple(
        Post(kind, tx.new_key() if changed else f"{command}/{place}", tuple(body), command, key)
        for place, (kind, body, key) in enumerate(groups)
    )
