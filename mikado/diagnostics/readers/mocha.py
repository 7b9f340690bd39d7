"""Mocha."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import CutShort, Event, Rule, Tally
from mikado.diagnostics.log import Log, line
from mikado.diagnostics.readers import javascript

_HEADING = line(r"  \d+\) (?P<name>(?:.*\n {5,}(?=\S)){0,20}?.*):$")
_END = line(r"  \d+\) |\n\n(?=\S)")  # an error's own text may begin at the margin
_FIRST = line(r"  1\) |\S")
_HOOK = re.compile(r'"(?:before|after) (?:all|each)" hook|Uncaught error outside test suite')


def _epilogue(start: re.Match[str], log: Log) -> Iterator[Event]:
    failed = int(start["failed"] or 0)
    if failed:
        log.block(_FIRST)
    while heading := failed and log.take(_HEADING):
        error = javascript.failure(log.block(_END))
        if _HOOK.search(heading["name"]):  # the rest of its suite has not run
            yield from (CutShort(), error)
        else:
            yield error._replace(test=" ".join(heading["name"].split()))
    yield Tally(int(start["passed"]) + failed, failed)


RULES = (
    Rule(
        r"  (?P<passed>\d{1,9}) passing \(\w+\)(?:\n  \d+ pending)?"
        r"(?:\n  (?P<failed>\d{1,9}) failing)?$",
        _epilogue,
    ),
)
