"""mypy, plain and with --pretty, which wraps messages."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import Event, Finding, Frame, Rule, number
from mikado.diagnostics.log import Log, line

_WRAPPED = line(
    r"(?P<rest>(?:(?![^\s:]++:(?:\d|\s(?:error|note)))\S.*\n){0,8})    (?P<source>.*)\n +\^~*$"
)


def _error(start: re.Match[str], log: Log) -> Iterator[Event]:
    message, source = start["message"], ""
    if pretty := log.take(_WRAPPED):
        message, source = f"{message} {pretty['rest']}", pretty["source"]
    yield Finding(message, (Frame(start["path"], number(start["line"]), None, source),))


RULES = (
    Rule(
        r"(?P<path>[^\n:]++)(?:(?<=\.py)|(?<=\.pyi))(?::(?P<line>\d+)(?::\d+)*)?: error:"
        r"(?P<message>.*)",
        _error,
    ),
)
