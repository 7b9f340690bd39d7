"""The compilers that MSBuild and `dotnet` run: C#, F#, Visual Basic and Microsoft's C++."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import Event, Finding, Frame, Rule, number
from mikado.diagnostics.log import Log

_PLACE = re.compile(r"(?:\d+>)?(.+)\((\d{1,9})(?:,(\d{1,9}))?[\d,]*\)")
_PROJECT = re.compile(r" \[[^\[\]]*proj(?:::[^\[\]]*)?\]$")


def _error(start: re.Match[str], log: Log) -> Iterator[Event]:
    if place := _PLACE.fullmatch(start["place"].strip()):
        frame = Frame(place[1], int(place[2]), number(place[3]))
        yield Finding(_PROJECT.sub("", start["message"]), (frame,))


RULES = (
    Rule(
        r"(?P<place>[^\n:]++)(?<=\d\)): (?:fatal )?error (?P<message>(?:C|CS|FS|BC)\d++: .*)",
        _error,
    ),
)
