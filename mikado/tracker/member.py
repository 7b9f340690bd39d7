"""A pull request: the gates as ever, and what it shares with the others of its refactoring."""

from dataclasses import replace

from mikado.gates import decide as gates
from mikado.gates import progress
from mikado.gates.branch import baseline
from mikado.gates.transaction import Refused, Transaction
from mikado.graph import proof
from mikado.model.commands import Command, Done, Public, Replay, Resume, Ship, Take, Try
from mikado.model.messages.refusals import Refusal
from mikado.model.messages.replies import Adopted
from mikado.model.messages.team import Joined, WhichRefactoring
from mikado.model.shared import SharedState, Team
from mikado.model.snapshot import Post, Request, Snapshot, Step
from mikado.model.state import State, Trying
from mikado.tracker import catching_up, drafts, joining, sharing, ship, take


def decide(stored: State | None, snapshot: Snapshot, team: Team) -> Step:
    thread, state = snapshot.thread, stored
    if any(p.number is None and p.branch == thread.branch for s in team.known for p in s.open):
        return Step(state, snapshot.head)  # whoever is opening it has yet to note its number
    found = _shared(state, snapshot, team)
    if isinstance(found, WhichRefactoring):
        return _ask(snapshot, found)
    if found and state and found.lead == thread.number:
        found = sharing.with_late_attempts(found, state.refactoring, thread.number)
    snapshot = replace(snapshot, shared=found)
    if found and state is None and _may_join(snapshot):
        state = joining.first_state(Transaction(None, snapshot), found)
        if state and state.refactoring.config is not None:
            snapshot = replace(snapshot, is_outdated=True, requests=())
    if found and state:
        graph = Transaction(state, snapshot).graph_at(snapshot.head)
        state = replace(state, refactoring=sharing.taken_in(state.refactoring, found, graph))
        if (own := found.pull(thread.number)) and graph and own.proof == proof.read(graph):
            state = replace(state, refactoring=replace(state.refactoring, proof=own.proof or ""))
    step = gates.decide(state, snapshot, _Member())
    step = replace(step, changed=step.changed or (stored is None and state is not None))
    return replace(step, shared=step.shared and _given_back(state, step, snapshot, step.shared))


def _may_join(snapshot: Snapshot) -> bool:
    thread = snapshot.thread
    is_elsewhere = thread.is_fork or thread.branch == thread.default_branch
    is_related = snapshot.history.merge_base(snapshot.head, snapshot.base)
    return thread.is_open and not is_elsewhere and not snapshot.state_fault and bool(is_related)


def _shared(
    state: State | None, snapshot: Snapshot, team: Team
) -> SharedState | WhichRefactoring | None:
    tx = Transaction(state, snapshot)
    if shared := joining.known_to(team, snapshot.thread.number, state):
        return shared
    if state:
        return joining.for_running(tx, team)
    if team.merged:
        return joining.for_merged(tx, team)
    return joining.for_new(tx, team) if _may_join(snapshot) else None


def _ask(snapshot: Snapshot, which: WhichRefactoring) -> Step:
    step = gates.decide(None, snapshot, _Undecided(which))
    if step.request or any(Try in map(type, request.commands) for request in snapshot.requests):
        return step
    return replace(step, posts=(Post("problem", "which-refactoring", (which,)),))


def _given_back(
    before: State | None, step: Step, snapshot: Snapshot, shared: SharedState
) -> SharedState:
    own, after = shared.pull(snapshot.thread.number), step.state
    if own is None or (after and not joining.is_same(after.refactoring, shared.refactoring)):
        return shared
    tx = Transaction(after, replace(snapshot, head=step.head, shared=shared))
    if after is None:  # it has no state to speak for it, but it may have been closed
        tx.refactoring = sharing.taken_in(shared.refactoring, shared, None)
        return shared if snapshot.thread.is_open else sharing.with_summary(tx, shared)
    tx.forgets = step.forgets
    is_same = before and before.refactoring.opened_by == after.refactoring.opened_by
    return sharing.given_back(tx, shared, before.refactoring if before and is_same else None)


