"""The servers that a build's tests need: started for that build, on a loopback that it shares."""

import io
import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from mikado.diagnostics.log import plain
from mikado.model.verdict import BuildResult, Service
from worker.builds.errors import Unbuildable
from worker.builds.runner import Access, Runner
from worker.builds.sandbox import Running
from worker.builds.script import STARTED
from worker.builds.shell import strict
from worker.builds.supervision import COUNT_EVERY, explanation

START_SECONDS = 120
DETACH_SECONDS = 10  # between a command's return and its server's first listening, in either order
LOG_BYTES = 12_000

_FIX = "Fix what its log shows, or correct `services` in .github/mikado.yml."
_BEGUN, _RETURNED = "mikado: service begun", "mikado: service returned"
# Debian keeps initdb and postgres off the PATH. A command that returns may have left a daemon.
_SERVE = f"""
echo {_BEGUN}
for bin in /usr/lib/postgresql/*/bin; do newest=$bin; done
PATH=$PATH:$newest "$@" || exit
echo {_RETURNED}
while sleep 3600; do :; done
"""
# Not by connecting: the image may have no tool for that, and a server may count the connection.
_AWAIT_PORT = """
listens() {
    [ -r /proc/net/tcp ] || { nc -z localhost "$2"; return; }
    cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | grep -q ":$1 0*:0000 0A "
}
until listens "$@"; do sleep 0.05; done
"""
# PostgreSQL listens for a while before it lets anyone in.
_POSTGRESQL = re.compile(r"(starting PostgreSQL)|ready to accept connections|redirecting log")


class _Server:
    """One running service, and the end of its log."""

    def __init__(self, service: Service, running: Running, output: int, runner: Runner) -> None:
        self.service, self._running, self._runner = service, running, runner
        self._mask, self._tail = runner.mask(), b""
        self.has_begun = service.image is not None
        self.returned_at: float | None = None
        self._reader = threading.Thread(target=self._read, args=[os.dup(output)], daemon=True)
        self._reader.start()

    def _read(self, output: int) -> None:
        with os.fdopen(output, "rb", buffering=0) as pipe:
            while chunk := pipe.read(1 << 16):
                text = self._tail + self._mask.feed(chunk)
                self._tail = text[-LOG_BYTES:]
                self.has_begun |= _BEGUN.encode() in chunk
                if _RETURNED.encode() in chunk:
                    self.returned_at = time.monotonic()

    @property
    def log(self) -> str:
        lines = plain(self._tail.decode(errors="replace")).split("\n")
        return "\n".join(line for line in lines if line not in (STARTED, _BEGUN, _RETURNED))

    def fault(self, what: str) -> Unbuildable:
        name = " ".join((self.service.image or self.service.run or "").split())[:100]
        reason = f"The service `{name.replace('`', '')}` {what}"
        return Unbuildable(BuildResult("setup", reason, log=self.log))

    def check_limits(self) -> None:
        if limit := self._running.excess():
            raise self.fault(explanation(limit, self._runner.settings, 0))

    def check_alive(self, when: str) -> None:
        if (status := self._running.status()) is not None:
            self._reader.join(2)
            self._tail += self._mask.rest()
            raise self.fault(f"ended with status {status} {when}. {_FIX}")


class Session:
    def __init__(self, runner: Runner, servers: Sequence[_Server] = ()) -> None:
        self._servers, self._outer, self._count_at = servers, runner.checkpoint, 0.0
        self.runner = replace(runner, checkpoint=self._checkpoint)

    def _checkpoint(self) -> None:
        self._outer()
        if self._servers and time.monotonic() >= self._count_at:
            for server in self._servers:
                server.check_limits()
            self._count_at = time.monotonic() + COUNT_EVERY

    def check_alive(self) -> None:
        """Tests that have lost their database say nothing about the code. Raises Unbuildable."""
        for server in self._servers:
            server.check_alive("during the build")


@contextmanager
def running(runner: Runner, services: Sequence[Service], seconds: float) -> Iterator[Session]:
    """Start them in order, each once the one before is ready. Raises Unbuildable."""
    if not services:
        yield Session(runner)
        return
    services = [_as_run_here(service, runner) for service in services]
    lifetime = seconds + START_SECONDS * len(services)
    with ExitStack() as held:
        shared = runner.sandbox.loopback(runner.root, services, lifetime, runner.checkpoint)
        runner = replace(runner, loopback=held.enter_context(shared))
        servers = []
        for service in services:
            servers.append(server := _start(service, runner, lifetime, held))
            _await(server, runner, min(seconds, START_SECONDS))
        yield Session(runner, servers)


def _as_run_here(service: Service, runner: Runner) -> Service:
    if service.image and runner.sandbox.runs_images:
        return replace(service, run=None)
    if service.run is None:
        reason = (
            f"The service `{service.image}` is an image, and this worker's sandbox runs none. "
            "In .github/mikado.yml, give it `run:` and the command that starts it in place of "
            "`image:`, or ask the operator for MIKADO_SANDBOX=container."
        )
        raise Unbuildable(BuildResult("setup", reason))
    return replace(service, image=None)


def _start(service: Service, runner: Runner, lifetime: float, held: ExitStack) -> _Server:
    command = ["sh", "-c", _SERVE, "sh", *strict(service.run or "true")]
    reader, writer = os.pipe()
    with ExitStack() as opened:
        opened.callback(os.close, reader)
        with ExitStack() as passed:
            passed.callback(os.close, writer)
            started = opened.enter_context(runner.starting(service, command, lifetime, writer))
            held.callback(started.stop)
        server = _Server(service, started, reader, runner)
        if not _until(lambda: server.has_begun, server, runner, START_SECONDS):
            raise server.fault("did not start. Retry.")
    return server


def _await(server: _Server, runner: Runner, seconds: float) -> None:
    port = server.service.port
    silent = f"did not listen on port {port}"

    def checkpoint() -> None:
        runner.checkpoint()
        server.check_alive(f"before it listened on port {port}")
        if server.returned_at and time.monotonic() > server.returned_at + DETACH_SECONDS:
            raise server.fault(f"returned, and {silent}. {_FIX}")

    probe = ["sh", "-c", _AWAIT_PORT, "sh", f"{port:04X}", str(port)]
    ending = replace(runner, checkpoint=checkpoint).run(probe, seconds, Access(), io.BytesIO())
    if ending.status != 0:
        raise server.fault(f"{silent} within {seconds:g} seconds. {_FIX}")
    if not _until(lambda: not any(_POSTGRESQL.findall(server.log)[-1:]), server, runner, seconds):
        raise server.fault(f"was not ready within {seconds:g} seconds. {_FIX}")
    if "pg_ctl" in (server.service.run or ""):  # it returns, and `createdb` tends to follow
        _until(lambda: server.returned_at is not None, server, runner, DETACH_SECONDS)


def _until(is_done: Callable[[], bool], server: _Server, runner: Runner, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not is_done():
        runner.checkpoint()
        server.check_alive("as it started")
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True
