"""The steps that failed in the log of a GitHub Actions job, read as a local build's output is."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from mikado.diagnostics.log import plain
from mikado.diagnostics.reading import read_log
from mikado.diagnostics.tasks import command_start
from mikado.diagnostics.values import Project
from mikado.model.ci import Failure

LOG_CHARACTERS = 24_000  # of the failed steps' end, kept to be shown

# The runner, its service or its account gave out: the words of a log's error, or of an annotation.
RUNNER_FAULT = re.compile(
    r"lost communication with the server|received a shutdown signal|The operation was canceled"
    r"|was not (?:acquired|started)|exceeded the maximum execution time|has timed out after"
    r"|No space left on device|Failed to (?:download|resolve) action|Unable to resolve action"
    r"|Process completed with exit code 143|internal error when running your job",
    re.IGNORECASE,
)
_STAMP = re.compile(r"\ufeff?(\d{4}-\d\d-\d\dT[\d:]{8})(?:\.\d+)?Z ?")
_MERGE = re.compile(r"HEAD is now at \w+ Merge [0-9a-f]{40} into ([0-9a-f]{40})")
_WORKSPACE = re.compile(r"Working directory is '(.+)'")
_USUAL_WORKSPACE = re.compile(
    r"(?:/(?:home|Users)/runner/work|/__w|\b[A-Za-z]:[\\/]a)[\\/]([^\\/\s]+)[\\/]\1(?![\w.-])"
)
_WINDOWS_PATH = re.compile(r"(?:\b[A-Za-z]:)?(?:[\w.@-]*\\)+[\w.@-]+\.\w+")
_ENDING = re.compile(r"##\[error\](?:Process completed with exit code|The process '.*' failed)")
_ACTION = re.compile(r"[\w.-]+/[\w./-]+@[\w./-]+")
_PREPARING_ACTION = re.compile(r"checkout|cache|artifact|setup|install|toolchain|login|auth|cred")
_INSTALLING = re.compile(
    r"(?:sudo )?(?:python[\d.]* -m |uv )?(?:pip3?|pipx|npm|pnpm|yarn|bun|poetry|pdm|pipenv|bundle|"
    r"gem|composer|brew|choco|conda|apt|apt-get|apk|rustup|uv|dotnet|cargo|go|docker) +(?:-\S+ +)*"
    r"(?:install|ci$|ci |sync|update|add|restore|fetch|mod download|pull|login|toolchain)"
    r"|yarn(?: --[\w-]+)*$|(?:cd|echo|export|set|source|curl|wget) |#"
)


@dataclass
class _Step:
    start: int
    script: list[str] = field(default_factory=list)  # none before the job's first step
    output: int = 0  # the line at which its output begins
    end: int = 0
    error: str = ""  # its last one
    failed_at: str = ""

    @property
    def prepares(self) -> bool:
        first = self.script[0] if self.script else ""
        if _ACTION.fullmatch(first):
            return bool(_PREPARING_ACTION.search(first.lower()))
        commands = (part.strip() for line in self.script for part in re.split(r"&&|;", line))
        return all(_INSTALLING.match(command) for command in commands if command)


def read(
    lines: Callable[[], Iterable[str]], project: Project, failed: Sequence[tuple[str, str]] = ()
) -> Failure:
    """`failed` has the times of the steps that failed. Others may go on after an error."""
    steps, merged, root = _outline(lines())
    erring = [step for step in steps if step.error]
    timely = [s for s in erring if any(a[:19] <= s.failed_at <= b[:19] for a, b in failed)]
    erring = timely or erring or steps[-1:]
    own = [step for step in erring if not step.prepares]
    is_windows, tail = bool(re.match(r"[A-Za-z]:", root)), deque[str](maxlen=400)

    def output() -> Iterator[str]:
        chosen = iter(own or erring)
        step = next(chosen, None)
        for number, raw in enumerate(lines()):
            while step and number >= step.end:
                step = next(chosen, None)
            if step is None:
                return
            if number == step.output:
                yield command_start("\n".join(step.script))
            if number >= step.output and not _ENDING.match(line := _text(raw)):
                line = _WINDOWS_PATH.sub(_with_slashes, line) if is_windows else line
                if not line.startswith(("##[endgroup]", "##[debug]")):
                    tail.append(re.sub(r"^##\[\w+\]", "", line))
                yield line

    root = re.sub(r"^[A-Za-z]:", "", root).replace("\\", "/")
    reading, first = read_log(output(), replace(project, root=root)), (own or erring)[0]
    failure = Failure("project", reading, "\n".join(first.script), merged=merged)
    failure = replace(failure, log="\n".join(tail).strip()[-LOG_CHARACTERS:])
    if RUNNER_FAULT.search(first.error) or (first.error and not first.script):
        return replace(failure, stage="runner")
    return replace(failure, stage="setup") if first.script and not own else failure


def _text(raw: str) -> str:
    stamp = _STAMP.match(raw)
    return plain(raw[stamp.end() if stamp else 0 :].rstrip("\r\n"))


def _with_slashes(path: re.Match[str]) -> str:
    return re.sub(r"^[A-Za-z]:", "", path[0]).replace("\\", "/")


def _outline(lines: Iterable[str]) -> tuple[list[_Step], str | None, str]:
    """The job's steps, the base that it merged, and the folder of its checkout."""
    steps, merged, named, usual, is_header = [_Step(0)], None, "", "", False
    for number, raw in enumerate(lines):
        step, step.end = steps[-1], number
        if not (is_header or not usual or len(steps) <= 3 or "##[" in raw or "Post job" in raw):
            step.end += 1  # most lines are plain output
            continue
        line = _text(raw)
        if line.startswith("Post job cleanup"):
            break
        if line.startswith("##[group]Run "):
            step, is_header = _Step(number, [line[13:].strip()], number + 1), True
            steps.append(step)
        elif line.startswith("##["):
            if is_header and line.startswith("##[endgroup]"):
                step.output = number + 1
            if line.startswith("##[error]"):
                stamp = _STAMP.match(raw)
                step.error, step.failed_at = line, stamp[1] if stamp else ""
            is_header = False
        elif is_header and "\x1b[36;1m" in raw and number > step.start + 1:  # the script's lines
            step.script.append(line)
        elif found := _MERGE.match(line):
            merged = merged or found[1]
        elif found := _WORKSPACE.match(line):
            named = named or found[1]
        if not usual and (found := _USUAL_WORKSPACE.search(line)):
            usual = found[0]
        step.end = number + 1
    return steps, merged, named or usual
