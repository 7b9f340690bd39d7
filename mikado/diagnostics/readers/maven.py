"""Maven's compiler and Surefire plugins."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import (
    Event,
    Finding,
    Rule,
    Weight,
    finding,
    frame_in,
    ignore,
    tally,
)
from mikado.diagnostics.log import Log, line
from mikado.diagnostics.readers import jvm

_TEST_END = line(r"\[(?:INFO|ERROR|WARNING)\]|Results ?:|Running |.* <<< (?:FAILURE|ERROR)!")


def _compiler(start: re.Match[str], log: Log) -> Iterator[Event]:
    yield Finding(start["message"].replace("\n[ERROR]", "\n"), (frame_in(start),))


def _test(start: re.Match[str], log: Log) -> Iterator[Event]:
    yield jvm.failure(log.block(_TEST_END), start["name"].removesuffix("--").strip())


RULES = (
    Rule(
        r"\[ERROR\] (?P<path>[^\n:]++):\[(?P<line>\d+)(?:,(?P<column>\d+))?\] (?:error: )?"
        r"(?P<message>.*(?:\n(?:\[ERROR\] )?  +\S.*){0,20})",
        _compiler,
    ),
    Rule(
        r"(?:\[\w+\] )?Tests run: (?P<total>\d{1,9}), Failures: (?P<failed>\d{1,9}), "
        r"Errors: (?P<errors>\d{1,9}), Skipped: (?P<skipped>\d{1,9})(?:, Flakes: \d+)?$",
        tally,
    ),
    Rule(r"(?:\[\w+\] )?Tests run: |\[(?:WARNING|INFO)\] [^\n:]++:\[\d", ignore()),
    Rule(r"\[ERROR\] (?P<name>.*?) Time elapsed: .* <<< (?:FAILURE|ERROR)!", _test),
    Rule(r"(?P<name>\w++\([\w.$]++\))  Time elapsed: .* <<< (?:FAILURE|ERROR)!", _test),
    Rule(r"\[ERROR\] (?P<message>Failed to execute goal .*)", finding(Weight.VERDICT)),
)
