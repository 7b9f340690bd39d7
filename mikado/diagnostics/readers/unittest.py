"""Python's unittest, and Django's runner on top of it."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import CutShort, Event, Rule, Tally
from mikado.diagnostics.log import Log, line
from mikado.diagnostics.readers import python

_END = line(r"={70}$|-{70}\nRan \d")
_CAPTURED = line(r"Std(?:out|err):$")


def _failure(start: re.Match[str], log: Log) -> Iterator[Event]:
    text = _CAPTURED.split(log.block(_END), maxsplit=1)[0]
    if "unittest.loader._FailedTest" in start["name"]:
        yield CutShort()
        yield python.failure(text)
    else:
        yield python.failure(text)._replace(test=start["name"])


def _tally(start: re.Match[str], log: Log) -> Iterator[Event]:
    figures = {word: int(n) for word, n in re.findall(r"\b([a-z ]+)=(\d{1,9})", start["verdict"])}
    failed = figures.get("failures", 0) + figures.get("errors", 0)
    yield Tally(max(0, int(start["ran"]) - figures.get("skipped", 0)), failed)


RULES = (
    Rule(r"={70}\n(?:ERROR|FAIL): (?P<name>.*)(?:\n.*)??\n-{70}$", _failure),
    Rule(r"Ran (?P<ran>\d{1,9}) tests? in .*(?P<verdict>(?:\n\n(?:OK|FAILED).*)?)", _tally),
)
