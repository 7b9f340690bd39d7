"""What the bot remembers: of a refactoring, and of the branch that it runs on."""

from base64 import b64decode
from collections.abc import Mapping
from dataclasses import field
from typing import Annotated, Literal

from pydantic import AfterValidator

from mikado.graph.model import SUFFIX
from mikado.model.ci import Counted
from mikado.model.failures import Failure
from mikado.model.pending import Idle, NodeId, ObjectId, Pending, Proposal, TestsByPlace
from mikado.model.value import Value


def _graph_in_the_tree(path: str) -> str:
    parts = path.lower().split("/")
    if not path.endswith(SUFFIX) or "\0" in path or {"", ".", "..", ".git"} & set(parts):
        raise ValueError("not the path of a graph file")
    return path


def _base64(text: str) -> str:
    b64decode(text, validate=True)
    return text


GraphPath = Annotated[str, AfterValidator(_graph_in_the_tree)]
Base64 = Annotated[str, AfterValidator(_base64)]
Phase = Literal["none", "goal", "exploring", "executing", "finished"]
Source = Literal["", "configured", "asked", "no builds", "no commands", "fallback"]


class SavedAttempt(Value):
    before: ObjectId
    after: ObjectId
    errors: tuple[str, ...] = ()
    discarded: bool = False
    last: ObjectId | None = None  # its newest commit, where `after` also holds other work
    tests: TestsByPlace = field(default_factory=dict)
    thread: int | None = None  # whose refs keep it, where several share it


class Trying(Value):
    node: NodeId
    by: str = ""  # whose commits it binds; anyone's, if the speaker was not recorded
    overrules: tuple[ObjectId, ...] = ()  # commits whose own naming it corrects


class Leaf(Value):
    """The leaf that the bot has landed at level 2, until it is reviewed."""

    node: NodeId
    commit: ObjectId


class Spent(Value):
    tokens: int = 0
    seconds: float = 0
    nodes: int = 0


class Delegation(Value):
    explores: bool = False
    paused_at: ObjectId | None = None  # the tree that needs a person; any change ends the pause
    leaf: Leaf | None = None
    round: int = 0
    tries: int = 0
    feedback: str = ""
    directions: tuple[str, ...] = ()  # they hold until a try succeeds
    spent: Spent = field(default_factory=Spent)  # since a person last renewed the budget
    tokens: int = 0  # in all


class Decision(Value):
    by: str
    command: str
    head: ObjectId


class Refactoring(Value):
    name: str
    path: GraphPath
    goal: str
    opened_by: str  # the command that began it, which makes its comments' keys unique
    phase: Phase
    level: Literal[1, 2, 3] | None = None
    stopped: bool = False
    proof: str = ""  # the goal's test, as an approver gave it
    config: Base64 | None = None  # the branch's file as an approver accepted it
    former_paths: tuple[GraphPath, ...] = ()
    trying: tuple[Trying, ...] = ()  # one for each person
    tried: tuple[NodeId, ...] = ()
    saved: Mapping[NodeId, SavedAttempt] = field(default_factory=dict)
    delegation: Delegation = field(default_factory=Delegation)
    decisions: tuple[Decision, ...] = ()
    use: Literal["sandbox", "ci"] | None = None  # as people have asked, over the configuration
    ci: Counted | None = None  # without it, the bot builds
    source: Source = ""  # why CI gives the verdicts
    review_asked: bool = False
    issue_plan: str = ""  # the description of the issue that it began on, if that holds a plan
    moved_to: int | None = None  # on an issue: the pull request that goes on with it
    is_home: bool = False  # on an issue: it tracks the refactoring

    @property
    def running(self) -> bool:
        return not (self.stopped or self.moved_to or self.phase in ("none", "finished"))


class Baseline(Value):
    """The newest commit that is green and needs no decision."""

    commit: ObjectId
    code: ObjectId
    stamp: str  # to know it again after a rebase
    tests: int | None = None
    plan: str = ""  # the digest of the commands that found it green
    known: tuple[Failure, ...] = ()  # the base's failures that it has too; none if wholly green
    fork: ObjectId | None = None  # where it left the base, when those were found
    flaky: tuple[str, ...] = ()  # the tests that have been named as such
    sure: bool = True  # if not, this is only where the search for the baseline begins
    merges: tuple[ObjectId, ...] = ()  # those since the last green build, which explain a red one
    rewritten_to: ObjectId | None = None  # a force push; the bot's later commits vouch for nothing


class Proved(Value):
    """What the goal's test said of the newest green code."""

    code: ObjectId
    written: str  # the test that the graph file had then, approved or not
    passes: bool | None


class BranchState(Value):
    head: ObjectId  # when this was decided
    nodes: tuple[NodeId, ...] = ()  # the graph's, then
    baseline: Baseline | None = None
    proved: Proved | None = None
    inherited: tuple[ObjectId, ...] = ()  # how far it has taken in bases other than the default
    adopted_at: ObjectId | None = None  # after `resume`: later commits may name leaves to tick
    earlier: Proposal | None = None  # while its attempt is judged again, for people's edits
    graph_commits: Mapping[ObjectId, str] = field(default_factory=dict)  # with their stamps
    credits: Mapping[str, NodeId] = field(default_factory=dict)  # a commit's node, by its stamp
    last_push: tuple[str, ...] = ()  # stamps of the newest green commits that named no node
    retried_by: str = ""  # builds from before this `retry` do not count
    retried_after: str | None = None  # the `retry` before that one; empty for the first builds
    serial: int = 0  # counts comments and questions
    owed: str | None = None  # the command whose answer waits for a build
    config_told: str = ""  # the digest of the branch's configuration, once pointed out
    told: str | None = None  # the standing fault that has been reported


class State(Value):
    refactoring: Refactoring
    branch: BranchState
    pending: Pending = field(default_factory=Idle)
