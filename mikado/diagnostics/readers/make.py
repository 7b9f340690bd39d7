"""GNU make: the directory that later paths are relative to, and its own errors."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import Directory, Event, Rule, Weight, finding
from mikado.diagnostics.log import Log

_MAKE = r"(?:g?make(?:\[\d+\])?|ninja): "


def _directory(start: re.Match[str], log: Log) -> Iterator[Event]:
    yield Directory(start["path"] if start["verb"] == "Entering" else None)


RULES = (
    Rule(rf"{_MAKE}(?P<verb>Entering|Leaving) directory [`'‘](?P<path>.*)['’]$", _directory),
    Rule(rf"{_MAKE}\*\*\* (?P<message>No rule to make.*)", finding()),
    Rule(rf"{_MAKE}\*\*\* (?P<message>.*)", finding(Weight.VERDICT)),
)
