"""A refactoring's state as stored: `state.json` on a history of its own. See docs/state.md."""

from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from mikado.history import Sha
from mikado.model.state import Refactoring, Stored
from worker.git.objects import Objects

VERSION = 2
FILE = "state.json"


class OwedComment(Stored):
    """A comment that must be on the pull request. Its key is in its marker."""

    key: str
    body: str


class Record(Stored):
    version: Literal[1, 2] = 2  # 2 only adds keys, so 1 is read as it is
    refactoring: Refactoring
    handled: list[str] = Field(default_factory=list)  # the commands that have changed the state
    handled_until: float = 0  # when the newest of them was posted
    outbox: list[OwedComment] = Field(default_factory=list)  # what the latest change has to say
    marked_ready: bool = False


class _Versioned(BaseModel):
    version: int


class Unreadable(Exception):
    """Why the state cannot be used, as the end of a sentence."""


def parse(source: bytes | None) -> Record:
    if source is None:
        raise Unreadable(f"it holds no {FILE}")
    try:
        version = _Versioned.model_validate_json(source).version
        if version > VERSION:
            raise Unreadable(
                f"a newer release of the bot wrote it (format {version}; this one reads {VERSION})"
            )
        return Record.model_validate_json(source)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = ".".join(map(str, first["loc"])) or FILE
        raise Unreadable(f"it is corrupt ({place}: {first['msg']})") from invalid


def read(objects: Objects, commit: Sha) -> Record:
    return parse(objects.read(commit, FILE) if objects.resolve(commit) else None)


def write(objects: Objects, record: Record, parent: Sha | None, sign: Callable[[Sha], str]) -> Sha:
    text = record.model_copy(update={"version": VERSION}).model_dump_json(indent=1) + "\n"
    state = record.refactoring
    parents = [parent] if parent and objects.resolve(parent) else []
    tree = objects.write(None, FILE, text.encode())
    return objects.new_commit(tree, parents, f"{state.phase} at {state.head}\n\n{sign(tree)}\n")
