"""One decision in the making: the state, the branch's new head, and what to say."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache

from mikado.ci.verifier import CiVerifier
from mikado.gates.known_failures import Policy
from mikado.graph import edit
from mikado.graph.model import Graph
from mikado.graph.reader import parse
from mikado.history import Author, Commit, Sha, fork_point
from mikado.model.ci import Counted
from mikado.model.jobs import Build, Checks, Job
from mikado.model.messages import Kind, Message, Plain, Problem, refusals
from mikado.model.messages.automation import Review
from mikado.model.messages.refusals import Refusal
from mikado.model.pending import Pending, Question
from mikado.model.shared import BranchPush
from mikado.model.snapshot import Snapshot
from mikado.model.state import Baseline, BranchState, Delegation, Refactoring, State
from mikado.model.verdict import (
    BuildResult,
    Failed,
    Inconclusive,
    Passed,
    Plan,
    Remedy,
    Verdict,
    verdict_of,
)
from mikado.toolchains.remedies import remedy_for

parse_graph = lru_cache(maxsize=16)(parse)
_UNSTARTED = Refactoring(name="", path="", goal="", opened_by="", phase="none")


class Refused(Exception):
    """The command cannot run, or the bot cannot go on. Whatever it had begun is undone."""

    def __init__(self, message: Problem | Refusal) -> None:
        self.message = message


class Outage(Refused):
    """A refusal whose cause may pass by itself."""


class Waiting(Exception):
    """Facts are missing until these jobs have run, or CI has reported."""

    def __init__(self, *jobs: Job | Checks) -> None:
        self.jobs = jobs


@contextmanager
def refusing_bad_edits() -> Iterator[None]:
    try:
        yield
    except edit.EditRefused as refused:
        raise Refused(refusals.EditRefused(str(refused))) from refused


class Transaction:
    """Every attribute holds a frozen value, so a rollback only restores references."""

    def __init__(self, state: State | None, snapshot: Snapshot) -> None:
        state = state or State(_UNSTARTED, BranchState(snapshot.head))
        self.snapshot, self.history, self.head = snapshot, snapshot.history, snapshot.head
        self.refactoring, self.branch = state.refactoring, state.branch
        self._pending = state.pending
        self.saves: tuple[Sha, ...] = ()
        self.forgets = False  # whether the attempts that are saved so far are to be deleted
        self.shared = snapshot.shared
        self.pushes: tuple[BranchPush, ...] = ()
        self.jobs: tuple[Job, ...] = ()  # those that hold up nothing else
        self.landed: Review | None = None  # of the bot's last leaf
        self.unbuilt: tuple[Review, Sha] | None = None  # a leaf that CI has yet to be sent
        self.said: tuple[tuple[Kind, Message], ...] = ()
        self.asking: Message | None = None  # the comment for the pending gate, if one is due
        self.stuck = False  # on a fault that may pass

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        before = dict(vars(self))
        try:
            yield
        except (Refused, Waiting):
            vars(self).update(before)
            raise

    # The state

    @property
    def state(self) -> State | None:
        is_started = self.refactoring is not _UNSTARTED
        return State(self.refactoring, self.branch, self._pending) if is_started else None

    @property
    def pending(self) -> Pending:
        return self._pending

    def move_to(self, pending: Pending, asking: Message | None = None) -> None:
        """The only way to change what the branch waits for. A question ends with its gate."""
        old, new = self._pending.question, pending.question
        self.asking = asking or (self.asking if old and new and old.key == new.key else None)
        self._pending = pending

    @property
    def delegation(self) -> Delegation:
        return self.refactoring.delegation

    @delegation.setter
    def delegation(self, delegation: Delegation) -> None:
        self.refactoring = replace(self.refactoring, delegation=delegation)

    def baseline(self) -> Baseline:
        if self.branch.baseline is None or not self.branch.baseline.sure:
            raise Refused(Refusal.NO_BASELINE)
        return self.branch.baseline

    # The graph

    def path_at(self, commit: Sha) -> str:
        """Where that commit has the graph, which may have been renamed since."""
        paths = (self.refactoring.path, *self.refactoring.former_paths)
        return next((path for path in paths if not self.history.is_free(commit, path)), paths[0])

    def graph_at(self, commit: Sha, path: str | None = None) -> Graph | None:
        source = self.history.read(commit, path or self.path_at(commit))
        return None if source is None else parse_graph(source)

    def any_graph(self) -> Graph:
        graph = self.graph_at(self.head)
        if graph is None:
            raise Refused(refusals.GraphMissing(self.refactoring.path))
        return graph

    def graph(self) -> Graph:
        return self.checked(self.any_graph())

    def checked(self, graph: Graph) -> Graph:
        if not graph.valid:
            raise Refused(refusals.GraphInvalid(self.refactoring.path, graph.problems))
        return graph

    # The commits

    @property
    def code(self) -> Sha:
        return self.history.code(self.head)

    @property
    def upstream(self) -> tuple[Sha, ...]:
        """The branches that the pull request builds on, or did before it was retargeted."""
        former = filter(self.history.resolve, self.branch.inherited)
        return tuple(dict.fromkeys((self.snapshot.base, self.snapshot.default, *former)))

    def fork_point(self) -> Sha:
        """The newest commit that the branch shares with those."""
        if shared := fork_point(self.history, self.head, self.upstream):
            return shared
        raise Refused(Refusal.UNRELATED_HISTORIES)

    def own_commits(self, *since: Sha) -> Sequence[Commit]:
        """The pull request's own commits. A merged branch without the graph is not its own."""
        commits, own = self.history.between(self.head, *since, *self.upstream), {self.head}
        for commit in reversed(commits):
            if commit.sha in own:
                own.update(commit.parents[:1], filter(self.graph_at, commit.parents[1:]))
        return [commit for commit in commits if commit.sha in own]

    def is_work(self, commit: Commit) -> bool:
        """Whether the commit changes code by itself: it is no merge and no mere graph edit."""
        code = self.history.code
        return len(commit.parents) == 1 and code(commit.sha) != code(commit.parents[0])

    def ticks(self, commit: Commit) -> list[str]:
        """The nodes that the commit ticks, in the order of execution."""
        after = self.graph_at(commit.sha)
        if after is None or len(commit.parents) != 1:
            return []
        before = self.graph_at(commit.parents[0])
        ticked = after.done - (before.done if before else frozenset())
        return [node for node in after.order() if node in ticked] if ticked else []

    # Verdicts

    def plan(self) -> Plan:
        """What decides a verdict."""
        counted = None if self.snapshot.config_fault else self.refactoring.ci
        return Plan((), checks=counted.names) if counted else self.commands()

    def commands(self) -> Plan:
        if self.snapshot.config_fault:
            raise Outage(refusals.BadConfig(self.snapshot.config_fault))
        if self.snapshot.plan is None:
            raise Outage(Refusal.NO_BUILD)
        return self.snapshot.plan

    def verdict(self, commit: Sha) -> Verdict:
        if self.plan().checks and self.refactoring.ci:
            return self._from_ci(commit, self.refactoring.ci)
        given = self.history, self.upstream, self.branch, self.plan(), self.snapshot.verifier
        return Policy(*given, self._built).verdict(commit)

    def _built(self, commit: Sha) -> Verdict:
        build = Build(commit, self.branch.retried_by)
        match self.snapshot.verifier.verdict(build):
            case None:
                raise Waiting(replace(build, control=self._control(commit)))
            case Inconclusive(result, "unavailable"):
                raise Outage(refusals.CannotBuild(result.reason))
            case verdict:
                return verdict

    def _from_ci(self, commit: Sha, counted: Counted) -> Verdict:
        given = self.snapshot
        verifier = CiVerifier(given.ci, self.history, counted, given.head, given.base)
        found = verifier.outcome(Build(commit, control=self._control(commit)))
        if isinstance(found, Checks):
            raise Waiting(found)
        return verdict_of(found)

    def _control(self, commit: Sha) -> Sha | None:
        history, baseline = self.history, self.branch.baseline
        known = [baseline.commit] if baseline and baseline.sure else []
        others = filter(history.resolve, (*known, self.snapshot.head, self.fork_point()))
        return next((sha for sha in others if history.code(sha) != history.code(commit)), None)

    def conclusive(self, commit: Sha) -> Passed | Failed:
        """Nothing goes on until there is such a verdict."""
        verdict = self.verdict(commit)
        if isinstance(verdict, Inconclusive):
            raise self.no_verdict(commit, verdict.result)
        return verdict

    def no_verdict(self, commit: Sha, result: BuildResult) -> Outage:
        is_pushed = self.history.is_ancestor(commit, self.snapshot.head)
        is_first = self.branch.baseline is None and result.outcome == "setup"
        remedy = self.remedy(result) if is_first else None
        return Outage(refusals.NoVerdict(commit if is_pushed else None, result, remedy))

    def remedy(self, result: BuildResult) -> Remedy | None:
        plan = self.plan()
        return None if plan.checks else remedy_for(result, plan, self.snapshot.config)

    # What to push and to say

    def with_code(self, code: Sha) -> Sha:
        """That code, with the graph files that the branch has now."""
        return self.history.graft(code, self.head, self.history.graph_paths(self.head))

    def with_graph(self, tree: Sha, graph: Graph) -> Sha:
        return self.history.write(tree, self.path_at(tree), graph.text.encode())

    def commit(self, tree: Sha, message: str, author: Author | None = None) -> None:
        self.head = self.history.new_commit(tree, [self.head], message, author)

    def save(self, commit: Sha) -> None:
        self.saves = tuple(dict.fromkeys((*self.saves, commit)))

    def say(self, message: Message, kind: Kind | None = None) -> None:
        self.said += ((kind or ("reply" if isinstance(message, Plain) else message.kind), message),)

    def new_question(self) -> Question:
        return Question(self.new_key(), self.head, self.code)

    def new_key(self) -> str:
        self.branch = replace(self.branch, serial=self.branch.serial + 1)
        return f"{self.refactoring.opened_by}.{self.branch.serial}"
