"""What the bot says of the goal's test."""

from collections.abc import Sequence

from mikado.graph.model import Graph
from mikado.history import Sha
from mikado.model.messages import Problem, Reply
from mikado.model.verdict import BuildResult


class ProofSet(Reply):
    command: str
    result: BuildResult | None  # None if the test is removed


class ProofPassesAlready(Problem):
    command: str
    baseline: Sha


class ProofCannotRun(Problem):
    result: BuildResult


class ProofUnapproved(Problem):
    written: str
    approved: str


class ProofFails(Problem):
    command: str
    result: BuildResult


class ProofPassesEarly(Problem):
    graph: Graph
    rest: Sequence[str]
