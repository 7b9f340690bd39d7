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
class Reading:
    diagnostics: tuple[Diagnostic, ...] = ()
    tests_run: int | None = None
    failed_tests: tuple[str, ...] = ()
    may_hide_more: bool = False


@dataclass(frozen=True)
class Cause:
    title: str
    error: str  # one line, fit for a node's `parent-error`
    count: int = 1
    diagnostics: tuple[Diagnostic, ...] = ()  # the first few
    requires: tuple[int, ...] = ()  # indexes of the causes to remove first

    def matches(self, title: str, error: str) -> bool:
        """Whether a node with this title and `parent-error` records this cause."""
        return title == self.title or error == self.error


@dataclass(frozen=True)
class Pattern:
    name: str
    why: str


@dataclass(frozen=True)
class Analysis:
    causes: tuple[Cause, ...]
    pattern: Pattern | None = None
    syntax_errors: tuple[Diagnostic, ...] = ()  # in the attempt's own lines
