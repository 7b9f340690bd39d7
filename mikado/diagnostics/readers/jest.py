"""Jest, with Babel or ts-jest."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import CutShort, Event, Finding, Frame, Rule
from mikado.diagnostics.log import Log, line
from mikado.diagnostics.readers import javascript, tsc

_NEXT = line(r"  ● | ?(?:PASS|FAIL) |Test Suites: |Summary of all|-{5,}\||Node\.js v|[>/] ?\w")
_HEADING = line(r"  ● (?P<name>.*)")
_ADVICE = re.compile(r"Jest encountered an unexpected token.*?Details:", re.DOTALL)


def _suite(start: re.Match[str], log: Log) -> Iterator[Event]:
    path = start["path"]
    log.block(_NEXT)
    while heading := log.take(_HEADING):
        name, text = heading["name"], log.block(_NEXT)
        if name == "Console":
            continue
        test = f"{path} › {name}"
        if name == "Test suite failed to run":
            yield CutShort()
            test, text = "", _ADVICE.sub("", text, count=1)
        if " - error TS" in text and (errors := tsc.embedded(text)):
            yield from errors
        else:
            error = javascript.failure(text)
            yield Finding(error.message, [*error.frames, Frame(path)], test)


RULES = (
    Rule(r" ?FAIL +(?:\S+ +)?(?P<path>\S+\.[cm]?[jt]sx?)(?: \(.*\))?$", _suite),
    Rule(r"Tests: +(?:\d+ \w+, )*\d+ total", javascript.tally),
)
