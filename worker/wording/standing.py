"""Where a refactoring stands, as the status comment and every "next step" tell it."""

from dataclasses import dataclass, field

from mikado.gates.judge.attempts import untried
from mikado.graph import Graph
from mikado.history import Sha
from mikado.model.jobs import Assignment, Consultation
from mikado.model.snapshot import Build, Job, Staff, Thread
from mikado.model.state import Refactoring


@dataclass(frozen=True)
class Standing:
    thread: Thread
    web_url: str = ""
    merged: bool = False
    head: Sha = ""
    state: Refactoring | None = None
    state_fault: str = ""
    unsigned: Refactoring | None = None  # what the state says, while it awaits adoption
    graph: Graph | None = None
    jobs: tuple[Job, ...] = ()
    staff: Staff = field(default_factory=Staff)
    building_for: float | None = None  # seconds since the awaited build was asked for

    @property
    def phase(self) -> str:
        if self.state is None:
            return "lost" if self.state_fault else "none"
        if self.state.moved_to:
            return "moved"
        if self.state.phase == "finished":
            return "finished"
        if not self.thread.is_open:
            return "merged" if self.merged else "closed"
        return "stopped" if self.state.stopped else self.state.phase

    @property
    def leaves(self) -> tuple[str, ...]:
        return self.graph.true_leaves() if self.graph and self.graph.valid else ()

    @property
    def untried(self) -> list[str]:
        is_sound = self.graph and self.graph.valid
        return (
            untried(self.graph, self.state.tried) if self.state and self.graph and is_sound else []
        )

    @property
    def building(self) -> bool:
        return self.building_for is not None or any(isinstance(job, Build) for job in self.jobs)

    @property
    def assignment(self) -> Assignment | None:
        return next((job for job in self.jobs if isinstance(job, Assignment)), None)

    @property
    def consulting(self) -> bool:
        return any(isinstance(job, Consultation) for job in self.jobs)
