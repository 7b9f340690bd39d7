"""Pyright."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import Event, Finding, Frame, Rule, number
from mikado.diagnostics.log import Log


def _problem(start: re.Match[str], log: Log) -> Iterator[Event]:
    if start["severity"] == "error":
        frame = Frame(start["path"], number(start["line"]), number(start["column"]))
        yield Finding(start["message"], (frame,))


RULES = (
    Rule(
        r" *+(?P<path>[^\n:]++):(?P<line>\d+):(?P<column>\d+) - "
        r"(?P<severity>error|warning|information): "
        r"(?P<message>.*(?:\n  (?![^\n:]++:\d+:\d+ - ).*){0,20})",
        _problem,
    ),
)
