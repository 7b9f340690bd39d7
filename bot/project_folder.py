"""A project in a folder on this machine, as `diagnose` reads it."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from worker.git.reader import GitFailed, Reader

_LARGEST_SOURCE = 2_000_000


class ProjectFolder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def read(self, path: str) -> str | None:
        file = self.root / path
        try:
            small = file.is_file() and file.stat().st_size <= _LARGEST_SOURCE
            return file.read_text("utf-8-sig", "replace") if small else None
        except OSError:
            return None

    @cached_property
    def files(self) -> frozenset[str]:
        """What git tracks or would track; outside a repository, every file."""
        listed = self._git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        if listed is None:
            return frozenset(self._walk(self.root))
        return frozenset(listed).difference(self._git("ls-files", "-z", "--deleted") or ())

    def search(self, words: Collection[str], suffixes: Collection[str]) -> list[str]:
        patterns = (part for word in words for part in ("-e", word))
        globs = (f"*{suffix}" for suffix in suffixes)
        options = "--no-index", "--exclude-standard", "-lzwFI"
        found = self._git("grep", *options, *patterns, "--", *globs) or ()
        return [path for path in found if path in self.files]

    def _git(self, *arguments: str) -> list[str] | None:
        with suppress(OSError, GitFailed):
            return Reader(self.root).ask(*arguments).split("\0")[:-1]
        return None

    def _walk(self, folder: Path) -> Iterator[str]:
        for path in folder.glob("[!.]*"):
            if path.is_file():
                yield path.relative_to(self.root).as_posix()
            elif not path.is_symlink() and path.name not in ("node_modules", "site-packages"):
                yield from self._walk(path)
