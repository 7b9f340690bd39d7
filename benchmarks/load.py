"""Many refactorings at once on two workers and Redis, while the workers are killed at random.

It fails unless every refactoring ends with exactly the commits and comments that it should have.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from demo.github import Repository
from tests.support import shop
from tests.support.scene import Scene, marker, new_repository
from tests.support.stage import Stage, staged

SWEEP_SECONDS = 15
KINDS = ["goal", "nodes", "reply", "finished"]
SUBJECTS = ["Begin", "revert:", "mikado-graph:", "mikado-graph:"]
SUBJECTS += ["N1:", "Use", "mikado-graph:", "mikado-graph:"]


@dataclass(frozen=True)
class Size:
    refactorings: int = 200
    repositories: int = 20
    kills: int = 20
    minutes: float = 30  # after which the run has failed
    seed: int = 1


class Refactoring:
    """A first attempt, one node, and the goal. No two have a tree in common but the base."""

    def __init__(self, stage: Stage, repository: Repository, number: int) -> None:
        self._name = f"part{number}"
        attempt = shop.needing(self._name)
        self.pr = Scene.open(stage.github, repository=repository, branch=self._name, first=attempt)
        self._attempt = self.pr.head
        self._commands: list[int] = []
        self.heard = 0
        self.steps = self._play()

    def _play(self) -> Iterator[None]:
        """Yields whenever it has to wait for the bot."""
        pr = self.pr
        for kind, command in zip(
            KINDS, (f"start {shop.GOAL}", "approve", "approve\n/mikado level 1"), strict=False
        ):
            self._commands.append(pr.pull.comment(f"/mikado {command}").id)
            yield from self._hear(kind)
        pr.commit(shop.module(self._name), "N1: add the module")
        pr.clone.commit("Use the module\n\nMikado-Node: goal", shop.needing(self._name))
        pr.clone.push()
        yield from self._hear("finished")
        while not (pr.pull.checks("mikado/graph") and self._status_says("finished")):
            yield

    def _hear(self, kind: str) -> Iterator[None]:
        while not self.pr.unheard:
            yield
        self.pr.expect(kind)
        self.heard += 1

    def _markers(self) -> list[dict[str, object]]:
        return [found for comment in self.pr.pull.comments if (found := marker(comment))]

    def _status_says(self, phase: str) -> bool:
        return any(m["kind"] == "status" and m["phase"] == phase for m in self._markers())

    def faults(self) -> Iterator[str]:
        pr, markers = self.pr, self._markers()
        runs = [(run.name, run.conclusion) for run in pr.pull.checks()]
        for what, found, expected in (
            ("comments", sorted(str(m["kind"]) for m in markers), sorted([*KINDS, "status"])),
            ("answers", [m["command"] for m in markers if "command" in m], self._commands),
            ("commits", [subject.split(" ")[0] for subject in pr.log()], SUBJECTS),
            ("ticks", pr.graph.done, {"N1", "goal"}),
            ("checks", sorted(runs), [("mikado/build", "success"), ("mikado/graph", "success")]),
            ("saved attempt", pr.is_saved(self._attempt), True),
        ):
            if found != expected:
                yield f"{self._name}: {what}: {found}, not {expected}"


def _drive(stage: Stage, everyone: list[Refactoring], size: Size) -> tuple[list[float], int]:
    """The seconds that each refactoring took, and how many workers were killed."""
    chance, began = random.Random(size.seed), time.monotonic()
    workers, running = stage.launcher.processes[:2], set(everyone)
    # Kills follow progress, not the clock, or a slow machine would do nothing but restart.
    answers = len(KINDS) * len(everyone)
    kill_at = sorted(chance.randrange(1, answers) for _ in range(size.kills))
    took, kills = [], 0
    while running:
        if time.monotonic() - began > size.minutes * 60:
            raise TimeoutError(f"{len(running)} refactorings are still unfinished")
        for worker in workers:
            worker.check()
        victim = chance.randrange(2)
        is_due = kills < size.kills and sum(one.heard for one in everyone) >= kill_at[kills]
        if is_due and '"working"' in workers[victim].log:
            workers[victim].kill()
            data_dir = stage.launcher.data_dir.parents[1] / f"worker-{victim}"
            workers[victim] = stage.launcher.worker({"MIKADO_DATA_DIR": str(data_dir)})
            kills += 1
        for refactoring in list(running):
            try:
                next(refactoring.steps)
            except StopIteration:
                running.remove(refactoring)
                took.append(time.monotonic() - began)
        time.sleep(0.5)
    return took, kills


def run(size: Size = Size()) -> list[tuple[str, str]]:
    with (
        tempfile.TemporaryDirectory(prefix="mikado-load-") as folder,
        staged(Path(folder), workers=2, sweep_seconds=SWEEP_SECONDS) as stage,
    ):
        repositories = [new_repository(stage.github) for _ in range(size.repositories)]
        everyone = [
            Refactoring(stage, repositories[number % size.repositories], number)
            for number in range(size.refactorings)
        ]
        took, kills = _drive(stage, everyone, size)
        if faults := [fault for refactoring in everyone for fault in refactoring.faults()]:
            raise AssertionError("\n".join(faults))
        answered = Counter(exchange.status == 304 for exchange in stage.github.requests)
        builds = stage.logs.count('"event": "built"')
        trees = 3 * size.refactorings + size.repositories
        return [
            ("Refactorings finished", f"{len(took)}, in {size.repositories} repositories"),
            ("Commits, comments or checks doubled or lost", str(len(faults))),
            ("Workers killed", str(kills)),
            (
                "Time to finish, median and last",
                f"{statistics.median(took):.0f} s, {took[-1]:.0f} s",
            ),
            ("Builds", f"{builds}, for {trees} distinct trees"),
            ("API requests that cost quota, per refactoring", f"{answered[False] / len(took):.0f}"),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    for name, default in vars(Size()).items():
        kind = Size.__annotations__[name]
        option = f"--{name.replace('_', '-')}"
        parser.add_argument(option, type=kind, default=default, help="default: %(default)s")
    for label, figure in run(Size(**vars(parser.parse_args()))):
        print(f"{label}: {figure}")


if __name__ == "__main__":
    main()
