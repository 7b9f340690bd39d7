"""Running one command to its end, or to the first limit that it passes."""

import os
import re
import select
import signal
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from worker.builds import disk
from worker.builds.errors import Checkpoint, full_disk, unavailable
from worker.builds.masking import Mask
from worker.builds.sandbox import Job, Limit, Running, Sandbox
from worker.builds.script import READY, STARTED
from worker.builds.settings import MEGABYTE, BuildSettings
from worker.builds.slot import INBOX

TICK = 0.05
COUNT_EVERY = 0.25
MEASURE_EVERY = 15
LINGER_SECONDS = 10
TAIL_BYTES = 16 * 1024

# The kernel refuses a request past a resource limit instead of killing, so only the runtime's
# last words tell such an end from a failing test.
_REFUSALS: dict[Limit, re.Pattern[bytes]] = {
    "memory": re.compile(
        rb"^(E +)?MemoryError$|^(E +)?OSError: \[Errno 12\]|^memory allocation of \d+ bytes failed"
        rb"|^FATAL ERROR: .*(out of memory|Allocation failed)|^fatal error: .*out of memory"
        rb"|^RangeError: Array buffer allocation failed|: memory exhausted$"
        rb"|^# There is insufficient memory for the Java Runtime",
        re.MULTILINE,
    ),
    "processes": re.compile(
        rb": Cannot fork$|fork: (retry: )?Resource temporarily unavailable$"
        rb"|os\.fork\(\).*\n.*\n?BlockingIOError|RuntimeError: can't start new thread$",
        re.MULTILINE,
    ),
    "disk": re.compile(rb"File size limit exceeded|\[Errno 27\] File too large"),
}


def explanation(limit: Limit, settings: BuildSettings, minutes: float) -> str:
    """What was passed and what to do, to follow "The build" or "Setup"."""
    operator = "ask the operator to raise MIKADO_BUILD"
    more_time = f"{operator}_MINUTES" if minutes >= settings.build_minutes else ""
    return {
        "time": f"ran out of time after {minutes:g} minutes. Look for a test that hangs or leaves "
        f"a server open, or {more_time or 'raise `timeout_minutes`'}.",
        "output": f"printed more than {settings.build_output_mb:g} MB of output. Make it quieter, "
        f"or {operator}_OUTPUT_MB.",
        "memory": f"needed more than {settings.build_memory_mb} MB of memory. Make it use less, "
        f"or {operator}_MEMORY_MB.",
        "processes": f"reached the limit of {settings.build_processes} processes and threads. "
        f"Make it start fewer, or {operator}_PROCESSES.",
        "disk": f"needed more than {settings.build_disk_mb} MB of disk. Make it write less, "
        f"or {operator}_DISK_MB.",
    }[limit]


class _Output:
    """Copies a command's output to the log, after the line that proves that it started."""

    def __init__(self, pipe: int, log: BinaryIO, allowed: float, mask: Mask) -> None:
        self._pipe, self._log, self._allowed, self._mask = pipe, log, allowed, mask
        self._ready = select.poll()
        self._ready.register(pipe, select.POLLIN)
        self.started = False
        self.tail = b""

    @property
    def overflowed(self) -> bool:
        return self._log.tell() > self._allowed

    def copy(self, seconds: float) -> bool:
        """Wait for output and copy some. False if none came."""
        if not self._ready.poll(seconds * 1000):
            return False
        chunk = os.read(self._pipe, MEGABYTE)
        if not chunk:
            time.sleep(min(seconds, 0.002))  # closed: the end is near
            return False
        if not self.started:
            before, marker, chunk = (self.tail + chunk).partition(f"{STARTED}\n".encode())
            self.started = bool(marker)
            self.tail = b"" if marker else before
        self._log.write(self._mask.feed(chunk))
        self.tail = (self.tail + chunk)[-TAIL_BYTES:]
        return True


