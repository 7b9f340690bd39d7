"""Times `mikado-bot diagnose` on large logs: python -m tests.diagnostics.throughput [MEGABYTES]"""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

LOGS = Path(__file__).parent / "logs"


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


def main(megabytes):
    for kind, part in KINDS.items():
        with tempfile.NamedTemporaryFile() as log:
            for n in itertools.takewhile(lambda _: log.tell() < megabytes * 1e6, itertools.count()):
                log.write(part(n).encode())
            log.flush()
            command = [Path(sys.executable).with_name("mikado-bot"), "diagnose", log.name]
            usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)[2]
        print(f"{kind}: {usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 6)
