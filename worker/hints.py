"""What travels through the queue: never a decision, only where something may have changed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Repository:
    installation: int
    id: int
    name: str  # owner/name when last seen; everything is keyed by the id

    @property
    def key(self) -> str:
        return str(self.id)


@dataclass(frozen=True)
class Target:
    """An issue or pull request."""

    repository: Repository
    number: int
    is_issue: bool = False

    @property
    def key(self) -> str:
        return f"{self.repository.id}:{self.number}"


@dataclass(frozen=True)
class Location:
    """Where a thread's code is."""

    url: str
    number: int
    head: str | None  # a full ref
    base_branch: str
    default_branch: str


@dataclass(frozen=True)
class Hint:
    """Reconcile the target. The rest saves requests, or carries what only a webhook tells."""

    target: Target
    delivery: str = ""
    received: float | None = None
    commenter: str | None = None
    comment: int = 0  # the id of a comment that was there before the hint was sent
    digest: str | None = None  # of that comment, as its author first wrote it
    moved: bool = False  # the branch or its base, so there is something to fetch
    pushed: str | None = None  # the new head, if a bot pushed it or opened the pull request
    is_closed: bool = False
    edited: str | None = None  # the key of a comment or review
    answer_deleted: str | None = None  # and of one whose answer is gone
    rerun: tuple[str, ...] = ()  # the checks that someone asked for again
    rerun_by: str = ""


@dataclass(frozen=True)
class MergeGroup:
    repository: Repository
    clone_url: str
    ref: str
    head: str
    base: str
    rerun: str = ""  # the delivery that asked for the check again

    @property
    def key(self) -> str:
        return f"{self.repository.id}:{self.head}"


@dataclass(frozen=True)
class SuiteRerun:
    """A press on "Re-run all checks". Its payload lists no pull request that is from a fork."""

    repository: Repository
    head: str
    delivery: str
    by: str


@dataclass(frozen=True)
class CiReport:
    """A check or a status has changed on that commit, whichever threads it may concern."""

    repository: Repository
    commit: str


Event = Hint | MergeGroup | SuiteRerun | CiReport
