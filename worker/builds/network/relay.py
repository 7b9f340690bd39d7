"""Serving one connection from a sandbox: as a tunnel, or one HTTP request at a time."""

import socket
import ssl
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from worker.builds.masking import Mask
from worker.builds.network.hosts import Host, parse_host
from worker.builds.network.keys import KEY_HEADERS, Key, impersonate
from worker.builds.network.outbound import Outbound, Proxy, Refused

_CHUNK = 256 * 1024
_PER_HOP = {"connection", "keep-alive", "te", "transfer-encoding", "upgrade", "expect"}
_PER_HOP |= {"proxy-connection", "proxy-authorization", "proxy-authenticate"}


class Relay:
    def __init__(self, outbound: Outbound, keys: Sequence[Key]) -> None:
        self.outbound, self.keys = outbound, keys
        self.schemes = {host: scheme for key in keys for host, scheme in key.servers.items()}
        secured = {host.name for host, scheme in self.schemes.items() if scheme == "https"}
        self._tls: ssl.SSLContext | None
        self._tls, self.authority = impersonate(secured) if secured else (None, b"")
        self._open: set[socket.socket] | None = set()
        self._lock = threading.Lock()

    def close(self) -> None:
        with self._lock:
            for connection in self._open or ():
                _shut(connection, socket.SHUT_RDWR)
            self._open = None

    @contextmanager
    def held(self, connection: socket.socket) -> Iterator[socket.socket]:
        """Closes it at the end, and lets `close` wake whoever waits on it."""
        with connection:
            with self._lock:
                if self._open is None:
                    raise ConnectionAbortedError
                self._open.add(connection)
            try:
                yield connection
            finally:
                with self._lock:
                    (self._open or set()).discard(connection)

    def serve(self, client: socket.socket, host: Host | None) -> None:
        """`host` is where the client thinks it has connected, or None for the proxy."""
        with suppress(OSError, ValueError, HTTPException), self.held(client):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if host is None:
                _Request(self, client, None)
            elif host in self.schemes:
                self.serve_with_keys(client, host)
            else:
                with self.held(self.outbound.connect(host)) as server:
                    _join(client, server)

    def serve_with_keys(self, client: socket.socket, host: Host) -> None:
        if self._tls and self.schemes[host] == "https":
            with self._tls.wrap_socket(client.dup(), server_side=True) as secured:
                _Request(self, secured, host)
        else:
            _Request(self, client, host)


