"""What the store's keys hold, where a plain type will not do."""

import hashlib
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

from mikado.model.jobs import Job
from mikado.model.verdict import Plan
from worker.hints import Location, Target

SILENT_AFTER = 30  # seconds without a report, or without taking any of the tasks that wait


class Seen(NamedTuple):
    """A thread as it was last reconciled."""

    fingerprint: str
    newest_comment: int
    at: float  # when that began


class Site(NamedTuple):
    """A repository, as a pull request's description gives it and an issue's does not."""

    full_name: str
    html_url: str
    clone_url: str
    default_branch: str


class Followed(NamedTuple):
    """An open pull request with a refactoring, or a home with the graph that it last saw."""

    location: Location
    path: str = ""
    digest: str = ""


@dataclass(frozen=True)
class JobRequest:
    key: str
    job: Job
    target: Target
    location: Location
    plan: Plan | None


def job_key(*determinants: object) -> str:
    return hashlib.sha256(ascii(determinants).encode()).hexdigest()[:32]


class QueuedJob(NamedTuple):
    repository: int
    since: float
    started: float | None = None
    is_extra: bool = False  # not its thread's first, so it yields to other threads' jobs


class Watched(NamedTuple):
    target: Target
    digests: dict[str, str]  # of each commit's checks, as they were last read


class Page(NamedTuple):
    etag: str | None
    rows: list[Any]
    next: str | None


class Report(NamedTuple):
    at: float  # 0 once the process has stopped
    sandbox_fault: str | None = None
    is_testing: bool = False  # the sandbox's self-test has yet to end
    stalled: str | None = None  # a queue in which tasks wait, and from which it takes none

    @property
    def is_alive(self) -> bool:
        return time.time() - self.at < SILENT_AFTER
