"""From a push's webhook to the comment with its verdict, beside the bare build."""

import itertools
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import bot, median_of, timed
from tests.support import shop
from tests.support.scene import Scene

# The same interpreter inside the sandbox and out, with no version manager's shim in between.
BUILD = "/usr/bin/python3 -B -m unittest -q tests.test_orders"
FILES = shop.FILES | {".github/mikado.yml": f"build: {BUILD}\n"}
_numbers = itertools.count()


def bare_build(folder: Path) -> float:
    return timed(lambda: subprocess.run(["sh", "-c", BUILD], cwd=folder, capture_output=True))


def verdict(stage, pr: Scene) -> float:
    text = shop.USE_PAYMENTS["shop/orders.py"] + f"# {next(_numbers)}\n"
    pr.commit({"shop/orders.py": text})
    stage.rest(0.4)
    stage.github.webhooks.hold()
    pr.clone.push()
    return timed(lambda: (stage.github.webhooks.release(), pr.expect("nodes")))


def large_repository(folder: Path, files: int = 20_000, commits: int = 3_000) -> None:
    def entry(path: str, text: str) -> str:
        return f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n"

    def source(number: int, version: int) -> str:
        lines = (
            f"value_{line} = {(number * 7919 + version) * line % 99991}\n" for line in range(90)
        )
        return entry(f"src/p{number % 40}/q{number % 1000}/m{number}.py", "".join(lines))

    script = []
    for version in range(commits):
        script.append(
            f"commit refs/heads/main\ncommitter A <a@example.com> {10**9 + version} +0000\n"
        )
        script.append("data 6\nChange\n")
        if version == 0:
            script += [entry(*file) for file in FILES.items()]
        touched = range(files) if version == 0 else (version * k * 31 % files for k in (1, 2, 3))
        script += [source(number, version) for number in touched]
    subprocess.run(["git", "init", "--quiet", "--bare", "-b", "main", folder], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], input="".join(script).encode(), cwd=folder)


def figure(stage, pr: Scene, times: int) -> str:
    verdict(stage, pr)  # to warm the work tree
    took = median_of(times, lambda: verdict(stage, pr))
    bare = median_of(times, lambda: bare_build(pr.clone.path))
    return f"{took:.2f} s = bare {bare:.2f} + {took - bare:.2f}"


def run() -> Iterator[tuple[str, str]]:
    with bot() as stage, tempfile.TemporaryDirectory() as scratch:
        yield "Push to verdict, small repository", figure(stage, stage.open(FILES).started(), 15)
        large_repository(source := Path(scratch, "large.git"))
        repository = stage.github.import_repository("acme/large", source)
        pr = stage.open(repository=repository).started()
        yield "The same, 20,000 files, 3,000 commits", figure(stage, pr, 5)
        fresh = Path(scratch, "fresh")
        clone = ["git", "clone", "--quiet", repository.remote(), fresh]
        took = timed(lambda: subprocess.run(clone, check=True)) + bare_build(fresh)
        yield "Baseline: a fresh clone and build", f"{took:.2f} s"
