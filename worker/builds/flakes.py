"""Running failed tests again, and remembering which have proved flaky."""

import hashlib
import re
import shlex
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from mikado.diagnostics.values import Reading
from worker.builds.doubts import Read, parts

MOST_ALONE = 100  # failed tests that are run again by themselves
MOST_IN_SUITE = 20  # or with all others, where the runner cannot pick them
REMEMBERED_SECONDS = 30 * 86_400

_PLAIN = re.compile(r"(?s)(?:.*(?:&&|[;\n]))?[^;&|<>#\n]+")  # arguments can be added at its end
_UNITTEST = re.compile(r"(\w+) \(([\w.]+)\)")
# What a runner prints when it has itself run a test again: pytest-rerunfailures, nextest, Surefire.
_RETRIED = re.compile(
    r"RERUN (\S+::\S+)|(\S+::\S+) RERUN\b| +FLAKY \d+/\d+ \[.*?\] (.+)"
    r"|\[WARNING\] ([\w.$]+\.\w+)$"
)


def only_failed(command: str, reading: Reading, read: Read) -> str | None:
    """The command that runs just the failed tests, where the runner has a way."""
    tools, tests = {found.tool for found in reading.diagnostics}, reading.failed_tests
    last, runner = ("".join(parts(command, read, depth)[-1:]) for depth in (0, 3))
    if tools == {"pytest"} or "pytest" in runner:  # this reaches it through make and scripts too
        return f'export PYTEST_ADDOPTS="$PYTEST_ADDOPTS --last-failed"; {command}'
    if tools == {"unittest"} and re.search(r"unittest|(manage\.py|django) test", runner):
        found = (match for test in tests if (match := _UNITTEST.match(test)))
        names = (f"*{match[2].removesuffix(f'.{match[1]}')}.{match[1]}" for match in found)
        arguments = [word for name in dict.fromkeys(names) for word in ("-k", name)]
    elif tools == {"go"} and "go test" in last:
        arguments = ["-run", f"^({_either(test.partition('/')[0] for test in tests)})$"]
    elif tools == {"cargo"} and "cargo test" in last and not any(" " in t for t in tests):
        arguments = [*["--"] * (" -- " not in last), "--exact", *tests]
    elif tools in ({"jest"}, {"vitest"}) and re.search("jest|vitest", runner):
        titles = _either(re.split(" [›>] ", test)[-1] for test in tests)
        needs_dashes = re.search(r"\bnpm ", last) and " -- " not in last
        arguments = [*["--"] * bool(needs_dashes), "-t", titles]
    else:
        return None
    return f"{command} {shlex.join(arguments)}" if _PLAIN.fullmatch(command) else None


def _either(names: Iterable[str]) -> str:
    return "|".join(re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", name) for name in sorted(set(names)))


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
