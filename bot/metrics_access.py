"""Who may read `/metrics`: whoever has its token, or without one a neighbour who asks directly."""

import hmac
import ipaddress
import re

from flask import Request

from worker.addresses import is_local
from worker.settings import Settings

_ADDED_BY_PROXIES = re.compile(r"forward|^via$|(?:real|client|connecting)-ip$|^tailscale-", re.I)


def may_read(request: Request, settings: Settings) -> bool:
    if settings.metrics_token:
        wanted = f"Bearer {settings.metrics_token.get_secret_value()}"
        given = request.headers.get("Authorization", "")
        return hmac.compare_digest(given.encode(), wanted.encode())
    peer = ipaddress.ip_address(request.remote_addr or "127.0.0.1")
    return not (peer.is_global or _is_forwarded(request))


def _is_forwarded(request: Request) -> bool:
    # A bare `proxy_pass` of nginx adds no header, but speaks HTTP/1.0. A plain TCP tunnel adds
    # nothing either, but leaves the public name in `Host`, without this server's port.
    names_our_port = request.host.endswith(f":{request.environ['SERVER_PORT']}")
    return (
        any(_ADDED_BY_PROXIES.search(name) for name, _ in request.headers)
        or request.environ["SERVER_PROTOCOL"] == "HTTP/1.0"
        or not (names_our_port or is_local(f"//{request.host}"))
    )
