"""What the bot says of its own work: replays, the agent, levels 2 and 3."""

from collections.abc import Sequence
from typing import Literal

from mikado.graph.model import Graph, Node
from mikado.history import Author, Sha
from mikado.model.jobs import Advice, Automation
from mikado.model.messages import Problem, Reply
from mikado.model.state import Leaf, SavedAttempt, Spent
from mikado.model.value import Value
from mikado.model.verdict import BuildResult


class Review(Value):
    """What the bot found in a green change, whatever its maker says of it."""

    node: str
    code: Sha
    result: BuildResult
    files: Sequence[str]
    weakened: Sequence[str]
    test_first: Literal["failed", "passed", "inconclusive", "untested", "only tests", "inline"]
    replayed: Sha | None = None
    derived: Sha | None = None  # the attempt from which a codemod made it
    author: Author | None = None  # of a replayed attempt
    summary: str = ""
    ignored: Sequence[str] = ()


class FailedReplay(Value):
    node: str
    reason: Literal["unsaved", "empty", "conflict", "same error", "not built"]
    saved: SavedAttempt | None = None
    details: tuple[str, ...] = ()  # the files in conflict, or the errors


class Exploring(Reply):
    untried: Sequence[str]


class AttemptPushed(Reply):
    node: str
    commit: Sha


class TryingAgain(Reply):
    node: str
    why: str


class LeafLanded(Reply):
    review: Review
    commit: Sha
    graph: Graph


class LeafPauseAgain(Reply):
    leaf: Leaf
    head: Sha


class LeafReverted(Reply):
    node: str
    saved: Sha


class TestsWeakened(Problem):
    review: Review
    saved: Sha


class NotReplayed(Problem):
    failure: FailedReplay
    graph: Graph


class ReplayNotBuilt(Problem):
    node: str
    why: str


class HandedOver(Problem):
    failures: Sequence[FailedReplay]
    graph: Graph


class NodeBudget(Reply):
    limit: int
    spent: int


class AgentPaused(Problem):
    node: Node
    reason: str
    account: str
    spent: Spent
    budget: Automation


class Guidance(Reply):
    node: Node
    graph: Graph
    saved: SavedAttempt | None
    diff: str
    advice: Advice
