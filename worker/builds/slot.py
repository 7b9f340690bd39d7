"""A place to build in, kept between builds and put back exactly before each.

Every file that the worker puts there is stamped with where it came from and its ctime, which no
build can set. Restoring keeps the files whose stamps still hold and removes all else, so it costs
one `lstat` per file and a write per change. A stamp that outlives a crash is wrong in the safe
direction: the file is written again.
"""

# Paths are plain strings in the loops here: pathlib would cost more than the system calls.
# ruff: noqa: PTH101, PTH102

import itertools
import marshal
import os
import stat
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from worker.builds.disk import EXCLUSIVE_OR_FAIL, locked, remove
from worker.builds.errors import Checkpoint

TREE, HOME, TMP, INBOX = "workspace", "home", "tmp", "inbox"
FOLDER_MODE = stat.S_IFDIR | 0o755


class Slot:
    """Only the four folders under `root` are shown to a sandbox. Paths are relative to `root`."""

    def __init__(self, path: Path, owner: int | None, checkpoint: Checkpoint) -> None:
        self.path = path
        self.root = path / "root"
        self.tree = self.root / TREE
        self._owner = owner
        self._checkpoint = checkpoint
        self._folders: Collection[str] = ()
        self.root.mkdir(exist_ok=True)
        _reset_folder(str(self.root), self.root.lstat())
        if self.tree.is_symlink() or not self.tree.is_dir():
            remove([self.tree])
            self._make_folder(TREE)
        _reset_folder(str(self.tree), self.tree.lstat())
        try:
            self._stamps: dict[str, str] = marshal.loads((path / "stamps").read_bytes())
        except (FileNotFoundError, EOFError, TypeError, ValueError):
            self._stamps = {}

    def clear(self, files: Mapping[str, str], folders: Collection[str]) -> list[str]:
        """Leave only `folders` and those `files` (path to origin) that are already right.

        Returns the files to write, which are then to be `adopt`ed.
        """
        self._folders = folders
        intact, found, strays = self._survey(files)
        remove(f"{self.root}/{path}" for path in strays)
        for folder in sorted(set(folders) - found):
            self._make_folder(folder)
        self._stamps = intact
        return [path for path in files if path not in intact]

    def adopt(self, files: Mapping[str, str]) -> None:
        """Stamp files that were just written, each with its origin."""
        if not files:
            return
        latest = 0
        for path, origin in files.items():
            self._checkpoint()
            place = f"{self.root}/{path}"
            if self._owner is not None:
                os.lchown(place, self._owner, self._owner)
            changed = os.lstat(place).st_ctime_ns
            self._stamps[path] = f"{origin} {changed}"
            latest = max(latest, changed)
        record = self.path / "stamps"
        record.write_bytes(marshal.dumps(self._stamps))  # JSON takes ten times as long
        # File times tick coarsely, and a change within the stamp's own tick would go unseen.
        while record.stat().st_ctime_ns <= latest:
            self._checkpoint()
            record.touch()

    def changes(self, files: Mapping[str, str]) -> tuple[list[str], list[str]]:
        """Which of `files` are changed or gone, and the topmost paths that are changed or new."""
        intact, _, strays = self._survey(files)
        return [path for path in files if path not in intact], strays

    def walk(self, paths: Iterable[str]) -> Iterator[tuple[str, os.stat_result]]:
        """The files, links and folders at and under `paths`, made readable. `.git` is included."""
        pending = list(paths)
        while pending:
            self._checkpoint()
            path = pending.pop()
            place = f"{self.root}/{path}"
            status = os.lstat(place)
            if stat.S_ISDIR(status.st_mode):
                _reset_folder(place, status)
                with os.scandir(place) as entries:
                    pending += [f"{path}/{entry.name}" for entry in entries]
            elif stat.S_ISREG(status.st_mode):
                if not status.st_mode & stat.S_IRUSR:
                    os.chmod(place, status.st_mode | stat.S_IRUSR)
            elif not stat.S_ISLNK(status.st_mode):
                remove([place])  # a pipe named .gitignore would hang git
                continue
            yield path, status

    def _survey(self, files: Mapping[str, str]) -> tuple[dict[str, str], set[str], list[str]]:
        intact: dict[str, str] = {}
        found: set[str] = set()
        strays: list[str] = []
        pending = [""]
        while pending:
            self._checkpoint()
            prefix = pending.pop()
            with os.scandir(f"{self.root}/{prefix}") as entries:
                for entry in entries:
                    path = prefix + entry.name
                    if path in self._folders and entry.is_dir(follow_symlinks=False):
                        _reset_folder(entry.path, entry.stat(follow_symlinks=False))
                        found.add(path)
                        pending.append(f"{path}/")
                    elif path in files and self._stamps.get(path) == (
                        stamp := f"{files[path]} {entry.stat(follow_symlinks=False).st_ctime_ns}"
                    ):
                        intact[path] = stamp
                    else:
                        strays.append(path)
        return intact, found, strays

    def _make_folder(self, folder: str) -> None:
        place = f"{self.root}/{folder}"
        os.mkdir(place)
        os.chmod(place, 0o755)
        if self._owner is not None:
            os.chown(place, self._owner, self._owner)


def _reset_folder(place: str, status: os.stat_result) -> None:
    """A folder's ctime moves with its contents, so what else it can carry is checked directly."""
    if status.st_mode != FOLDER_MODE:
        os.chmod(place, 0o755)
    if sys.platform == "linux":
        for name in os.listxattr(place):
            if name.startswith(("user.", "system.posix_acl")):
                os.removexattr(place, name)


@contextmanager
def free_slot(folder: Path) -> Iterator[Path]:
    """Hold the first slot that nobody holds, which is also the warmest."""
    with ExitStack() as held:
        for number in itertools.count():
            path = folder / "slots" / str(number)
            path.mkdir(parents=True, exist_ok=True)
            try:
                held.enter_context(locked(path, EXCLUSIVE_OR_FAIL))
                break
            except BlockingIOError:
                continue
        path.touch()
        yield path
