"""What the pull requests of one refactoring, and its tracking issue, have in common."""

from collections.abc import Collection, Mapping
from dataclasses import field
from typing import Literal, Protocol

from mikado.graph.model import Node
from mikado.history import Sha
from mikado.model.messages import Message
from mikado.model.pending import NodeId, ObjectId
from mikado.model.state import Delegation, Refactoring
from mikado.model.value import Value

PullKind = Literal[
    "origin",  # the refactoring began there
    "joined",  # a person's, for a node
    "taken",  # opened by `take`
    "leaf",  # the bot's own work, at level 2 or 3
    "edits",
    "ship",
]
Trouble = Literal["", "code", "red", "text"]  # why the bot cannot merge the base in


class Pull(Value):
    """One pull request's part in the refactoring."""

    kind: PullKind
    branch: str
    base: str
    number: int | None = None  # None until the bot has opened it
    state: Literal["open", "merged", "closed"] = "open"
    by: str = ""  # who has its nodes; empty for the bot
    nodes: tuple[NodeId, ...] = ()  # those that it works on
    ticks: tuple[NodeId, ...] = ()
    found: tuple[Node, ...] = ()  # those that it adds
    links: tuple[tuple[NodeId, NodeId], ...] = ()
    waits: tuple[NodeId, ...] = ()  # prerequisites that keep it from merging
    trouble: Trouble = ""
    former_bases: tuple[str, ...] = ()
    credits: Mapping[str, NodeId] = field(default_factory=dict)  # a commit's node, by its stamp
    start: ObjectId | None = None  # where the bot began its branch
    commit: ObjectId | None = None  # the newest that the bot has pushed there from elsewhere
    title: str = ""  # until it is opened, as is the body
    body: str = ""
    proof: str | None = None  # the goal's test that an approver has put there from the home
    is_rebased: bool = False  # it was merged by a rebase
    is_reported: bool = False  # the home has dealt with its end

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    @property
    def is_rejected(self) -> bool:
        return self.state == "closed" and self.kind in ("leaf", "taken", "edits")


class Work(Value):
    """How far the bot has come with a leaf, before that has a pull request."""

    delegation: Delegation = field(default_factory=Delegation)
    start: ObjectId | None = None  # while an agent works, merges do not make it begin again
    paused_at: str = ""  # the code on which a replay failed, or "always"
    told: str = ""


class SharedState(Value):
    key: str  # names its ref
    refactoring: Refactoring
    base: str  # the branch that the ticks must reach
    home: int | None = None  # the tracking issue
    pulls: tuple[Pull, ...] = ()
    highest: int = 0  # among the ids ever given out
    work: Mapping[NodeId, Work] = field(default_factory=dict)
    issue: Literal["new", "open", "closed"] = "new"  # as the bot last left the home
    is_abandoned: bool = False  # its first pull request was closed, and took the graph along
    is_unsigned: bool = False  # so the bot does no work of its own until an approver says so

    @property
    def origin(self) -> Pull | None:
        return next((pull for pull in self.pulls if pull.kind == "origin"), None)

    @property
    def open(self) -> list[Pull]:
        return [pull for pull in self.pulls if pull.is_open]

    @property
    def is_live(self) -> bool:
        return self.refactoring.phase != "finished" and not self.is_abandoned

    @property
    def lead(self) -> int | None:
        """Where the refactoring as a whole is directed."""
        return self.home or (self.origin.number if self.origin else None)

    def pull(self, number: int) -> Pull | None:
        return next((pull for pull in self.pulls if pull.number == number), None)

    def merged_below(self, pull: Pull) -> Pull | None:
        """The pull request that this one is still stacked on. GitHub retargets only on deletion."""
        below = [other for other in self.pulls if other.branch == pull.base != self.base]
        return below[-1] if below and below[-1].state == "merged" else None

    def holders(self, node: str) -> list[Pull]:
        return [pull for pull in self.open if node in pull.nodes]


class Remote(Protocol):
    """Facts that cost a request, and are asked for only when needed."""

    def tips(self, branches: Collection[str]) -> Mapping[str, Sha]:
        """Those branches, and any whose names begin like theirs."""

    def head_of(self, number: int) -> Sha | None: ...

    def is_open(self, number: int) -> bool: ...

    def begun(self, path: str) -> SharedState | None:
        """From the pull requests that have had that graph on their own."""


class Team(Value):
    """The repository's shared refactorings, and what may tie this thread to one."""

    known: tuple[SharedState, ...]
    remote: Remote
    base_branch: str
    title: str = ""
    author: str = ""
    merged: bool = False
    last_base: Sha | None = None  # a closed pull request's, which does not have its commits


class BranchPush(Value):
    """A branch other than the thread's own. A new one gets a pull request with that description."""

    branch: str
    commit: Sha
    lease: Sha | None = None
    description: Message | None = None
