"""Requests and answers as plain values, and GitHub's ways of saying no."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.message import Message
from typing import Any


@dataclass(frozen=True)
class Request:
    method: str
    path: str  # percent-decoded
    query: dict[str, str]
    headers: Message = field(repr=False)
    body: bytes = field(repr=False)


@dataclass(frozen=True)
class Answer:
    status: int
    body: Any = None  # bytes are sent as they are, anything else as JSON
    headers: Mapping[str, str] = field(default_factory=dict)

    def encoded(self) -> bytes:
        if self.body is None:
            return b""
        if isinstance(self.body, bytes):
            return self.body
        return json.dumps(self.body, separators=(",", ":")).encode()


@dataclass(frozen=True)
class Exchange:
    """One API request and what its client got back."""

    method: str
    path: str  # without /api/v3
    query: dict[str, str]
    body: Any  # the parsed JSON, or None
    route: str | None  # the path as GitHub's description spells it; None if there is none here
    answer: Answer
    injected: bool  # a test chose the answer

    @property
    def status(self) -> int:
        return self.answer.status


def error(status: int, message: str, **more: object) -> Answer:
    documentation = "https://docs.github.com/rest"
    return Answer(
        status,
        {"message": message, **more, "documentation_url": documentation, "status": str(status)},
    )


HANG_UP = Answer(0)  # closes the connection without a word
BAD_GATEWAY = error(502, "Server Error")


class Refusal(Exception):
    def __init__(self, status: int, message: str, **more: object) -> None:
        super().__init__(message, *more.values())
        self.answer = error(status, message, **more)


def not_found() -> Refusal:
    return Refusal(404, "Not Found")


def not_accessible() -> Refusal:
    return Refusal(403, "Resource not accessible by integration")


def invalid_request(problem: str) -> Refusal:
    """The request does not fit the endpoint's schema."""
    return Refusal(422, f"Invalid request.\n\n{problem}")


def validation_failed(resource: str, field: str, message: str, code: str = "custom") -> Refusal:
    """The request fits the schema and breaks a rule of the resource."""
    fault = {"resource": resource, "code": code, "field": field, "message": message}
    return Refusal(422, "Validation Failed", errors=[fault])
