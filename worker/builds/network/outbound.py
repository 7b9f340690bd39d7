"""Connections made on a sandbox's behalf. Each goes to the very address that was checked."""

import base64
import socket
from collections.abc import Iterable, Mapping
from http.client import HTTPException, HTTPResponse
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from worker.builds.network.hosts import Host, Network, is_private, own_networks

CONNECT_SECONDS = 20
_LOCAL_NAMES = (".localhost", ".local", ".internal", ".home.arpa")


class Refused(OSError):
    """The destination is private, and the operator has not listed it."""


class Proxy(NamedTuple):
    """The operator's own HTTP proxy. Its password stays in the worker."""

    address: tuple[str, int]
    headers: dict[str, str]


def proxy_at(url: str) -> Proxy | None:
    """None for what is not a plain HTTP proxy."""
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        address = parts.hostname or "", parts.port or 80
    except ValueError:
        return None
    login = base64.b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode())
    headers = {"Proxy-Authorization": f"Basic {login.decode()}"} if parts.username else {}
    return Proxy(address, headers) if parts.scheme == "http" and parts.hostname else None


class Outbound:
    def __init__(
        self, listed: Iterable[Host], proxies: Mapping[str, str], own: Iterable[Network] = ()
    ) -> None:
        """`proxies` has the keys http, https, all and no. `own` adds to this machine's networks."""
        self.listed = tuple(listed)
        self._proxies = proxies
        self._own = [*own, *own_networks()]
        self.refused: set[Host] = set()
        self.failed: set[Host] = set()

    def route(self, host: Host) -> Proxy | list[str]:
        """The proxy or the addresses through which a host is reached. Raises OSError."""
        url = self._proxies.get("http" if host.port == 80 else "https") or self._proxies.get("all")
        proxy = None
        if url and not proxy_bypass_environment(str(host), self._proxies):
            proxy = proxy_at(url)
        try:
            found = socket.getaddrinfo(host.name, host.port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError) as error:
            is_local = "." not in host.name or host.name.endswith(_LOCAL_NAMES)
            if proxy and (self._is_listed(host.name, host.port) or not is_local):
                return proxy  # on some networks only the proxy can look up names
            if not is_local:  # many tools look up the sandbox's own name
                self.failed.add(host)
            raise OSError(f"{host.name} could not be looked up") from error
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        public = [one for one in addresses if not is_private(ip_address(one), self._own)]
        if proxy and public == addresses:
            return proxy
        if self._is_listed(host.name, host.port):
            return addresses
        if allowed := [a for a in addresses if a in public or self._is_listed(a, host.port)]:
            return allowed
        self.refused.add(host)
        raise Refused(f"{host} is private, and not in MIKADO_SETUP_HOSTS")

    def connect(self, host: Host) -> socket.socket:
        return self.follow(host, self.route(host))

    def follow(self, host: Host, route: Proxy | list[str], *, tunnel: bool = True) -> socket.socket:
        """Without `tunnel`, a route through a proxy ends at the proxy."""
        places = [route.address] if isinstance(route, Proxy) else [(a, host.port) for a in route]
        for address, port in places:
            try:
                connection = socket.create_connection((address, port or 0), CONNECT_SECONDS)
            except OSError:
                continue
            if tunnel and isinstance(route, Proxy) and not _tunnel(connection, host, route):
                connection.close()
                break
            connection.settimeout(None)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return connection
        self.failed.add(host)
        raise OSError(f"{host} does not answer")

    def _is_listed(self, name: str, port: int | None) -> bool:
        names = ("localhost", "127.0.0.1") if name == "127.0.0.1" else (name,)
        return any(host.covers(name, port) for host in self.listed for name in names)


def _tunnel(connection: socket.socket, host: Host, proxy: Proxy) -> bool:
    headers = "".join(f"{name}: {value}\r\n" for name, value in proxy.headers.items())
    try:
        connection.sendall(f"CONNECT {host} HTTP/1.1\r\nHost: {host}\r\n{headers}\r\n".encode())
        with HTTPResponse(connection, method="CONNECT") as answer:
            # Unbuffered, since what follows may be the server's greeting.
            answer.fp = answer.fp.detach()  # type: ignore[assignment]
            answer.begin()
            return answer.status == 200
    except (OSError, HTTPException):
        return False
