"""Where a refactoring stands, and what is to be done next."""

from dataclasses import dataclass, field
from typing import assert_never

from mikado.gates.judge.attempts import untried
from mikado.graph.model import GOAL, Graph
from mikado.history import Sha
from mikado.model.jobs import Assignment, Automation, Build, Checks, Job
from mikado.model.messages import name_of
from mikado.model.messages.automation import ReplayNotBuilt
from mikado.model.messages.refusals import CannotBuild, NoVerdict
from mikado.model.pending import (
    AwaitingApproval,
    AwaitingBuild,
    AwaitingGoal,
    AwaitingLeaf,
    AwaitingLevel,
    Blocked,
    Idle,
    Pending,
)
from mikado.model.snapshot import Thread
from mikado.model.state import Refactoring, State
from mikado.tracker.overview import Overview


@dataclass(frozen=True)
class Standing:
    thread: Thread
    web_url: str = ""
    merged: bool = False
    head: Sha = ""
    state: State | None = None
    state_fault: str = ""
    unsigned: Refactoring | None = None  # what the state says, while it awaits adoption
    graph: Graph | None = None
    jobs: tuple[Job, ...] = ()
    automation: Automation = field(default_factory=Automation)
    building_for: float | None = None  # seconds since the awaited build was asked for
    awaited: Checks | None = None
    may_build: bool = True
    team: Overview | None = None

    @property
    def phase(self) -> str:
        if self.state is None:
            return "lost" if self.state_fault else "none"
        refactoring = self.state.refactoring
        if refactoring.moved_to or refactoring.phase == "finished":
            return "moved" if refactoring.moved_to else "finished"
        if not self.thread.is_open:
            return "merged" if self.merged else "closed"
        return "stopped" if refactoring.stopped else refactoring.phase

    @property
    def leaves(self) -> tuple[str, ...]:
        return self.graph.true_leaves() if self.graph and self.graph.valid else ()

    @property
    def untried(self) -> list[str]:
        tried = self.state.refactoring.tried if self.state else ()
        return untried(self.graph, tried) if self.graph and self.graph.valid else []

    @property
    def assignment(self) -> Assignment | None:
        return next((job for job in self.jobs if isinstance(job, Assignment)), None)

    @property
    def next_step(self) -> str:
        """The name of its wording in `next.md.j2`."""
        if self.thread.is_fork or self.unsigned:
            return "fork" if self.thread.is_fork else "unsigned"
        if self.state and self.team and (step := self._in_team(self.team)):
            return step
        if self.state is None or self.phase not in ("goal", "exploring", "executing"):
            return "unstarted" if self.phase == "none" else self.phase
        told, pending = (self.state.branch.told or "").partition(" ")[0], self.state.pending
        if told == name_of(CannotBuild):
            return "cannot_build"
        if self.assignment:
            return "agent_at_work"
        if self.building_for is not None or any(isinstance(job, Build) for job in self.jobs):
            return "building"
        if self.awaited:
            return "awaiting_ci"
        if self.jobs:
            return "consulting"
        is_inconclusive = isinstance(pending, Blocked) and pending.build == "inconclusive"
        if is_inconclusive or told in (name_of(NoVerdict), name_of(ReplayNotBuilt)):
            return "rerun_ci" if self.state.refactoring.ci or not self.may_build else "next_try"
        return "fault" if told else self._at(pending)

    @property
    def is_green_leaf(self) -> bool:
        """Whether this is the bot's pull request for a leaf, with nothing left but to merge it."""
        own = self.team.own if self.team else None
        return bool(own and own.kind == "leaf") and self.next_step == "merge_leaf"

    def _in_team(self, team: Overview) -> str | None:
        shared, own = team.shared, team.own
        if team.is_home:
            if self.phase in ("finished", "closed", "stopped"):
                return "stopped" if self.phase == "stopped" else f"home_{self.phase}"
            free = team.free_leaves
            is_ours = (shared.refactoring.level or 1) == 1 or any(map(team.is_for_people, free))
            return "home_take" if free and is_ours else "home_review"
        if own is None or self.state is None:
            return None
        is_busy = self.jobs or self.awaited or self.state.branch.told
        is_idle = self.state.pending == Idle() and not is_busy
        if shared.lead == team.number:
            has_drafts = any(pull.kind == "leaf" for pull in team.others)
            return "home_review" if has_drafts and is_idle and self.phase == "executing" else None
        if not self.thread.is_open:
            return "at_home"
        if shared.refactoring.stopped:
            return "all_stopped"
        is_early = isinstance(self.state.pending, Blocked) and own.waits and not own.trouble
        if is_early and not is_busy:
            return "wait_for_others"
        if self.phase != "executing" or not is_idle or self.building_for is not None:
            return None
        if team.is_superseded:
            return "superseded"
        if shared.merged_below(own):
            return "retarget"
        if own.trouble or own.waits:
            return "merge_base_in" if own.trouble else "wait_for_others"
        if own.kind in ("edits", "ship") or (own.ticks and set(own.nodes) <= set(own.ticks)):
            return "merge_leaf"
        if (own.found or own.links) and self.leaves:
            return "merge_findings"
        return "implement_own" if own.nodes else None

    def _at(self, pending: Pending) -> str:
        match pending:
            case AwaitingApproval(declined=True) | Blocked() | AwaitingBuild():
                return "fix" if pending.attempt.node else "name_node"
            case Idle() | AwaitingLevel(declined=True) if self.phase == "exploring":
                step = "first_attempt" if self.untried == [GOAL] else "attempt"
                return step if self.untried else "explored"
            case Idle() | AwaitingLevel(declined=True):
                step = "only_goal" if self.leaves == (GOAL,) else "implement"
                return step if self.leaves else "ask"
            case AwaitingGoal() | AwaitingApproval() | AwaitingLevel() | AwaitingLeaf():
                return f"gate_{pending.gate}"
        assert_never(pending)
