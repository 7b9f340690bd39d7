"""Java stack traces: uncaught, or from JUnit 4's own runner."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import Event, Finding, Frame, Rule, Weight, number, tally
from mikado.diagnostics.log import Log, line

_FRAME = line(
    r"[ \t]+at (?:[\w.@-]*/){0,2}(?P<method>[\w.$<>]++)"
    r"\((?P<file>[\w$]+\.(?:java|kt|scala|groovy)):(?P<line>\d+)\)"
)
_FIRST_FRAME = line(r"[ \t]+at ")
_LIBRARIES = re.compile(
    r"(?:javax?|jdk|sun|com\.sun|junit|kotlin|scala|com\.google\.common|com\.fasterxml"
    r"|org\.(?:junit|opentest4j|hamcrest|assertj|mockito|testng|gradle|springframework"
    r"|apache\.(?:maven|commons)))\."
)
_TRACE_END = line(r"(?![ \t]|Caused by: )")
_JUNIT_END = line(r"\d+\) |FAILURES!!!")


def failure(text: str, test: str = "") -> Finding:
    """Reads a stack trace. The error is where its innermost cause was thrown."""
    parts = text.split("\nCaused by: ")
    messages = [_FIRST_FRAME.split(part, maxsplit=1)[0].strip() for part in parts]
    frames = [
        Frame(file, number(at), package="/".join(method.split(".")[:-2]))
        for part in reversed(parts)
        for method, file, at in _FRAME.findall(part)
        if not _LIBRARIES.match(method)
    ]
    message = messages[0] if len(parts) == 1 else f"{messages[0][:250]} (from {messages[-1]})"
    return Finding(message, frames, test)


def _uncaught(start: re.Match[str], log: Log) -> Iterator[Event]:
    yield failure(start["message"] + log.block(_TRACE_END))._replace(weight=Weight.STRAY)


def _junit(start: re.Match[str], log: Log) -> Iterator[Event]:
    yield failure(log.block(_JUNIT_END), start["name"])


RULES = (
    Rule(r'Exception in thread "[^"\n]*" (?P<message>.*)', _uncaught),
    Rule(r"\d+\) (?P<name>[^\s(]++\([\w.$]+\))$", _junit),
    Rule(
        r"OK \((?P<passed>\d{1,9}) tests?\)"
        r"|Tests run: (?P<total>\d{1,9}),  Failures: (?P<failed>\d{1,9})",
        tally,
    ),
)
