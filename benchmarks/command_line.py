"""`validate` and `diagnose`, as whole processes."""

import itertools
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import median_of, timed

LOGS = Path(__file__).parents[1] / "tests" / "mikado" / "diagnostics" / "logs"
PROGRAM = Path(sys.executable).with_name("mikado-bot")
# Started from a small process: a child's peak memory begins at its parent's.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def failures(case, first, after, name):
    """A real log's failures, repeated under new test names."""
    log = (LOGS / case / "build.log").read_text("utf-8")
    part = log[log.index(first) : log.index(after)]
    return lambda n: part.replace(name, f"{name}{n}")


KINDS = {
    "pytest failures": failures("pytest-long-add-param", "=== FAILURES", "=== short", "_ test_"),
    "jest failures": failures("jest-rename-method", "FAIL", "Test Suites", "● "),
    "node TAP failures": failures("nodetest-tap-rename-method", "# Subtest", "1..4", " - "),
    "application logging": lambda n: f"2026-01-01 12:00:00 INFO pool handled request {n} in 3 ms\n",
    "a tsc error a line": lambda n: (
        f"src/m{n % 900}/f.ts({n},5): error TS2339: Property 'mail' does not exist on type 'A'.\n"
    ),
    "a Go failure every two lines": lambda n: (
        f"--- FAIL: TestX{n} (0.00s)\n    a_test.go:7: got {n}, want 2\n"
    ),
}


def nodes(count: int, discovered_by: str) -> str:
    def node(number: int) -> str:
        rails = "│ " * (1 + (number - 1) % 5)
        requires = (
            f"{rails}  requires: {{N{number - 5}}}\n" if number > 5 and number % 5 == 0 else ""
        )
        return (
            f"{rails}[ ] {{N{number}}} Create part {number}\n{requires}"
            f"{rails}  [discovered-by: {discovered_by}]\n"
            f"{rails}  [parent-error: m{number}.py:3: NameError: name 'P' is not defined]\n"
        )

    return "".join(map(node, range(1, count + 1)))


def validating(folder: Path) -> Iterator[tuple[str, str]]:
    def git(*words: str) -> str:
        command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *words]
        return subprocess.check_output(command, cwd=folder, text=True).strip()

    def seconds(*options: str) -> float:
        command = [PROGRAM, "validate", *options, "big.mikado.md"]
        return median_of(7, lambda: timed(lambda: subprocess.check_output(command, cwd=folder)))

    git("init", "--quiet")
    git("commit", "--allow-empty", "-m", "mikado-graph: initial graph")
    for count in (1_000, 10_000):
        text = "[ ] Goal: Pay anyone\n" + nodes(count, git("rev-parse", "HEAD"))
        (folder / "big.mikado.md").write_text(text, encoding="utf-8")
        yield (
            f"validate, {count:,} nodes",
            f"{seconds():.2f} s; {seconds('--no-git'):.2f} s with --no-git",
        )


def diagnosing(log: Path, part, size: float) -> str:
    with log.open("wb") as file:
        for number in itertools.takewhile(lambda _: file.tell() < size, itertools.count()):
            file.write(part(number).encode())
    command, peak = [sys.executable, "-S", "-c", PEAK, PROGRAM, "diagnose", log], []
    seconds = timed(lambda: peak.append(int(subprocess.check_output(command))))
    return f"{seconds:.1f} s, {peak[0]} MB"


def run() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        yield from validating(Path(folder))
        for kind, part in KINDS.items():
            figures = (diagnosing(Path(folder, "build.log"), part, size) for size in (6e6, 60e6))
            yield f"diagnose, 6 and 60 MB of {kind}", "; ".join(figures)
