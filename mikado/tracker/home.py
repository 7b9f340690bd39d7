"""The tracking issue. Its head is the tip of the base branch, which it only ever reads."""

from dataclasses import replace

from mikado.gates import decide as gates
from mikado.gates.branch import rewrites
from mikado.gates.commands import lifecycle
from mikado.gates.judge import proof
from mikado.gates.transaction import Refused, Transaction, Waiting
from mikado.gates.verbs import VERB_OF
from mikado.graph import proof as graph_proof
from mikado.graph.model import GOAL, SUFFIX
from mikado.model import commands as c
from mikado.model.jobs import Checks
from mikado.model.messages import refusals
from mikado.model.messages.refusals import Refusal
from mikado.model.messages.replies import Answer
from mikado.model.messages.team import AllMerged, AtHome, HomeLevel, PullRejected, TrackedElsewhere
from mikado.model.pending import Idle
from mikado.model.shared import SharedState, Team
from mikado.model.snapshot import Request, Snapshot, Step
from mikado.model.state import BranchState, Refactoring, State
from mikado.tracker import graph_edits, leaves, sharing, take

_EDITS = c.GraphEdit | c.Done | c.Reopen | c.Reword | c.Prove | c.Import
_AS_EVER = (c.Status, c.Help, c.Guide, c.Stop, c.Forget)


def decide(stored: State | None, snapshot: Snapshot, team: Team) -> Step:
    shared, state = tracked_by(team, snapshot.thread.number), stored
    if shared:
        state = _state(stored, shared, snapshot)
    elif stored and stored.refactoring.is_home:
        state, snapshot = None, replace(snapshot, state_fault="what it shared is gone")
    step = gates.decide(state, replace(snapshot, shared=shared), _Home())
    if not (step.shared and step.state):
        return step
    assert step.head == snapshot.head  # the base branch is never the bot's to move
    opened_by = step.shared.refactoring.opened_by
    common = replace(step.state.refactoring, opened_by=opened_by, is_home=False)
    is_new = not (stored and stored.refactoring.is_home)
    shared = replace(step.shared, refactoring=common)
    return replace(step, shared=shared, changed=step.changed or is_new)


def tracked_by(team: Team, number: int) -> SharedState | None:
    own = (shared for shared in team.known if shared.home == number)
    return max(own, key=lambda shared: shared.is_live, default=None)


def _state(stored: State | None, shared: SharedState, snapshot: Snapshot) -> State:
    is_home = stored and stored.refactoring.is_home
    key = stored.refactoring.opened_by if stored and is_home else f"home-{snapshot.head[:7]}"
    branch = stored.branch if stored and is_home else BranchState(snapshot.head)
    # What the first pull request was built with has merged, and is now the default branch's to say.
    return State(replace(shared.refactoring, opened_by=key, is_home=True, config=None), branch)


