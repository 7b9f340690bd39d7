"""What git has said about objects. It holds for good, so all threads share it."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached

Fact = TypeVar("Fact")


class Facts:
    def __init__(self, size: int) -> None:
        remember = cached(LRUCache[Any, Any](size), lambda key, _: key, threading.Lock())
        self._get = remember(lambda _, ask: ask())

    def get(self, key: tuple[str, ...], ask: Callable[[], Fact]) -> Fact:
        return cast(Fact, self._get(key, ask))


facts = Facts(10_000)
listings = Facts(4)  # whole trees, which are large
changes = Facts(500)
