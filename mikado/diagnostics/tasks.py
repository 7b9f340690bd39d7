"""One log holds the output of many tasks: a monorepo's packages, containers, a build's commands.

A runner either puts a label before each of a task's lines, and mixes the tasks, or prints a
heading before each task. Both are undone here, so that a reader sees what one tool wrote, and
its paths are relative to a known folder.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from mikado.diagnostics.log import line
from mikado.diagnostics.packages import Packages
from mikado.diagnostics.stamps import on_most_lines, unstamped

_MOST_TASKS = 2000
_MOST_HELD = 8_000_000  # characters; past this, the tasks' lines so far are read
_DEEPEST = 3  # a runner in a runner in a container

_NAME = r"(?:@[\w.-]++/)?[\w.-]++"
_TURBO = rf"(?P<package>{_NAME}|//)(?::[A-Za-z_][\w.-]*+)++:"
_PNPM = r"(?P<folder>[\w.@/-]++) [\w:.-]+"
_BRACKETS = rf"\[(?![A-Z]++ *\])(?P<bracketed>{_NAME})[\w:./ -]{{0,80}}+\]:?"  # not Maven's [INFO]
_CONTAINER = r"[A-Za-z][\w.-]*+ ++\|"
_STEP = r"#\d++(?= \d++\.\d++(?: |$))"  # of a Docker build
_BEGINS = r"(?: [>$] \S| cache (?:miss|hit|bypass)| Process started)"

# Many tools' own lines look as if they had a label, so a runner must first show that it is one.
_INTRODUCTION = line(
    rf"(?P<label>{_TURBO}|(?P<name>{_NAME}):|{_BRACKETS}){_BEGINS}"
    rf"|(?P<scoped>(?P<scope>@[\w.-]++/[\w.-]++)(?::[A-Za-z_][\w.-]*+)*+:) "
    rf"|(?P<script>{_PNPM})\$ |(?P<step>{_STEP})|(?P<compose>Attaching to [\w., -]++$)"
)
_CLUES = (" > ", "$ ", " cache ", " Process started", "\n@", "\n#", "\nAttaching")  # quick to find
_LABEL = re.compile(
    rf"(?:{_STEP}|{_CONTAINER}|\[[^\]\n]{{1,120}}+\]:?|[^\s:]++(?::[^\s:]++)*+:"
    r"|[\w.@/-]++ [\w:.-]+:)(?= |$)"
)
_CONTAINER_LINE = line(rf"{_CONTAINER}(?: |$)")
_SECONDS = re.compile(r"\d+\.\d{1,3}(?: |$)")
_HEADING = line(
    r"(?=[>$:#r ])(?:"
    rf"> (?P<package>{_NAME})@\S++ \S++(?: (?P<path>/.*))?$"  # npm, pnpm
    rf"|(?:> (?:nx run )?|::group::[^\w@\n]{{0,4}}(?:> nx run )?|##\[group\])"
    rf"(?P<project>{_NAME})(?::[\w:.-]++.*)?$"  # Nx, Lerna, Yarn 1, Turborepo in CI
    r"|(?:\$ cd |rootdir: | RUN  v\S++ )(?P<folder>[^\n,]++))"  # a shell, pytest, Vitest
)
_ENTERING = re.compile(r"""\(?cd +(?:"([^"\n]+)"|'([^'\n]+)'|([^\s;&]+)) *(?:&&|;|\|\||\n)""")


class Task(NamedTuple):
    labels: tuple[str, ...] = ()
    folder: str = ""


def command_start(command: str) -> str:
    """A line that tells the readers that a new command's output follows, and where it runs."""
    entering = _ENTERING.match(command.strip())
    return f"$ cd {entering[entering.lastindex or 0] if entering else '.'}\n"


def by_task(
    blocks: Iterable[str], packages: Packages, task: Task | None = None
) -> Iterator[tuple[Task, str]]:
    """Each task's text, without labels. Text that belongs together follows on."""
    task = task or Task()
    labels, current = _Labels(packages), task

    def held() -> Iterator[tuple[Task, str]]:
        for label, folder, text in labels.release():
            inner = Task((*task.labels, label), task.folder if folder is None else folder)
            yield from by_task(text, packages, inner)

    for block in unstamped(blocks):
        if len(task.labels) < _DEEPEST:
            block = labels.take_from(block)
        start = 0
        for heading in _HEADING.finditer(block):
            folder = _folder(heading, packages)
            if folder is not None and folder != current.folder:
                yield current, block[start : heading.start()]
                start, current = heading.start(), Task(task.labels, folder)
        yield current, block[start:]
        if labels.held > _MOST_HELD:
            yield from held()
    yield from held()


def _folder(heading: re.Match[str], packages: Packages) -> str | None:
    if name := heading["package"] or heading["project"]:
        named = packages.named(name)
        return packages.folder(heading["path"]) if named is None and heading["path"] else named
    return packages.folder(heading["folder"].strip())


@dataclass
class _Output:
    folder: str | None
    blocks: list[str] = field(default_factory=list)


class _Labels:
    """Holds back the lines of labelled tasks."""

    def __init__(self, packages: Packages) -> None:
        self.held = 0
        self._packages = packages
        self._outputs: dict[str, _Output] = {}
        self._containers: bool | None = None
        self._docker_build = False

    def take_from(self, block: str) -> str:
        """The lines that have no label."""
        self._learn(block)
        if not (self._outputs or self._containers):
            return block
        lines: dict[str, list[str]] = {}
        for text in block.split("\n")[1:]:
            label, rest = self._split(text)
            lines.setdefault(label, [""]).append(rest)
        unlabelled = "\n".join(lines.pop("", ()))
        for label, own in lines.items():
            self._outputs[label].blocks.append("\n".join(own))
        self.held += len(block) - len(unlabelled)
        return unlabelled

    def release(self) -> Iterator[tuple[str, str | None, list[str]]]:
        self.held = 0
        for label, output in self._outputs.items():
            blocks, output.blocks = output.blocks, []
            if blocks:
                yield label, output.folder, blocks

    def _learn(self, block: str) -> None:
        if self._containers is None and block.strip():
            self._containers = on_most_lines(_CONTAINER_LINE, block)
        if not any(clue in block for clue in _CLUES):
            return
        for found in _INTRODUCTION.finditer(block):
            if found["compose"]:
                self._containers = True
            elif found["step"]:
                self._docker_build = True
                self._add(found["step"], None)
            elif found["script"]:
                self._add(f"{found['script']}:", self._packages.folder(found["folder"]))
            else:
                name = found["package"] or found["name"] or found["bracketed"] or found["scope"]
                folder = self._packages.named(name)
                # "stdout: > x" is no task, unless what follows is npm's "> stdout@1.0.0 test".
                known = folder is not None or block.startswith(f"{name}@", found.end() - 1)
                if known or not found["name"] or name.startswith("@"):
                    self._add(found["label"] or found["scoped"], folder)

    def _add(self, label: str, folder: str | None) -> None:
        if label not in self._outputs and len(self._outputs) < _MOST_TASKS:
            self._outputs[label] = _Output(folder)

    def _split(self, text: str) -> tuple[str, str]:
        found = _LABEL.match(text)
        label = found[0] if found else ""
        if self._containers and label.endswith("|"):
            label = label.rstrip(" |")  # the padding grows with the longest name
            self._add(label, None)
        if not found or label not in self._outputs:
            repeated = self._docker_build and _SECONDS.match(text)  # the failed step's last lines
            return "", "" if repeated else text
        rest = text[found.end() + 1 :]
        return label, rest.partition(" ")[2] if label.startswith("#") else rest
