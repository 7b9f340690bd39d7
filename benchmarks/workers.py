"""Throughput of four workers against one, on builds that mostly wait."""

from collections.abc import Iterator

from benchmarks.measuring import bot, timed
from tests.support import shop

BUILDS = 12
SECONDS = 5


def builds_per_minute(workers: int) -> float:
    config = {".github/mikado.yml": f"build: if [ -e slow ]; then sleep {SECONDS}; fi\n"}
    with bot(workers=workers, build_slots=1) as stage:
        scenes = [stage.open(config).started() for _ in range(BUILDS)]
        stage.rest(0.4)
        stage.github.webhooks.hold()
        for scene in scenes:
            scene.push({"slow": ""} | shop.NOTES)
        stage.github.webhooks.release()
        return BUILDS * 60 / timed(lambda: [scene.expect("green") for scene in scenes])


def run() -> Iterator[tuple[str, str]]:
    one, four = builds_per_minute(1), builds_per_minute(4)
    yield (
        "One worker, then four",
        f"{one:.1f} and {four:.1f} builds a minute: {four / one:.2f} times",
    )
