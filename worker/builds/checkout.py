"""A commit's files, and the few git commands that touch a work tree.

git is only ever given paths, never asked to walk the tree. So it never meets a repository that a
build planted there, whose filters it would run outside the sandbox.
"""

import hashlib
import os
import subprocess
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import psutil

from mikado.diagnostics.paths import parents
from mikado.graph.model import SUFFIX
from mikado.model.verdict import BuildResult
from worker.builds.disk import RESERVE, free_bytes
from worker.builds.errors import Checkpoint, Unbuildable, full_disk, unavailable

SYMLINK, SUBMODULE = "120000", "160000"
GIT_BYTES = 2 * 1024**3
GIT_SECONDS = 600
DEFAULT_BRANCHES = "refs/fetched/*/default"  # as the mirror last saw it, for each pull request
NEWEST_TRUNK = ("--sort=-committerdate", "--count=1", "--format=%(objectname)", DEFAULT_BRANCHES)
_EMPTY = {hashlib.new(name, b"blob 0\0").hexdigest() for name in ("sha1", "sha256")}


@dataclass(frozen=True)
class Supplement:
    """A commit's submodules and Git LFS files, and the version that it has."""

    entries: dict[str, str] = field(default_factory=dict)  # as `files`; empty to remove a path
    stores: set[Path] = field(default_factory=set)  # the repositories that hold their blobs
    refused: dict[str, str] = field(default_factory=dict)  # why a path is not fetched
    tag: str = ""


@dataclass(frozen=True)
class Source:
    repository_id: int
    git_dir: Path
    commit: str
    supplement: Callable[[str], Supplement] = lambda _: Supplement()  # of any commit


def shape(entry: str) -> str:
    """What `test` can tell of a file without opening it: its mode, and whether it is empty."""
    mode, _, blob = entry.partition(" ")
    return f"{mode} empty" if blob in _EMPTY else mode