class _DiskUse:
    """Measures a slot now and then, and at once when the disk's free space falls fast."""

    def __init__(self, root: Path, allowed: int) -> None:
        self._root, self._allowed = root, allowed
        self._du: subprocess.Popen[bytes] | None = None
        self._measured_at = time.monotonic()
        self._free = disk.free_bytes(root)
        self.could_fill_the_disk = self._free < allowed

    def exceeded(self, *, wait: bool = False) -> bool:
        if self._du is not None and (wait or self._du.poll() is not None):
            du, self._du = self._du, None
            if disk.measured(du) > self._allowed:
                return True
        free = disk.free_bytes(self._root)
        if free < disk.RESERVE:
            raise full_disk()
        due = not wait and time.monotonic() - self._measured_at > MEASURE_EVERY
        if self._du is None and (due or self._free - free > self._allowed / 8):
            self._free, self._measured_at = free, time.monotonic()
            self._du = disk.measuring(self._root)
            return wait and self.exceeded(wait=True)
        return False

    def close(self) -> None:
        if self._du is not None:
            self._du.kill()
            self._du.communicate()


def supervise(
    sandbox: Sandbox,
    job: Job,
    log: BinaryIO,
    mask: Mask,
    settings: BuildSettings,
    checkpoint: Checkpoint,
) -> tuple[int | None, Limit | None]:
    """The exit status, if there was one, and the limit that ended the command, if any."""
    with ExitStack() as cleanup:
        use = _DiskUse(job.root, settings.build_disk_mb * MEGABYTE)
        cleanup.callback(use.close)
        reader, writer = os.pipe()
        with ExitStack() as opened:
            opened.callback(os.close, reader)
            try:
                running = sandbox.start(job, writer)
            finally:
                os.close(writer)
            cleanup.callback(running.stop)
            cleanup.push(opened.pop_all())  # closed first, so that no writer is left blocked
        if job.gateway:
            job.gateway.open(running.enter, job.root.parent)
            (job.root / INBOX / READY).touch()
        output = _Output(reader, log, settings.build_output_mb * MEGABYTE, mask)
        status, limit = _wait(running, output, use, job, checkpoint)
    if limit is None:  # or the rest may be half a secret
        log.write(mask.rest())
    if limit is None and not output.started:
        said = " ".join(mask.data(output.tail).decode(errors="replace").split())[-300:]
        raise unavailable(f"The sandbox did not start: {said or 'it gave no reason'}.")
    if limit is None and status:
        if b"No space left on device" in output.tail and use.could_fill_the_disk:
            raise full_disk()
        limit = _refusal(status, output.tail)
    return status, limit


def _wait(
    running: Running, output: _Output, use: _DiskUse, job: Job, checkpoint: Checkpoint
) -> tuple[int | None, Limit | None]:
    now = heard_at = time.monotonic()
    deadline, count_at = now + job.seconds, now + COUNT_EVERY
    limit: Limit | None = None
    while (status := running.status()) is None and limit is None:
        checkpoint()
        if output.copy(TICK):
            heard_at = time.monotonic()
        now = time.monotonic()
        if job.last_words and now > heard_at + LINGER_SECONDS:
            if job.last_words.search(output.tail[-1000:]):
                return 1, None
            heard_at = now
        if output.overflowed:
            limit = "output"
        elif now > deadline:
            limit = "time"
        elif use.exceeded():
            limit = "disk"
        elif now > count_at:
            limit = running.excess()
            count_at = time.monotonic() + COUNT_EVERY
    if limit is not None:
        output.copy(0)
        return None, limit
    # What is left fits the pipe. A daemon's later output is not the command's.
    for _ in range(16):
        if not output.copy(0):
            break
    if output.overflowed:
        return status, "output"
    if use.exceeded(wait=True):
        return status, "disk"
    return status, running.excess() if status else None


def _refusal(status: int, tail: bytes) -> Limit | None:
    if status == 128 + signal.SIGXFSZ:
        return "disk"
    return next((limit for limit, words in _REFUSALS.items() if words.search(tail)), None)
