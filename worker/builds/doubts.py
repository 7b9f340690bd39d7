"""Whether a command failed only because of the tests that it names, and checked all else.

Only then can a flaky test or a known failure be taken out of it and leave it green.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from mikado.diagnostics.values import Reading

Read = Callable[[str], str | None]

_RUNNER = re.compile(
    r"(?<![\w.-])(?:py\.?test|unittest|tox|nox|jest|vitest|mocha|--test"
    r"|(?:go|cargo|make|mvnw?|gradlew?|manage\.py|django|npm|pnpm|yarn)(?: \S+)*? (?:test|check))"
    r"(?![\w./-])"
)
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|(?<!\S)#.*|\\\n""")
_SCRIPT = re.compile(r"(?:npm|pnpm|yarn) (?:run(?:-script)? )?([\w:.-]+)")
_SHELL_FILE = re.compile(r"(?:(?:ba)?sh (?:-\w+ )*(?:\./)?|\./)(\S+)")
_NO_CHECK = re.compile(r"(?:echo|exit|cd|rm|popd|fi|done|esac)\b|[)}]")
# Each line stands for one failed step of a tool that runs several.
_STEP = re.compile(
    r"(?P<tool>g?make(?:\[\d+\])?): \*\*\* \[(?:(?P<file>[^:\]]+):(?P<line>\d+): )?(?P<target>.+)\]"
    r"|(?P<go>FAIL\t)|(?P<cargo>error: (?:doc)?test failed)|(?P<tox>  \S+: FAIL code)"
    r"|(?P<nox>nox > \* .*: failed)|(?P<gradle>> Task \S+ FAILED)|(?P<turbo>\S+ ERROR: command)"
)
_PYTHON_FAILED = re.compile(rb"(?:\d (?:failed|errors?)\b.* in \d[\d.]*s\b|\nFAILED \().*\n\Z")
_GATE = re.compile(
    r"FAIL Required test coverage|ERROR: Coverage |Jest: .*coverage threshold"
    r"|\[INFO\] .* \. *SKIPPED$|.*ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL"
)


def doubt(command: str, status: int, reading: Reading, log: Iterable[str], read: Read) -> str:
    """Empty if there is none."""
    if not reading.failed_tests or not all(found.tests for found in reading.diagnostics):
        return "the command has errors outside its tests"
    if reading.cut_short or status > 128:
        return "the command stopped before all its tests had run"
    if reading.tests_run is None:
        return "the command does not say how many tests ran, as `go test` does only with `-v`"
    if reading.unread_reports or _named(reading) < sum(reading.failed_counts):
        return "the command does not name every test that failed"
    steps: Counter[str] = Counter()
    hides_more = _goes_on(parts(command, read))
    for line in log:
        if _GATE.match(line):
            return "another check in the command failed or was skipped"
        if step := _STEP.match(line):
            steps[step["tool"] or step.lastgroup or ""] += 1
            hides_more |= bool(step["tool"]) and _make_goes_on(command, step, read)
    if max(steps.values(), default=0) > len(reading.failed_counts):
        return "another step of the command failed too"
    if hides_more or (steps["cargo"] and "--no-fail-fast" not in " ".join(parts(command, read))):
        return "a failing test keeps the rest of the command from running"
    return ""


def last_words(command: str, read: Read) -> re.Pattern[bytes] | None:
    """A failed test may leave a process behind, for which Python then waits for ever."""
    *_, last = commands = ["", *parts(command, read)]
    is_python = "pytest" in last or "unittest" in last
    return _PYTHON_FAILED if is_python and not _goes_on(commands) else None


def _named(reading: Reading) -> int:
    """Go counts a failed subtest's parents too, and tests in two packages may share a name."""
    tests = {(found.file, test) for found in reading.diagnostics for test in found.tests}
    nested = (t.split("/") for d in reading.diagnostics if d.tool == "go" for t in d.tests)
    parents = {"/".join(name[:depth]) for name in nested for depth in range(1, len(name))}
    return len(tests) + len(parents - set(reading.failed_tests))


def parts(command: str, read: Read, depth: int = 3) -> list[str]:
    """The simple commands in order, with npm's scripts and shell files written out."""
    found = []
    for part in filter(None, map(str.strip, re.split(r"&&|[;\n]", _QUOTED.sub("_", command)))):
        if entered := re.match(r"cd ([\w./-]+)$", part):
            read = partial(_read_in, entered[1], read)
        inner = _written_out(part, read) if depth else None
        found += parts(inner, read, depth - 1) if inner else [part]
    return found


def _read_in(folder: str, read: Read, path: str) -> str | None:
    return read(f"{folder}/{path}")


def _written_out(part: str, read: Read) -> str | None:
    if script := _SCRIPT.match(part):
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            scripts = json.loads(read("package.json") or "")["scripts"]
            return f"{scripts[script[1]]}\n{scripts.get(f'post{script[1]}', '')}"
    elif (file := _SHELL_FILE.match(part)) and not _RUNNER.search(part):
        text = read(file[1]) or ""
        return text if not part.startswith("./") or re.match(r"#!.*sh\b", text) else None
    return None


def runs_tests(command: str, read: Read) -> bool:
    return any(_RUNNER.search(part[:500]) for part in parts(command, read))


def _goes_on(commands: list[str]) -> bool:
    checks = [command[:500] for command in commands if not _NO_CHECK.match(command)]
    return any(_RUNNER.search(check) and " install " not in check for check in checks[:-1])


def _make_goes_on(command: str, failed: re.Match[str], read: Read) -> bool:
    """Whether the failed recipe has more to it, or make had other targets to go on to."""
    words = command.split()
    if failed["tool"].endswith("]"):  # in a folder that the line does not name
        return False
    is_last_goal = failed["target"] == words[-1] or words[-1].endswith("make")
    if "make" in words and not (is_last_goal or {"-k", "--keep-going"} & set(words)):
        return True
    lines = (read(failed["file"] or "") or "").split("\n")[int((failed["line"] or "1")[:9]) - 1 :]
    recipe = re.match(r"(?:\t.*\n?)*", "\n".join(lines).replace("\\\n", " "))
    steps = [line.strip("\t@-") for line in recipe[0].splitlines()] if recipe else []
    later = [step for step in steps[1:] if not _NO_CHECK.match(step)]
    return bool(later) or _goes_on(parts("".join(steps[:1]), read))
