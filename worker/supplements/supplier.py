"""Fetching a commit's submodules and Git LFS files, and finding its tag.

Each repository's objects go to a store of their own beside the mirror. So no push can carry them,
and a build sees a store only after its repository has passed the check of `Readers`.
"""

import os
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mikado.history import Sha
from worker.builds.checkout import NEWEST_TRUNK, SUBMODULE, Supplement
from worker.builds.errors import Cancelled
from worker.builds.settings import MEGABYTE
from worker.git.facts import facts
from worker.git.mirror import Mirror
from worker.git.trees import Trees, git_in
from worker.services import Access, Services
from worker.supplements import lfs
from worker.supplements.readers import Readers, Refused, Remote, name_in

MAX_SUBMODULES = 200
MAX_DEPTH = 5

_VERSION_TAG = re.compile(r"[\w/@-]{0,60}\d+\.\d+(\.?[\w+-]){0,40}(?<!\.lock)", re.ASCII)


@dataclass
class Supplier:
    """For one job."""

    services: Services
    access: Access
    url: str
    cancelled: Callable[[], bool]

    def __post_init__(self) -> None:
        client = self.access.client
        repository = client.repository
        self._own = Remote(repository.id, self.url, repository.name, client.installation)
        self._readers = Readers(self._own, self.services.installation(repository.installation))
        self._found: dict[Sha, Supplement] = {}

    def supplement(self, commit: Sha) -> Supplement:
        if commit not in self._found:
            self._submodules, self._bytes = 0, 0
            self._whole = Supplement(tag=self._tag(commit))
            self._add(self._own, self.access.objects, commit, "", 0)
            self._found[commit] = self._whole
        return self._found[commit]

    def _tag(self, commit: Sha) -> str:
        """The newest version among the commit's ancestors."""
        mirror, git = self.access.mirror, git_in(self.access.mirror.git_dir)
        # Asked once for each state of the default branch, which is where releases are made.
        trunk = git.for_each_ref(*NEWEST_TRUNK)
        tags = facts.get(("tags", self.url, trunk), lambda: mirror.tags(self.url))
        named = {sha: name for name, sha in sorted(tags.items()) if _VERSION_TAG.fullmatch(name)}
        ancestors = git.rev_list("--max-count=20000", commit).split() if named else []
        return next((named[sha] for sha in ancestors if sha in named), "")

    def _add(self, remote: Remote, trees: Trees, commit: Sha, prefix: str, depth: int) -> None:
        whole, files = self._whole, trees.files(commit)
        attributes = (path for path in files if path.endswith(".gitattributes"))
        has_lfs = any("filter=lfs" in (trees.text(commit, path) or "") for path in attributes)
        if not (prefix or has_lfs or ".gitmodules" in files):
            return
        entries = _entries(trees.git_dir, commit)
        if prefix:
            whole.entries.update({prefix + path: entry for path, entry in entries.items()})
        if has_lfs:
            self._add_large_files(remote, trees, commit, entries, prefix)
        urls = _submodule_urls(trees.git_dir, commit) if ".gitmodules" in files else {}
        for path, entry in entries.items():
            mode, pinned = entry.split()
            if mode != SUBMODULE or path not in urls:
                continue
            try:
                self._submodules += 1
                if self._submodules > MAX_SUBMODULES or depth == MAX_DEPTH:
                    raise Refused(f"the limit is {MAX_SUBMODULES} submodules, {MAX_DEPTH} deep")
                self._checkpoint()
                inner = self._readers.remote(name_in(urls[path], remote))
                store = self._store(inner)
                if not store.fetch_alone(inner.url, pinned):
                    raise Refused("its repository lacks that commit")
            except Refused as refused:
                whole.refused[prefix + path] = str(refused)
                continue
            whole.entries[prefix + path] = ""
            with Trees(store.git_dir) as its:
                self._add(inner, its, pinned, f"{prefix}{path}/", depth + 1)

    def _add_large_files(
        self, remote: Remote, trees: Trees, commit: Sha, entries: dict[str, str], prefix: str
    ) -> None:
        whole, limit = self._whole, self.services.settings.build_disk_mb * MEGABYTE
        pointers = {}
        for path in _tracked_by_lfs(trees.git_dir, commit):
            if pointer := lfs.pointer_in((trees.read(commit, path) or b"")[: lfs.POINTER_BYTES]):
                if self._bytes + pointer.size > limit:
                    whole.refused[prefix + path] = "it is past the limit of a build's disk"
                else:
                    self._bytes += pointer.size
                    pointers[path] = pointer
        store = self._store(remote)
        blobs = lfs.blobs(remote, set(pointers.values()), store.git_dir, self._checkpoint)
        for path, pointer in pointers.items():
            if pointer in blobs:
                whole.entries[prefix + path] = f"{entries[path].split()[0]} {blobs[pointer]}"
            else:
                whole.refused[prefix + path] = "GitHub's LFS storage did not serve it"

    def _store(self, remote: Remote) -> Mirror:
        store = Mirror(
            self.access.mirror.git_dir / "supplements" / f"{remote.id}.git", remote.installation
        )
        store.create()
        self._whole.stores.add(store.git_dir)
        return store

    def _checkpoint(self) -> None:
        if self.cancelled():
            raise Cancelled


def _listed(git_dir: Path, *arguments: str, **options: Any) -> list[str]:
    output = git_in(git_dir).execute(["git", *arguments], stdout_as_string=False, **options)
    return os.fsdecode(output).split("\0")[:-1]


def _entries(git_dir: Path, commit: Sha) -> dict[str, str]:
    rows = (line.partition("\t") for line in _listed(git_dir, "ls-tree", "-r", "-z", commit))
    return {path: " ".join(entry.split()[::2]) for entry, _, path in rows}


def _submodule_urls(git_dir: Path, commit: Sha) -> dict[str, str]:
    """By path. Those that git itself would not update are left out."""
    read = "config", "--no-includes", "-z", "--list", f"--blob={commit}:.gitmodules"
    values = dict(
        line.partition("\n")[::2] for line in _listed(git_dir, *read, with_exceptions=False)
    )
    return {
        path.rstrip("/"): values.get(f"{name}.url", "")
        for key, path in values.items()
        if (name := key.removesuffix(".path")) != key and values.get(f"{name}.update") != "none"
    }


def _tracked_by_lfs(git_dir: Path, commit: Sha) -> list[str]:
    with tempfile.TemporaryDirectory(dir=git_dir) as folder:
        env = {"GIT_INDEX_FILE": f"{folder}/index", "GIT_WORK_TREE": folder}
        git = "-C", folder, "--no-literal-pathspecs"
        _listed(git_dir, *git, "read-tree", commit, env=env, with_exceptions=False)
        return _listed(git_dir, *git, "ls-files", "-z", ":(attr:filter=lfs)", env=env)
