"""The `.git` that a build sees: one tagged commit of its files, made from them alone.

A result serves every commit with the same files, so no real history may show. Nor does any other
object of the mirror, a remote, or a token.
"""

import hashlib
import os
import re
import tempfile
import time
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path

from mikado.diagnostics.paths import parents
from worker.builds.checkout import Checkout, joined

FILES_IN_A_PACK = 1000  # a build writes only the packs whose files have changed
UNTAGGED = "v9999.0.0"  # version plug-ins need some tag, and dependants a high one
PACKS = ".git/objects/pack"
CONTENTS = f"{PACKS}/pack-files"  # begins the name of each pack of blobs

_OWN = re.compile(r"\.git(?:/(?:HEAD|index|packed-refs|objects|refs|logs)(?:/|$)|$)")
_PERSON = "mikado <mikado@localhost> 946684800 +0000"
# Files are compared by size and time only: the sandbox shows another owner and device.
_CONFIG = "[core]\n\trepositoryformatversion = 0\n\ttrustctime = false\n\tcheckStat = minimal\n"
_FOLDERS_PACK = f"{PACKS}/pack-folders"
_SUFFIXES = (".pack", ".idx")


def is_own(path: str) -> bool:
    """Whether a path describes the commit, so that no other may inherit it from a run of setup."""
    return bool(_OWN.match(path))


class GitFolder:
    """`files` maps each of its paths in the tree to what determines the content."""

    def __init__(self, checkout: Checkout, tree: Path, scratch: Path) -> None:
        self._checkout, self._tree, self._scratch = checkout, tree, scratch
        self.tag = checkout.supplement.tag or UNTAGGED
        count = 1 << (len(checkout.files) // FILES_IN_A_PACK).bit_length()
        packs: list[list[str]] = [[] for _ in range(count)]
        for path, entry in checkout.files.items():
            packs[zlib.crc32(path.encode(errors="replace")) % count].append(entry.split()[1])
        self._blobs = {f"{CONTENTS}{number}": blobs for number, blobs in enumerate(packs) if blobs}
        whole = _digest([self.tag, *checkout.files, *checkout.files.values(), *checkout.submodules])
        self._commit = [".git/index", ".git/packed-refs", *(_FOLDERS_PACK + s for s in _SUFFIXES)]
        self._fixed = {".git/HEAD": "ref: refs/heads/main\n", ".git/config": _CONFIG}
        self.files = dict.fromkeys(self._commit, whole) | dict.fromkeys(self._fixed, "fixed")
        for pack, blobs in self._blobs.items():
            self.files |= dict.fromkeys((pack + suffix for suffix in _SUFFIXES), _digest(blobs))
        self.folders = parents(self.files) | {".git/refs", ".git/hooks"}

    def write(self, missing: Collection[str]) -> list[str]:
        """Returns all that it wrote, since some files only come together."""
        written = [path for path in self._fixed if path in missing]
        for path in written:
            (self._tree / path).write_text(self._fixed[path])
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            for pack, blobs in self._blobs.items():
                if any(pack + suffix in missing for suffix in _SUFFIXES):
                    self._pack(pack, blobs, Path(folder))
                    written += [pack + suffix for suffix in _SUFFIXES]
            if any(path in missing for path in self._commit):
                self._write_commit(Path(folder))
                written += self._commit
        return written

    def refresh(self) -> None:
        """Spare `git describe --dirty` from opening every file, which would make each an input."""
        index = self._tree / ".git/index"
        self._checkout.git("update-index", "-q", "--refresh", index=index, allowed=1)
        later = time.time() + 1  # git distrusts the files of the index's own second
        os.utime(index, (later, later))

    def _write_commit(self, objects: Path) -> None:
        checkout, index = self._checkout, objects / "index"
        index.write_bytes(checkout.index.read_bytes())

        def git(*arguments: str, stdin: str = "") -> str:
            return checkout.git(*arguments, stdin=stdin, index=index, objects=objects).strip()

        if graphs := checkout.graph_files:
            git("update-index", "--force-remove", "-z", "--stdin", stdin=joined(graphs))
        tree = git("write-tree")
        text = f"tree {tree}\nauthor {_PERSON}\ncommitter {_PERSON}\n\nThe files to build\n"
        commit = git("hash-object", "-w", "-t", "commit", "--stdin", stdin=text)
        text = f"object {commit}\ntype commit\ntag {self.tag}\ntagger {_PERSON}\n\n{self.tag}\n"
        tag = git("hash-object", "-w", "-t", "tag", "--stdin", stdin=text)
        listed = git("ls-tree", "-r", "-d", "--format=%(objecttype) %(objectname)", tree)
        folders = re.findall(r"^tree (\w+)", listed, re.MULTILINE)
        self._pack(_FOLDERS_PACK, [tag, commit, tree, *folders], objects)
        refs = f"{commit} refs/heads/main\n{tag} refs/tags/{self.tag}\n"
        (self._tree / ".git/packed-refs").write_text(refs)
        index.replace(self._tree / ".git/index")

    def _pack(self, name: str, ids: Iterable[str], objects: Path) -> None:
        quickly = ("--quiet", "--window=0", "--compression=1", str(objects / "new"))
        wanted = "".join(f"{one}\n" for one in dict.fromkeys(ids))
        made = self._checkout.git("pack-objects", *quickly, stdin=wanted, objects=objects).strip()
        for suffix in _SUFFIXES:
            (objects / f"new-{made}{suffix}").replace(self._tree / (name + suffix))


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256(os.fsencode("\0".join(parts))).hexdigest()[:24]
