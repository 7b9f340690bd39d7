"""What planning adds to gate 2 in a tree of 20,000 files, read from a packed bare repository."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measuring import median_of, timed
from mikado.diagnostics import Project, analyse, read_log
from mikado.history import Author
from mikado.planning import Tree, plan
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


def planning(folder: Path, callers: int, renamed: int) -> float:
    with Objects(folder, Author("bot", "bot@example.com")) as history:
        after = history.code("main")
        read = partial(history.text, after)
        project = Project("", history.files(after), read)
        error = 'app/p{0}/m{1}.py:1: error: Module "app.tools" has no attribute "old_{2}"'
        log = (error.format(n % 200, n, n % renamed) for n in range(min(callers, 500)))
        reading = read_log(log, project)
        analysis = analyse(reading, project, diff=history.diff("main~", "main"))
        tree = Tree(history.files(after), read, partial(history.search, after), history.outlines)
        plans = []
        seconds = timed(lambda: plans.append(plan(reading, analysis, tree)))
        assert plans[0].summary.startswith("You renamed")
        return seconds


def run() -> Iterator[tuple[str, str]]:
    for callers, renamed in ((8, 1), (100, 10), (5_000, 40)):
        with tempfile.TemporaryDirectory() as folder:
            repository(Path(folder), callers, renamed)
            seconds = median_of(5, partial(planning, Path(folder), callers, renamed))
        yield f"planning, {renamed} renamed with {callers:,} callers", f"{seconds:.2f} s"
