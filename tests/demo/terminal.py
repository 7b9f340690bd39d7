"""Runs `mikado-bot demo` as a user does."""

import os
import subprocess
import sys
from pathlib import Path


def start(scratch: Path, *arguments: str, **variables: str) -> subprocess.Popen:
    """The demo keeps its files in `scratch`, so a test can see what it leaves."""
    environment = {name: value for name, value in os.environ.items() if "MIKADO_" not in name}
    return subprocess.Popen(
        [sys.executable, "-m", "bot", "demo", *arguments],
        cwd=Path(__file__).parents[2],
        env=environment | {"TMPDIR": str(scratch), "COLUMNS": "100", "TERM": "dumb"} | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def run(scratch: Path, *arguments: str, **variables: str) -> tuple[int, str]:
    with start(scratch, *arguments, **variables) as demo:
        try:
            output, _ = demo.communicate(timeout=180)
        finally:
            demo.terminate()
    return demo.returncode, output


def read_until(demo: subprocess.Popen, text: str) -> str:
    """The next line that holds this text."""
    passed = []
    for line in demo.stdout:
        if text in line:
            return line
        passed.append(line)
    raise AssertionError(f"The demo ended without saying {text!r}:\n{''.join(passed)}")
