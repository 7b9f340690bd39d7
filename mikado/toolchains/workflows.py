"""The jobs of a repository's GitHub Actions workflows, each for one entry of its matrix."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import yaml

from mikado.toolchains.shell_lines import UNKNOWN, Command, commands, inside
from mikado.toolchains.tree import Table, Tree, listed, table, texts

MAX_WORKFLOWS = 40
MAX_ENTRIES = 100  # jobs in a file, steps in a job, values in a matrix

_EXPRESSION = re.compile(r"\$\{\{(.{0,300}?)\}\}", re.DOTALL)
_UNUSUAL = re.compile(
    r"windows|macos|pypy|nightly|main|master|dev|mysql|maria|oracle|mssql|gis|lint|docs|^true$",
    re.IGNORECASE,
)
_NOT_THE_SUITE = re.compile(
    r"release|publish|deploy|nightly|bench|e2e|end-to-end|integration|downstream|docs|fuzz|example",
    re.IGNORECASE,
)
# These steer the runner, its installers or its reports, and not the project.
_RUNNERS_OWN = re.compile(
    r"(GITHUB|RUNNER|ACTIONS|PIP|UV|POETRY|PDM|HATCH|TOX|NOX|COVERAGE|COVERALLS|CODECOV|NPM|YARN"
    r"|SETUPTOOLS|CARGO)_.*|TOXENV|.*COLORS?|PATH|HOME|TMPDIR|CI|.*_PROXY|VIRTUAL_ENV|GOTOOLCHAIN",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Job:
    path: str
    name: str
    commands: tuple[Command, ...]
    actions: dict[str, dict[str, str]]  # the inputs of each that it uses
    services: dict[str, Table]
    versions: dict[str, list[str]]  # of python, node and go: all that the matrix names


def read_jobs(tree: Tree) -> list[Job]:
    """Those that run on Linux, the likeliest to hold the everyday test suite first."""
    ranked = []
    for path in tree.matching(r"\.github/workflows/[^/]+\.ya?ml")[:MAX_WORKFLOWS]:
        workflow = _parsed(tree.text(path))
        triggers = workflow.get("on")
        events = set(triggers) if isinstance(triggers, dict) else set(texts(triggers))
        is_routine = not events.isdisjoint(("push", "pull_request", "workflow_call"))
        for name, written in list(table(workflow, "jobs").items())[:MAX_ENTRIES]:
            if job := _job(path, name, workflow, table(written)):
                images = (str(service.get("image")) for service in job.services.values())
                rank = (
                    not is_routine,
                    bool(_NOT_THE_SUITE.search(f"{path} {name}")),
                    sum(1 + bool(_UNUSUAL.search(image)) for image in images),
                    not re.search("test|unit", name),
                )
                ranked.append((rank, job))
    return [job for _, job in sorted(ranked, key=lambda pair: pair[0])]


def job_running(jobs: Sequence[Job], folder: str, pattern: str) -> Job | None:
    def runs(command: Command) -> bool:
        return command.folder == folder and bool(re.match(pattern, " ".join(command.words)))

    return next((job for job in jobs if any(map(runs, job.commands))), None)


def project_variables(env: dict[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in env.items()
        if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and not _RUNNERS_OWN.fullmatch(name)
    }


def _parsed(text: str) -> Table:
    """Every value stays text, so `3.10` is not 3.1. Nothing here walks an alias's whole tree."""
    try:
        return table(yaml.load(text, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        return {}


def _job(path: str, name: str, workflow: Table, job: Table) -> Job | None:
    matrix = table(job, "strategy", "matrix")
    values = {f"matrix.{key}": _EXPRESSION.sub(UNKNOWN, value) for key, value in _entry(matrix)}
    if not matrix or isinstance(matrix.get("include"), str):  # another job may compute it
        values["matrix.*"] = UNKNOWN
    values |= {"github.workspace": ".", "runner.os": "Linux", "runner.temp": "/tmp"}
    services = {key: table(service) for key, service in table(job, "services").items()}

    def fill(text: object) -> str:
        written = text if isinstance(text, str) else ""
        return _EXPRESSION.sub(lambda use: _value(use[1], values), written).replace("\0", "")

    def variables(holder: Table, key: str = "env") -> dict[str, str]:
        pairs = list(table(holder, key).items())[:MAX_ENTRIES]
        return {variable: fill(value)[:2000] for variable, value in pairs}

    if re.search("windows|macos", fill(job.get("runs-on")), re.IGNORECASE):
        return None
    env = variables(workflow) | variables(job)
    values |= {f"env.{key}": value for key, value in env.items()}
    defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
    found: list[Command] = []
    actions = {}
    for step in map(table, listed(job.get("steps"))[:MAX_ENTRIES]):
        if _is_skipped(step.get("if"), values) or step.get("continue-on-error") == "true":
            continue
        if action := fill(step.get("uses")).partition("@")[0].lower():
            actions[action] = variables(step, "with")
        folder = inside("", fill((defaults | step).get("working-directory")))
        found += commands(fill(step.get("run")), env | variables(step), folder)
    filled = {
        key: {
            "image": fill(service.get("image")),
            "env": variables(service),
            "ports": [fill(port) for port in listed(service.get("ports"))[:MAX_ENTRIES]],
            "by_name": "container" in job,
        }
        for key, service in list(services.items())[:MAX_ENTRIES]
    }
    return Job(path, name, tuple(found), actions, filled, _versions(matrix, actions, fill))


def _entry(matrix: Table) -> Iterator[tuple[str, str]]:
    """One plain entry of the matrix: the first value of each key that is nothing unusual."""
    axes = {key: listed(value) for key, value in matrix.items() if key != "exclude"}
    included = [table(entry) for entry in axes.pop("include", [])[:MAX_ENTRIES]]
    chosen = {key: min(some[:MAX_ENTRIES], key=_oddness) for key, some in axes.items() if some}
    if not chosen and included:
        chosen = dict(min(included, key=_oddness))
    else:
        for entry in included:
            if all(_flat(entry[key]) == _flat(chosen[key]) for key in entry.keys() & axes.keys()):
                chosen = entry | chosen
    for key, value in chosen.items():
        yield from ((f"{key}.{part}", _flat(inner)) for part, inner in table(value).items())
        yield key, _flat(value)


def _flat(value: object) -> str:
    return " ".join(texts(list(value.values()) if isinstance(value, dict) else value))[:2000]


def _oddness(value: object) -> int:
    return len(_UNUSUAL.findall(_flat(value)))


def _value(expression: str, values: dict[str, str]) -> str:
    if port := re.fullmatch(r"\s*job\.services\.[\w-]+\.ports\W+(\d+)\W*", expression):
        return port[1]
    for choice in map(str.strip, expression.split("||")):
        if literal := re.fullmatch(r"'([^']*)'", choice):
            return literal[1]
        if values.get(choice):
            return values[choice]
    is_unset = re.fullmatch(r"\s*matrix\.[\w.-]+\s*", expression)
    return values.get("matrix.*", "") if is_unset else UNKNOWN


def _is_skipped(condition: object, values: dict[str, str]) -> bool:
    """Only a plain condition is judged. Any other step counts."""
    text = _flat(condition).strip().removeprefix("${{").removesuffix("}}").strip()
    if "||" in text:
        return False
    for part in map(str.strip, text.split("&&")):
        if test := re.fullmatch(r"((?:matrix|runner)\.[\w.-]+) *([!=])= *'?([^']*)'?", part):
            if (values.get(test[1], "").lower() == test[3].lower()) != (test[2] == "="):
                return True
        elif part == "failure()" or (
            re.fullmatch(r"matrix\.[\w.-]+", part) and values.get(part, "") in ("", "false")
        ):
            return True
    return False


def _versions(
    matrix: Table, actions: dict[str, dict[str, str]], fill: Callable[[object], str]
) -> dict[str, list[str]]:
    entries = [matrix, *map(table, listed(matrix.get("include"))[:MAX_ENTRIES]), *actions.values()]
    return {
        tool: [
            number[1]
            for entry in entries
            for key, value in entry.items()
            if re.fullmatch(rf"(?:{tool}|{tool[:2]})([-_]?version)?s?", key)
            for one in texts(value)[:MAX_ENTRIES]
            if (number := re.fullmatch(r"(\d{1,2}(?:\.\d{1,2})?)(?:\.[\dx]+)*", fill(one)))
        ]
        for tool in ("python", "node", "go")
    }
