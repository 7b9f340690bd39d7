"""GNU make: the directory that later paths are relative to, and its own errors."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import Directory, Event, Finding, Rule, Weight
from mikado.diagnostics.log import Log

_MAKE = r"(?:g?make(?:\[\d+\])?|ninja): "


def _directory(start: re.Match[str], log: Log) -> Iterator[Event]:
    yield Directory(start["path"] if start["verb"] == "Entering" else None)


def _stopped(start: re.Match[str], log: Log) -> Iterator[Event]:
    own_error = start["message"].startswith("No rule to make")
    yield Finding(start["message"], weight=Weight.FIRM if own_error else Weight.VERDICT)


RULES = (
    Rule(rf"{_MAKE}(?P<verb>Entering|Leaving) directory [`'‘](?P<path>.*)['’]$", _directory),
    Rule(rf"{_MAKE}\*\*\* (?P<message>.*)", _stopped),
)
