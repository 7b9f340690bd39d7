"""The sandbox's name server.

Each name gets a loopback address of its own. So the address at which a connection arrives tells
which name was meant, even from a tool that knows nothing of proxies.
"""

import struct
import threading
from collections.abc import Callable
from ipaddress import IPv4Address

from worker.builds.network.hosts import Host, literal, parse_host

_FIRST, _MOST = IPv4Address("127.77.0.1"), 4096
_HEADER = struct.Struct("!2s5H")
_A = b"\0\1\0\1"  # the type and the class of a question for an IPv4 address
_ANSWER, _NO_SUCH_NAME = 0x8180, 3


class Names:
    def __init__(self) -> None:
        self._addresses = {"localhost": "127.0.0.1"}
        self._names: dict[str, str] = {}
        self._lock = threading.Lock()

    def address(self, name: str) -> str:
        """Where the sandbox finds a name. An address stays as it is written."""
        if literal(name):
            return name
        with self._lock:
            if name not in self._addresses:
                if len(self._names) >= _MOST:
                    raise OSError("too many names")
                self._addresses[name] = str(_FIRST + len(self._names))
                self._names[self._addresses[name]] = name
            return self._addresses[name]

    def name(self, address: str) -> str:
        return self._names.get(address, address)

    def answer(self, query: bytes, check: Callable[[Host], object]) -> bytes | None:
        """`check` raises OSError for a name that leads nowhere. A torn query gets no answer."""
        labels, at = [], _HEADER.size
        while at < len(query) and 0 < query[at] < 64:
            labels.append(query[at + 1 : at + 1 + query[at]].decode("latin-1"))
            at += 1 + query[at]
        if len(query) < at + 5 or query[at]:
            return None
        question, flags, record = query[_HEADER.size : at + 5], _ANSWER, b""
        try:
            if question.endswith(_A):
                name = parse_host(".".join(labels)).name
                if name != "localhost":
                    check(Host(name))
                address = IPv4Address(self.address(name)).packed
                record = b"\xc0\x0c" + _A + struct.pack("!IH", 3600, len(address)) + address
        except (OSError, ValueError):
            flags |= _NO_SUCH_NAME
        return _HEADER.pack(query[:2], flags, 1, bool(record), 0, 0) + question + record
