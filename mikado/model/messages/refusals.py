"""Why a command does not run, or the bot cannot go on."""

from collections.abc import Sequence
from enum import auto
from typing import Literal

from mikado.graph.model import Graph
from mikado.graph.model import Problem as GraphProblem
from mikado.history import Commit, Sha
from mikado.model.messages import Plain, Problem
from mikado.model.verdict import BuildResult, Remedy


class Refusal(Plain):
    OVERTAKEN_BY_STOP = auto()
    FORK = auto()
    CLOSED = auto()
    NEEDS_PULL_REQUEST = auto()
    UNRELATED_HISTORIES = auto()
    NOT_STARTED = auto()
    STOPPED = auto()
    FINISHED_ALREADY = auto()
    NO_BASELINE = auto()
    NOTHING_TO_APPROVE = auto()
    NOTHING_TO_REJECT = auto()
    NOTHING_PROPOSED = auto()
    NO_ATTEMPT = auto()
    RED_ATTEMPT_PENDING = auto()
    CHOOSE_A_LEVEL = auto()
    NO_BUILD = auto()
    NO_CI = auto()
    NO_BUILDS = auto()
    TIDY_ALREADY = auto()
    TIDY_CHANGES_CODE = auto()
    NO_AGENT = auto()
    NOT_HERE = auto()
    EXPLORATION_IS_OVER = auto()
    ALL_TRIED = auto()


class Malformed(Problem):
    """A `/mikado` line that is no command."""

    typed: str
    meant: str = ""  # the verb
    usage: str = ""
    limit: str = ""  # the limit that it is past, if that is the fault
    misplaced: bool = False  # it comes after prose
    is_spent: bool = False  # it was a command, and has had its turn but no answer


class RestSkipped(Problem):
    count: int


class NotAllowed(Problem):
    author: str
    needs: str


class DefaultBranch(Problem):
    branch: str


class Moved(Problem):
    number: int | None


class StateLost(Problem):
    fault: str


class AlreadyStarted(Problem):
    goal: str


class GoalFirst(Problem):
    verb: str


class AttemptPending(Problem):
    verb: str


class NotImported(Problem):
    path: str  # empty for the description
    reason: str


class Declined(Problem):
    gate: str


class Stale(Problem):
    verb: str
    seen: Sha
    head: Sha
    pushed: Sequence[Commit]


class JudgedAgain(Problem):
    verb: str
    head: Sha


class OtherCommits(Problem):
    verb: str


class TooSoon(Problem):
    verb: str
    head: Sha


class ProposalOutdated(Problem):
    verb: str


class NoSuchNode(Problem):
    reference: str
    graph: Graph
    close: Sequence[str]


class NoSuchParent(Problem):
    unknown: NoSuchNode
    title: str
    parent: str


class NoSuchNumber(Problem):
    numbers: Sequence[int]
    offered: Sequence[int]


class EditRefused(Problem):
    reason: str


class DropAttempted(Problem):
    node: str


class DoneAlready(Problem):
    node: str


class OpenAlready(Problem):
    node: str


class OthersRestOnIt(Problem):
    node: str
    resting: Sequence[str]


class OpenPrerequisites(Problem):
    node: str
    waiting: Sequence[str]
    graph: Graph


class HeadIsRed(Problem):
    node: str


class GraphMissing(Problem):
    path: str


class GraphInvalid(Problem):
    path: str
    problems: Sequence[GraphProblem]


class GraphExists(Problem):
    path: str


class PathTaken(Problem):
    path: str


class WhichGraph(Problem):
    wanted: str
    names: Sequence[str]
    finished: bool


class BadConfig(Problem):
    fault: str


class CommandsTooLong(Problem):
    limit: int


class CannotBuild(Problem):
    reason: str


class NoVerdict(Problem):
    commit: Sha | None  # unless the bot made it
    result: BuildResult
    remedy: Remedy | None = None


class RedBaseline(Problem):
    commit: Sha
    result: BuildResult
    cause: Literal["base", "rebase", "merge", "commands", "unknown"]
    since: Sequence[Commit] = ()
    remedy: Remedy | None = None


class RevertConflicts(Problem):
    files: Sequence[str]


class RevertIsRed(Problem):
    result: BuildResult


class TidyAcrossMerges(Problem):
    merges: Sequence[Commit]


class TidyAcrossGraphs(Problem):
    commit: Commit


class TidyConflicts(Problem):
    files: Sequence[str]


class TidyUnseen(Problem):
    subject: str


class TidyIsRed(Problem):
    subject: str
    result: BuildResult
