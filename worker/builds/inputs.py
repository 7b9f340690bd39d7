"""Which of a commit's files a run of setup depended on.

No list of file names can say what `make deps` or `pip install .` reads, so the kernel is asked:
inotify reports each file opened and each folder listed. Code of a pull request cannot run before
its file is opened, so whatever it goes on to do is kept from commits that lack that file.

inotify does not report a mere test for a file's existence. Those are covered by name: the files
that package managers look for, any name that the commands or the files they read mention, and
files of a kind with those that were read. A name can be computed past all that, so every file that
the commit's own branch added or removed counts too: no other branch inherits what came of it.
"""

import hashlib
import os
import posixpath
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from inotify_simple import INotify, flags  # type: ignore[import-untyped]

from mikado.diagnostics.paths import parent, parents
from worker.builds.checkout import SYMLINK, Checkout, shape
from worker.builds.git_folder import CONTENTS, PACKS

_MANIFEST = re.compile(
    r"package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-.*\.yaml|\.pnpmfile\.cjs|binding\.gyp"
    r"|\.(npm|nvm|yarn)rc(\.yml)?|\.(node|python|ruby)-version|\.tool-versions|.*\.lock(file)?"
    r"|.*(requirements|constraints).*\.(txt|in)|(pyproject|uv|poetry|Cargo)\.toml|setup\.(py|cfg)"
    r"|MANIFEST\.in|Pipfile|Gemfile|composer\.json|go\.(mod|sum|work)|rust-toolchain(\.toml)?"
    r"|pom\.xml|.*\.gradle(\.kts)?|gradle\.properties|.*\.versions\.toml|GNUmakefile"
)
_TOOL_FOLDERS = (".cargo/", ".mvn/", "gradle/", "patches/")
_EDITABLE = re.compile(r"\s(-e|--editable)\b|\buv sync\b|\b(poetry|pdm) install\b")
_WORD = re.compile(r"[\w.@+-]+")
_SCRIPT_BYTES = 64 * 1024


@dataclass(frozen=True)
class Inputs:
    everything: bool  # the run could not be watched
    read: frozenset[str]  # their content counts, or their absence
    listed: frozenset[str]  # folders whose names count
    linked: frozenset[str]  # listed folders in which Python modules may come and go
    mentioned: frozenset[str]  # names whose presence counts, in any folder
    reshaped: frozenset[str]  # by the branch on which setup ran

    def fingerprint(self, checkout: Checkout) -> str:
        """Equal for two commits when setup would do the same in both."""
        seen = [checkout.attributes]
        entries = {**checkout.files, **dict.fromkeys(sorted(checkout.folders), "folder")}
        entries |= dict.fromkeys(checkout.submodules, "submodule")
        kinds = set(map(_kind, self.read & checkout.files.keys()))
        for path, entry in entries.items():
            folder, _, name = path.rpartition("/")
            if (
                self.everything
                or path in self.read
                or entry.startswith(SYMLINK)
                or path.startswith(_TOOL_FOLDERS)
                or _MANIFEST.fullmatch(name)
            ):
                seen += [path, entry]
            elif path in self.reshaped or name in self.mentioned:
                seen += [path, shape(entry)]
            elif folder in self.linked and _is_module(name):
                continue
            elif folder in self.listed or (
                path in checkout.files
                and (_kind(path) in kinds or name.rpartition(".")[0] in self.mentioned)
            ):
                seen += [path, ""]
        return hashlib.sha256(os.fsencode("\0".join(seen))).hexdigest()


def _kind(path: str) -> tuple[str, str]:
    return parent(path), posixpath.splitext(path)[1]


def _is_module(path: str) -> bool:
    return path.endswith(".py") and not path.endswith("__init__.py")


class Watch:
    """Notes what is opened in a work tree. Call `drain` often: the kernel's queue is short."""

    def __init__(self, tree: Path, checkout: Checkout) -> None:
        self._tree, self._checkout = tree, checkout
        self._read: set[str] = set()
        self._listed: set[str] = set()
        self._folders: dict[int, str] = {}
        self._kernel: INotify | None = None
        self._complete = False
        self._overlooked = ""

    def __enter__(self) -> Self:
        if sys.platform == "linux":
            try:
                self._kernel = INotify()
                for folder in ("", PACKS, *self._checkout.folders):
                    watch = self._kernel.add_watch(self._tree / folder, flags.OPEN)
                    self._folders[watch] = folder
                self._complete = True
            except OSError:  # out of watches
                self._complete = False
        return self

    def __exit__(self, *_: object) -> None:
        if self._kernel is not None:
            self.drain()
            self._kernel.close()
            self._kernel = None

    @contextmanager
    def overlooking(self, suffix: str) -> Iterator[None]:
        """For a tool that lists all folders and reads all such files, and keeps them by content."""
        self.drain()
        self._overlooked = suffix
        yield
        self.drain()
        self._overlooked = ""

    def drain(self) -> None:
        for event in self._kernel.read(timeout=0) if self._kernel else ():
            if event.mask & flags.Q_OVERFLOW:
                self._complete = False
                continue
            folder = self._folders[event.wd]
            if self._overlooked and (not event.name or event.name.endswith(self._overlooked)):
                continue
            if not event.name:
                self._listed.add(folder)
            elif not event.mask & flags.ISDIR:
                self._read.add(f"{folder}/{event.name}" if folder else event.name)

    def inputs(self, commands: Iterable[str], changed: Collection[str], intact: set[str]) -> Inputs:
        """`changed`: the topmost paths that setup wrote or removed. `intact`: safe to read."""
        script = "\n".join(commands)
        mentioned = set(_WORD.findall(script))
        for path in self._read & intact:
            file = self._tree / path
            if not file.is_symlink() and file.stat().st_size <= _SCRIPT_BYTES:
                mentioned.update(_WORD.findall(file.read_text("utf-8", errors="replace")))
        # An editable install lists the packages, but then points at them instead of copying.
        unread = {parent(path) for path in intact - self._read if _is_module(path)}
        linked = unread - {""} if _EDITABLE.search(script) else set()
        reshaped = self._checkout.reshaped()
        # Through git, as with `git archive`, setup may have read any file.
        by_git = any(path.startswith(CONTENTS) and path.endswith(".pack") for path in self._read)
        return Inputs(
            everything=not self._complete or reshaped is None or by_git,
            read=frozenset(self._read | set(changed) | parents(changed)),
            listed=frozenset(self._listed),
            linked=frozenset(linked),
            mentioned=frozenset(mentioned),
            reshaped=frozenset(reshaped or ()),
        )
