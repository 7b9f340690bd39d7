"""What git has said about objects. It holds for good, so all looks and threads share it."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeVar

Fact = TypeVar("Fact")


class Facts:
    def __init__(self, size: int) -> None:
        self._known: OrderedDict[tuple[str, ...], Any] = OrderedDict()
        self._size, self._lock = size, threading.Lock()

    def get(self, key: tuple[str, ...], ask: Callable[[], Fact]) -> Fact:
        with self._lock:
            if key in self._known:
                self._known.move_to_end(key)
                known: Fact = self._known[key]
                return known
        fact = ask()
        with self._lock:
            self._known[key] = fact
            if len(self._known) > self._size:
                self._known.popitem(last=False)
        return fact


facts = Facts(10_000)
listings = Facts(4)  # whole trees, which are large
changes = Facts(500)
