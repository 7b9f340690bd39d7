"""Whoever can write to Redis can forge a green build, so other machines must need a password."""

import ipaddress
import socket
from typing import Any, cast

import redis
from redis.connection import parse_url

FIX = "Set its requirepass, and add that to MIKADO_REDIS_URL: redis://:password@host:6379/0"
_LOGIN = ("username", "password", "ssl_certfile", "ssl_keyfile")


def exposure(url: str) -> str | None:
    """How other machines can use it without a password. Raises RedisError if it does not answer."""
    options: dict[str, Any] = parse_url(url)  # type: ignore[no-untyped-call]
    has_login, host = "password" in options or "ssl_certfile" in options, options["host"]
    if not (has_login or _is_loopback(host)):
        return f"MIKADO_REDIS_URL has no password, and other machines can reach {host}."
    anonymous = {name: value for name, value in options.items() if name not in _LOGIN}
    anonymous |= {"socket_timeout": 2, "socket_connect_timeout": 1}
    with redis.Redis.from_pool(redis.ConnectionPool(**anonymous)) as stranger:
        try:
            stranger.ping()
        except (redis.AuthenticationError, redis.ResponseError):
            return None
        except redis.ConnectionError:
            if "ssl_certfile" in options:  # it hangs up on a client without a certificate
                return None
            raise
        if not _is_loopback(host) or _listens_to_others(stranger):
            return "The Redis at MIKADO_REDIS_URL lets other machines in without a password."
    return None


def _listens_to_others(client: redis.Redis) -> bool:
    try:
        bind, protected = (
            cast(dict[str, str], client.config_get(name))[name]
            for name in ("bind", "protected-mode")
        )
        version = client.info("server")["redis_version"]
    except (redis.ResponseError, KeyError):  # it will not say, so it may
        return True
    # Protected mode turns other machines away. Before Redis 7, any `bind` ended that.
    if protected == "yes" and (not bind or int(str(version).partition(".")[0]) >= 7):
        return False
    return not bind or not all(_is_loopback(address.lstrip("-")) for address in bind.split())


def _is_loopback(host: str) -> bool:
    try:
        found = [] if "*" in host else socket.getaddrinfo(host, None)
    except (OSError, UnicodeError):
        return False
    return bool(found) and all(ipaddress.ip_address(each[4][0]).is_loopback for each in found)
