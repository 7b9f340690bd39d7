"""Signatures on stored state. Any writer can push to `refs/mikado/`; only the bot has the key.

A signature names the state's *edition*: the key's id and a number that grows with each change.
The bot's comments and Redis remember editions, so that an older state cannot pass for the newest.
"""

import hmac
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from mikado.history import Commit, Sha

_EDITION = re.compile(r"[0-9a-f]{16}")
_TRAILER = re.compile(rf"^Mikado-Signature: ({_EDITION.pattern}) ([0-9a-f]{{64}})$", re.MULTILINE)


@dataclass(frozen=True)
class Signer:
    """For the state of one thread: a signature holds nowhere else."""

    key: bytes = field(repr=False)
    thread: str

    @property
    def _key_id(self) -> str:
        return self._digest("id")[:8]

    def _digest(self, text: str) -> str:
        return hmac.new(self.key, text.encode(), "sha256").hexdigest()

    def newest(self, editions: Iterable[str | None]) -> str | None:
        """Those of another key say nothing."""
        sound = (one for one in editions if one and _EDITION.fullmatch(one))
        return max((one for one in sound if one.startswith(self._key_id)), default=None)

    def after(self, edition: str | None) -> str:
        number = int(edition[8:], 16) + 1 if edition else 1
        return f"{self._key_id}{min(number, 0xFFFFFFFF):08x}"

    def trailer(self, tree: Sha, edition: str) -> str:
        return f"Mikado-Signature: {edition} {self._digest(f'{self.thread} {tree} {edition}')}"

    def edition_of(self, commit: Commit) -> str | None:
        """None unless this signer signed it."""
        found = _TRAILER.search(commit.message)
        is_sound = found and hmac.compare_digest(found[0], self.trailer(commit.tree, found[1]))
        return found[1] if found and is_sound else None
