"""What the bot says of a refactoring that spans pull requests."""

from collections.abc import Mapping, Sequence

from mikado.graph.model import Graph, Node
from mikado.history import Commit, Sha
from mikado.model.messages import Problem, Reply
from mikado.model.messages.automation import FailedReplay, Review
from mikado.model.shared import Pull, Trouble
from mikado.model.verdict import BuildResult


class HomeDescription(Reply): ...


class NoHome(Problem):
    cause: str  # "disabled", or else what GitHub said


class AtHome(Reply):
    graph: Graph


class TrackedElsewhere(Problem):
    number: int


class HomeLevel(Reply):
    level: int
    parallel: int


class AllMerged(Reply):
    graph: Graph


class Joined(Reply):
    graph: Graph
    named: Sequence[str]


class WhichRefactoring(Problem):
    names: Sequence[str]
    node: str


class TickedTooEarly(Problem):
    early: Mapping[str, Sequence[str]]
    graph: Graph


class BaseMerged(Reply):
    base: str
    renamed: Mapping[str, str]
    overruled: Sequence[str]


class BaseNotMerged(Problem):
    base: str
    trouble: Trouble
    files: Sequence[str]


class TakenNow(Reply):
    node: Node
    pull: Pull
    failure: FailedReplay | None


class TakenAlready(Problem):
    node: str
    pulls: Sequence[Pull]


class TakenDescription(Reply):
    node: Node
    by: str
    failure: FailedReplay | None


class EditsProposed(Reply):
    pull: Pull


class EditsDescription(Reply): ...


class LeafDescription(Reply):
    node: Node
    review: Review | None  # None if it only ticks


class DraftOpened(Reply):
    node: Node
    pull: Pull


class PushedForCi(Reply):
    node: Node
    commit: Sha


class LeafForPeople(Problem):
    failure: FailedReplay
    graph: Graph


class LeafIsRed(Problem):
    node: str
    errors: Sequence[str]


class LeafMadeAgain(Reply):
    node: str
    pull: Pull


class LeafConflicts(Problem):
    node: str
    pull: Pull


class FalseLeafFound(Reply):
    node: str
    needs: Sequence[str]
    graph: Graph
    pull: Pull


class PullRejected(Reply):
    pull: Pull
    nodes: Sequence[str]


class PullNotOpened(Problem):
    pull: Pull
    said: str


class Shipped(Reply):
    pull: Pull
    leaves: Sequence[str]
    carried: Sequence[Commit]


class ShipDescription(Reply):
    graph: Graph
    leaves: Sequence[str]
    carried: Sequence[Commit]


class ShippingAlready(Problem):
    pull: Pull


class NothingToShip(Problem):
    base: str


class ShipConflicts(Problem):
    files: Sequence[str]


class ShipIsRed(Problem):
    subject: str
    result: BuildResult
