"""A person's working copy, driven by real git."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from demo.github.branches import record_push
from demo.github.events import Actor
from demo.github.git import git
from demo.github.records import Repo

Files = Mapping[str, str | bytes | None]  # None deletes the file


class Clone:
    """Pushes straight to the repository's folder: the push rules bind only those who use HTTP."""

    def __init__(self, actor: Actor, repo: Repo, branch: str | None = None) -> None:
        self._actor, self._repo = actor, repo
        self.path = Path(tempfile.mkdtemp(prefix="clone-", dir=actor.world.folder))
        self.current_branch = branch or repo.default_branch
        login = actor.account.login
        settings = {
            "user.name": login,
            "user.email": f"{actor.account.id}+{login}@users.noreply.github.com",
            "core.fsync": "none",
            "maintenance.auto": "false",
        }
        options = [f"--config={name}={value}" for name, value in settings.items()]
        options += [f"--branch={branch}"] if branch else []
        with repo.git_lock:
            self.git("clone", "--shared", "--template=", *options, str(repo.git_dir), ".")

    def git(self, *arguments: str) -> str:
        return git(self.path, *arguments)

    @property
    def head(self) -> str:
        return self.git("rev-parse", "HEAD")

    def read(self, path: str) -> str:
        return (self.path / path).read_bytes().decode()

    def branch(self, name: str) -> None:
        """Starts a branch at the current commit."""
        self.git("checkout", "-b", name)
        self.current_branch = name

    def switch(self, name: str) -> None:
        """Goes to a branch as the repository has it now."""
        self.git("fetch", "origin")
        self.git("checkout", "-B", name, f"refs/remotes/origin/{name}")
        self.current_branch = name

    def commit(self, message: str, files: Files | None = None) -> str:
        """Writes the files and commits the whole work tree, even if nothing changed."""
        for name, content in (files or {}).items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self.head

    def pull(self) -> None:
        """Takes in what others pushed, with any local commits on top."""
        self.git("pull", "--rebase=merges", "origin", f"refs/heads/{self.current_branch}")

    def merge(self, base: str | None = None) -> None:
        """Merges another branch as the repository has it now; the default one unless named."""
        self.git("merge", "--no-ff", "--no-edit", self._fetched(base))

    def rebase(self, base: str | None = None) -> None:
        self.git("rebase", self._fetched(base))

    def push(self, *, force: bool = False, deliver: bool = True) -> None:
        target = f"{'+' * force}HEAD:refs/heads/{self.current_branch}"
        self.push_refs(target, deliver=deliver)

    def push_refs(self, *refspecs: str, deliver: bool = True) -> None:
        with self._repo.git_lock:
            try:
                self.git("push", "origin", *refspecs)
            finally:
                record_push(replace(self._actor, deliver=deliver), self._repo)

    def _fetched(self, branch: str | None) -> str:
        self.git("fetch", "origin")
        return f"refs/remotes/origin/{branch or self._repo.default_branch}"
