"""ESLint's stylish and compact formats. Its unix format needs no reader of its own."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import Event, Finding, Frame, Rule, Weight, finding, number
from mikado.diagnostics.log import Log, line

_PROBLEM = line(
    r" +(?P<line>\d+):(?P<column>\d+) +(?P<severity>error|warning) +"
    r"(?P<text>.*(?:\n(?! +\d+:\d+ )[^\n/✖].*){0,10})"
)


def _stylish(start: re.Match[str], log: Log) -> Iterator[Event]:
    while problem := log.take(_PROBLEM):
        if problem["severity"] == "error":
            text, gap, rule = problem["text"].rstrip().rpartition("  ")
            frame = Frame(start["path"], number(problem["line"]), number(problem["column"]))
            yield Finding(f"{text} [{rule}]" if gap else rule, (frame,))


RULES = (
    Rule(r"(?P<path>\S.*+)(?=\n +\d+:\d+ +(?:error|warning)  )", _stylish),
    Rule(
        r"(?P<path>/[^\n:]++): line (?P<line>\d+), col \d+, (?P<severity>\w+) - (?P<message>.*)",
        finding(),
    ),
    Rule(r"ESLint found too many warnings.*", finding(Weight.SUMMARY)),
)
