"""Walks through any directed graph, given each vertex's successors. None of them recurses."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def preorder(starts: Iterable[T], successors: Callable[[T], Iterable[T]]) -> Iterator[T]:
    """Each vertex that can be reached, once, and in a tree before its successors."""
    seen, waiting = set(), list(starts)[::-1]
    while waiting:
        if (vertex := waiting.pop()) not in seen:
            seen.add(vertex)
            yield vertex
            waiting += list(successors(vertex))[::-1]


def postorder(starts: Iterable[T], successors: Callable[[T], Iterable[T]]) -> Iterator[T]:
    """The same, each after its successors, finishing one branch before starting the next."""
    seen: set[T] = set()
    path: list[T] = []
    remaining = [iter(starts)]
    while remaining:
        following = next((vertex for vertex in remaining[-1] if vertex not in seen), None)
        if following is not None:
            seen.add(following)
            path.append(following)
            remaining.append(iter(successors(following)))
        else:
            remaining.pop()
            if path:
                yield path.pop()
