"""Python's own tracebacks."""

import re
from collections.abc import Callable, Iterator

from mikado.diagnostics.findings import Event, Finding, Rule, Weight, frame_in
from mikado.diagnostics.log import Log, line

_CHAINED = r"During handling of the above exception|The above exception was the direct cause"
_LINK = line(rf"(?:{_CHAINED}).*")
_FRAME = line(r'  File "(?P<path>[^"\n]+)", line (?P<line>\d+).*(?:\n    (?P<source>.*))?')
_UNINDENTED = line(r"\S")
_EXCEPTION = line(r"\S.*")
_NEXT_LINK = line(rf"\n(?:{_CHAINED}).*\n\nTraceback .*")
_GROUP_MARGIN = line(r" ++\| ?")
_MEMBER = line(r" ++\+-.*")
# A helper that expected something else complains about the real error.
_ECHO = re.compile(r"DID NOT WARN|Regex pattern did not match|AssertionError: .* does not match")


def failure(text: str) -> Finding:
    """Reads a traceback, or a chain of them."""
    if "+ Exception Group Traceback" in text:
        group, *members = _MEMBER.split(text, maxsplit=2)
        outer, first = (
            chain(_GROUP_MARGIN.sub("\n", part), _traceback)
            for part in (group, members[0] if members else group)
        )
        return Finding(first.message, [*first.frames, *outer.frames])
    return chain(text, _traceback)


def chain(text: str, read: Callable[[str], Finding]) -> Finding:
    """The last exception of a chain, unless it is only an echo of the one before."""
    if "above exception" not in text:
        return read(text)
    errors = [read(part) for part in _LINK.split(text)]
    if len(errors) > 1 and _ECHO.search(errors[-1].message):
        errors.pop()
    first, last = errors[0], errors[-1]
    if first is last:
        return last
    message = f"{last.message[:250]} (from {first.message.strip()})"
    return Finding(message, [*last.frames, *first.frames])


def _traceback(text: str) -> Finding:
    found = list(_FRAME.finditer(text))
    frames = [frame_in(each) for each in reversed(found)]
    exception = _UNINDENTED.search(text, found[-1].end() if found else 0)
    return Finding(text[exception.start() :] if exception else "", frames)


def _stray(start: re.Match[str], log: Log) -> Iterator[Event]:
    text = start[0]
    while True:
        text += log.block(_UNINDENTED)
        text += exception[0] if (exception := log.take(_EXCEPTION)) else ""
        if len(text) > 100_000 or not (link := log.take(_NEXT_LINK)):
            break
        text += link[0]
    yield failure(text)._replace(weight=Weight.STRAY)


RULES = (Rule(r'Traceback \(most recent call last\):$|  File "[^"\n]+", line \d+$', _stray),)
