"""What each process reports of itself, for `/healthz` and `doctor`."""

import fcntl
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Literal, NamedTuple

from worker.storage.store import DAY, Store

BEAT_SECONDS = 5
SILENT_AFTER = 30  # seconds without a report, or without taking any of the tasks that wait

Role = Literal["workers", "receivers"]


class Report(NamedTuple):
    at: float  # 0 once the process has stopped
    sandbox_fault: str | None = None
    is_testing: bool = False  # the sandbox's self-test has yet to end
    stalled: str | None = None  # a queue in which tasks wait, and from which it takes none

    @property
    def is_alive(self) -> bool:
        return time.time() - self.at < SILENT_AFTER


STOPPED = Report(at=0)


def publish(store: Store, role: Role, name: str, report: Report) -> None:
    store.put(role, name, json.dumps(report), DAY)


def reports(store: Store, role: Role) -> dict[str, Report]:
    """The last word of each process, those that have ended included."""
    return {name: Report(*json.loads(text)) for name, text in store.table(role).items()}


def living(store: Store, role: Role) -> dict[str, Report]:
    return {name: report for name, report in reports(store, role).items() if report.is_alive}


def forget_ended(store: Store, role: Role) -> None:
    for name, report in reports(store, role).items():
        if time.time() - report.at > 600:
            store.remove(role, name)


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
