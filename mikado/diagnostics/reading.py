"""One pass over a log."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from mikado.diagnostics.values import Diagnostic, Project, Reading

_ERROR = re.compile(r"([\w./-]+\.\w+)[:(](\d+)(?:[:,]\d+)?\)?: (?:error:? )?(.+)")


def read_log(lines: Iterable[str], project: Project, reports: Iterable[bytes] = ()) -> Reading:
    found = (_ERROR.match(line) for line in lines)
    return Reading(tuple(Diagnostic(m[1], int(m[2]), m[3].strip()) for m in found if m))


def without_tests(reading: Reading, names: Collection[str]) -> Reading:
    return replace(
        reading,
        diagnostics=tuple(
            d for d in reading.diagnostics if not d.tests or set(d.tests) - set(names)
        ),
        failed_tests=tuple(name for name in reading.failed_tests if name not in names),
    )
