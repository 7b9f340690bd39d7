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


class Rule(NamedTuple):
    """Where `start` matches at the start of a line, `read` gets the match and the log.

    All starts are also joined into one pattern, so they use named groups only.
    """

    start: str
    read: Callable[[re.Match[str], Log], Iterable[Event]]


def number(digits: str | None) -> int | None:
    return int(digits[:9]) if digits else None


def counts(summary: str) -> dict[str, int]:
    """The figures of a summary such as "3 failed, 2 passed"."""
    return {word: int(figure) for figure, word in re.findall(r"\b(\d{1,9}) (\w+)", summary)}


def cut_short(start: re.Match[str], log: Log) -> Iterable[Event]:
    return (CutShort(),)


def ignore(start: re.Match[str], log: Log) -> Iterable[Event]:
    return ()
