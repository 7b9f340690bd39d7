"""Following a container to its end, and removing it."""

import os
import signal
import threading
from contextlib import ExitStack, suppress

from docker.errors import APIError, DockerException, NotFound
from docker.models.containers import Container
from docker.types import CancellableStream

from worker.builds.engine import engine_faults
from worker.builds.errors import unavailable
from worker.builds.network.gateway import Enter
from worker.builds.sandbox import Limit


class RunningContainer:
    def __init__(
        self,
        container: Container,
        stream: "CancellableStream[bytes]",
        output: int,
        cleanup: ExitStack,
        enter: Enter,
    ) -> None:
        self.enter = enter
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

    def stop(self) -> None:
        with engine_faults(), self._cleanup:
            if self._status is None:
                with suppress(APIError):  # it has just ended
                    self._container.kill()
                self._relay.join(5)


def remove(container: Container) -> None:
    with suppress(APIError):  # it has already ended; podman's forced removal would wait 10 s
        container.kill()
    with suppress(NotFound):
        container.remove(force=True, v=True)
