"""The repository as the gates see it: immutable objects, named by their content.

Reading an object always gives the same answer, and making one changes nothing until a step is
pushed, so the gates can use both and stay free of effects.
"""

import datetime
import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from mikado.syntax.outline import Outline, Source

Sha = str


@dataclass(frozen=True)
class Author:
    name: str
    email: str
    date: str = ""  # in git's own format; empty means now

    @property
    def seconds(self) -> int:
        digits = self.date.partition(" ")[0]
        return int(digits) if digits.isdecimal() else 0

    @property
    def day(self) -> datetime.date:
        """Git takes any number, so one past the calendar's end is cut to a day within it."""
        return datetime.datetime.fromtimestamp(min(self.seconds, 2**37), datetime.UTC).date()


@dataclass(frozen=True)
class Commit:
    sha: Sha
    tree: Sha
    parents: tuple[Sha, ...]
    author: Author
    message: str
    by_bot: bool

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].strip()

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    @property
    def stamp(self) -> str:
        """What identifies a commit across a rebase."""
        seconds = self.author.date.partition(" ")[0]
        return hashlib.sha256(f"{seconds} {self.message.strip()}".encode()).hexdigest()[:16]


class Conflict(Exception):
    def __init__(self, files: Sequence[str]) -> None:
        super().__init__(", ".join(files))
        self.files = tuple(files)


class History(Protocol):
    """Wherever a tree is asked for, a commit will do."""

    def commit(self, sha: Sha) -> Commit: ...

    def resolve(self, abbreviation: str) -> Sha | None:
        """The commit with that id, if it is there."""

    def between(self, head: Sha, *excluded: Sha) -> Sequence[Commit]:
        """The commits of `head` that none of `excluded` has, parents first."""

    def copies(self, commit: Commit, *tips: Sha) -> Sequence[Commit]:
        """Other commits with its author and stamp: under `tips`, or on any branch seen so far."""

    def is_ancestor(self, earlier: Sha, later: Sha) -> bool:
        """True for the same commit too; false for one that is not there."""

    def merge_base(self, one: Sha, other: Sha) -> Sha | None: ...

    def files(self, tree: Sha) -> Collection[str]: ...

    def graph_paths(self, tree: Sha) -> Sequence[str]: ...

    def read(self, tree: Sha, path: str) -> bytes | None:
        """A regular file's content. Links are not followed."""

    def text(self, tree: Sha, path: str) -> str | None: ...

    def search(self, tree: Sha, words: Collection[str], suffixes: Collection[str]) -> Sequence[str]:
        """The files that have one of those words, and one of those suffixes."""

    def outlines(self, sources: Sequence[Source]) -> Sequence[Outline | None]:
        """What those texts declare. A text that defeats the parser has no outline."""

    def is_free(self, tree: Sha, path: str) -> bool:
        """Whether a file could be made there without replacing anything."""

    def changed(self, old: Sha, new: Sha) -> Sequence[str]: ...

    def diff(self, old: Sha, new: Sha) -> str:
        """To show, or to take hints from: a very long one is cut."""

    def whole_diff(self, old: Sha, new: Sha, limit: int) -> str | None:
        """To judge by: all of it, binary files included, or None past `limit` bytes."""

    def code(self, tree: Sha) -> Sha:
        """The tree without its graph files: what a build sees."""

    def write(self, tree: Sha, path: str, content: bytes) -> Sha: ...

    def delete(self, tree: Sha, path: str) -> Sha: ...

    def graft(self, tree: Sha, source: Sha, paths: Iterable[str]) -> Sha:
        """The tree with those paths as `source` has them, or lacks them."""

    def merge(self, base: Sha, ours: Sha, theirs: Sha) -> Sha:
        """A three-way merge of trees. Raises `Conflict`, and never resolves one."""

    def new_commit(
        self, tree: Sha, parents: Sequence[Sha], message: str, author: Author | None = None
    ) -> Sha: ...


def fork_point(history: History, commit: Sha, tips: Iterable[Sha]) -> Sha | None:
    """The newest commit that it shares with any of those."""
    shared = [sha for tip in tips if (sha := history.merge_base(commit, tip))]
    newest = shared[0] if shared else None
    for other in shared[1:]:
        newest = other if newest and history.is_ancestor(newest, other) else newest
    return newest
