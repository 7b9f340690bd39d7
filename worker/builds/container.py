"""The container sandbox: each command runs in a sibling container, through the Docker API."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from docker.models.containers import Container
from docker.types import LogConfig, Mount

from mikado.model.verdict import Service
from worker.builds.disk import EXCLUSIVE_OR_FAIL, locked
from worker.builds.engine import HARDENED, Engine, engine_faults
from worker.builds.errors import Checkpoint, Unbuildable
from worker.builds.network.gateway import LISTEN, NoNetwork
from worker.builds.network.hosts import Network
from worker.builds.running_container import RunningContainer, remove
from worker.builds.sandbox import SCRIPT, SELF_TEST, SOCKETS, Job, Places, Sandbox, write_etc
from worker.builds.settings import MEGABYTE, BuildSettings
from worker.builds.slot import HOME, INBOX, TMP, TREE

DATA_LABEL, SLOT_LABEL, HOLDER_LABEL = "mikado.data", "mikado.slot", "mikado.holder"
# A server's image begins as root, hands its data folder to its own user, and becomes that user.
ENTRYPOINT_CAPABILITIES = [
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "SETUID",
    "SETGID",
    "NET_BIND_SERVICE",
]
GRACE_SECONDS = 60
# The timer ends the container even if its worker is killed and never comes back. The script gets
# a shell of its own, since a container's first process ignores most signals.
# Resource limits are set here because podman drops its operator's defaults if the API names any.
TIMED = (
    'ulimit -c 0; ulimit -f "$2"; (sleep "$1"; kill -s KILL -- -1) >/dev/null 2>&1 & '
    'sh "$0"; exit $?'
)


class Containers(Sandbox):
    name = "container"
    runs_images = True

    def __init__(self, settings: BuildSettings) -> None:
        self._settings = settings
        self.owner = settings.sandbox_uid if os.geteuid() == 0 else None
        self._uid, gid = self.owner or os.geteuid(), self.owner or os.getegid()
        self._unprivileged = {"user": f"{self._uid}:{gid}", "working_dir": "/", "read_only": True}
        self.shares_network = settings.container_network not in ("bridge", "host")
        self._host_networks: list[Network] | None = None
        self._images: dict[Path, str] = {}  # by slot: a tag may move between two commands

    @cached_property
    def _engine(self) -> Engine:
        """Connected on first use: choosing a sandbox must not wait for the engine."""
        return Engine(self._settings)

    @property
    def _label(self) -> str:
        return hashlib.sha256(os.fsencode(self._engine.data_dir)).hexdigest()[:16]

    def host_networks(self) -> list[Network]:
        if self._host_networks is None:
            with engine_faults():
                self._host_networks = self._engine.host_networks()
        return self._host_networks

    def toolchain(self, image: str | None) -> str:
        with engine_faults():
            return self._engine.local_id(image or self._settings.default_image)

    def prepare(self, root: Path, image: str | None, checkpoint: Checkpoint) -> str:
        write_etc(root, self._uid)
        with engine_faults():
            # A killed worker's container would still be writing to this slot.
            for orphan in self._containers(f"{SLOT_LABEL}={self._slot(root)}"):
                remove(orphan)
            self._images[root] = self._engine.image_id(self._image(root, image), checkpoint)
        return self._images[root]

    def start(self, job: Job, output: int) -> RunningContainer:
        settings = self._settings
        shared = job.network and job.gateway is None
        network = settings.container_network if shared else "none"
        network = f"container:{job.loopback}" if job.loopback else network
        with engine_faults(), ExitStack() as cleanup:
            if job.service and job.service.image:
                container = self._create(
                    self._engine.local_id(job.service.image),
                    job.root,
                    cleanup,
                    environment=dict(job.service.env),
                    network_mode=network,
                    pid_mode=network,  # so that the holder's timer ends it too
                    cap_add=ENTRYPOINT_CAPABILITIES,
                )
            else:
                file_blocks = settings.build_disk_mb * MEGABYTE // 512
                lifetime = int(job.seconds) + GRACE_SECONDS
                container = self._create(
                    self._images[job.root],
                    job.root,
                    cleanup,
                    entrypoint=["sh", "-c", TIMED],
                    command=[f"{Places.inbox}/{SCRIPT}", str(lifetime), str(file_blocks)],
                    mounts=self._mounts(job),
                    tmpfs={SOCKETS: "size=1m,mode=1777"} if job.service else None,
                    network_mode=network,
                    **self._unprivileged,
                )
            stream = container.attach(stream=True)
            # The stream's own `close` leaves its descriptor to the garbage collector.
            cleanup.callback(stream._response.close)  # type: ignore[attr-defined]
            container.start()
            enter = partial(self._enter, container, self._labels(job.root))
            return RunningContainer(container, stream, output, cleanup.pop_all(), enter)

    @contextmanager
    def loopback(
        self, root: Path, services: Sequence[Service], seconds: float, checkpoint: Checkpoint
    ) -> Iterator[str]:
        """An idle container holds it. That has no mounts, since services can look into it."""
        with ExitStack() as cleanup:
            with engine_faults():
                for image in (service.image for service in services if service.image):
                    self._engine.image_id(self._engine.allowed(image), checkpoint)
                holder = self._create(
                    self._images[root],
                    root,
                    cleanup,
                    entrypoint=["sh", "-c", 'sleep "$0" & wait', str(int(seconds) + GRACE_SECONDS)],
                    labels={HOLDER_LABEL: "yes"},
                    network_mode="none",
                    **self._unprivileged,
                )
                holder.start()
            try:
                yield str(holder.id)
            finally:
                with engine_faults():
                    cleanup.close()

    def _create(self, image: str, root: Path, cleanup: ExitStack, **options: Any) -> Container:
        settings = self._settings
        memory = settings.build_memory_mb * MEGABYTE
        # A client keeps a connection open for each address that it used, until it is closed.
        client = cleanup.enter_context(closing(self._engine.new_client()))
        container: Container = client.containers.create(
            image,
            labels=self._labels(root) | options.pop("labels", {}),
            mem_limit=memory,
            memswap_limit=memory,
            nano_cpus=int(min(settings.build_cpus, self._engine.cpus) * 1e9),
            pids_limit=settings.build_processes,
            log_config=LogConfig(type="none"),  # or endless output would fill the host's disk
            **HARDENED,
            **options,
        )
        cleanup.callback(remove, container)
        return container

    def _labels(self, root: Path) -> dict[str, str]:
        return {DATA_LABEL: self._label, SLOT_LABEL: self._slot(root)}

    def _enter(
        self, container: Container, labels: dict[str, str], handover: Path, places: str
    ) -> None:
        """A project's image may have no Python, so a second container joins the first's network."""
        image = self._engine.own_image or self._settings.default_image
        source = self._engine.data_dir / handover.relative_to(self._settings.data_dir)
        try:
            with engine_faults():
                self._engine.image_id(image, lambda: None)
                status, said = self._engine.run(
                    image,
                    ["python3", "-I", "-c", LISTEN, "/handover", places],
                    network_mode=f"container:{container.id}",
                    mounts=[Mount("/handover", str(source), "bind")],
                    cap_add=["NET_ADMIN", "NET_BIND_SERVICE"],
                    labels=labels,
                )
        except Unbuildable as failure:
            status, said = 1, str(failure)
        if status:
            last = said.strip().rpartition("\n")[2][:300]
            raise NoNetwork(
                f"The worker could not listen in the container ({last}). Install python3 in "
                f"MIKADO_DEFAULT_IMAGE ({self._settings.default_image}). With Docker Desktop, run "
                "the worker in Compose."
            )

    def reap(self) -> None:
        with engine_faults():
            for container in self._containers():
                slot = self._settings.data_dir / container.attrs["Labels"][SLOT_LABEL]
                slot.mkdir(parents=True, exist_ok=True)
                with suppress(BlockingIOError), locked(slot, EXCLUSIVE_OR_FAIL):
                    remove(container)

    def _image(self, root: Path, image: str | None) -> str:
        if image is not None:
            return self._engine.allowed(image)
        # The worker's own image is sure to be there, so its self-test downloads nothing.
        probing = SELF_TEST in Path(self._slot(root)).parts
        return (probing and self._engine.own_image) or self._settings.default_image

    def _slot(self, root: Path) -> str:
        return str(root.parent.relative_to(self._settings.data_dir))

    def _containers(self, *labels: str) -> list[Container]:
        wanted = [f"{DATA_LABEL}={self._label}", *labels]
        found = self._engine.client.containers.list(
            all=True, sparse=True, filters={"label": wanted}
        )
        # podman removes no container whose network another one has joined.
        return sorted(found, key=lambda container: HOLDER_LABEL in container.attrs["Labels"])

    def _mounts(self, job: Job) -> list[Mount]:
        slot = self._engine.data_dir / self._slot(job.root)
        writable = {Places.tree: TREE, Places.home: HOME, Places.tmp: TMP}
        readable = {Places.inbox: f"root/{INBOX}", "/etc/passwd": "passwd", "/etc/group": "group"}
        if job.gateway:
            readable["/etc/resolv.conf"] = "resolv.conf"
        return [
            *(Mount(at, str(slot / "root" / name), "bind") for at, name in writable.items()),
            *(Mount(at, str(slot / name), "bind", read_only=True) for at, name in readable.items()),
        ]
