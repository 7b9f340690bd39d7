"""Asking a test runner for some of its tests. It may run others whose names hold theirs."""

import re
import shlex
from collections.abc import Iterable, Sequence

from mikado.model.failures import Test
from worker.builds.doubts import Read, parts

_PLAIN = re.compile(r"(?s)(?:.*(?:&&|[;\n]))?[^;&|<>#\n]+")  # arguments can be added at its end
_PYTEST = re.compile(r"(\w+)(?:\[.*)?$")
_UNITTEST = re.compile(r"(\w+) \(([\w.]+)\)")


def only(command: str, tests: Sequence[Test], read: Read) -> str | None:
    """The command that runs just those tests, where the runner has a way."""
    runners, names = {test.runner for test in tests}, [test.name for test in tests]
    last, runner = ("".join(parts(command, read, depth)[-1:]) for depth in (0, 3))
    if runners == {"pytest"}:
        functions = {match[1] for name in names if (match := _PYTEST.search(name))}
        return with_pytest_options(command, "-k", " or ".join(sorted(functions)))
    if runners == {"unittest"} and re.search(r"unittest|(manage\.py|django) test", runner):
        found = (match for name in names if (match := _UNITTEST.match(name)))
        patterns = (f"*{match[2].removesuffix(f'.{match[1]}')}.{match[1]}" for match in found)
        arguments = [word for pattern in dict.fromkeys(patterns) for word in ("-k", pattern)]
    elif runners == {"go"} and "go test" in last:
        arguments = ["-run", f"^({_either(name.partition('/')[0] for name in names)})$"]
    elif runners == {"cargo"} and "cargo test" in last and not any(" " in n for n in names):
        arguments = [*["--"] * (" -- " not in last), "--exact", *names]
    elif runners in ({"jest"}, {"vitest"}) and re.search("jest|vitest", runner):
        titles = _either(re.split(" [›>] ", name)[-1] for name in names)
        needs_dashes = re.search(r"\bnpm ", last) and " -- " not in last
        arguments = [*["--"] * bool(needs_dashes), "-t", titles]
    else:
        return None
    return f"{command} {shlex.join(arguments)}" if _PLAIN.fullmatch(command) else None


def with_pytest_options(command: str, *options: str) -> str:
    """This reaches pytest through make and scripts too."""
    added = shlex.quote(shlex.join(options))
    return f'export PYTEST_ADDOPTS="$PYTEST_ADDOPTS "{added}; {command}'


def _either(names: Iterable[str]) -> str:
    return "|".join(re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", name) for name in sorted(set(names)))