class Checkout:
    """`files` maps each path that a build sees to its mode and blob."""

    def __init__(self, source: Source, tree: Path, index: Path, checkpoint: Checkpoint) -> None:
        self.supplement = source.supplement(source.commit)
        self._source, self._tree, self.index = source, tree, index
        self._checkpoint = checkpoint
        self.files: dict[str, str] = {}
        self.submodules: list[str] = []  # those that are not fetched
        self.graph_files: list[str] = []
        self._read_tree(index)
        self._add_supplement()
        for line in _split(self.git("ls-files", "--stage", "-z")):
            entry, _, path = line.partition(" 0\t")
            if entry.startswith(SUBMODULE):
                self.submodules.append(path)
            elif path.endswith(SUFFIX):
                self.graph_files.append(path)
            else:
                self.files[path] = entry
        self.folders = parents([*self.files, *self.submodules]) | set(self.submodules)

    @cached_property
    def attributes(self) -> str:
        """Changes when the same blob might be written differently, as with `eol=crlf`."""
        found = [item for item in self.files.items() if item[0].endswith(".gitattributes")]
        return hashlib.sha256(ascii(found).encode()).hexdigest()[:12] if found else ""

    def reshaped(self) -> set[str] | None:
        """The paths whose `shape` this commit's own work changed, since it left the default branch.

        None if the two have no history in common.
        """
        trunk = self.git("for-each-ref", *NEWEST_TRUNK).strip()
        commit = self._source.commit
        fork = self.git("merge-base", trunk or commit, commit, allowed=1).strip()
        if not fork:
            return None
        listing = _split(self.git("diff-tree", "-r", "-z", "--no-renames", fork, commit))
        reshaped = set()
        for change, path in zip(listing[::2], listing[1::2], strict=True):
            old_mode, new_mode, old, new, _ = change.removeprefix(":").split()
            if shape(f"{old_mode} {old}") != shape(f"{new_mode} {new}"):
                reshaped.add(path)
        moved = tuple(f"{path}/" for path in listing[1::2])  # a submodule, with all that it holds
        return reshaped | {path for path in self.supplement.entries if path.startswith(moved)}

    def size(self, paths: Iterable[str]) -> int:
        blobs = "".join(self.files[path].partition(" ")[2] + "\n" for path in paths)
        sizes = self.git("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin=blobs)
        return sum(int(size) for size in sizes.split() if size.isdigit())

    def write(self, paths: Collection[str]) -> None:
        self.git("checkout-index", "--force", "-z", "--stdin", stdin=joined(paths))

    def in_lfs(self) -> list[str]:
        """Those that are still pointers."""
        if not self.attributes:
            return []
        tracked = _split(self.git("ls-files", "-z", ":(attr:filter=lfs)"))
        entries, refused = self.supplement.entries, self.supplement.refused
        return [path for path in tracked if path in refused or path not in entries]

    def ignored(self, paths: Collection[str]) -> set[str]:
        # The prefix keeps a name such as ":(glob)x" from being read as a pathspec.
        asked = joined(f"./{path}" for path in paths)
        found = self.git("check-ignore", "--no-index", "-z", "--stdin", stdin=asked, allowed=1)
        return {path.removeprefix("./") for path in _split(found)}

    def tree_with(self, *, changed: Collection[str], removed: Collection[str]) -> str:
        """Store the commit's tree with these paths as they now are on disk."""
        own = self.index.with_name("own-index")
        self._read_tree(own)
        self.git(
            "update-index", "--force-remove", "-z", "--stdin", stdin=joined(removed), index=own
        )
        self.git(
            "update-index", "--add", "--replace", "-z", "--stdin", stdin=joined(changed), index=own
        )
        return self.git("write-tree", index=own).strip()

    def _read_tree(self, index: Path) -> None:
        index.with_suffix(".lock").unlink(missing_ok=True)
        index.unlink(missing_ok=True)
        self.git("read-tree", "--end-of-options", self._source.commit, index=index)

    def _add_supplement(self) -> None:
        """git leaves out a path that it would refuse to check out, such as one through `.git`."""
        if entries := self.supplement.entries:
            gone = f"0 {'0' * len(self._source.commit)}"
            lines = (f"{entry or gone}\t{path}" for path, entry in entries.items())
            self.git("update-index", "-z", "--index-info", stdin=joined(lines))

    def git(
        self,
        *arguments: str,
        stdin: str = "",
        allowed: int = 0,
        index: Path | None = None,
        objects: Path | None = None,
    ) -> str:
        """With `objects`, what it writes goes there and not into the mirror."""
        stores = (self._source.git_dir, *sorted(self.supplement.stores))
        folders = [store.absolute() / "objects" for store in stores]
        environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            "LC_ALL": "C",
            "GIT_DIR": str(self._source.git_dir.absolute()),
            "GIT_WORK_TREE": str(self._tree),
            "GIT_INDEX_FILE": str(index or self.index),
            "GIT_OBJECT_DIRECTORY": str(objects or folders[0]),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": ":".join(map(_quoted, folders)),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_NO_REPLACE_OBJECTS": "1",
        }
        safety = ["-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false"]
        request = self.index.with_name("paths")
        request.write_bytes(os.fsencode(stdin))
        deadline = time.monotonic() + GIT_SECONDS
        with (
            request.open("rb") as paths,
            subprocess.Popen(
                ["git", *safety, *arguments],
                cwd=self._tree,
                env=environment,
                stdin=paths,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                umask=0o022,
            ) as git,
        ):
            try:
                while True:
                    try:
                        printed, errors = git.communicate(timeout=0.1)
                        break
                    except subprocess.TimeoutExpired:
                        self._checkpoint()
                        _refuse_runaway(git.pid, deadline)
            finally:
                git.kill()
        if git.returncode not in (0, allowed):
            raise self._failure(errors.decode(errors="replace"))
        return os.fsdecode(printed)

    def _failure(self, errors: str) -> Unbuildable:
        if "No space left" in errors or free_bytes(self._tree) < RESERVE:
            return full_disk()
        said = errors.strip().partition("\n")[0][:200]
        if "invalid path" in errors or "File name too long" in errors:
            reason = f"git refuses to check out this commit ({said}). Rename or remove that path."
            return Unbuildable(BuildResult("setup", reason))
        return unavailable(f"git failed on the worker's copy of the repository ({said}). Retry.")


def _refuse_runaway(pid: int, deadline: float) -> None:
    """A few nested trees can describe billions of files."""
    if time.monotonic() > deadline or psutil.Process(pid).memory_info().rss > GIT_BYTES:
        reason = "This commit is too large to check out. Remove what made it grow."
        raise Unbuildable(BuildResult("limit", reason))


def _quoted(folder: Path) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(folder)) + '"'


def joined(paths: Iterable[str]) -> str:
    return "".join(f"{path}\0" for path in paths)


def _split(output: str) -> list[str]:
    return output.split("\0")[:-1]
