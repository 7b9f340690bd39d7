"""One decision in the making: a working copy of the state and the branch, and what to say."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, reduce

from mikado import graph as graphs
from mikado.graph import Graph
from mikado.graph.edit import EditRefused
from mikado.history import Author, Commit, Sha
from mikado.model.snapshot import Build, Job, Kind, Message, Snapshot
from mikado.model.state import Baseline, Gate, Question, Refactoring
from mikado.model.verdict import BuildResult, Plan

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
        self.stuck = False  # on a fault that may pass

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

    def path_at(self, commit: Sha) -> str:
        """Where that commit has the graph, which may have been renamed since."""
        paths = (self.state.path, *self.state.former_paths)
        return next((path for path in paths if not self.history.is_free(commit, path)), paths[0])

    def graph_at(self, commit: Sha, path: str | None = None) -> Graph | None:
        source = self.history.read(commit, path or self.path_at(commit))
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

    @property
    def upstream(self) -> tuple[Sha, ...]:
        """The branches that the pull request builds on, or did before it was retargeted."""
        former = filter(self.history.resolve, self.state.inherited)
        return tuple(dict.fromkeys((self.snapshot.base, self.snapshot.default, *former)))

    @property
    def fork_point(self) -> Sha:
        """The newest commit that the branch shares with those."""
        history = self.history
        shared = [sha for tip in self.upstream if (sha := history.merge_base(self.head, tip))]
        if not shared:
            raise Refusal("unrelated_histories")
        return reduce(lambda one, other: other if history.is_ancestor(one, other) else one, shared)

    def own_commits(self) -> Sequence[Commit]:
        return self.commits_since()

    def commits_since(self, *excluded: Sha) -> Sequence[Commit]:
        """The pull request's own commits. A merged branch without the graph is not its own."""
        commits, own = self.history.between(self.head, *excluded, *self.upstream), {self.head}
        for commit in reversed(commits):
            if commit.sha in own:
                own.update(commit.parents[:1], filter(self.graph_at, commit.parents[1:]))
        return [commit for commit in commits if commit.sha in own]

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

    def result(self, commit: Sha) -> BuildResult:
        """What came of building the commit, which may be inconclusive."""
        _ = self.plan
        job = Build(commit, self.state.retried_by)
        result = self.snapshot.results.build(job)
        if result is None:
            raise Waiting(replace(job, control=self._control(commit)))
        if result.outcome == "unavailable":
            raise Outage("cannot_build", reason=result.reason)
        return result

    def _control(self, commit: Sha) -> Sha | None:
        history, baseline = self.history, self.state.baseline
        known = [baseline.commit] if baseline and baseline.sure else []
        others = filter(history.resolve, (*known, self.snapshot.head, self.fork_point))
        return next((sha for sha in others if history.code(sha) != history.code(commit)), None)

    def build(self, commit: Sha) -> BuildResult:
        """A result that is green or red. Nothing goes on until there is one."""
        result = self.result(commit)
        if result.inconclusive:
            raise self.no_verdict(commit, result)
        return result

    def no_verdict(self, commit: Sha, result: BuildResult) -> Outage:
        is_pushed = self.history.is_ancestor(commit, self.snapshot.head)
        return Outage("no_verdict", commit=commit if is_pushed else None, result=result)

    # What to do

    def with_code(self, code: Sha) -> Sha:
        """That code, with the graph files that the branch has now."""
        return self.history.graft(code, self.head, self.history.graph_paths(self.head))

    def with_graph(self, tree: Sha, graph: Graph) -> Sha:
        return self.history.write(tree, self.path_at(tree), graph.text.encode())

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
