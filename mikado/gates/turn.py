"""One decision in the making: a working copy of the state and the branch, and what to say."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

from mikado import graph as graphs
from mikado.builds import BuildResult, Plan
from mikado.gates.snapshot import Build, Job, Kind, Message, Snapshot
from mikado.graph import Graph
from mikado.graph.edit import EditRefused
from mikado.history import Author, Commit, Sha
from mikado.state import Baseline, Gate, Question, Refactoring

parse_graph = lru_cache(maxsize=16)(graphs.parse)


class Refusal(Exception):
    """The command cannot run, or the bot cannot go on. Whatever it had begun is undone."""

    def __init__(self, name: str, /, **facts: object) -> None:
        super().__init__(name)
        self.message = Message(name, facts)


class Outage(Refusal):
    """A refusal whose cause may pass by itself."""


@contextmanager
def refusing_bad_edits() -> Iterator[None]:
    try:
        yield
    except EditRefused as refused:
        raise Refusal("edit_refused", reason=str(refused)) from refused


class Waiting(Exception):
    """A fact is missing until this job has run."""

    def __init__(self, job: Job) -> None:
        self.job = job


class Turn:
    def __init__(self, state: Refactoring | None, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.history = snapshot.history
        self.head = snapshot.head
        self.refactoring = state.model_copy(deep=True) if state else None
        self.saves: tuple[Sha, ...] = ()
        self.said: tuple[tuple[Kind, Message], ...] = ()
        self.asking: Message | None = None

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        before = dict(vars(self))
        if self.refactoring:
            before["refactoring"] = self.refactoring.model_copy(deep=True)
        try:
            yield
        except (Refusal, Waiting):
            vars(self).update(before)
            raise

    # What is known

    @property
    def state(self) -> Refactoring:
        if self.refactoring is None:
            raise Refusal("not_started")
        return self.refactoring

    @property
    def code(self) -> Sha:
        return self.history.code(self.head)

    @property
    def plan(self) -> Plan:
        if self.snapshot.config_fault:
            raise Outage("bad_config", fault=self.snapshot.config_fault)
        if self.snapshot.plan is None:
            raise Outage("no_build")
        return self.snapshot.plan

    @property
    def baseline(self) -> Baseline:
        baseline = self.state.baseline
        if baseline is None or not baseline.sure:
            raise Refusal("no_baseline")
        return baseline

    def graph_at(self, commit: Sha, path: str | None = None) -> Graph | None:
        source = self.history.read(commit, path or self.state.path)
        return None if source is None else parse_graph(source)

    @property
    def any_graph(self) -> Graph:
        graph = self.graph_at(self.head)
        if graph is None:
            raise Refusal("graph_missing", path=self.state.path)
        return graph

    @property
    def graph(self) -> Graph:
        return self.checked(self.any_graph)

    def checked(self, graph: Graph) -> Graph:
        if not graph.valid:
            raise Refusal("graph_invalid", path=self.state.path, problems=graph.problems)
        return graph

    def own_commits(self) -> Sequence[Commit]:
        return self.history.between(self.head, self.snapshot.base)

    def commits_since(self, commit: Sha) -> Sequence[Commit]:
        return self.history.between(self.head, commit, self.snapshot.base)

    def is_work(self, commit: Commit) -> bool:
        """Whether the commit changes code by itself: it is no merge and no mere graph edit."""
        if len(commit.parents) != 1:
            return False
        return self.history.code(commit.sha) != self.history.code(commit.parents[0])

    def ticks(self, commit: Commit) -> list[str]:
        """The nodes that the commit ticks, in the order of execution."""
        after = self.graph_at(commit.sha)
        if after is None or commit.is_merge or not commit.parents:
            return []
        before = self.graph_at(commit.parents[0])
        ticked = after.done - (before.done if before else frozenset())
        return [node for node in after.order() if node in ticked] if ticked else []

    def build(self, commit: Sha) -> BuildResult:
        _ = self.plan
        job = Build(commit, self.state.retried_by)
        result = self.snapshot.results.build(job)
        if result is None:
            raise Waiting(job)
        if result.outcome == "unavailable":
            raise Outage("cannot_build", reason=result.reason)
        return result

    # What to do

    def with_code(self, code: Sha) -> Sha:
        """That code, with the graph files that the branch has now."""
        return self.history.graft(code, self.head, self.history.graph_paths(self.head))

    def with_graph(self, tree: Sha, graph: Graph) -> Sha:
        return self.history.write(tree, self.state.path, graph.text.encode())

    def commit(self, tree: Sha, message: str, author: Author | None = None) -> None:
        self.head = self.history.new_commit(tree, [self.head], message, author)

    def save(self, commit: Sha) -> None:
        if commit not in self.saves:
            self.saves += (commit,)

    def say(self, name: str, /, *, kind: Kind = "reply", **facts: object) -> None:
        self.said += ((kind, Message(name, facts)),)

    def ask(self, gate: Gate, name: str, /, **facts: object) -> None:
        """Open a gate. Asking again about the same code is still the same question."""
        state, asked = self.state, self.state.question
        if asked and asked.gate == gate and asked.code == self.code:
            asked.declined = False
        else:
            state.question = Question(gate=gate, key=self.new_key(), head=self.head, code=self.code)
        self.asking = Message(name, facts)

    def new_key(self) -> str:
        self.state.serial += 1
        return f"{self.state.opened_by}.{self.state.serial}"
