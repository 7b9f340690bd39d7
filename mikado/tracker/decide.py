"""The entry for every thread. One that shares nothing is run by the gates alone."""

from mikado.gates import decide as gates
from mikado.model.snapshot import Snapshot, Step
from mikado.model.state import State
from mikado.tracker import home, member


def decide(state: State | None, snapshot: Snapshot) -> Step:
    if snapshot.team is None:
        return gates.decide(state, snapshot)
    thread = home if snapshot.thread.is_issue else member
    step: Step = thread.decide(state, snapshot, snapshot.team)
    return step
