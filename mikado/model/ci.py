"""What a repository's own CI has said of a commit. None of its text is trusted."""

from collections.abc import Sequence
from dataclasses import field
from typing import Literal, Protocol

from mikado.diagnostics.values import Reading
from mikado.history import Sha
from mikado.model.value import Value

STATUS, APP = "status", "app"  # the sources of checks that are not known to be a workflow's

Stage = Literal["runner", "setup", "project"]


def job_of(name: str) -> str:
    """A check's name without the values of its matrix."""
    return name.partition(" (")[0]


class Check(Value):
    """The newest check run, or commit status, of one name from one source."""

    name: str
    state: Literal["queued", "running", "passed", "failed", "no result"]
    url: str = ""
    detail: str = ""  # its title or description; without a result, how it ended
    id: int = 0  # 0 for a status
    suite: int = 0
    event: str = ""  # what started its workflow, if that is known
    annotated: bool = False
    is_skipped: bool = False  # which passes
    source: str = APP  # or its workflow's id

    @property
    def job(self) -> str:
        return job_of(self.name)


class Runs(Value):
    checks: tuple[Check, ...] = ()
    is_busy: bool = False  # a workflow is under way, and may add checks
    unfinished: tuple[tuple[str, int], ...] = ()  # workflow runs, each as its source and its suite


class Failure(Value):
    """What a failed check's log and annotations show."""

    stage: Stage = "project"  # how far it got
    reading: Reading = field(default_factory=Reading)
    command: str = ""
    log: str = ""
    merged: Sha | None = None  # the commit of the base that it was merged into, if its log says
    unread: str = ""  # why there is no log, as the end of a sentence

    @property
    def shows_the_code(self) -> bool:
        """Whether tests ran, or a known tool found an error in the project's files."""
        errors = self.reading.diagnostics
        return bool(self.reading.tests_run) or any(e.file and e.tool != "unknown" for e in errors)


class Ci(Protocol):
    def runs(self, commit: Sha) -> Runs:
        """Without the bot's own checks."""

    def failures(self, commit: Sha, checks: Sequence[Check]) -> Sequence[Failure]: ...

    def required(self) -> Sequence[str]:
        """The checks that the base branch requires, as far as that can be read."""

    def is_overdue(self, commit: Sha) -> bool:
        """Whether its checks have not changed for `timeout_minutes`."""

    def accept_at(self) -> str:
        """Where to accept the permissions for logs and statuses, if the App lacks them."""


class Counted(Value):
    """The checks that a refactoring's verdicts come from."""

    names: tuple[str, ...]
    red: tuple[str, ...] = ()  # on the baseline already, so they never count
    basis: Literal["configured", "required", "green"] = "green"
    patterns: tuple[str, ...] = ()  # a check that appears later counts if it matches one
    twice: tuple[tuple[str, str], ...] = ()  # each name and source, where sources share a name
    is_from_base: bool = False  # whose checks may differ, so they are counted again at an attempt
