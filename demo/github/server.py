"""The HTTP server: keep-alive, and one thread per connection, so a held request holds no other."""

import contextlib
import socket
import socketserver
import sys
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from typing import IO, Any, cast
from urllib.parse import parse_qsl, unquote, urlsplit

from werkzeug.serving import DechunkedInput

from demo.github.wire import HANG_UP, Answer, Request


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = True
    request_queue_size = 512

    def __init__(self, port: int, respond: Callable[[Request], Answer]) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.respond = respond
        self.connections: set[socket.socket] = set()
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self._closing = False
        self._thread = threading.Thread(target=self._accept, name="github", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing = True
        with contextlib.suppress(OSError):  # wakes the accepting thread, which then ends
            socket.create_connection(self.socket.getsockname()).close()
        self._thread.join()
        self.server_close()
        for connection in list(self.connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # a client that dies is no fault of ours
            super().handle_error(request, client_address)

    def _accept(self) -> None:
        while not self._closing:
            self.handle_request()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1
    server: Server

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are recorded as values instead."""

    def _serve(self) -> None:
        if self.headers.get("Transfer-Encoding") == "chunked":
            body = DechunkedInput(cast(IO[bytes], self.rfile)).readall()
        else:
            length = int(self.headers.get("Content-Length", 0))
            body = self.rfile.read(length)
            if len(body) < length:
                raise ConnectionAbortedError
        target = urlsplit(self.path)
        query = dict(parse_qsl(target.query, keep_blank_values=True))
        answer = self.server.respond(
            Request(self.command, unquote(target.path), query, self.headers, body)
        )
        if answer.status == HANG_UP.status:
            self.close_connection = True
            return
        content = answer.encoded()
        self.send_response(answer.status)
        headers = {"Content-Type": "application/json; charset=utf-8", **answer.headers}
        for name, value in (headers | {"Content-Length": str(len(content))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _serve
