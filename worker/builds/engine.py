"""The container engine: where it finds the data directory, and which images it may run."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError, DockerException, NotFound
from docker.types import LogConfig
from docker.utils import parse_repository_tag
from requests import RequestException
from urllib3.exceptions import HTTPError

from mikado.model.verdict import BuildResult
from worker.builds.errors import Checkpoint, Unbuildable, unavailable
from worker.builds.network.hosts import Network, networks_in
from worker.builds.settings import BuildSettings

PULL_SECONDS = 900
HARDENED: dict[str, Any] = {  # every container
    "cap_drop": ["ALL"],
    "security_opt": ["no-new-privileges"],
    "healthcheck": {"test": ["NONE"]},
    "use_config_proxy": False,  # proxy addresses can hold passwords
}


@contextmanager
def engine_faults() -> Iterator[None]:
    try:
        yield
    except APIError as error:
        said = str(error.explanation)[:300]
        raise unavailable(f"The container engine refused: {said}. Tell the operator.") from error
    except (DockerException, RequestException) as error:
        raise unavailable(
            "The container engine cannot be reached. Ask the operator to start it, and to check "
            "DOCKER_HOST and the worker's permission on its socket."
        ) from error


class Engine:
    def __init__(self, settings: BuildSettings) -> None:
        self._settings = settings
        with engine_faults():
            self.client = docker.from_env(timeout=60)
            self.cpus: int = self.client.info()["NCPU"]
            worker = self._own_container()
        self.own_image: str | None = worker.get("Image")
        # The engine resolves a sibling's mounts on the host, not in the worker's container.
        self.data_dir = settings.host_data_dir or _on_the_host(settings.data_dir, worker)

    def new_client(self) -> docker.DockerClient:
        return docker.from_env(timeout=60, version=self.client.api.api_version)

    def run(self, image: str, command: list[str], **options: Any) -> tuple[int, str]:
        """The status and output of a short command of the worker's own."""
        with closing(self.new_client()) as client:
            container = client.containers.create(
                image,
                entrypoint=command,
                user="0:0",
                read_only=True,
                log_config=LogConfig(type="json-file"),
                **HARDENED,
                **options,
            )
            try:
                container.start()
                status = container.wait(timeout=60)["StatusCode"]
                return status, container.logs().decode(errors="replace")
            finally:
                container.remove(force=True, v=True)

    def host_networks(self) -> list[Network]:
        """A worker in a container cannot see its host's addresses, but could connect to them."""
        if self.own_image is None:
            return []
        tables = ["cat", "/proc/net/fib_trie", "/proc/net/if_inet6"]
        return networks_in(self.run(self.own_image, tables, network_mode="host")[1])

    def allowed(self, image: str) -> str:
        patterns = self._settings.allowed_images
        if not any(_matches(image, pattern) for pattern in patterns):
            reason = (
                f"This worker does not run the image `{image}`. Set `image` in .github/mikado.yml "
                f"to one that matches {', '.join(f'`{pattern}`' for pattern in patterns)}, or ask "
                "the operator to extend MIKADO_ALLOWED_IMAGES."
            )
            raise Unbuildable(BuildResult("setup", reason))
        return image

    def local_id(self, image: str) -> str:
        with suppress(NotFound):
            return str(self.client.images.get(image).id)
        return ""

    def image_id(self, image: str, checkpoint: Checkpoint) -> str:
        """Pulls the image if the engine lacks it."""
        if found := self.local_id(image):
            return found
        said = self._pull(image, checkpoint)
        if found := self.local_id(image):
            return found
        unknown = re.search(r"not found|unknown|denied|invalid reference", said, re.IGNORECASE)
        reason = (
            f"The image `{image}` could not be pulled ({said[:200]}). Check `image` in "
            ".github/mikado.yml, or ask the operator to pull it, then retry."
        )
        raise Unbuildable(BuildResult("setup" if unknown else "unavailable", reason))

    def _pull(self, image: str, checkpoint: Checkpoint) -> str:
        """Returns the engine's complaint. A cancelled build leaves the pull to finish."""
        complaints = ["it took too long"]

        def pull() -> None:
            try:
                for progress in self.client.api.pull(image, stream=True, decode=True):
                    if "error" in progress:
                        complaints.append(progress["error"])
            except (DockerException, RequestException, HTTPError) as error:
                complaints.append(str(getattr(error, "explanation", "the connection broke")))

        pulling = threading.Thread(target=pull, daemon=True)
        pulling.start()
        deadline = time.monotonic() + PULL_SECONDS
        while pulling.is_alive() and time.monotonic() < deadline:
            checkpoint()
            pulling.join(0.1)
        return complaints[-1]

    def _own_container(self) -> dict[str, Any]:
        """Engines mount /etc/hostname from a folder that is named after the container."""
        with suppress(FileNotFoundError, NotFound):
            mounts = Path("/proc/self/mountinfo").read_text(errors="replace")
            if found := re.search(r"/([0-9a-f]{64})/\S* /etc/hostname ", mounts):
                return dict(self.client.api.inspect_container(found[1]))
        return {}


def _on_the_host(data_dir: Path, worker: dict[str, Any]) -> Path:
    if not worker:
        return data_dir
    mounts = [mount for mount in worker["Mounts"] if data_dir.is_relative_to(mount["Destination"])]
    if not mounts:
        raise unavailable(
            "The worker runs in a container, and builds cannot reach its data directory. "
            "Put MIKADO_DATA_DIR on a volume."
        )
    nearest = max(mounts, key=lambda mount: len(mount["Destination"]))
    return Path(nearest["Source"]) / data_dir.relative_to(nearest["Destination"])


def _matches(image: str, pattern: str) -> bool:
    """Names and tags are compared apart, or `node:*` would admit the registry `node:5000/x`."""
    name, tag = parse_repository_tag(image)
    names, tags = parse_repository_tag(pattern)
    return fnmatchcase(name, names) and fnmatchcase(tag or "latest", tags or "*")
