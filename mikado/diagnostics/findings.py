"""What a reader reports. These are named tuples because a large log makes very many."""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from mikado.diagnostics.log import Log


class Frame(NamedTuple):
    path: str  # as the tool printed it
    line: int | None = None
    column: int | None = None
    source: str = ""
    package: str = ""  # tells files of one name apart, as in "org/demo"


class Weight(IntEnum):
    FIRM = auto()  # the tool itself calls it an error
    SUMMARY = auto()  # a recap, used if the same tool gave no details
    STRAY = auto()  # a stack trace outside any report: only logged, if a test run outlives it
    GUESS = auto()  # an unknown format, used if there is nothing better
    VERDICT = auto()  # says only that something failed


class Finding(NamedTuple):
    message: str
    frames: Sequence[Frame] = ()  # deepest first; the first in the project is the error's place
    test: str = ""
    notes: tuple[str, ...] = ()
    weight: Weight = Weight.FIRM


class Tally(NamedTuple):
    """The end of a test run."""

    ran: int
    failed: int


class Directory(NamedTuple):
    """Later paths are relative to this one. None goes back to the one before."""

    path: str | None


class CutShort:
    """The tool stopped before it had looked at everything."""


Event = Finding | Tally | Directory | CutShort


Read = Callable[[re.Match[str], Log], Iterable[Event]]


class Rule(NamedTuple):
    """Where `start` matches at the start of a line, `read` gets the match and the log.

    All starts are also joined into one pattern, so they use named groups only.
    """

    start: str
    read: Read


def number(digits: str | None) -> int | None:
    return int(digits[:9]) if digits else None


def counts(summary: str) -> dict[str, int]:
    """The figures of a summary such as "3 failed, 2 passed"."""
    return {word: int(figure) for figure, word in re.findall(r"\b(\d{1,9}) (\w+)", summary)}


def frame_in(found: re.Match[str]) -> Frame:
    """From its group `path`, and those of `line`, `column` and `source` that it has."""
    part = found.groupdict().get
    return Frame(found["path"], number(part("line")), number(part("column")), part("source") or "")


def finding(weight: Weight = Weight.FIRM, message: str = "") -> Read:
    """For a rule whose groups say it all: the place, the `message`, the `test` and the `severity`.

    Without a message, the whole match is one. A severity other than "error" reports nothing.
    """

    def read(start: re.Match[str], log: Log) -> Iterable[Event]:
        part = start.groupdict().get
        if part("severity", "error").lower() == "error":
            frames = (frame_in(start),) if part("path") else ()
            yield Finding(
                message or part("message", start[0]), frames, part("test", ""), (), weight
            )

    return read


def tally(start: re.Match[str], log: Log) -> Iterable[Event]:
    """For a summary with the group `total` or `passed`, and others as the tool has them."""
    figures = {name: int(figure) for name, figure in start.groupdict().items() if figure}
    failed = sum(figures.get(name, 0) for name in ("failed", "errors", "cancelled"))
    if "total" not in figures:
        return (Tally(figures["passed"] + failed, failed),)
    ran = figures["total"] - figures.get("skipped", 0)
    return (Tally(ran, ran - figures["passed"] if "passed" in figures else failed),)


def cut_short(start: re.Match[str], log: Log) -> Iterable[Event]:
    return (CutShort(),)


def ignore(until: re.Pattern[str] | None = None) -> Read:
    """Passes over the match, and all before the next `until`."""

    def read(start: re.Match[str], log: Log) -> Iterable[Event]:
        if until:
            log.block(until)
        return ()

    return read
