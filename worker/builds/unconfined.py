"""`MIKADO_SANDBOX=none`: no isolation, only a clean environment and a process group."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from mikado.model.verdict import BuildResult, Service
from worker.builds import host_tools, processes
from worker.builds.disk import EXCLUSIVE_OR_FAIL, locked
from worker.builds.errors import Checkpoint, Unbuildable
from worker.builds.network.gateway import NoNetwork
from worker.builds.sandbox import SCRIPT, Job, Limit, Places, Sandbox
from worker.builds.settings import BuildSettings
from worker.builds.slot import HOME, INBOX, TMP, TREE

# Standard input is a pipe that only the worker holds, so the group dies when the worker does.
TETHERED = 'exec 3<&0; (read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & sh "$0" 3<&- </dev/null'
# A server that detaches itself leaves the group, but stays the descendant of a subreaper.
SUBREAPER = (
    "import ctypes, os, sys; ctypes.CDLL(None).prctl(36, 1, 0, 0, 0); os.execvp('sh', sys.argv[1:])"
)


class Unconfined(Sandbox):
    name = "none"
    shares_network = True

    def __init__(self, settings: BuildSettings) -> None:
        self._settings = settings
        self._path = os.pathsep.join(map(str, host_tools.search_path()))
        self._variables = host_tools.find(settings).variables

    def toolchain(self, image: str | None) -> str:
        return host_tools.identity(self._path)

    def places(self, root: Path) -> Places:
        return Places(*(str(root / folder) for folder in (TREE, HOME, TMP, INBOX)))

    def start(self, job: Job, output: int) -> "_Group":
        adopts = job.service and sys.platform == "linux"
        launcher = [sys.executable, "-I", "-S", "-c", SUBREAPER] if adopts else []
        leader = subprocess.Popen(
            [*launcher, "sh", "-c", TETHERED, job.root / INBOX / SCRIPT],
            env={"PATH": self._path, "GIT_CEILING_DIRECTORIES": str(job.root), **self._variables},
            cwd=job.root,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        return _Group(leader, self._settings)

    @contextmanager
    def loopback(
        self, root: Path, services: Sequence[Service], seconds: float, checkpoint: Checkpoint
    ) -> Iterator[str]:
        """There is only the machine's, so builds with services take turns."""
        turn = self._settings.data_dir / "locks" / "loopback"
        turn.mkdir(parents=True, exist_ok=True)
        with ExitStack() as held:
            while True:
                with suppress(BlockingIOError):
                    held.enter_context(locked(turn, EXCLUSIVE_OR_FAIL))
                    break
                checkpoint()
                time.sleep(0.1)
            for service in services:
                _require_free(service.port)
            yield "host"

    def reap(self) -> None:
        """These process groups die with their worker."""


def _require_free(port: int) -> None:
    """Or the tests would use, and perhaps empty, a server that is not theirs."""
    try:
        for address in ("", "127.0.0.1"):  # macOS lets the one be bound beside the other
            socket.create_server((address, port)).close()
    except OSError as error:
        reason = (
            f"A service cannot have port {port}: {os.strerror(error.errno or 0).lower()}. This "
            "worker has no sandbox, so builds share its network. Give the service another port."
        )
        raise Unbuildable(BuildResult("setup", reason)) from error


class _Group:
    def __init__(self, leader: subprocess.Popen[bytes], settings: BuildSettings) -> None:
        self._leader, self._settings = leader, settings

    def status(self) -> int | None:
        return self._leader.poll()

    def excess(self) -> Limit | None:
        return processes.excess(self._descendants(), self._settings)

    def enter(self, handover: Path, places: str) -> None:
        raise NoNetwork("Without a sandbox there is only the worker's own network.")

    def stop(self) -> None:
        strays = self._descendants()  # some may have left the group
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._leader.pid, signal.SIGKILL)
        for process in strays:
            with suppress(psutil.Error):
                process.kill()
        self._leader.communicate()
        deadline = time.monotonic() + 5  # the next build may want their ports
        while any(map(_is_alive, strays)) and time.monotonic() < deadline:
            time.sleep(0.01)

    def _descendants(self) -> list[psutil.Process]:
        return processes.descendants(self._leader.pid) if self.status() is None else []


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
