"""The marker that ends each of the bot's comments, for itself and for scripts."""

import json
import re
from collections.abc import Mapping

from pydantic import BaseModel, ValidationError

_MARKER = re.compile(r"<!-- mikado (\{[^\n]*\}) -->\s*\Z")
_REVIEW = "review-"


class Marker(BaseModel):
    kind: str
    key: str | None = None  # makes the comment unique
    command: int | None = None  # the comment or review that it answers
    review: bool | None = None
    question: str | None = None  # the gate that it opens
    head: str | None = None
    phase: str | None = None
    leaves: list[str] | None = None
    edition: str | None = None  # of the signed state that called for it

    @property
    def answers(self) -> str | None:
        if self.command is None:
            return None
        return review_key(self.command) if self.review else str(self.command)

    def answering(self, key: str | None) -> "Marker":
        number = (key or "").removeprefix(_REVIEW)
        if not number.isdecimal():  # a re-run button has no comment
            return self
        return self.model_copy(update={"command": int(number), "review": number != key or None})

    def __str__(self) -> str:
        return f"<!-- mikado {json.dumps(self.model_dump(exclude_none=True))} -->"


def review_key(review: int) -> str:
    return f"{_REVIEW}{review}"


def read(body: str) -> Marker | None:
    found = _MARKER.match(body, max(0, body.rfind("<!-- mikado ")))
    try:
        return Marker.model_validate_json(found[1]) if found else None
    except ValidationError:
        return None


def with_edition(body: str, edition: str) -> str:
    marker = read(body)
    assert marker is not None
    return f"{body[: body.rfind('<!-- mikado ')]}{marker.model_copy(update={'edition': edition})}"


def reference(number: int | None, branch: str) -> str:
    """A comment may be written before its pull request is opened. It is posted afterwards."""
    return f"#{number}" if number else f"<!-- pull {branch} -->"


def with_numbers(body: str, numbers: Mapping[str, int | None]) -> str:
    def known(found: re.Match[str]) -> str:
        return f"#{numbers[found[1]]}" if numbers.get(found[1]) else "a pull request"

    return re.sub(r"<!-- pull (\S+) -->", known, body)
