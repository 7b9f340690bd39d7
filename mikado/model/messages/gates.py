"""The comments that wait for a decision."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mikado.diagnostics.values import Diagnostic
from mikado.graph.difference import Difference
from mikado.graph.model import Graph
from mikado.history import Commit, Sha
from mikado.model.jobs import Advice
from mikado.model.messages import Message, Reply
from mikado.model.pending import Attempt, Proposal
from mikado.model.value import Value
from mikado.model.verdict import BuildResult, Plan
from mikado.planning import plan as planning
from mikado.planning.node import Node


class GateOne(Reply):
    goal: str
    path: str
    plan: Plan
    technique: bool
    advice: Advice
    baseline: Sha
    first_attempt: Sequence[Commit]
    suggested_proof: str
    commitlint: str | None
    ignored_image: str  # the configured one, if builds do not run in it
    result: BuildResult  # the baseline's
    accept_at: str  # where to grant what the App lacks for reading CI


class Scope(Value):
    """All that a revert of an attempt takes away, and what it leaves. People must see both."""

    newest: Sha  # the commit that stands for the attempt
    commits: Sequence[Commit] = ()
    kept: Sequence[Commit] = ()
    reopens: Sequence[str] = ()


@dataclass
class Findings:
    """The nodes that a red build calls for, sorted by what the graph already says of them."""

    plan: planning.Plan
    new: dict[str, Node] = field(default_factory=dict)  # by draft id
    known: list[tuple[str, Node]] = field(default_factory=list)
    circular: list[tuple[str, Node]] = field(default_factory=list)
    own: list[Node] = field(default_factory=list)  # what the attempted node was meant to clear
    left_out: int = 0


class Evidence(Value):
    """What a build showed. A proposal that is only edited is shown again without it."""

    result: BuildResult | None = None
    findings: Findings | None = None
    model_failure: str = ""
    tests_lost: tuple[int, int] | None = None


class AboutAttempt(Reply):
    attempt: Attempt
    scope: Scope


class GateTwo(AboutAttempt):
    proposal: Proposal
    change: Difference
    evidence: Evidence
    edits_lost: int


class GreenAttempt(GateTwo): ...


class WhichNode(AboutAttempt):
    graph: Graph
    result: BuildResult


class BadSyntax(AboutAttempt):
    errors: Sequence[Diagnostic]


class AttemptNotBuilt(AboutAttempt):
    result: BuildResult


class TestsMissing(AboutAttempt):
    result: BuildResult


class AttemptBreaksGraph(AboutAttempt):
    fault: Message


class NotALeaf(AboutAttempt):
    node: str
    waiting: Sequence[str]
    graph: Graph


class GateThree(Reply):
    graph: Graph


class Finished(Reply):
    graph: Graph
