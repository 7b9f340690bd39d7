"""What the bot says when a command has worked, or a push has changed the graph."""

from collections.abc import Sequence
from enum import auto

from mikado.graph.difference import Difference
from mikado.graph.model import Graph, Node
from mikado.history import Commit, Sha
from mikado.importing.merging import Merged
from mikado.model.failures import Failure
from mikado.model.messages import Plain, Problem, Reply
from mikado.model.pending import Attempt
from mikado.model.state import SavedAttempt


class Answer(Plain):
    STATUS = auto()
    HELP = auto()
    STOPPED_NOW = auto()
    RESUMED = auto()
    FORGOTTEN = auto()
    SOURCE_CHANGED = auto()
    WHOLE_BUILD_PASSED = auto()
    WHOLE_BUILD_FOUND_MORE = auto()
    FINISHED_AGAIN = auto()
    GOING_ON = auto()
    PULL_REQUEST_BODY = auto()


class GoalApproved(Reply):
    path: str
    saved: Sha | None


class GoalNoted(Reply):
    goal: str


class Approved(Reply):
    attempt: Attempt
    saved: SavedAttempt
    change: Difference


class Discarded(Reply):
    attempt: Attempt
    saved: SavedAttempt


class Rejected(Reply):
    gate: str
    on_branch: bool


class LevelSet(Reply):
    level: int
    never_tried: Sequence[str]
    kept: str | None


class TryNoted(Reply):
    node: Node
    pending: bool


class Edited(Reply):
    change: Difference


class Imported(Reply):
    path: str  # empty for the description
    merged: Merged
    assumption: str


class Ticked(Reply):
    node: Node


class Reopened(Reply):
    node: Node


class JudgedTogether(Reply):
    commit: Sha
    nodes: Sequence[str]


class StillGreen(Reply):
    head: Sha


class Adopted(Reply):
    path: str
    graph: Graph
    named: Sequence[str]


class Tidied(Reply):
    saved: Sha
    before: int
    commits: Sequence[Commit]


class HandedToPullRequest(Reply):
    number: int
    branch: str


class TestsChanged(Reply):
    commit: Sha
    arrived: Sequence[Failure]  # known failures that are new
    gone: Sequence[str]  # those that it no longer has
    has_lost_tests: bool  # so they may not have passed
    flaky: Sequence[str]


class FewerTests(Problem):
    commit: Sha
    lost: tuple[int, int]


class LeafTakenBack(Problem):
    node: str
    commit: Sha
    also: Sequence[str]


class GraphRestored(Problem):
    change: Difference
    marks: Sequence[str]


class NodesDropped(Problem):
    nodes: Sequence[str]
    was: Graph | None
    old: Sha
