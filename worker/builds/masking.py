"""Keeping the values of the operator's variables out of logs, reports and answers."""

import base64
import html
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, unquote

MASK = "[secret]"
SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH(?!OR(_|$))", re.IGNORECASE)
# Shorter values, such as `true` or `1`, are switches that any honest log may contain.
_SHORTEST, _SHORTEST_CREDENTIAL = 8, 4
_LOGIN = re.compile(r"://([^\s/]+)@")


def credentials(variables: Mapping[str, str]) -> set[str]:
    """What is surely secret: by its variable's name, or as the password or token in a URL."""
    found = {value for name, value in variables.items() if SECRET_NAME.search(name)}
    for login in _LOGIN.findall("\n".join(variables.values())):
        user, _, password = login.partition(":")
        found |= {password, unquote(password), _base64(unquote(login))}
        if not password or password == "x-oauth-basic":
            found |= {user, _base64(f"{unquote(user)}:{password}")}
    return _lines(found, _SHORTEST_CREDENTIAL) - {"true", "false", "True", "False"}


def secrets(variables: Mapping[str, str]) -> set[str]:
    """Every value, also in the spellings in which tools commonly print one."""
    values = _lines(variables.values(), _SHORTEST) | credentials(variables)
    spellings = (_base64, html.escape, lambda v: quote(v, safe=""), lambda v: json.dumps(v)[1:-1])
    return values | {spell(value) for value in values if value.isprintable() for spell in spellings}


def _lines(values: Iterable[str], shortest: int) -> set[str]:
    """Line by line, because logs and diffs put something before each."""
    lines = {line.strip() for value in values for line in value.splitlines()}
    return {line for line in lines if len(line) >= shortest}


def _base64(text: str) -> str:
    return base64.b64encode(os.fsencode(text)).decode().rstrip("=")


class Mask:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = sorted(map(os.fsencode, filter(None, secrets)), key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, self._secrets)) or b"(?!)")
        self._held = b""

    def __bool__(self) -> bool:
        return bool(self._secrets)

    def data(self, data: bytes) -> bytes:
        return self._pattern.sub(MASK.encode(), data) if self else data

    def text(self, text: str) -> str:
        return self.data(text.encode(errors="replace")).decode() if self else text

    def feed(self, piece: bytes) -> bytes:
        """The next piece of a stream, less an end that may be the beginning of a secret."""
        if not self:
            return piece
        data = self._held + piece
        starts = range(max(0, len(data) - len(self._secrets[0]) + 1), len(data))
        open_ended = (at for at in starts if any(s.startswith(data[at:]) for s in self._secrets))
        cut = next(open_ended, len(data))
        for found in self._pattern.finditer(data):
            if found.start() < cut < found.end():
                cut = found.start()
        self._held = data[cut:]
        return self.data(data[:cut])

    def rest(self) -> bytes:
        held, self._held = self._held, b""
        return self.data(held)

    def stream(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        yield from map(self.feed, pieces)
        yield self.rest()
