"""Ruff's full and grouped formats, and its formatter. The concise format is `file:line:`."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import Event, Finding, Frame, Rule, finding, number
from mikado.diagnostics.log import Log, line

_CODE = r"(?:[A-Z]+\d+:?|(?!warning|note|help|error)[a-z][a-z-]+:) "
_EXCERPT = line(r"(?:[ \d]*[|+-].*|help: .*)(?:\n[ \d]*[|+-].*|\nhelp: .*){0,60}")
_GROUPED = line(rf" +(?P<line>\d+):(?P<column>\d+) +(?P<message>{_CODE}.*)")


def _full(start: re.Match[str], log: Log) -> Iterator[Event]:
    log.take(_EXCERPT)
    yield _finding(start["path"], start)


def _grouped(start: re.Match[str], log: Log) -> Iterator[Event]:
    while problem := log.take(_GROUPED):
        yield _finding(start["path"], problem)


def _finding(path: str, problem: re.Match[str]) -> Finding:
    frame = Frame(path, number(problem["line"]), number(problem["column"]))
    return Finding(problem["message"].replace(" [*] ", " "), (frame,))


RULES = (
    Rule(rf"(?P<message>{_CODE}.*)\n *--> (?P<path>[^\n:]++):(?P<line>\d+):(?P<column>\d+)", _full),
    Rule(rf"(?P<path>[^\n:]++):(?=\n +\d+:\d+ +{_CODE})", _grouped),
    Rule(r"Would reformat: (?P<path>.+)", finding(message="Would reformat")),
)
