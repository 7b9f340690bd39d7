"""GCC and Clang, their linkers, and a failed assert()."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import (
    CutShort,
    Event,
    Finding,
    Frame,
    Rule,
    Weight,
    finding,
    frame_in,
    number,
)
from mikado.diagnostics.log import Log, line

_PLACE = r"(?P<path>[^\n:]++):(?P<line>\d+):(?P<column>\d+): "
_EXCERPT = r"(?:\n +\d+ \| (?P<source>.*)(?:\n +(?:\d+ |\+\+\+ )?\|.*){0,10})?"
_NEXT_ERROR = line(rf"{_PLACE}error: (?P<message>.*)")


def _compiler(start: re.Match[str], log: Log) -> Iterator[Event]:
    yield Finding(start["message"], (frame_in(start),))
    if start["fatal"]:
        yield CutShort()


def _instantiated(start: re.Match[str], log: Log) -> Iterator[Event]:
    """An error inside a library's template belongs to the line that used the template."""
    if error := log.take(_NEXT_ERROR):
        frames = [Frame(found["path"], number(found["line"])) for found in (error, start)]
        yield Finding(error["message"], frames)


def _linker(start: re.Match[str], log: Log) -> Iterator[Event]:
    path = start["path"]
    frames = () if not path or path.endswith(".o") else (frame_in(start),)
    yield Finding(start["message"], frames)


def _assertion(start: re.Match[str], log: Log) -> Iterator[Event]:
    yield Finding(start["message"], (frame_in(start),))
    yield CutShort()


RULES = (
    Rule(rf"{_PLACE}(?P<fatal>fatal )?error: (?P<message>.*){_EXCERPT}", _compiler),
    Rule(rf"{_PLACE}  required from here{_EXCERPT}", _instantiated),
    Rule(
        r"(?:[^\s:]++(?:: |(?<=\.o):)){0,2}(?P<path>[^\n:]++):"
        r"(?:(?P<line>\d+)(?::\([^\n)]*\))?|\([^\n)]*\)): "
        r"(?P<message>(?:more )?(?:undefined reference|multiple definition).*)",
        _linker,
    ),
    Rule(
        r"(?:[^\s:]++(?<=ld): (?=cannot )|(?:cc1\w*|gcc|g\+\+|cc|clang): (?:fatal )?error: )"
        r"(?P<message>(?!linker command).*)",
        finding(),
    ),
    Rule(r"collect2: error: .*", finding(Weight.SUMMARY)),
    Rule(
        r"[^\s:]++: (?P<path>[^\s:]++):(?P<line>\d+): .*?: (?P<message>Assertion .* failed\.)",
        _assertion,
    ),
)