class _Home(gates.Procedure):
    def run(self, tx: Transaction, command: c.Command, request: Request) -> None:
        if isinstance(command, c.Resume) and not tx.refactoring.running and self._may_adopt(tx):
            gates.require_approver(tx, command, request)
            return _adopt(tx, command, request)
        if tx.shared is None:
            return super().run(tx, command, request)
        self.admit(tx, command, request)
        match command:
            case c.Take():
                take.take(tx, command, request)
            case c.Level(level):
                tx.refactoring = replace(tx.refactoring, phase="executing", level=level)
                leaves.renew(tx)
                tx.say(HomeLevel(level, tx.snapshot.config.parallel_leaves))
            case c.Resume() | c.Retry():
                _resume(tx, command, request)
            case c.Start():
                raise Refused(refusals.AlreadyStarted(tx.refactoring.goal))
            case _ if isinstance(command, _EDITS):
                graph_edits.run(tx, command, request)
            case _ if isinstance(command, _AS_EVER):
                VERB_OF[type(command)].handler(tx, command, request)
            case _:
                raise Refused(Refusal.NOT_HERE)
        return None

    def _may_adopt(self, tx: Transaction) -> bool:
        is_free = tx.refactoring.phase in ("none", "finished") and not tx.refactoring.moved_to
        return is_free and tx.snapshot.thread.is_open

    def admit(self, tx: Transaction, command: c.Command, request: Request) -> None:
        if tx.shared is None or isinstance(command, c.Public):
            return super().admit(tx, command, request)
        gates.require_approver(tx, command, request)
        is_over = tx.refactoring.phase == "finished" or command == c.Forget()
        if not (tx.snapshot.thread.is_open or is_over):
            raise Refused(Refusal.CLOSED)
        return gates.require_phase(tx, command)

    def advance(self, tx: Transaction) -> None:
        if tx.shared is None:
            return super().advance(tx)
        rewrites.follow_rename(tx)
        graph, own = tx.graph(), tx.refactoring
        has_landed = any(
            p.ticks for p in tx.shared.pulls if p.state == "merged" and p.kind != "origin"
        )
        phase = "executing" if has_landed or own.phase == "finished" else own.phase
        if GOAL in graph.done and own.phase != "finished":
            tx.say(AllMerged(graph), "finished")
        tx.refactoring = replace(
            own, goal=graph.nodes[GOAL].title, phase="finished" if GOAL in graph.done else phase
        )
        if tx.refactoring.phase == "executing" and own.level is None:
            tx.refactoring = replace(tx.refactoring, level=1)
        if tx.refactoring.running and tx.snapshot.thread.is_open:
            _report_rejections(tx, graph.done)
            graph_edits.rescue_late_edits(tx)
            _follow_proof(tx, graph_proof.read(graph))
            if (own.level or 1) > 1 and not sharing.of(tx).is_unsigned:
                leaves.open_next(tx)
        tx.branch = replace(tx.branch, told=None)
        return None


def _resume(tx: Transaction, command: c.Resume | c.Retry, request: Request) -> None:
    if isinstance(command, c.Retry):
        tx.branch = replace(tx.branch, retried_by=request.key)
    elif command.name.strip("`").removesuffix(SUFFIX) not in ("", tx.refactoring.name):
        raise Refused(refusals.AlreadyStarted(tx.refactoring.goal))
    elif command.name and tx.graph_at(tx.snapshot.default):  # its base may have merged in turn
        tx.shared = replace(sharing.of(tx), base=tx.snapshot.thread.default_branch)
    tx.refactoring = replace(tx.refactoring, stopped=False)
    leaves.renew(tx)
    tx.say(Answer.RESUMED)


def _follow_proof(tx: Transaction, written: str) -> None:
    """The goal's test is the one that has merged, and its result is the base's."""
    approved = [pull.proof for pull in sharing.of(tx).pulls if pull.state == "merged"]
    if written in approved or (written and tx.head == tx.snapshot.default):
        tx.refactoring = replace(tx.refactoring, proof=written)
    try:
        with tx.all_or_nothing():
            proof.follow(tx)
    except Waiting as waiting:
        tx.jobs += tuple(job for job in waiting.jobs if not isinstance(job, Checks))


def _report_rejections(tx: Transaction, done: frozenset[str]) -> None:
    for pull in sharing.of(tx).pulls:
        if pull.is_rejected and not pull.is_reported:
            tx.shared = sharing.with_pull(sharing.of(tx), pull, replace(pull, is_reported=True))
            if nodes := [node for node in pull.nodes if node not in done]:
                tx.say(PullRejected(pull, nodes))


def _adopt(tx: Transaction, command: c.Resume, request: Request) -> None:
    team, thread = sharing.team_of(tx), tx.snapshot.thread
    path = lifecycle.graph_to_adopt(tx, command.name.strip("`").removesuffix(SUFFIX))
    tx.refactoring = Refactoring(rewrites.name_of(path), path, "", request.key, "exploring")
    graph, shared = tx.graph(), sharing.live(team, path) or team.remote.begun(path)
    if shared and shared.lead and team.remote.is_open(shared.lead):
        raise Refused(TrackedElsewhere(shared.lead))
    if shared is None:
        own = replace(tx.refactoring, goal=graph.nodes[GOAL].title)
        own = replace(own, phase="executing", level=1) if graph.done else own
        shared = sharing.new(own, thread.default_branch, team.known)
    tx.shared = replace(shared, home=thread.number, base=thread.default_branch, issue="new")
    tx.refactoring = replace(
        shared.refactoring, opened_by=request.key, stopped=False, is_home=True, config=None
    )
    tx.branch = BranchState(tx.head)
    tx.move_to(Idle())
    tx.say(AtHome(graph))
