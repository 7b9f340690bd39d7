"""The ways in which the outside world fails, by what can be done about it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

_TOKEN = re.compile(
    r"gh[supor]_[A-Za-z0-9._-]+|(?i:authorization: *)\S+ +\S+|(?<=://)[^/\s]*@"
    r"|eC1hY2Nlc3MtdG9rZW46[A-Za-z0-9+/=]+"  # x-access-token:… as git sends it, in base64
)


def redact(text: str) -> str:
    return _TOKEN.sub("[redacted]", text)


def is_disk_full(error: Exception) -> bool:
    """By its words, as git passes on no more than those."""
    return bool(re.search("No space left on device|Disk quota exceeded", str(error)))


class TryLater(Exception):
    """GitHub is unwell or asks us to wait. Whether the request took effect is unknown."""

    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(redact(reason))
        self.seconds = seconds


class Unauthorised(TryLater):
    """The token was not accepted. A new one often is not, for a few seconds."""


class Denied(Exception):
    """GitHub understood and said no. Asking again will not help."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(redact(reason))
        self.status = status


class Locked(Denied):
    """The conversation is locked: writers can still comment, but an App cannot."""


@contextmanager
def unless_denied(*statuses: int) -> Iterator[None]:
    """Ends the block quietly if GitHub answers with one of those, as for what is not there."""
    try:
        yield
    except Denied as denied:
        if denied.status not in statuses or isinstance(denied, Locked):
            raise
