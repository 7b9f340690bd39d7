"""The TypeScript compiler, plain and with --pretty."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import Event, Finding, Frame, Rule, finding, frame_in
from mikado.diagnostics.log import Log, line

_DETAIL = r"(?P<message>TS\d+: .*(?:\n  +\S.*){0,20})"
_PRETTY = rf" *+(?P<path>[^\n:]++):(?P<line>\d+):(?P<column>\d+) - error {_DETAIL}"
_PLACE = re.compile(r"(.+)\((\d{1,9}),(\d{1,9})\)")
_EXCERPT = line(r"\n *(?P<gutter>\d+ )(?P<source>.*)\n *~+")
_RELATED = line(r"(?:\n  +\S.*){1,60}")
_EMBEDDED = line(rf"{_PRETTY}(?:\n\n *\d+ (?P<source>.*))?")


def embedded(text: str) -> list[Finding]:
    """The compiler's errors inside another tool's report, as ts-jest prints them."""
    return [_finding(error, error["source"] or "") for error in _EMBEDDED.finditer(text)]


def _plain(start: re.Match[str], log: Log) -> Iterator[Event]:
    place, message = start.groups()
    if found := _PLACE.fullmatch(place):
        yield Finding(message, (Frame(found[1], int(found[2]), int(found[3])),))


def _pretty(start: re.Match[str], log: Log) -> Iterator[Event]:
    excerpt = log.take(_EXCERPT)
    log.take(_RELATED)
    yield _finding(start, excerpt["source"] if excerpt else "")


def _finding(error: re.Match[str], source: str) -> Finding:
    return Finding(error["message"], (frame_in(error)._replace(source=source),))


RULES = (
    Rule(rf"(?P<place>[^\n:]++)(?<=\d\)): error {_DETAIL}", _plain),
    Rule(_PRETTY, _pretty),
    Rule(  # as `next build` prints it
        r"(?P<path>[^\n:]++):(?P<line>\d+):(?P<column>\d+)\nType error: (?P<message>.*)", finding()
    ),
    Rule(rf"error {_DETAIL}", finding()),
)
