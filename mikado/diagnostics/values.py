"""What is known about a build's errors, as plain values."""

from collections.abc import Callable, Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Project:
    root: str  # where the build ran, as its log spells it
    files: Collection[str] | None  # the tracked paths, if known
    read: Callable[[str], str | None]  # a tracked file's text


@dataclass(frozen=True)
class Diagnostic:
    file: str | None
    line: int | None
    message: str
    count: int = 1
    tool: str = ""
    source: str = ""  # the line of code that the error is on
    column: int | None = None  # counted from 1, in `source`
    notes: tuple[str, ...] = ()  # what else the tool said, such as where the callee is declared
    tests: tuple[str, ...] = ()  # the tests that failed with it

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line) if part)

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.file else self.message


@dataclass(frozen=True)
class Report:
    """A JUnit XML or SARIF file."""

    name: str
    content: bytes


@dataclass(frozen=True)
class UnreadReport:
    """A report that was not read to its end, and may hold errors."""

    name: str
    reason: str  # follows the name, as in "is empty"

    def __str__(self) -> str:
        return f"The report {self.name} {self.reason}, so errors may be missing."


@dataclass(frozen=True)
class Reading:
    diagnostics: tuple[Diagnostic, ...] = ()  # distinct, in the order of the log
    tests_run: int | None = None  # None if no tool said
    failed_tests: tuple[str, ...] = ()
    may_hide_more: bool = False
    unread_reports: tuple[UnreadReport, ...] = ()
    failed_counts: tuple[int, ...] = ()  # as each test run that had failures counted them
    cut_short: bool = False  # a tool said that it stopped early


@dataclass(frozen=True)
class Pattern:
    name: str
    why: str
