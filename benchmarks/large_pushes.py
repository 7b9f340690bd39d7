"""Pushes of many commits or many bytes, and a report with a huge message."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import bot, megabytes, timed
from tests.support import shop


def many_commits(stage, count: int) -> tuple[float, float, int]:
    pr = stage.open().with_nodes("alpha", "beta")
    pr.patience = 900
    pr.say("level 1")
    for number in range(count - 1):
        pr.commit({"shop/steps.py": f"STEP = {number}\n"}, f"Step {number}")
    pr.commit(shop.module("alpha"), "N1: add alpha")
    judged = timed(lambda: (pr.clone.push(), pr.ticked("N1")))
    stage.rest(0.4)
    before = len(stage.github.pushes)
    tidied = timed(lambda: pr.say("tidy"))
    return judged, tidied, len(stage.github.pushes) - before


def large_diff(stage, size: int) -> str:
    pr = stage.open().started()
    rows = {f"data/{n}.csv": f"{n},{'abcdefghi,' * 99}\n" * (size * 1000 // 3) for n in range(3)}
    pr.commit(shop.USE_PAYMENTS | rows)
    took = timed(lambda: (pr.clone.push(), pr.expect("nodes")))
    return f"{took:.1f} s, {megabytes(stage.launcher.processes[0].pid, 'VmHWM')} MB"


def long_message(size: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        message = "AssertionError: " + "expected json " * (size * 70_000)
        case = f'<testcase name="t"><failure message="{message}"/></testcase>'
        Path(folder, "junit.xml").write_text(f"<testsuite>{case}</testsuite>")
        command = [sys.executable, "-m", "bot", "diagnose", "/dev/null", "--report", "junit.xml"]
        took = timed(lambda: subprocess.run(command, cwd=folder, capture_output=True, check=True))
    return f"{took:.1f} s"


def run() -> Iterator[tuple[str, str]]:
    with bot() as stage:
        few, many = many_commits(stage, 30), many_commits(stage, 300)
    yield "A push of 30 and 300 commits", f"{few[0]:.1f} and {many[0]:.1f} s"
    yield "`tidy` of them", f"{few[1]:.1f} and {many[1]:.1f} s; {few[2]} and {many[2]} pushes"
    for size in (15, 150):
        with bot() as stage:
            yield f"Gate 2 for a diff of {size} MB, and the bot's peak", large_diff(stage, size)
    for size in (3, 30):
        yield f"`diagnose` with a JUnit message of {size} MB", long_message(size)
