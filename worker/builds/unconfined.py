"""`MIKADO_SANDBOX=none`: no isolation, only a clean environment and a process group."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from worker.builds import host_tools, processes
from worker.builds.errors import Checkpoint
from worker.builds.network.gateway import NoNetwork
from worker.builds.network.hosts import Network
from worker.builds.sandbox import SCRIPT, Job, Limit, Places
from worker.builds.settings import BuildSettings
from worker.builds.slot import HOME, INBOX, TMP, TREE

# Standard input is a pipe that only the worker holds, so the group dies when the worker does.
TETHERED = 'exec 3<&0; (read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & sh "$0" 3<&- </dev/null'


class Unconfined:
    name = "none"
    owner: int | None = None
    runs_images = False
    shares_network = True

    def __init__(self, settings: BuildSettings) -> None:
        self._settings = settings
        self._path = os.pathsep.join(map(str, host_tools.search_path()))
        self._variables = host_tools.find(settings).variables

    def host_networks(self) -> list[Network]:
        return []

    def toolchain(self, image: str | None) -> str:
        return host_tools.identity(self._path)

    def prepare(self, root: Path, image: str | None, checkpoint: Checkpoint) -> str:
        return self.toolchain(image)

    def places(self, root: Path) -> Places:
        return Places(*(str(root / folder) for folder in (TREE, HOME, TMP, INBOX)))

    def start(self, job: Job, output: int) -> "_Group":
        leader = subprocess.Popen(
            ["sh", "-c", TETHERED, job.root / INBOX / SCRIPT],
            env={"PATH": self._path, "GIT_CEILING_DIRECTORIES": str(job.root), **self._variables},
            cwd=job.root,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        return _Group(leader, self._settings)

    def reap(self) -> None:
        """These process groups die with their worker."""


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

    def _descendants(self) -> list[psutil.Process]:
        return processes.descendants(self._leader.pid) if self.status() is None else []
