"""A small repository on which an agent works, in the real sandbox."""

import subprocess

from mikado.model.jobs import Assignment, Briefing
from mikado.model.verdict import Plan
from worker.agent.run import carry_out
from worker.builds.builder import Builder
from worker.builds.checkout import Source
from worker.builds.settings import BuildSettings

PLAN = Plan(build=("sh check.sh",))
BRIEFING = Briefing("Prices are in cents", node="N1", title="Store the price in cents")
FILES = {
    "price.txt": b"price = 3\ncurrency = EUR\n",
    "check.sh": b"grep -q 300 price.txt || { echo 'not in cents'; exit 1; }\n",
    "old.txt": b"unused\n",
}


class Project:
    def __init__(self, folder):
        self.data_dir = folder / "data"
        self.files = dict(FILES)
        self._mirror = self.data_dir / "mirrors" / "1.git"
        self._mirror.mkdir(parents=True)
        self._git("init", "-q", "--bare", "--template=")

    def assign(self, settings, task="implement", cancelled=lambda: False, **limits):
        """The agent's delivery. What it changed is then in `changes`, with None for deleted."""
        base = self._commit()
        builder = Builder(BuildSettings(data_dir=self.data_dir))
        with builder.workspace(Source(1, self._mirror, base), PLAN, cancelled) as workspace:
            assignment = Assignment(task, base, BRIEFING, **limits)
            delivery = carry_out(settings, assignment, PLAN, workspace, cancelled)
            tree = workspace.snapshot()
        listed = (
            self._git("diff-tree", "-r", "-z", "--name-status", base, tree).decode().split("\0")
        )
        self.changes = {
            path: None if status == "D" else self._git("cat-file", "blob", f"{tree}:{path}")
            for status, path in zip(listed[::2], listed[1::2], strict=False)
        }
        return delivery

    def _commit(self):
        stream = b"commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\ndata 0\n"
        for path, content in self.files.items():
            stream += b"M 644 inline %s\ndata %d\n%s\n" % (path.encode(), len(content), content)
        self._git("fast-import", "--quiet", stdin=stream)
        return self._git("rev-parse", "main").decode().strip()

    def _git(self, *arguments, stdin=b""):
        return subprocess.check_output(["git", "--git-dir", self._mirror, *arguments], input=stdin)
