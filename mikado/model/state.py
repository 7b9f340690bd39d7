"""What the bot remembers of one refactoring. Stored as JSON: see docs/state.md."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from mikado.graph import SUFFIX

ObjectId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}$")]
NodeId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")]

Basis = Literal["trailer", "prefix", "tick", "try", "only leaf", "first", "agent", "replay"]
Gate = Literal["goal", "nodes", "green", "level", "leaf", "attempt"]


class Stored(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Baseline(Stored):
    """The newest commit that is green and needs no decision."""

    commit: ObjectId
    code: ObjectId
    stamp: str  # to know it again after a rebase
    tests: int | None = None
    plan: str = ""  # the digest of the commands that found it green
    sure: bool = True  # if not, this is only where the search for the baseline begins
    rewritten_to: ObjectId | None = None  # a force push; the bot's later commits vouch for nothing
    merges: list[ObjectId] = []  # those since the last green build, which explain a red one


class Edit(Stored):
    """One change that a proposal makes to the graph."""

    verb: Literal["add", "rename", "move", "drop", "link", "unlink"]
    node: NodeId
    other: NodeId | None = None  # the parent, or the required node
    title: str = ""
    error: str = ""
    by_hand: bool = False  # asked for by a person, and so made again in the next proposal


class Attempt(Stored):
    head: ObjectId
    code: ObjectId
    before: ObjectId | None = None  # only if it is off the branch: the commit that it changes
    commits: list[ObjectId] | None = None  # what a revert undoes; None until the gate has looked
    kept: list[ObjectId] = []  # other people's or other nodes' commits, which are judged afterwards
    built: ObjectId | None = None  # the code whose build judges it, if that is not the head
    inconclusive: bool = False
    node: NodeId | None = None
    basis: Basis | None = None
    verdict: Literal["unbuilt", "red", "green", "held"] = "unbuilt"  # held: nothing to approve
    green: bool = False
    errors: list[str] = []
    edits: list[Edit] = []
    pattern: str = ""
    pattern_why: str = ""


class SavedAttempt(Stored):
    before: ObjectId
    after: ObjectId
    errors: list[str] = []
    discarded: bool = False
    last: ObjectId | None = None  # its newest commit, where `after` also holds other work


class Question(Stored):
    """The gate that waits for a person, and the code that it was asked about."""

    gate: Gate
    key: str
    head: ObjectId
    code: ObjectId
    declined: bool = False
    commits: list[ObjectId] | None = None  # at gate 1: the first attempt that it showed


class Trying(Stored):
    node: NodeId
    by: str = ""  # whose commits it binds; anyone's, if the speaker was not recorded
    overrules: list[ObjectId] = []  # commits whose own naming it corrects


class Leaf(Stored):
    """The leaf that the bot has landed at level 2."""

    node: NodeId
    commit: ObjectId


class Spent(Stored):
    tokens: int = 0
    seconds: float = 0
    nodes: int = 0


class Delegation(Stored):
    explores: bool = False
    paused_at: ObjectId | None = None  # the tree that needs a person; any change ends the pause
    leaf: Leaf | None = None
    round: int = 0
    tries: int = 0
    feedback: str = ""
    directions: list[str] = []
    spent: Spent = Field(default_factory=Spent)  # since a person last renewed the budget
    tokens: int = 0  # in all

    def end_tries(self, *, succeeded: bool = False) -> None:
        """People's directions hold until a try succeeds."""
        self.tries, self.feedback = 0, ""
        if succeeded:
            self.directions = []


class Decision(Stored):
    by: str
    command: str
    head: ObjectId


class Refactoring(Stored):
    name: str
    path: str
    goal: str
    opened_by: str  # the command that began it, which makes its comments' keys unique
    head: ObjectId  # the branch when this was decided
    nodes: list[NodeId] = []  # and the graph's nodes then
    former_paths: list[str] = []  # before the graph was renamed
    inherited: list[ObjectId] = []  # how far it has taken in bases other than the default branch
    adopted_at: ObjectId | None = None  # after `resume`: later commits may name leaves to tick
    phase: Literal["goal", "exploring", "executing", "finished"] = "goal"
    level: Literal[1, 2, 3] | None = None
    stopped: bool = False
    baseline: Baseline | None = None
    attempt: Attempt | None = None
    rebuilt: Attempt | None = None  # as it was before it was judged again, for people's edits
    question: Question | None = None
    trying: list[Trying] = []  # one for each person
    tried: list[NodeId] = []
    saved: dict[NodeId, SavedAttempt] = {}
    delegation: Delegation = Field(default_factory=Delegation)
    graph_commits: dict[ObjectId, str] = {}  # their stamps, to follow them through a rebase
    credits: dict[str, NodeId] = {}  # whose work a commit is, by its stamp, for `tidy`
    last_push: list[str] = []  # stamps of the newest green commits that named no node
    decisions: list[Decision] = []
    serial: int = 0  # counts comments and questions
    owed: str | None = None  # the command whose answer waits for a build
    told: str | None = None  # the standing fault that has been reported
    retried_by: str = ""  # builds from before this `retry` do not count
    review_asked: bool = False
    moved_to: int | None = None  # on an issue: the pull request that goes on with it

    @field_validator("path")
    @classmethod
    def _is_a_graph_in_the_tree(cls, path: str) -> str:
        parts = path.lower().split("/")
        if not path.endswith(SUFFIX) or "\0" in path or {"", ".", "..", ".git"} & set(parts):
            raise ValueError("not the path of a graph file")
        return path

    @field_validator("trying", mode="before")
    @classmethod
    def _listed(cls, trying: object) -> object:
        """Format 1 has one `try` for everybody."""
        return [trying] if isinstance(trying, dict) else trying or []

    def end_tries(self, *nodes: str | None) -> None:
        self.trying = [trying for trying in self.trying if trying.node not in nodes]

    @property
    def running(self) -> bool:
        return not self.stopped and self.phase != "finished" and self.moved_to is None
