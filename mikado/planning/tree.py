"""What planning needs from outside, which does no I/O of its own."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from mikado.syntax.outline import Parse

Search = Callable[[Collection[str], Collection[str]], Iterable[str]]


@dataclass(frozen=True)
class Tree:
    """The project's files after the attempt."""

    files: Collection[str]
    read: Callable[[str], str | None]
    search: Search  # the files that have one of these words, and one of these suffixes
    parse: Parse
