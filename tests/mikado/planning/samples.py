"""Small projects, and attempts at them with the real logs of their builds.

Each is one text file of parts that start with `==> name <==`. A project's parts are its files. An
attempt's are the `project`, the model-labelled `plan`, the `diff` and the `log`.
"""

import re
import subprocess
from pathlib import Path

from bot.project_folder import ProjectFolder
from mikado.diagnostics.analysis import analyse
from mikado.diagnostics.reading import read_log
from mikado.diagnostics.values import Project
from mikado.planning.plan import plan
from mikado.planning.tree import Tree
from mikado.syntax.parsing import outline

HERE = Path(__file__).parent
ATTEMPTS = sorted(path.stem for path in HERE.glob("attempts/*.txt"))


def parts(name):
    pieces = re.split(r"^==> (.+) <==\n", (HERE / f"{name}.txt").read_text("utf-8"), flags=re.M)
    return dict(zip(pieces[1::2], pieces[2::2], strict=True))


def parse_here(sources):
    """Quicker than a process for each call."""
    return [outline(source) for source in sources]


class Workshop:
    """A repository in which an attempt is made."""

    def __init__(self, root, files):
        self.root = root
        self._git("init", "--quiet")
        self.write(files)
        self._git("add", "--all")
        self._before = self._git("write-tree").strip()

    def write(self, files):
        for name, text in files.items():
            file = self.root / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink() if text is None else file.write_bytes(text.encode())
        return self

    def apply(self, diff):
        self._git("apply", input=diff.encode())
        return self

    def diff(self, *options):
        self._git("add", "--all")
        return self._git("diff", "--cached", "-M", *options, self._before)

    def plan(self, log, diff=None, parse=parse_here):
        folder = ProjectFolder(self.root)
        project = Project("/workspace", folder.files, folder.read)
        reading = read_log(log.splitlines(keepends=True), project)
        analysis = analyse(reading, project, diff=self.diff() if diff is None else diff)
        return plan(reading, analysis, Tree(folder.files, folder.read, folder.search, parse))

    def _git(self, *words, **options):
        return subprocess.check_output(["git", *words], cwd=self.root, **options).decode()


def attempted(root, name):
    """The project with that attempt made, and the attempt's parts."""
    attempt = parts(f"attempts/{name}")
    project = parts(f"projects/{attempt['project'].strip()}")
    return Workshop(root, project).apply(attempt["diff"]), attempt


def titles(planned):
    return [node.title for node in planned.nodes]


def described(planned):
    lines = [planned.summary] if planned.summary else []
    for number, node in enumerate(planned.nodes, 1):
        after = "".join(f" <- {index + 1}" for index in planned.requirements(node))
        files = sorted({place.path for place in node.places})
        lines += [f"{number}. {node.title}{after}", f"   {' '.join(files)}".rstrip()]
    return "".join(f"{line}\n" for line in lines)
