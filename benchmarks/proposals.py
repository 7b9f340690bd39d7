"""What planning adds to gate 2 in a tree of 20,000 files, read from a packed bare repository."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from mikado.diagnostics.analysis import analyse
from mikado.diagnostics.reading import read_log
from mikado.diagnostics.values import Project
from mikado.history import Author
from mikado.planning.plan import plan
from mikado.planning.tree import Tree
from worker.git.objects import Objects

FILES = 20_000
FILLER = "".join(
    f"def step_{n}(order, rate=NUMBER):\n"
    f"    lines = [line.price * rate for line in order.lines if line.kind == {n}]\n"
    "    return sum(lines) if lines else None\n\n\n"
    for n in range(30)
)


def helpers(prefix: str, count: int) -> str:
    return "".join(f"def {prefix}_{n}(value):\n    return value + {n}\n\n\n" for n in range(count))


def repository(folder: Path, callers: int, renamed: int) -> None:
    def file(path: str, text: str) -> str:
        return f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"

    def module(n: int) -> str:
        use = f"from app.tools import old_{n % renamed}\n\nTOTAL = old_{n % renamed}(1)\n"
        return (use if n < callers else "") + FILLER.replace("NUMBER", str(n))

    commit = "commit refs/heads/main\ncommitter A <a@example.com> 0 +0000\ndata 0\n"
    stream = [commit, file("app/tools.py", helpers("old", renamed))]
    stream += (file(f"app/p{n % 200}/m{n}.py", module(n)) for n in range(FILES))
    stream += (commit, file("app/tools.py", helpers("new", renamed)))
    subprocess.run(["git", "init", "--quiet", "--bare", folder], check=True)
    importing = ["git", "-C", folder, "fast-import", "--quiet"]
    subprocess.run(importing, input="".join(stream).encode(), check=True)


def planning(folder: Path, callers: int, renamed: int) -> tuple[float, float]:
    """The seconds that pass, and those that the processor spends, children included."""
    with Objects(folder, Author("bot", "bot@example.com")) as history:
        after = history.code("main")
        read = partial(history.text, after)
        project = Project("", history.files(after), read)
        error = 'app/p{0}/m{1}.py:1: error: Module "app.tools" has no attribute "old_{2}"'
        log = (error.format(n % 200, n, n % renamed) for n in range(min(callers, 500)))
        reading = read_log(log, project)
        analysis = analyse(reading, project, diff=history.diff("main~", "main"))
        tree = Tree(history.files(after), read, partial(history.search, after), history.outlines)
        start, used = time.perf_counter(), sum(os.times()[:4])
        assert plan(reading, analysis, tree).summary.startswith("You renamed")
        return time.perf_counter() - start, sum(os.times()[:4]) - used


def run() -> Iterator[tuple[str, str]]:
    for callers, renamed in ((8, 1), (100, 10), (5_000, 40)):
        with tempfile.TemporaryDirectory() as folder:
            repository(Path(folder), callers, renamed)
            runs = [planning(Path(folder), callers, renamed) for _ in range(5)]
        passed, used = map(statistics.median, zip(*runs, strict=True))
        label = f"planning, {renamed} renamed with {callers:,} callers"
        yield label, f"{passed:.2f} s; {used:.2f} s of processor time"
