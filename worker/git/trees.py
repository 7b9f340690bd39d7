"""Reading, comparing and making trees in a bare repository, with no work tree and no index."""

import io
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Self

from git import Git
from gitdb import IStream, LooseObjectDB

from mikado.graph.model import SUFFIX
from mikado.history import Conflict, Sha
from mikado.syntax.outline import Outline, Source
from worker import parser
from worker.git.facts import changes, facts, listings

MAX_FILE = 6_000_000  # bytes read of one file: more than the largest graph that is accepted
MAX_DIFF = 2_000_000  # bytes of a diff that is only shown or mined for hints
SECONDS = 120

ENVIRONMENT = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": "/dev/null",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_LITERAL_PATHSPECS": "1",
}

_TREE = b"40000"
_ENTRY = re.compile(rb"(\d+) ([^\0]+)\0(.{20})", re.DOTALL)

Entry = tuple[bytes, bytes]  # mode and binary id


def git_in(git_dir: Path) -> Git:
    git = Git(git_dir)
    git.update_environment(GIT_DIR=str(git_dir), **ENVIRONMENT)
    return git


class Trees:
    """For one task at a time. Close it, or `git cat-file` stays behind."""

    def __init__(self, git_dir: Path) -> None:
        self.git_dir, self._git = git_dir, git_in(git_dir)
        self._loose = LooseObjectDB(str(git_dir / "objects"))
        self._codes: dict[Sha, Sha] = {}
        self._entries = cache(self._read_tree)
        self._blob = lru_cache(4)(self._read_blob)  # a decision reads the graph of every commit

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._git.clear_cache()

    def _run(self, *arguments: str) -> bytes:
        output: bytes = self._git.execute(
            ["git", *arguments], stdout_as_string=False, kill_after_timeout=SECONDS
        )
        return output

    def _status(self, *arguments: str) -> tuple[int, bytes]:
        """Run a command for which 1 means no."""
        command = ["git", *arguments]
        status, output, errors = self._git.execute(
            command,
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            kill_after_timeout=SECONDS,
        )
        if status not in (0, 1):
            raise OSError(f"git {arguments[0]} failed: {errors}")
        return status, output

    def _paths(self, *arguments: str) -> list[str]:
        return self._run(*arguments).decode(errors="surrogateescape").split("\0")[:-1]

    def _store(self, kind: bytes, content: bytes) -> bytes:
        binary: bytes = self._loose.store(IStream(kind, len(content), io.BytesIO(content))).binsha
        return binary

    def _tree(self, sha: Sha) -> Sha:
        return self._entries(sha)[0]

    def _read_tree(self, sha: Sha) -> tuple[Sha, Mapping[bytes, Entry]]:
        tree, _, _, raw = self._git.get_object_data(f"{sha}^{{tree}}")
        return os.fsdecode(tree), {
            name: (mode, binary) for mode, name, binary in _ENTRY.findall(raw)
        }

    def _entry(self, tree: Sha, path: str) -> Entry | None:
        entry: Entry | None = (_TREE, bytes.fromhex(self._tree(tree)))
        for name in _names(path):
            is_folder = entry is not None and entry[0] == _TREE
            entry = self._entries(entry[1].hex())[1].get(name) if entry and is_folder else None
        return entry

    def _replace(self, tree: Sha | None, changes: Mapping[tuple[bytes, ...], Entry | None]) -> Sha:
        entries = dict(self._entries(tree)[1]) if tree else {}
        nested: dict[bytes, dict[tuple[bytes, ...], Entry | None]] = {}
        for (name, *rest), entry in changes.items():
            if rest:
                nested.setdefault(name, {})[tuple(rest)] = entry
            elif entry:
                entries[name] = entry
            else:
                entries.pop(name, None)
        for name, inner in nested.items():
            folder = entries[name][1].hex() if entries.get(name, (b"",))[0] == _TREE else None
            if folder or any(inner.values()):
                entries[name] = (_TREE, bytes.fromhex(self._replace(folder, inner)))
                if not self._entries(entries[name][1].hex())[1]:
                    del entries[name]
        order = sorted(entries, key=lambda name: name + b"/" * (entries[name][0] == _TREE))
        raw = b"".join(b"%s %s\0%s" % (entries[name][0], name, entries[name][1]) for name in order)
        return self._store(b"tree", raw).hex()

    def files(self, tree: Sha) -> Collection[str]:
        tree = self._tree(tree)
        return listings.get(
            (tree,), lambda: frozenset(self._paths("ls-tree", "-r", "-z", "--name-only", tree))
        )

    def graph_paths(self, tree: Sha) -> Sequence[str]:
        return facts.get(
            ("graphs", self._tree(tree)),
            lambda: sorted(path for path in self.files(tree) if path.endswith(SUFFIX)),
        )

    def read(self, tree: Sha, path: str) -> bytes | None:
        entry = self._entry(tree, path)
        return self._blob(entry[1].hex()) if entry and entry[0].startswith(b"100") else None

    def _read_blob(self, sha: Sha) -> bytes:
        stream = self._git.stream_object_data(sha)[3]
        content: bytes = stream.read(MAX_FILE)
        while stream.read(MAX_FILE):  # `git cat-file` answers nothing else until this is drained
            pass
        return content

    def text(self, tree: Sha, path: str) -> str | None:
        content = self.read(tree, path)
        return None if content is None else content.decode("utf-8-sig", "replace")

    def search(self, tree: Sha, words: Collection[str], suffixes: Collection[str]) -> Sequence[str]:
        patterns = (part for word in words for part in ("-e", word.replace("\0", "")))
        globs = (f"*{suffix}" for suffix in suffixes)
        command = "--no-literal-pathspecs", "grep", "-lzwFI", *patterns, self._tree(tree), "--"
        found = self._status(*command, *globs)[1].decode(errors="surrogateescape")
        return [name.partition(":")[2] for name in found.split("\0")[:-1]]

    def outlines(self, sources: Sequence[Source]) -> Sequence[Outline | None]:
        return parser.parse(sources)

    def is_free(self, tree: Sha, path: str) -> bool:
        folders = (self._entry(tree, path[:at]) for at, mark in enumerate(path) if mark == "/")
        in_folders = all(folder is None or folder[0] == _TREE for folder in folders)
        return in_folders and self._entry(tree, path) is None

    def changed(self, old: Sha, new: Sha) -> Sequence[str]:
        if self._tree(old) == self._tree(new):
            return []
        command = "diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new
        return changes.get(command, lambda: tuple(self._paths(*command)))

    def diff(self, old: Sha, new: Sha) -> str:
        return self._diff(old, new, MAX_DIFF).decode(errors="replace")

    def whole_diff(self, old: Sha, new: Sha, limit: int) -> str | None:
        diff = self._diff(old, new, limit + 1, "--text")
        return diff.decode(errors="replace") if len(diff) <= limit else None

    def _diff(self, old: Sha, new: Sha, size: int, *options: str) -> bytes:
        command = ["git", "-c", "core.quotePath=false", "diff-tree", "-p", "-M", "--no-ext-diff"]
        process = self._git.execute([*command, *options, old, new], as_process=True)
        diff: bytes = process.stdout.read(size)
        if len(diff) < size:
            process.wait()  # raises if git failed; otherwise it is ended with `process`
        return diff

    def code(self, tree: Sha) -> Sha:
        tree = self._tree(tree)
        if tree not in self._codes:
            graphs = dict.fromkeys(map(_names, self.graph_paths(tree)))
            self._codes[tree] = self._replace(tree, graphs) if graphs else tree
        return self._codes[tree]

    def write(self, tree: Sha | None, path: str, content: bytes) -> Sha:
        old = self._entry(tree, path) if tree else None
        mode = b"100755" if old and old[0] == b"100755" else b"100644"
        return self._replace(tree, {_names(path): (mode, self._store(b"blob", content))})

    def delete(self, tree: Sha, path: str) -> Sha:
        return self._replace(tree, {_names(path): None})

    def graft(self, tree: Sha, source: Sha, paths: Iterable[str]) -> Sha:
        changes = {_names(path): self._entry(source, path) for path in paths}
        return self._replace(tree, changes) if changes else self._tree(tree)

    def merge(self, base: Sha, ours: Sha, theirs: Sha) -> Sha:
        base, ours, theirs = map(self._tree, (base, ours, theirs))
        if base == ours or theirs in (base, ours):
            return theirs if base == ours else ours
        # Before git 2.40, merge-tree finds the base only through commits.
        root = self._bare_commit(base)
        sides = self._bare_commit(ours, root), self._bare_commit(theirs, root)
        status, output = self._status(
            "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", *sides
        )
        tree, *files = output.decode(errors="replace").strip("\0").split("\0")
        if status:
            raise Conflict(files)
        return tree

    def _bare_commit(self, tree: Sha, *parents: Sha) -> Sha:
        lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        lines += ["author - <-> 0 +0000", "committer - <-> 0 +0000", "", ""]
        return self._store(b"commit", "\n".join(lines).encode()).hex()


def _names(path: str) -> tuple[bytes, ...]:
    return tuple(path.encode(errors="surrogateescape").split(b"/"))
