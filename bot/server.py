"""The HTTP server. Webhooks are answered ahead of Flask, which costs more than their work does."""

import asyncio
import socket
import threading
from http import HTTPStatus
from tempfile import SpooledTemporaryFile
from typing import Any

import uvicorn
from a2wsgi import WSGIMiddleware
from a2wsgi.asgi_typing import Receive, Scope, Send
from flask import Flask
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from bot.webhook import MAX_PAYLOAD, Answer, Delivery, Receiver

MAX_CONNECTIONS = 200
MAX_HEADERS = 256 * 1024
CONNECTION_SECONDS = 120
_IN_MEMORY = 512 * 1024  # of a body, until it has all come
_TOO_LARGE = "GitHub sends nothing this large.", HTTPStatus.REQUEST_ENTITY_TOO_LARGE


class _Connection(HttpToolsProtocol):
    """One request, with the limits that uvicorn leaves to a proxy. There may be none."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._received = 0
        seconds = CONNECTION_SECONDS if len(self.connections) <= MAX_CONNECTIONS else 1
        self._expiry = self.loop.call_later(seconds, transport.abort)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._received += len(data)
        if self.cycle is None and self._received > MAX_HEADERS:
            self.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._expiry.cancel()
        super().connection_lost(exc)


async def _answer(receiver: Receiver, headers: dict[bytes, bytes], receive: Receive) -> Answer:
    if int(headers.get(b"content-length", 0)) > MAX_PAYLOAD:
        return _TOO_LARGE
    with SpooledTemporaryFile(_IN_MEMORY) as body:
        message: Any = {"more_body": True}
        while message.get("more_body"):
            message = await receive()
            body.write(message.get("body", b""))
            if body.tell() > MAX_PAYLOAD:
                return _TOO_LARGE
        body.seek(0)
        names = b"x-github-event", b"x-github-delivery", b"x-hub-signature-256"
        event, id, signature = (headers.get(name, b"").decode("latin-1") for name in names)
        return await receiver.receive(Delivery(event, id, signature, body.read()))


def start(host: str, port: int, receiver: Receiver, pages: Flask) -> None:
    """Listen on each of the host's addresses, and serve in a thread."""
    others = WSGIMiddleware(pages)  # type: ignore[arg-type]

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or (scope["method"], scope["path"]) != ("POST", "/webhook"):
            return await others(scope, receive, send)
        text, status = await _answer(receiver, dict(scope["headers"]), receive)
        body = f"{text}\n".encode()
        headers = [(b"content-type", b"text/plain"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": status.value, "headers": headers})
        return await send({"type": "http.response.body", "body": body})

    found = {(one[0], one[4][0]) for one in socket.getaddrinfo(host, None)}
    sockets = [socket.create_server((address, port), family=family) for family, address in found]
    config = uvicorn.Config(
        route,
        http=_Connection,
        loop="uvloop",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,  # nothing trusts them, but /metrics looks for them
        headers=[("server", "mikado-bot"), ("connection", "close")],
    )
    server = uvicorn.Server(config)
    threading.Thread(target=server.run, args=[sockets], name="web", daemon=True).start()
