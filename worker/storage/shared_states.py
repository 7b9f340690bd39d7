"""What a refactoring's threads share, as stored. Any of them may write it."""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from mikado.history import Sha
from mikado.model.shared import SharedState
from worker.git.objects import Objects
from worker.storage.records import FILE


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[2] = 2
    shared: SharedState


@lru_cache(maxsize=512)
def _parse(source: bytes) -> SharedState | None:
    try:
        return _Stored.model_validate_json(source).shared
    except ValidationError:
        return None


def read(objects: Objects, key: str, commit: Sha) -> SharedState | None:
    shared = _parse(objects.read(commit, FILE) or b"") if objects.resolve(commit) else None
    return shared if shared and shared.key == key else None


def write(
    objects: Objects, shared: SharedState, parent: Sha | None, sign: Callable[[Sha], str]
) -> Sha:
    text = _Stored(shared=shared).model_dump_json(indent=1)
    tree = objects.write(None, FILE, f"{text}\n".encode())
    parents = [parent] if parent and objects.resolve(parent) else []
    return objects.new_commit(tree, parents, f"{shared.refactoring.phase}\n\n{sign(tree)}\n")
