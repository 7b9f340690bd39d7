"""The kinds of key, and how `Store` declares a family of them. Values are kept as JSON."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar, TypeVarTuple, get_args

from pydantic import TypeAdapter, ValidationError

from worker.storage.backends import Backend

V = TypeVar("V")


@dataclass
class Key(Generic[V]):
    _backend: Backend
    _name: str
    _seconds: float  # its lifetime, unless a call gives one
    _type: TypeAdapter[V]

    def _parse(self, text: str | None) -> V | None:
        try:
            return None if text is None else self._type.validate_json(text)
        except ValidationError:  # another release wrote it
            return None

    def delete(self) -> bool:
        return self._backend.delete(self._name)


class Flag(Key[None]):
    def is_set(self) -> bool:
        return self._backend.get(self._name) is not None

    def set(self, seconds: float | None = None, *, if_new: bool = False) -> bool:
        """Whether this call set it."""
        return self._backend.set(self._name, "1", seconds or self._seconds, if_new=if_new)


class Value(Key[V]):
    def get(self) -> V | None:
        return self._parse(self._backend.get(self._name))

    def set(self, value: V, seconds: float | None = None, *, if_new: bool = False) -> None:
        text = self._type.dump_json(value).decode()
        self._backend.set(self._name, text, seconds or self._seconds, if_new=if_new)


class Table(Key[V]):
    def all(self) -> dict[str, V]:
        found = {name: self._parse(text) for name, text in self._backend.table(self._name).items()}
        return {name: value for name, value in found.items() if value is not None}

    def get(self, name: str) -> V | None:
        return self._parse(self._backend.get(self._name, name))

    def put(self, name: str, value: V) -> None:
        self._backend.put(self._name, name, self._type.dump_json(value).decode(), self._seconds)

    def count(self: "Table[float]", name: str = "", by: float = 1) -> float:
        return self._backend.count(self._name, name, by, self._seconds)

    def remove(self, name: str) -> None:
        self._backend.delete(self._name, name)


K = TypeVar("K", bound=Key[Any])
Scope = TypeVarTuple("Scope")


class Family(Generic[K, *Scope]):
    """`seen = Family[Value[Seen], Target](DAY)` gives `store.seen(target)`, a `Value[Seen]`."""

    def __init__(self, seconds: float = 0) -> None:
        self._seconds = seconds

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    @cached_property
    def _kind(self) -> tuple[type[K], TypeAdapter[Any]]:
        kind = get_args(vars(self)["__orig_class__"])[0]
        return kind, TypeAdapter(*get_args(kind) or [None])

    def __get__(self, store: Any, _: type) -> Callable[[*Scope], K]:
        def key(*scope: *Scope) -> K:
            kind, values = self._kind
            parts = ["mikado", self._name, *(str(getattr(part, "key", part)) for part in scope)]
            return kind(store._backend, ":".join(parts), self._seconds, values)

        return key