class _Undecided(gates.Procedure):
    def __init__(self, which: WhichRefactoring) -> None:
        self._which = which

    def run(self, tx: Transaction, command: Command, request: Request) -> None:
        if isinstance(command, Try) and request.may_approve:
            raise Refused(self._which)
        super().run(tx, command, request)


class _Member(gates.Procedure):
    def run(self, tx: Transaction, command: Command, request: Request) -> None:
        match command:
            case Take() | Ship():
                self.admit(tx, command, request)
                if tx.shared and tx.shared.lead != tx.snapshot.thread.number:
                    raise Refused(Refusal.NOT_HERE)
                if isinstance(command, Take):
                    return take.take(tx, command, request)
                return ship.ship(tx, request)
            case Try(node) | Replay(node) | Done(node) if tx.shared and tx.refactoring.running:
                self.admit(tx, command, request)
                catching_up.catch_up(tx, [node])
        super().run(tx, command, request)
        if tx.unbuilt:
            drafts.send_to_ci(tx)
        if isinstance(command, Resume) and isinstance(adopted := tx.said[-1][1], Adopted):
            _join_resumed(tx, adopted)
        return None

    def admit(self, tx: Transaction, command: Command, request: Request) -> None:
        super().admit(tx, command, request)
        if not isinstance(command, Public) and tx.refactoring.running:
            joining.follow_rewrite(tx)

    def advance(self, tx: Transaction) -> None:
        self._advance(tx)
        while tx.unbuilt:
            drafts.send_to_ci(tx)
            super().advance(tx)

    def _advance(self, tx: Transaction) -> None:
        shared, thread = tx.shared, tx.snapshot.thread
        is_own = shared and tx.state and joining.is_same(tx.refactoring, shared.refactoring)
        if not (shared and is_own and thread.is_open) or tx.refactoring.stopped:
            return super().advance(tx)
        if shared.refactoring.stopped and shared.lead != thread.number:
            return None
        if tx.branch.head != tx.snapshot.head:
            progress.catch_up(tx)  # a force push is seen before the bot adds to it
        joining.follow_rewrite(tx)
        with tx.all_or_nothing():
            catching_up.catch_up(tx)
        _follow_title(tx, shared)
        super().advance(tx)
        with tx.all_or_nothing():
            has_merged = catching_up.catch_up(tx)
        return super().advance(tx) if has_merged else None


def _join_resumed(tx: Transaction, adopted: Adopted) -> None:
    tx.shared = shared = joining.for_resumed(tx, sharing.team_of(tx))
    if shared and shared.lead != tx.snapshot.thread.number:
        tx.refactoring = sharing.taken_in(tx.refactoring, shared, adopted.graph)
        if shared.refactoring.phase == "executing":
            tx.refactoring = replace(tx.refactoring, phase="executing", level=1)
        tx.said = tx.said[:-1]
        tx.say(Joined(adopted.graph, adopted.named))


def _follow_title(tx: Transaction, shared: SharedState) -> None:
    """A title names the node of every commit that names none."""
    own, graph = shared.pull(tx.snapshot.thread.number), tx.graph_at(tx.head)
    if not (own and graph and own.kind in ("joined", "taken", "leaf")):
        return
    node, tries = sharing.title_node(tx, graph), tx.refactoring.trying
    titled = [Trying(node)] if node and node not in graph.done else []
    tries = (*(trying for trying in tries if trying.by or trying.overrules), *titled)
    if set(tries) != set(tx.refactoring.trying):
        tx.refactoring = replace(tx.refactoring, trying=tries)
        if titled and tx.pending.attempt and tx.pending.attempt.basis is None:
            baseline.withdraw(tx)
