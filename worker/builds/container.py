"""The container sandbox: each command runs in a sibling container, through the Docker API."""

import hashlib
import os
import signal
import threading
from contextlib import ExitStack, closing, suppress
from functools import cached_property, partial
from pathlib import Path

from docker.errors import APIError, DockerException, NotFound
from docker.models.containers import Container
from docker.types import CancellableStream, LogConfig, Mount

from worker.builds.disk import EXCLUSIVE_OR_FAIL, locked
from worker.builds.engine import Engine, engine_faults
from worker.builds.errors import Checkpoint, Unbuildable, unavailable
from worker.builds.network.gateway import LISTEN, Enter, NoNetwork
from worker.builds.network.hosts import Network
from worker.builds.sandbox import SCRIPT, SELF_TEST, Job, Limit, Places, write_etc
from worker.builds.settings import MEGABYTE, BuildSettings
from worker.builds.slot import HOME, INBOX, TMP, TREE

DATA_LABEL, SLOT_LABEL = "mikado.data", "mikado.slot"
GRACE_SECONDS = 60
# The timer ends the container even if its worker is killed and never comes back. The script gets
# a shell of its own, since a container's first process ignores most signals.
# Resource limits are set here because podman drops its operator's defaults if the API names any.
TIMED = (
    'ulimit -c 0; ulimit -f "$2"; (sleep "$1"; kill -s KILL -- -1) >/dev/null 2>&1 & '
    'sh "$0"; exit $?'
)


class Containers:
    name = "container"
    runs_images = True

    def __init__(self, settings: BuildSettings) -> None:
        self._settings = settings
        self.owner = settings.sandbox_uid if os.geteuid() == 0 else None
        self._uid, self._gid = self.owner or os.geteuid(), self.owner or os.getegid()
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
                _remove(orphan)
            self._images[root] = self._engine.image_id(self._image(root, image), checkpoint)
        return self._images[root]

    def places(self, root: Path) -> Places:
        return Places()

    def start(self, job: Job, output: int) -> "_Running":
        settings = self._settings
        memory = settings.build_memory_mb * MEGABYTE
        file_blocks = settings.build_disk_mb * MEGABYTE // 512
        lifetime = int(job.seconds) + GRACE_SECONDS
        shared = job.network and job.gateway is None
        labels = {DATA_LABEL: self._label, SLOT_LABEL: self._slot(job.root)}
        with engine_faults(), ExitStack() as cleanup:
            # A client keeps a connection open for each address that it used, until it is closed.
            client = cleanup.enter_context(closing(self._engine.new_client()))
            container = client.containers.create(
                self._images[job.root],
                entrypoint=["sh", "-c", TIMED],
                command=[f"{Places.inbox}/{SCRIPT}", str(lifetime), str(file_blocks)],
                labels=labels,
                user=f"{self._uid}:{self._gid}",
                working_dir="/",
                mounts=self._mounts(job),
                network_mode=settings.container_network if shared else "none",
                read_only=True,
                cap_drop=["ALL"],
                security_opt=["no-new-privileges"],
                mem_limit=memory,
                memswap_limit=memory,
                nano_cpus=int(min(settings.build_cpus, self._engine.cpus) * 1e9),
                pids_limit=settings.build_processes,
                log_config=LogConfig(type="none"),  # or endless output would fill the host's disk
                healthcheck={"test": ["NONE"]},
                use_config_proxy=False,  # proxy addresses can hold passwords
            )
            cleanup.callback(_remove, container)
            stream = container.attach(stream=True)
            # The stream's own `close` leaves its descriptor to the garbage collector.
            cleanup.callback(stream._response.close)  # type: ignore[attr-defined]
            container.start()
            enter = partial(self._enter, container, labels)
            return _Running(container, stream, output, cleanup.pop_all(), enter)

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
                    _remove(container)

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
        return self._engine.client.containers.list(all=True, sparse=True, filters={"label": wanted})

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


class _Running:
    def __init__(
        self,
        container: Container,
        stream: "CancellableStream[bytes]",
        output: int,
        cleanup: ExitStack,
        enter: Enter,
    ) -> None:
        self._enter = enter
        self._container, self._stream, self._cleanup = container, stream, cleanup
        self._status: int | None = None
        self._relay = threading.Thread(target=self._follow, args=[os.dup(output)], daemon=True)
        self._relay.start()

    def _follow(self, output: int) -> None:
        # Whatever goes wrong here leaves the status unset, which `status` reports.
        with suppress(OSError, DockerException), os.fdopen(output, "wb") as pipe:
            for chunk in self._stream:
                pipe.write(chunk)
                pipe.flush()
            self._status = self._container.wait()["StatusCode"]
        # An engine will not end a container whose output is stuck on its way here.
        with suppress(OSError, DockerException):
            self._stream.close()

    def status(self) -> int | None:
        if self._relay.is_alive():
            return None
        if self._status is None:
            raise unavailable("The container engine stopped answering during the build. Retry.")
        return self._status

    def excess(self) -> Limit | None:
        if not self._status:
            return None
        if self._status == 128 + signal.SIGKILL:
            return "memory"  # engines often miss the kernel's kill of one process
        with engine_faults():
            self._container.reload()
        return "memory" if self._container.attrs["State"].get("OOMKilled") else None

    def enter(self, handover: Path, places: str) -> None:
        self._enter(handover, places)

    def stop(self) -> None:
        with engine_faults(), self._cleanup:
            if self._status is None:
                with suppress(APIError):  # it has just ended
                    self._container.kill()
                self._relay.join(5)


def _remove(container: Container) -> None:
    with suppress(APIError):  # it has already ended; podman's forced removal would wait 10 s
        container.kill()
    with suppress(NotFound):
        container.remove(force=True, v=True)
