"""What goes into a decision, and what comes out."""

from collections.abc import Callable
from dataclasses import field

from mikado.config import Config
from mikado.history import Commit, History, Sha
from mikado.model.ci import Ci
from mikado.model.commands import Command, Public
from mikado.model.jobs import Automation, Checks, Job, Results, Verifier
from mikado.model.messages import Kind, Message
from mikado.model.messages.refusals import Malformed
from mikado.model.shared import BranchPush, SharedState, Team
from mikado.model.state import State
from mikado.model.value import Value
from mikado.model.verdict import Plan


class Thread(Value):
    """A pull request, or an issue that may become one."""

    number: int
    branch: str
    default_branch: str
    is_open: bool = True
    is_fork: bool = False
    is_issue: bool = False
    description: str = ""


class Request(Value):
    """A comment or review whose commands have not been answered."""

    key: str
    author: str
    commands: tuple[Command | Malformed, ...]
    may_approve: bool
    seen: frozenset[str] = frozenset()  # the keys of the questions asked before it
    after: Sha | None = None  # the head, as of the bot's last comment before it


def is_public(command: Command | Malformed) -> bool:
    return isinstance(command, Public | Malformed)


class Snapshot(Value):
    thread: Thread
    head: Sha
    base: Sha
    default: Sha  # the tip of the default branch, which a stacked pull request also builds on
    history: History
    verifier: Verifier
    ci: Ci
    results: Results
    login_of: Callable[[Commit], str | None]  # its author's, if GitHub knows the address
    config: Config
    plan: Plan | None
    is_outdated: bool = False  # `config` has replaced those two, so nothing more is decided
    config_fault: str = ""  # if set, `config` holds the defaults
    state_fault: str = ""  # why the stored state cannot be used
    requests: tuple[Request, ...] = ()
    automation: Automation = field(default_factory=Automation)
    may_advance: bool = True  # not after GitHub has refused the bot's own next push
    team: Team | None = None
    shared: SharedState | None = None  # among the team's, the one that this thread belongs to
    may_build: bool = True  # not on an installation that runs nobody's code


class Post(Value):
    """One comment."""

    kind: Kind
    key: str
    messages: tuple[Message, ...]
    command: str | None = None
    question: str | None = None


class Step(Value):
    """Push `saves`, `head` and `state`; then post. Run `jobs`, and decide again."""

    state: State | None
    head: Sha
    changed: bool = False  # whether there is anything to push
    saves: tuple[Sha, ...] = ()
    posts: tuple[Post, ...] = ()
    jobs: tuple[Job, ...] = ()
    request: Request | None = None  # the one that this step answers
    stuck: bool = False  # on a fault that may pass, so decide again unasked
    shared: SharedState | None = None  # as it is to be
    pushes: tuple[BranchPush, ...] = ()
    awaited: Checks | None = None
    forgets: bool = False  # before all else, delete what has been saved
