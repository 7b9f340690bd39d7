"""How many tests Mocha, AVA, tap, tape, uvu and Jasmine ran. Their errors are read as stacks."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import Event, Rule, Tally
from mikado.diagnostics.log import Log

_FIGURE = r"\d{1,9}"


def _tally(start: re.Match[str], log: Log) -> Iterator[Event]:
    figures = {name: int(figure) for name, figure in start.groupdict().items() if figure}
    if "total" not in figures:
        failed = figures.get("failed", 0)
        yield Tally(figures["passed"] + failed, failed)
    else:
        ran = figures["total"] - figures.get("pending", 0)
        yield Tally(ran, ran - figures["passed"] if "passed" in figures else figures["failed"])


RULES = (
    Rule(  # Mocha
        rf"  (?P<passed>{_FIGURE}) passing \(\w+\)(?:\n  \d+ pending)?"
        rf"(?:\n  (?P<failed>{_FIGURE}) failing)?$",
        _tally,
    ),
    Rule(rf"  (?P<passed>{_FIGURE}) tests? passed$", _tally),  # AVA, which says so only if all did
    Rule(rf"# tests (?P<total>{_FIGURE})\n# pass  (?P<passed>{_FIGURE})$", _tally),  # tape
    Rule(rf"  Total: +(?P<total>{_FIGURE})\n  Passed: +(?P<passed>{_FIGURE})$", _tally),  # uvu
    Rule(  # tap
        rf"# \{{ total: \d+, pass: (?P<passed>{_FIGURE})(?:, fail: (?P<failed>{_FIGURE}))?", _tally
    ),
    Rule(  # Jasmine
        rf"(?P<total>{_FIGURE}) specs?, (?P<failed>{_FIGURE}) failures?"
        rf"(?:, (?P<pending>{_FIGURE}) pending specs?)?$",
        _tally,
    ),
)
