"""The comments of one thread: what the bot has said, and what it has been asked."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from mikado.commands import commands_in
from mikado.model.commands import Command
from mikado.model.messages.refusals import Malformed
from worker.faults import unless_denied
from worker.github.client import REACTIONS, Client, Json
from worker.wording import markers
from worker.wording.markers import Marker

_SKEW = 2  # seconds by which the two timestamps of an unedited comment may differ


class CommandComment(NamedTuple):
    """A comment or review that holds commands."""

    key: str
    author: str
    commands: tuple[Command | Malformed, ...]
    at: float
    comment: int | None  # None for a review
    node_id: str
    digest: str
    reactions: frozenset[str]  # anyone's, and known only of a comment


class _Own(NamedTuple):
    id: int
    at: float
    body: str
    marker: Marker


def seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def digest(written: Json) -> str:
    """Changes with the text of a comment."""
    return hashlib.sha256(ascii((written["body"], written.get("updated_at"))).encode()).hexdigest()


def may_hold_commands(written: Json, allowed_bots: Sequence[str]) -> bool:
    """No ghost's, no stray bot's, and not plainly edited."""
    user, created = written.get("user"), written.get("created_at")
    if not user or (created and seconds(written["updated_at"]) > seconds(created) + _SKEW):
        return False
    return user.get("type") != "Bot" or user["login"].lower() in allowed_bots


class Conversation:
    def __init__(
        self, client: Client, number: int, bot_id: int, comments: list[Json], reviews: list[Json]
    ) -> None:
        self._client, self._number, self._bot_id = client, number, bot_id
        self._comments, self._reviews = comments, reviews
        self._own: list[_Own] = []
        for comment in filter(self._is_own, comments):
            self._note(comment)

    def _is_own(self, written: Json) -> bool:
        return bool(written.get("user")) and written["user"]["id"] == self._bot_id

    def _note(self, own: Json) -> None:
        if marker := markers.read(own["body"]):
            self._own.append(_Own(own["id"], seconds(own["created_at"]), own["body"], marker))

    @property
    def newest_comment(self) -> int:
        return max((comment["id"] for comment in self._comments), default=0)

    @property
    def status(self) -> Marker | None:
        return next((own.marker for own in self._own if own.marker.kind == "status"), None)

    @property
    def is_marked_lost(self) -> bool:
        """Whether the bot's last word was said without a state, and so has explained that."""
        return bool(self._own) and self._own[-1].marker.phase == "lost"

    @property
    def editions(self) -> list[str | None]:
        return [own.marker.edition for own in self._own]

    @property
    def last_key(self) -> str:
        """Of the bot's newest comment, apart from its status comment, which has none."""
        return next((own.marker.key for own in reversed(self._own) if own.marker.key), "")

    def has(self, key: str) -> bool:
        return any(own.marker.key == key for own in self._own)

    def unanswered(self, allowed_bots: Sequence[str]) -> list[CommandComment]:
        answered = {own.marker.answers for own in self._own}
        asked = (one for one in self._asked(allowed_bots) if one.key not in answered)
        return sorted(asked, key=lambda one: one.at)

    def _asked(self, allowed_bots: Sequence[str]) -> Iterator[CommandComment]:
        for written in (*self._comments, *self._reviews):
            at = written.get("created_at") or written.get("submitted_at")  # none while pending
            if not at or self._is_own(written) or not may_hold_commands(written, allowed_bots):
                continue
            if commands := commands_in(written.get("body") or ""):
                comment = written["id"] if "created_at" in written else None
                key = str(comment) if comment else markers.review_key(written["id"])
                counts = written.get("reactions") or {}
                yield CommandComment(
                    key,
                    written["user"]["login"],
                    commands,
                    seconds(at),
                    comment,
                    written["node_id"],
                    digest(written),
                    frozenset(name for name in REACTIONS if counts.get(name)),
                )

    def questions_before(self, asked: CommandComment) -> frozenset[str]:
        """Comments are ordered by their ids. A review has only its time, to the second."""
        return frozenset(
            own.marker.question
            for own in self._own
            if own.marker.question
            and (own.id < asked.comment if asked.comment else own.at <= asked.at)
        )

    def head_before(self, asked: CommandComment) -> str | None:
        """The branch's head, as the bot's last comment before it gave it."""
        earlier = (
            own.marker.head
            for own in reversed(self._own)
            if (own.id < asked.comment if asked.comment else own.at < asked.at)
        )
        return next(filter(None, earlier), None)

    def post(self, body: str) -> None:
        self._note(self._client.comment(self._number, body))

    def show_status(self, body: str) -> None:
        old = next((own for own in self._own if own.marker.kind == "status"), None)
        if old:
            with unless_denied(404):  # deleted a moment ago
                if old.body.split() != body.split():
                    self._client.edit_comment(old.id, body)
                return
            self._own.remove(old)
        self.post(body)

    def remove_doubles(self) -> None:
        """Two workers overlap only if Redis loses a lock. Then the later comment goes."""
        seen = set()
        for own in list(self._own):
            key = own.marker.key or own.marker.kind
            if key in seen:
                self._client.delete_comment(own.id)
                self._own.remove(own)
            seen.add(key)
