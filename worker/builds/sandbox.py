"""What every sandbox provides."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from mikado.model.verdict import Service
from worker.builds.errors import Checkpoint
from worker.builds.network.gateway import RESOLV_CONF, Gateway
from worker.builds.network.hosts import Network

Limit = Literal["time", "output", "memory", "processes", "disk"]

SELF_TEST = "self-test"  # stands for a repository in the data directory
SCRIPT = ".run"  # in the inbox: sets the environment and runs the command
SOCKETS = "/var/run/postgresql"  # writable for a service: PostgreSQL will not start without it


@dataclass(frozen=True)
class Places:
    """A slot's folders, as a command sees them."""

    tree: str = "/workspace"
    home: str = "/home/sandbox"
    tmp: str = "/tmp"
    inbox: str = "/inbox"


@dataclass(frozen=True)
class Job:
    root: Path  # of the slot
    network: bool
    seconds: float
    gateway: Gateway | None = None  # the only way out, unless the operator chose another
    loopback: str = ""  # the one to join, in place of one of its own
    service: Service | None = None  # its image, if it has one, runs in place of the script
    last_words: re.Pattern[bytes] | None = None  # after these it has failed, even if it lingers


class Running(Protocol):
    def status(self) -> int | None:
        """The exit status, once the command has ended and its output is written."""

    def excess(self) -> Limit | None:
        """The limit on memory or processes that has been reached, if any."""

    def enter(self, handover: Path, places: str, /) -> None:
        """See `worker.builds.network.gateway.Enter`."""

    def stop(self) -> None:
        """End every process of the job, and wait until they are gone."""


class Sandbox(Protocol):
    """The defaults are for one that has the worker's own machine around it."""

    name: str
    owner: int | None = None  # who must own a slot's files, if not the worker
    runs_images: bool = False
    shares_network: bool = (
        False  # the operator has given setup a network that the worker does not guard
    )

    def host_networks(self) -> list[Network]:
        """The machine's own addresses, where the worker's interfaces do not show them."""
        return []

    def toolchain(self, image: str | None) -> str:
        """Changes when the tools do. Downloads nothing, so it is empty for an image not here."""

    def prepare(self, root: Path, image: str | None, checkpoint: Checkpoint) -> str:
        """Get ready to run in a slot. Returns the toolchain that commands there will get."""
        return self.toolchain(image)

    def places(self, root: Path) -> Places:
        return Places()

    def start(self, job: Job, output: int) -> Running:
        """Run the inbox's script with `sh`. The caller closes the descriptor `output`."""

    def loopback(
        self, root: Path, services: Sequence[Service], seconds: float, checkpoint: Checkpoint
    ) -> AbstractContextManager[str]:
        """A network with no way out, for those services and other jobs to share for that long."""

    def reap(self) -> None:
        """End whatever killed workers left running."""


def write_etc(root: Path, uid: int, **more: str) -> None:
    """Write, beside a slot's root, the files that the sandbox shows in /etc.

    Java and ssh take the home folder from /etc/passwd, and many tools want a user name.
    """
    accounts = {
        "passwd": f"root:x:0:0::/:/bin/false\nsandbox:x:{uid}:{uid}::{Places.home}:/bin/sh\n",
        "group": f"root:x:0:\nsandbox:x:{uid}:\n",
    }
    for name, text in (accounts | {"resolv.conf": RESOLV_CONF} | more).items():
        (root.parent / name).write_text(text)
        (root.parent / name).chmod(0o644)
