"""The worker's end of one command's network.

The sandbox has only a loopback. The worker listens there as a name server, as an HTTP proxy, on
the usual ports of every name, and at the listed hosts' own addresses. Nothing else leads out.
"""

import json
import os
import selectors
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from worker.builds.network.hosts import Host, literal
from worker.builds.network.keys import Key
from worker.builds.network.names import Names
from worker.builds.network.outbound import Outbound
from worker.builds.network.relay import Relay

LISTEN = Path(__file__).with_name("listen.py").read_text(encoding="utf-8")
RESOLV_CONF = "nameserver 127.0.0.1\noptions timeout:20\n"
_PROXY = ("127.0.0.3", 61080)  # above the ports that the kernel hands out
_USUAL_PORTS = (22, 80, 443, 9418)
_MOST_AT_ONCE = 200  # connections; more wait their turn
_MOST_LISTENERS = 253  # that one message can carry

Enter = Callable[[Path, str], None]
"""Runs LISTEN in the sandbox's network, with a handover socket and places. Raises NoNetwork."""


class NoNetwork(Exception):
    """Why the worker cannot listen in the sandbox, and what the operator can do."""


class Gateway:
    def __init__(self, outbound: Outbound, keys: Sequence[Key]) -> None:
        self._outbound, self._names, self._relay = outbound, Names(), Relay(outbound, keys)
        self.authority = self._relay.authority  # for the sandbox to trust, if there are keys
        self.fault = ""
        kinds = socket.SOCK_STREAM, socket.SOCK_DGRAM  # idle connections must not hold up lookups
        self._room = {kind: threading.Semaphore(_MOST_AT_ONCE) for kind in kinds}
        self._closed = threading.Event()
        self._cleanup = ExitStack()

    def variables(self) -> dict[str, str]:
        """The proxy reaches every port, for the tools that heed it."""
        whole = {host.name for host in self._outbound.listed if host.port is None}
        direct = [name for name in ("localhost", "127.0.0.1", "::1") if name not in whole]
        variables = dict.fromkeys(("http_proxy", "https_proxy"), "http://{}:{}".format(*_PROXY))
        variables["no_proxy"] = ",".join(direct)
        return variables | {name.upper(): value for name, value in variables.items()}

    def open(self, enter: Enter, folder: Path) -> None:
        """Start serving, or leave the reason in `fault`. No sandbox may see `folder`."""
        try:
            sockets = self._listeners(enter, folder / "handover")
        except NoNetwork as fault:
            self.fault = str(fault)
            return
        waking, woken = socket.socketpair()
        serving = threading.Thread(target=self._serve, args=[sockets, woken], daemon=True)
        serving.start()
        for connection in (*sockets, woken):
            self._cleanup.enter_context(connection)
        self._cleanup.callback(serving.join)
        self._cleanup.enter_context(waking)

    def close(self) -> None:
        self._closed.set()
        self._relay.close()
        self._cleanup.close()

    @property
    def was_unsteady(self) -> bool:
        """Whether something that the command asked for may be there another time."""
        return bool(self.fault or self._outbound.failed)

    def remarks(self) -> list[str]:
        """What may explain a failure."""
        refused, failed = (
            ", ".join(sorted(map(str, hosts.copy()))[:5])
            for hosts in (self._outbound.refused, self._outbound.failed)
        )
        remarks = [
            self.fault and f"This step had no network. {self.fault}",
            refused
            and f"Not reached, being private: {refused}. The bot's operator can list such a host "
            "in MIKADO_SETUP_HOSTS.",
            failed and f"No good answer from: {failed}.",
        ]
        return list(filter(None, remarks))

    def _places(self) -> list[tuple[str, int]]:
        places = [_PROXY, *(("0.0.0.0", port) for port in _USUAL_PORTS)]
        for host in self._outbound.listed:
            address = self._names.address(host.name)
            if ":" in address:
                places += [(address, port) for port in ([host.port] if host.port else _USUAL_PORTS)]
            elif host.port and host.port not in _USUAL_PORTS:
                places.append((address, host.port))
            elif literal(host.name):
                places.append((address, 0))  # the usual ports need only the address itself
        return list(dict.fromkeys(places))

    def _listeners(self, enter: Enter, path: Path) -> list[socket.socket]:
        path.unlink(missing_ok=True)
        with socket.socket(socket.AF_UNIX) as handover, ExitStack() as cleanup:
            folder = os.open(path.parent, os.O_RDONLY)
            cleanup.callback(os.close, folder)
            cleanup.callback(path.unlink, missing_ok=True)
            try:
                handover.bind(f"/proc/self/fd/{folder}/{path.name}")  # a whole path may not fit
                path.chmod(0o666)  # a container's root is not the worker's user
                handover.listen()
                enter(path, json.dumps(self._places()))
                handover.setblocking(False)
                with handover.accept()[0] as helper:
                    descriptors = socket.recv_fds(helper, 1, _MOST_LISTENERS)[1]
            except OSError as error:
                raise NoNetwork(
                    f"The worker could not listen in the sandbox ({error.strerror}). It must run "
                    "on the same Linux as its builds: with Docker Desktop, use Compose."
                ) from error
        return [socket.socket(fileno=descriptor) for descriptor in descriptors]

    def _serve(self, sockets: list[socket.socket], woken: socket.socket) -> None:
        with selectors.DefaultSelector() as selector:
            for listener in (*sockets, woken):
                listener.setblocking(False)
                selector.register(listener, selectors.EVENT_READ, listener)
            while not self._closed.is_set():
                ready = [key.data for key, _ in selector.select() if key.data is not woken]
                if not sum(map(self._take, ready)):
                    self._closed.wait(0.005)

    def _take(self, listener: socket.socket) -> bool:
        """Serve what has arrived in a thread, if there is room."""
        room = self._room[listener.type]

        def run(serve: Callable[[], None]) -> None:
            with suppress(OSError):
                serve()
            room.release()

        if not room.acquire(blocking=False):
            return False
        try:
            threading.Thread(target=run, args=[self._arrival(listener)], daemon=True).start()
        except (OSError, RuntimeError):  # out of descriptors or threads, for now
            room.release()
            return False
        return True

    def _arrival(self, listener: socket.socket) -> Callable[[], None]:
        if listener.type == socket.SOCK_DGRAM:
            query, asker = listener.recvfrom(512)

            def answer() -> None:
                if reply := self._names.answer(query, self._outbound.route):
                    listener.sendto(reply, asker)

            return answer
        client = listener.accept()[0]
        address, port = client.getsockname()[:2]
        name = self._names.name(address)
        if name == "127.0.0.1" and Host("localhost", port) in self._outbound.listed:
            name = "localhost"
        return lambda: self._relay.serve(
            client, None if (address, port) == _PROXY else Host(name, port)
        )
