"""Maven's compiler and Surefire plugins."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import Event, Finding, Frame, Rule, Tally, Weight, ignore, number
from mikado.diagnostics.log import Log, line
from mikado.diagnostics.readers import jvm

_TEST_END = line(r"\[(?:INFO|ERROR|WARNING)\]|Results ?:|Running |.* <<< (?:FAILURE|ERROR)!")


def _compiler(start: re.Match[str], log: Log) -> Iterator[Event]:
    frame = Frame(start["path"], number(start["line"]), number(start["column"]))
    yield Finding(start["message"].replace("\n[ERROR]", "\n"), (frame,))


def _test(start: re.Match[str], log: Log) -> Iterator[Event]:
    yield jvm.failure(log.block(_TEST_END), start["name"].removesuffix("--").strip())


def _tally(start: re.Match[str], log: Log) -> Iterator[Event]:
    ran = int(start["ran"]) - int(start["skipped"])
    yield Tally(ran, int(start["failures"]) + int(start["errors"]))


def _goal(start: re.Match[str], log: Log) -> Iterator[Event]:
    yield Finding(start["message"], weight=Weight.VERDICT)


RULES = (
    Rule(
        r"\[ERROR\] (?P<path>[^\n:]++):\[(?P<line>\d+)(?:,(?P<column>\d+))?\] (?:error: )?"
        r"(?P<message>.*(?:\n(?:\[ERROR\] )?  +\S.*){0,20})",
        _compiler,
    ),
    Rule(
        r"(?:\[\w+\] )?Tests run: (?P<ran>\d{1,9}), Failures: (?P<failures>\d{1,9}), "
        r"Errors: (?P<errors>\d{1,9}), Skipped: (?P<skipped>\d{1,9})(?:, Flakes: \d+)?$",
        _tally,
    ),
    Rule(r"(?:\[\w+\] )?Tests run: |\[(?:WARNING|INFO)\] [^\n:]++:\[\d", ignore),
    Rule(r"\[ERROR\] (?P<name>.*?) Time elapsed: .* <<< (?:FAILURE|ERROR)!", _test),
    Rule(r"(?P<name>\w++\([\w.$]++\))  Time elapsed: .* <<< (?:FAILURE|ERROR)!", _test),
    Rule(r"\[ERROR\] (?P<message>Failed to execute goal .*)", _goal),
)
