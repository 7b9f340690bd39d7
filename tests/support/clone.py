"""A real repository with one graph in it."""

import subprocess
from pathlib import Path

from tests.mikado.graph.texts import file

PATH = "docs/mikado/pay [1] é.mikado.md"


class Clone:
    """Starts with one commit on `main`, and the root-only graph on the branch `work`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.file = root / PATH
        self.file.parent.mkdir(parents=True)
        self.git("init", "--initial-branch=main")
        self.start = self.commit("Start", code="0")
        self.git("switch", "--create", "work")
        self.first = self.commit("mikado-graph: initial graph for pay (root only)", file())

    def git(self, *arguments: str) -> str:
        settings = ["user.name=Test", "user.email=test@example.com", "commit.gpgsign=false"]
        command = ["git", *(word for setting in settings for word in ("-c", setting)), *arguments]
        done = subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def write(self, graph: str) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_bytes(graph.encode())

    def commit(self, message: str, graph: str | None = None, code: str | None = None) -> str:
        if graph:
            self.write(graph)
        if code:
            (self.root / "a.py").write_text(code)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def squash_into_main(self) -> None:
        self.git("switch", "main")
        self.git("merge", "--squash", "work")
        self.commit("Pay anyone (#1)")
        self.git("branch", "--delete", "--force", "work")
        self.forget_unreachable_commits()

    def forget_unreachable_commits(self) -> None:
        self.git("reflog", "expire", "--expire=now", "--all")
        self.git("prune")
