"""What each process reports of itself, for `/healthz` and `doctor`."""

import fcntl
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from worker.storage.store import Store
from worker.storage.values import Report

BEAT_SECONDS = 5
STOPPED = Report(at=0)


def publish(store: Store, name: str, report: Report, *, works: bool = True) -> None:
    """The store keeps the last word of each process for a while after it has ended."""
    reports = store.workers() if works else store.receivers()
    reports.put(name, report)
    for other, last in reports.all().items() if report.at else ():
        if time.time() - last.at > 600:
            reports.remove(other)


def living(reports: dict[str, Report]) -> dict[str, Report]:
    return {name: report for name, report in reports.items() if report.is_alive}


class ReportFile:
    """Without Redis, the report lies in the data directory, locked while its process lives."""

    def __init__(self, data_dir: Path) -> None:
        self._path = data_dir / "locks" / "health"
        self._held: list[IO[str]] = []

    def write(self, report: Report) -> None:
        draft = self._path.with_suffix(".new")
        with suppress(OSError):  # on a full disk the last report grows old, which is news too
            draft.parent.mkdir(exist_ok=True)
            self._held.append(file := draft.open("w"))
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            print(json.dumps(report), file=file, flush=True)
            draft.replace(self._path)
        while len(self._held) > 2:  # a reader may just have opened the one before
            with suppress(OSError):
                self._held.pop(0).close()

    def read(self) -> Report:
        with suppress(FileNotFoundError), self._path.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return Report(*json.load(file))
        return STOPPED
