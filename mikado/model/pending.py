"""What a branch waits for. A gate owns its question and what it showed: they end together."""

from collections.abc import Mapping
from dataclasses import field
from typing import Annotated, ClassVar, Literal

from pydantic import StringConstraints

from mikado.model.failures import Test
from mikado.model.value import Value

ObjectId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}$")]
NodeId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")]
Basis = Literal["trailer", "prefix", "tick", "try", "only leaf"]
TestsByPlace = Mapping[str, tuple[Test, ...]]  # some that failed, by the place of a node's error


class OnBranch(Value):
    """Commits that people have pushed."""

    head: ObjectId  # the branch, when they were judged
    code: ObjectId
    built: ObjectId  # the commit whose build judges them
    commits: tuple[ObjectId, ...]  # what a revert undoes
    kept: tuple[ObjectId, ...] = ()  # other people's or other nodes', which are judged afterwards
    node: NodeId | None = None
    basis: Basis | None = None  # how the node is known
    on_branch: ClassVar[bool] = True


class OffBranch(Value):
    """The change from `before` to `built`, which is saved and needs no revert."""

    before: ObjectId
    built: ObjectId
    node: NodeId
    basis: Literal["first", "agent", "replay"]
    on_branch: ClassVar[bool] = False


Attempt = OnBranch | OffBranch


class Edit(Value):
    verb: Literal["add", "rename", "move", "drop", "link", "unlink"]
    node: NodeId
    other: NodeId | None = None  # the parent, or the required node
    title: str = ""
    error: str = ""
    by_hand: bool = False  # asked for by a person, and so made again in the next proposal


class Proposal(Value):
    """What an attempt's build calls for in the graph."""

    node: NodeId
    edits: tuple[Edit, ...] = ()
    errors: tuple[str, ...] = ()
    pattern: str = ""
    pattern_why: str = ""
    tests: TestsByPlace = field(default_factory=dict)


class Question(Value):
    key: str  # in the marker of the comment that asks
    head: ObjectId
    code: ObjectId


class Idle(Value):
    attempt: ClassVar[None] = None
    question: ClassVar[None] = None
    gate: ClassVar[None] = None


class AwaitingGoal(Value):
    question: Question
    commits: tuple[ObjectId, ...] | None  # the first attempt that it showed, if that is known
    attempt: ClassVar[None] = None
    gate: ClassVar[Literal["goal"]] = "goal"


class AwaitingBuild(Value):
    attempt: OffBranch
    question: ClassVar[None] = None
    gate: ClassVar[None] = None


class AwaitingApproval(Value):
    question: Question
    attempt: Attempt
    proposal: Proposal
    gate: Literal["nodes", "green"]  # the attempt is red, or green
    declined: bool = False
    is_early: bool = False  # a few tests have failed, and the whole build has yet to end


class AwaitingLevel(Value):
    question: Question
    declined: bool = False
    attempt: ClassVar[None] = None
    gate: ClassVar[Literal["level"]] = "level"


class AwaitingLeaf(Value):
    question: Question
    attempt: ClassVar[None] = None
    gate: ClassVar[Literal["leaf"]] = "leaf"


class Blocked(Value):
    """An attempt that proposes nothing as it is: it needs a fix, a node's name or `discard`."""

    question: Question
    attempt: Attempt
    build: Literal["passed", "failed", "inconclusive"]
    gate: ClassVar[Literal["problem"]] = "problem"


Judged = AwaitingApproval | Blocked
Pending = Idle | AwaitingGoal | AwaitingBuild | Judged | AwaitingLevel | AwaitingLeaf


def is_green(judged: Judged) -> bool:
    return judged.build == "passed" if isinstance(judged, Blocked) else judged.gate == "green"
