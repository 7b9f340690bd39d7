"""The time to reply, and the bot's peak memory, at a usual size and at ten times that."""

import itertools
from collections.abc import Iterator

from benchmarks.command_line import nodes
from benchmarks.measuring import bot, median_of, megabytes
from benchmarks.replies import reply
from tests.support import shop

_numbers = itertools.count()


def comments(stage, pr, total: int) -> None:
    for _ in range(total - len(pr.pull.comments)):
        pr.pull.comment("A remark of the usual length. " * 10, deliver=False)


def graph_nodes(stage, pr, total: int) -> None:
    root = next(line for line in pr.log("%H %s") if "initial graph" in line).split()[0]
    pr.push({pr.graph_path: f"[ ] Goal: {shop.GOAL}\n{nodes(total, root)}"})
    pr.status(f"{total:,} nodes")


def open_refactorings(stage, pr, total: int) -> None:
    for number in range(len(stage.scenes), total):
        stage.open(repository=pr.repository, branch=f"other-{number}").started()


def run() -> Iterator[tuple[str, str]]:
    for grow, usual in ((comments, 100), (graph_nodes, 100), (open_refactorings, 5)):
        with bot() as stage:
            pr, figures = stage.open().with_nodes("alpha"), []
            for total in (usual, 10 * usual):
                grow(stage, pr, total)
                edits = (f"rename N1 Step {number}" for number in _numbers)
                took = median_of(5, lambda pr=pr, edits=edits: reply(stage, pr, next(edits)))
                peak = megabytes(stage.launcher.processes[0].pid, "VmHWM")
                figures.append(f"{took * 1000:.0f} ms, {peak} MB")
        yield (
            f"An edit with {usual} and {10 * usual} {grow.__name__.replace('_', ' ')}",
            "; ".join(figures),
        )
