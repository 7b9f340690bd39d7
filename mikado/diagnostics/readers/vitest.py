"""Vitest."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import CutShort, Event, Finding, Frame, Rule, frame_in
from mikado.diagnostics.log import Log, line
from mikado.diagnostics.readers import javascript

_NEXT = line(r" FAIL |⎯+(?: |\[\d)| Test Files ")
_FROM_ROOT = re.compile(r"\nAt file: /(?P<path>[^\n:]+):(?P<line>\d+)")
_HEADING = line(r" FAIL +(?:\|[^|\n]*\| +|\S+  )?(?P<name>(?P<path>\S+).*)")
_DIVIDER = line(r"⎯+\[\d+/\d+\]⎯*$")


def _failures(start: re.Match[str], log: Log) -> Iterator[Event]:
    whole_files = start["what"] == "Suites"
    if whole_files:
        yield CutShort()
    log.block(_NEXT)
    headings: list[re.Match[str]] = []
    while True:
        following = []  # tests that fail alike are listed above one error
        while heading := log.take(_HEADING):
            following.append(heading)
        headings = following or headings  # and one test may have several errors
        if (text := log.block(_NEXT)).strip():
            error = _failure(text)
            for heading in headings:
                frames = [*error.frames, Frame(heading["path"])]
                yield error._replace(frames=frames, test="" if whole_files else heading["name"])
        if not (log.take(_DIVIDER) or following or text):
            return


def _failure(text: str) -> Finding:
    if unparsed := _FROM_ROOT.search(text):
        return Finding(text[: unparsed.start()], [frame_in(unparsed)])
    return javascript.failure(text.partition("\n⎯⎯⎯")[0])


def _unhandled(start: re.Match[str], log: Log) -> Iterator[Event]:
    yield _failure(log.block(line(r"⎯{3}| Test Files ")))


RULES = (
    Rule(r"⎯+ Failed (?P<what>Tests|Suites) \d+ ⎯", _failures),
    Rule(r"⎯+ (?:Unhandled Rejection|Uncaught Exception|Unhandled Error) ⎯", _unhandled),
    Rule(r"      Tests  (?:\d+ \w+|no tests).*", javascript.tally),
)