class _Request(BaseHTTPRequestHandler):
    """One request. Every one is checked, so no connection is kept for a second."""

    protocol_version = "HTTP/1.1"
    rbufsize = 0  # what follows a CONNECT belongs to the tunnel

    def __init__(self, relay: Relay, client: socket.socket, host: Host | None) -> None:
        self._relay, self._host, self._answered = relay, host, False
        super().__init__(client, ("", 0), None)  # type: ignore[arg-type]

    def log_message(self, format: str, *args: object) -> None:
        """Addresses can hold passwords."""

    def _serve(self) -> None:
        self.close_connection = True
        try:
            if self.command == "CONNECT":
                self._connect(parse_host(self.path, 443))
            else:
                self._forward()
        except (OSError, ValueError, HTTPException) as error:
            if not self._answered:
                refused = isinstance(error, Refused)
                status = HTTPStatus.FORBIDDEN if refused else HTTPStatus.BAD_GATEWAY
                self.send_error(status, str(error) if refused else None)

    do_CONNECT = do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _serve

    def _connect(self, host: Host) -> None:
        if self._host is not None:
            raise ValueError("only the proxy makes tunnels")
        if host in self._relay.schemes:
            self._begin(HTTPStatus.OK, [])
            self._relay.serve_with_keys(self.connection, host)
            return
        with self._relay.held(self._relay.outbound.connect(host)) as server:
            self._begin(HTTPStatus.OK, [])
            _join(self.connection, server)

    def _forward(self) -> None:
        relay, url = self._relay, urlsplit(self.path)
        if self._host is None and url.scheme != "http":
            raise ValueError("a proxy needs an absolute http address")
        host = self._host or parse_host(url.netloc.rpartition("@")[2], 80)
        secured = relay.schemes.get(host) == "https"
        keys = [key for key in relay.keys if host in key.servers]
        target = (url.path or "/") + (f"?{url.query}" if url.query else "")
        if not target.startswith("/"):
            raise ValueError("not a path")
        route = relay.outbound.route(host)
        authority = str(Host(host.name) if host.port == (443 if secured else 80) else host)
        headers = [("Host", authority), ("Connection", "close"), *self._headers(keys)]
        if isinstance(route, Proxy) and not secured:
            target = f"http://{authority}{target}"
            headers += route.headers.items()
        with (
            relay.held(relay.outbound.follow(host, route, tunnel=secured)) as connection,
            closing(HTTPConnection(host.name)) as server,
        ):
            server.sock = connection.dup()
            if secured:
                trusted = ssl.create_default_context()
                server.sock = trusted.wrap_socket(server.sock, server_hostname=host.name)
            self._ask(server, target, headers)
            with server.getresponse() as answer:
                if answer.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                    relay.outbound.failed.add(host)
                self._pass_on(answer, Mask(key.value for key in keys))

    def _headers(self, keys: Sequence[Key]) -> Iterator[tuple[str, str]]:
        # An answer must come whole and uncompressed, for a key in it to be masked.
        dropped = _PER_HOP | {"host", "content-length"}
        dropped |= {"accept-encoding", "range"} if keys else set()
        for name, value in self.headers.items():
            for key in keys if name.lower() in KEY_HEADERS else ():
                if key.stand_in in value.split()[-1:]:
                    value = "Bearer " * value.lower().startswith("bearer ") + key.value
            if name.lower() not in dropped:
                yield name, value

    def _ask(self, server: HTTPConnection, target: str, headers: list[tuple[str, str]]) -> None:
        chunked = "Transfer-Encoding" in self.headers
        length = int(self.headers.get("Content-Length", 0))
        server.putrequest(self.command, target, skip_host=True, skip_accept_encoding=True)
        if chunked:
            server.putheader("Transfer-Encoding", "chunked")
        elif "Content-Length" in self.headers:
            server.putheader("Content-Length", str(length))
        for name, value in headers:
            server.putheader(name, value)
        server.endheaders(
            self._chunks() if chunked else self._bytes(length), encode_chunked=chunked
        )

    def _bytes(self, length: int) -> Iterator[bytes]:
        while length > 0 and (piece := self.rfile.read(min(length, _CHUNK))):
            length -= len(piece)
            yield piece

    def _chunks(self) -> Iterator[bytes]:
        while length := int(self.rfile.readline(200).partition(b";")[0], 16):
            yield from self._bytes(length)
            self.rfile.readline(2)
        self.rfile.readline(2)

    def _pass_on(self, answer: HTTPResponse, mask: Mask) -> None:
        """Without a length, the answer goes in chunks, so that a torn one shows as torn."""
        chunked = answer.length is None or bool(mask and answer.length)
        dropped = _PER_HOP | ({"content-length"} if chunked else set())
        headers = [(n, mask.text(v)) for n, v in answer.getheaders() if n.lower() not in dropped]
        chunked &= self.request_version == "HTTP/1.1"
        headers += [("Connection", "close"), *[("Transfer-Encoding", "chunked")] * chunked]
        self._begin(answer.status, headers)
        for piece in filter(None, mask.stream(iter(lambda: answer.read1(_CHUNK), b""))):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece) if chunked else piece)
        if chunked and not answer.length:
            self.wfile.write(b"0\r\n\r\n")

    def _begin(self, status: int, headers: list[tuple[str, str]]) -> None:
        self._answered = True
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()


def _join(client: socket.socket, server: socket.socket) -> None:
    sending = threading.Thread(target=_copy, args=[client, server], daemon=True)
    sending.start()
    _copy(server, client)
    sending.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    try:
        while piece := source.recv(_CHUNK):
            target.sendall(piece)
    except OSError:
        _shut(target, socket.SHUT_RD)
    _shut(target, socket.SHUT_WR)


def _shut(connection: socket.socket, how: int) -> None:
    with suppress(OSError):
        connection.shutdown(how)
