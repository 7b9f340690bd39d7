"""The Java compiler, run by hand or by a build tool that passes its output on."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import Event, Finding, Frame, Rule, Weight, finding, number
from mikado.diagnostics.log import Log


def _problem(start: re.Match[str], log: Log) -> Iterator[Event]:
    column = len(start["indent"]) + 1 if start["source"] else None
    frame = Frame(start["path"], number(start["line"]), column, start["source"] or "")
    if start["severity"] == "error":
        yield Finding(start["message"] + start["detail"], (frame,))


RULES = (
    Rule(
        r" *+(?P<path>[^\n:]++)(?<=\.java):(?P<line>\d+): (?P<severity>error|warning): "
        r"(?P<message>.*)(?:\n(?P<source>.*)\n(?P<indent>[ \t]*+)\^$)?"
        r"(?P<detail>(?:\n  (?![^\n:]++:\d+: ).*){0,20})",
        _problem,
    ),
    Rule(r"error: (?P<message>warnings found and -Werror specified)", finding(Weight.SUMMARY)),
)
