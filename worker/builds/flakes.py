"""Running failed tests again, and remembering which have proved flaky."""

import hashlib
import re
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from mikado.diagnostics.values import Reading
from mikado.model.failures import tests_in
from worker.builds import picking
from worker.builds.doubts import Read, parts

MOST_ALONE = 100  # failed tests that are run again by themselves
MOST_IN_SUITE = 20  # or with all others, where the runner cannot pick them
REMEMBERED_SECONDS = 30 * 86_400

# What a runner prints when it has itself run a test again: pytest-rerunfailures, nextest, Surefire.
_RETRIED = re.compile(
    r"RERUN (\S+::\S+)|(\S+::\S+) RERUN\b| +FLAKY \d+/\d+ \[.*?\] (.+)"
    r"|\[WARNING\] ([\w.$]+\.\w+)$"
)


def only_failed(command: str, reading: Reading, read: Read) -> str | None:
    """The command that runs just the failed tests, where the runner has a way."""
    runners = {found.tool for found in reading.diagnostics}
    if runners == {"pytest"} or "pytest" in "".join(parts(command, read)[-1:]):
        return picking.with_pytest_options(command, "--last-failed")
    return picking.only(command, tests_in(reading.diagnostics), read)


def retried_by_the_runner(log: Iterable[str]) -> tuple[str, ...]:
    found = (match for line in log if (match := _RETRIED.match(line)))
    return tuple(dict.fromkeys(match[match.lastindex or 0][:200] for match in found))[:MOST_ALONE]


class Proven:
    """A repository's tests that have failed and then passed in a run of the whole suite."""

    def __init__(self, builds: Path) -> None:
        self._folder = builds / "flaky"

    def has_all(self, tests: Collection[str]) -> bool:
        with suppress(FileNotFoundError):
            oldest = min(self._mark(test).stat().st_mtime for test in tests)
            return time.time() - oldest < REMEMBERED_SECONDS
        return False

    def add(self, tests: Iterable[str]) -> None:
        self._folder.mkdir(exist_ok=True)
        for test in tests:
            self._mark(test).touch()

    def _mark(self, test: str) -> Path:
        return self._folder / hashlib.sha256(test.encode(errors="replace")).hexdigest()[:32]
