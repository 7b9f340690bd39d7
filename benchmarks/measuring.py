"""What the benchmarks share: a bot, and clocks."""

import re
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.stage import Stage, staged


@contextmanager
def bot(**settings: object) -> Iterator[Stage]:
    with tempfile.TemporaryDirectory() as folder, staged(Path(folder), **settings) as stage:
        yield stage


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_of(times: int, measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(times))


def megabytes(pid: int, field: str = "VmRSS") -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) // 1024
