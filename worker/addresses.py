"""Web addresses as operators type them, and GitHub's two."""

import ipaddress
import re
from urllib.parse import urlsplit

HOST_AND_PORT = r"(?:[\w.-]+|\[[0-9a-f:]+\])(?::[1-9]\d{0,4})?"


def web_address(url: str) -> str:
    """The address in its usual spelling, without a final slash."""
    found = re.fullmatch(rf"(https?://{HOST_AND_PORT})(/[\w./~%-]*)?", url.strip(), re.I | re.A)
    if not found:
        raise ValueError("must be an address such as https://example.com")
    urlsplit(found[1]).port  # noqa: B018 (raises past 65535)
    return found[1].lower() + (found[2] or "").rstrip("/")


def is_hosted(url: str) -> bool:
    """Whether GitHub itself runs it, unlike an Enterprise Server."""
    return f".{urlsplit(url).hostname}".endswith((".github.com", ".ghe.com"))


def is_local(url: str) -> bool:
    """Whether its host is one that only this machine or its network knows."""
    host = urlsplit(url).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".local", ".internal", ".svc"))


def api_url_of(github_url: str) -> str:
    hosted = is_hosted(github_url)
    return github_url.replace("://", "://api.", 1) if hosted else f"{github_url}/api/v3"


def github_address(url: str) -> str:
    url = web_address(url).replace("://www.github.com", "://github.com")
    parts = urlsplit(url)
    if parts.path.endswith("/api/v3") or (is_hosted(url) and (parts.path or "://api." in url)):
        raise ValueError("must be the address of GitHub's home page, such as https://github.com")
    return url
