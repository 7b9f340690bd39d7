"""What a refactoring's threads share, as stored. Any of them may write it."""

from functools import lru_cache
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from mikado.history import Sha
from mikado.model.shared import SharedState
from worker.git.objects import Objects
from worker.storage.records import Sign, commit_of, source_of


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
    shared = _parse(source_of(objects, commit) or b"")
    return shared if shared and shared.key == key else None


def write(objects: Objects, shared: SharedState, parent: Sha | None, sign: Sign) -> Sha:
    return commit_of(objects, _Stored(shared=shared), shared.refactoring.phase, parent, sign)
