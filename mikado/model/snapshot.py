"""What goes into a decision, and what comes out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from mikado.commands import Command, Malformed
from mikado.config import Config
from mikado.history import Commit, History, Sha
from mikado.model.jobs import Advice, Assignment, Consultation, Delivery
from mikado.model.state import Refactoring
from mikado.model.verdict import BuildResult, Plan

Kind = Literal["status", "goal", "nodes", "green", "level", "leaf", "finished", "problem", "reply"]


@dataclass(frozen=True)
class Thread:
    """A pull request, or an issue that may become one."""

    number: int
    branch: str
    default_branch: str
    is_open: bool = True
    is_fork: bool = False
    is_issue: bool = False


@dataclass(frozen=True)
class Order:
    """A comment or review whose commands have not been answered."""

    key: str
    author: str
    commands: tuple[Command | Malformed, ...]
    may_approve: bool
    seen: frozenset[str] = frozenset()  # the keys of the questions asked before it


@dataclass(frozen=True)
class Build:
    commit: Sha
    retried_by: str = ""
    control: Sha | None = None  # other code, whose setup shows whether a failed one is an outage


Job = Build | Assignment | Consultation


class Results(Protocol):
    """The jobs that have ended. Each method gives None for one that has not."""

    def build(self, job: Build) -> BuildResult | None: ...

    def delivery(self, job: Assignment) -> Delivery | None: ...

    def advice(self, job: Consultation) -> Advice | None: ...


@dataclass(frozen=True)
class Staff:
    """Who works for the bot, and within what budget."""

    agent: bool = False
    model: bool = False
    tries: int = 3
    new_nodes: int = 10
    minutes: int = 60
    tokens: int = 2_000_000


@dataclass(frozen=True)
class Snapshot:
    thread: Thread
    head: Sha
    base: Sha
    default: Sha  # the tip of the default branch, which a stacked pull request also builds on
    history: History
    results: Results
    config: Config
    plan: Plan | None
    config_fault: str = ""  # if set, `config` holds the defaults
    state_fault: str = ""  # why the stored state cannot be used
    orders: tuple[Order, ...] = ()
    staff: Staff = Staff()
    may_advance: bool = True  # not after GitHub has refused the bot's own next push
    login_of: Callable[[Commit], str | None] = lambda commit: None  # its author's, if GitHub knows


@dataclass(frozen=True)
class Message:
    """Something to say: the name of its wording, and the facts that fill it."""

    name: str
    facts: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Post:
    """One comment."""

    kind: Kind
    key: str
    messages: tuple[Message, ...]
    command: str | None = None
    question: str | None = None


@dataclass(frozen=True)
class Step:
    """Push `saves`; then `head` and `state` at once; then post. Run `jobs`, and decide again."""

    state: Refactoring | None
    head: Sha
    changed: bool = False  # whether there is anything to push
    saves: tuple[Sha, ...] = ()
    posts: tuple[Post, ...] = ()
    jobs: tuple[Job, ...] = ()
    order: Order | None = None  # the one that this step answers
    stuck: bool = False  # on a fault that may pass, so look again unasked
