"""The steps that failed in the log of a GitHub Actions job, read as a local build's output is."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from mikado.ci import stages
from mikado.diagnostics.log import plain
from mikado.diagnostics.reading import read_log
from mikado.diagnostics.tasks import command_start
from mikado.diagnostics.values import Project
from mikado.model.ci import Failure

LOG_CHARACTERS = 24_000  # of the failed steps' end, kept to be shown
_LONGEST_LINE = 4000

_STAMP = re.compile(r"\ufeff?(\d{4}-\d\d-\d\dT[\d:]{8})(?:\.\d+)?Z ?")
_MERGE = re.compile(r"HEAD is now at \w+ Merge [0-9a-f]{40} into ([0-9a-f]{40})")
_WORKSPACE = re.compile(r"Working directory is '(.+)'")
_USUAL_WORKSPACE = re.compile(
    r"(?:/(?:home|Users)/runner/work|/__w|\b[A-Za-z]:[\\/]a)[\\/]([^\\/\s]+)[\\/]\1(?![\w.-])"
)
_WINDOWS_PATH = re.compile(r"(?<![\w.@\\/-])(?:[A-Za-z]:)?[\w.@~-]*+(?:[\\/][\w.@~-]++)++")
_ENDING = re.compile(r"##\[error\](?:Process completed with exit code|The process '.*' failed)")
_SETTINGS = ("shell: ", "with:", "env:", "##[endgroup]")  # these follow a step's script


@dataclass
class _Step:
    start: int
    script: list[str] = field(default_factory=list)  # none before the job's first step
    output: int = 0  # the line at which its output begins
    end: int = 0
    error: str = ""  # its last one
    failed_at: str = ""


def read(
    lines: Callable[[], Iterable[str]], project: Project, failed: Sequence[tuple[str, str]] = ()
) -> Failure:
    """`failed` has the times of the steps that failed. Others may go on after an error."""
    steps, merged, root = _outline(lines())
    erring = [step for step in steps if step.error]
    timely = [s for s in erring if any(a[:19] <= s.failed_at <= b[:19] for a, b in failed)]
    erring = timely or erring or steps[-1:]
    own = [step for step in erring if not stages.prepares(step.script)]
    checkout = _paths_in(root) if re.match(r"[A-Za-z]:", root) else None  # on Windows
    tail = deque[str](maxlen=400)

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
                line = _with_slashes(line, checkout) if checkout else line
                if not line.startswith(("##[endgroup]", "##[debug]")):
                    tail.append(re.sub(r"^##\[\w+\]", "", line))
                yield "" if line.startswith("##[group]Run ") else line  # it would pass for a script

    root = re.sub(r"^[A-Za-z]:", "", root).replace("\\", "/")
    reading, first = read_log(output(), replace(project, root=root)), (own or erring)[0]
    failure = Failure("project", reading, "\n".join(first.script), merged=merged)
    failure = replace(failure, log="\n".join(tail).strip()[-LOG_CHARACTERS:])
    if stages.RUNNER_FAULT.search(first.error) or (first.error and not first.script):
        return replace(failure, stage="runner")
    return replace(failure, stage=stages.by_output(failure) if own else "setup")


def _text(raw: str) -> str:
    stamp = _STAMP.match(raw)
    return plain(raw[stamp.end() if stamp else 0 :][:_LONGEST_LINE].rstrip("\r\n"))


def _with_slashes(line: str, checkout: re.Pattern[str]) -> str:
    """As Linux would print its paths. Only in the checkout can one be told to hold spaces."""

    def converted(path: re.Match[str]) -> str:
        is_path = path.re is checkout or re.search(r"\w\.\w+\.?$", path[0])
        return re.sub(r"^/?[A-Za-z]:", "", path[0]).replace("\\", "/") if is_path else path[0]

    if "\\" not in line and ":/" not in line:
        return line
    return _WINDOWS_PATH.sub(converted, checkout.sub(converted, line))


def _paths_in(root: str) -> re.Pattern[str]:
    folders = r"[\\/]".join(map(re.escape, re.split(r"[\\/]", root[2:])))
    return re.compile(rf"/?\b[A-Za-z]:{folders}(?:[\\/][\w.@ -]++(?=[\\/]))*+(?:[\\/][\w.@-]*+)?")


def _outline(lines: Iterable[str]) -> tuple[list[_Step], str | None, str]:
    """The job's steps, the base that it merged, and the folder of its checkout."""
    steps, merged, named, usual = [_Step(0)], None, "", ""
    part = "output"  # of the step: its `title`, its `script`, its `settings`, then this
    for number, raw in enumerate(lines):
        step = steps[-1]
        is_plain = part == "output" and "##[" not in raw and "Post job" not in raw
        if is_plain and usual and "HEAD is now" not in raw and "Working directory is" not in raw:
            step.end = number + 1
            continue
        line = _text(raw)
        if line.startswith("Post job cleanup"):
            break
        if part == "title":
            is_script = "\x1b[36;1m" in raw or line.strip() == step.script[0]
            if is_script or line.startswith(_SETTINGS):
                part = "script" if is_script else "settings"
            else:  # a tool's own `::group::Run …`
                steps.pop()
                step, part = steps[-1], "output"
        elif part == "script" and not line.startswith((*_SETTINGS, "##[")):
            step.script.append(line)
        elif part == "script":
            part = "settings"
        if line.startswith("##[group]Run "):
            step, part = _Step(number, [line[13:].strip()], number + 1), "title"
            steps.append(step)
        elif line.startswith("##["):
            if part != "output" and line.startswith("##[endgroup]"):
                step.output = number + 1
            if line.startswith("##[error]"):
                stamp = _STAMP.match(raw)
                step.error, step.failed_at = line, stamp[1] if stamp else ""
            part = "output"
        elif found := _MERGE.match(line):
            merged = merged or found[1]
        elif found := _WORKSPACE.match(line):
            named = named or found[1]
        if not usual and (found := _USUAL_WORKSPACE.search(line)):
            usual = found[0]
        step.end = number + 1
    return steps, merged, named or usual
