"""One plan from a repository's configuration and the projects that it holds."""

import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date

from mikado.config import Config
from mikado.model.verdict import Extra, Fallback, Omission, Plan, Service
from mikado.toolchains.discovery import projects_in
from mikado.toolchains.project import Project
from mikado.toolchains.services import services_of, without_services
from mikado.toolchains.shell_lines import UNKNOWN
from mikado.toolchains.tree import Tree
from mikado.toolchains.workflows import Job, project_variables

MAX_PROJECTS = 8

_SIGNING_KEYS = ("SECRET_KEY", "DJANGO_SECRET_KEY", "FLASK_SECRET_KEY")
_STEP = re.compile(
    r"(?:sudo )?(apt(?:-get)?) .*install|(docker)\b|(?:(?:ba)?sh )?(?:\./)?(\S+\.sh)\b"
    r"|(?:npm|pnpm|yarn|bun) (run (?!test)\S+)|(go vet|cargo clippy|cargo fmt)"
    r"|(?:\w+ run |python3? -m |npx )?(flake8|ruff|pylint|black|isort|pre-commit|eslint|mypy|tsc)\b"
)


def plan_for(
    config: Config,
    files: Collection[str],
    read: Callable[[str], str | None],
    day: date | None = None,
) -> Plan | None:
    """The configuration, completed from the project's files. None if there is nothing to run."""
    projects = [_in_its_folder(one) for one in projects_in(Tree(frozenset(files), read, day=day))]
    plan = _around(config.build, projects) if config.build else _inferred(projects)
    if not plan.build:
        return None
    if config.setup is not None:
        extras = (replace(extra, setup=()) for extra in plan.extras if extra.build)
        fallbacks = (one for one in plan.fallbacks if not one.setup_instead)
        plan = replace(plan, setup=config.setup, extras=tuple(extras), fallbacks=tuple(fallbacks))
    if config.services is None:
        env = {name: value for name, value in plan.env if name not in config.env}
        plan = replace(plan, fallbacks=(*without_services(plan.services, env), *plan.fallbacks))
    return replace(
        plan,
        image=config.image or plan.image,
        reports=config.reports or plan.reports,
        timeout_minutes=config.timeout_minutes,
        retry_flaky=config.retry_flaky,
        services=plan.services if config.services is None else _services(config),
        env=tuple((dict(plan.env) | config.env).items()),
    )


def _services(config: Config) -> tuple[Service, ...]:
    return tuple(
        Service(each.port, each.run, each.image, tuple(each.env.items()))
        for each in config.services or ()
    )


def _around(build: tuple[str, ...], projects: Sequence[Project]) -> Plan:
    """A build that was written by hand gets the inferred setup, unless that fails on the base."""
    script, extras = "\n".join(build), []
    for project in projects[:MAX_PROJECTS]:
        unused = [e for e in project.extras if not any(_tool(c) in script for c in e.build)]
        setup = tuple(c for c in project.setup if not any(c in extra.setup for extra in unused))
        brings_only_pytest = len(setup) <= 2 and re.search(
            r"(install pytest|\.venv)$", "".join(setup)
        )
        if setup and ("pytest" in script or not brings_only_pytest):
            extras.append(Extra(setup))
    return Plan(
        build,
        _joined(extra.setup for extra in extras),
        projects[0].image if projects else None,
        extras=tuple(extras),
    )


def _tool(command: str) -> str:
    return command.rpartition("&& ")[2].partition(" ")[0]


def _inferred(projects: Sequence[Project]) -> Plan:
    if not projects:
        return Plan(build=())
    built = projects[:MAX_PROJECTS]
    omissions = [Omission(one.sources[0], "too many") for one in projects[MAX_PROJECTS:]]
    services: dict[int, Service] = {}
    env: dict[str, str] = {}
    for project in reversed(built):  # the main project's count most
        wanted = project_variables(project.env or _variables_of_tests(project))
        if project.job:
            found, wanted, left_out = services_of(project.job, wanted)
            services |= {service.port: service for service in found}
            omissions += [*left_out, *_other_steps(project.job, project)]
        # Any value will do for the key with which a web framework signs its cookies.
        wanted |= {n: "test" for n in wanted if n in _SIGNING_KEYS and UNKNOWN in wanted[n]}
        omissions += [Omission(name, "variable") for name in wanted if UNKNOWN in wanted[name]]
        omissions += project.passed_over
        env |= {name: value for name, value in wanted.items() if UNKNOWN not in value}
    others = [Extra(one.setup, one.build) for one in built[1:]]
    sources = _joined((*one.sources, *([one.job.path] if one.job else [])) for one in built)
    return Plan(
        _joined(one.build for one in built),
        _joined(one.setup for one in built),
        built[0].image,
        _joined(one.reports for one in built),
        inferred_from=", ".join(sources),
        services=tuple(services.values()),
        env=tuple(env.items()),
        extras=(*(extra for one in built for extra in one.extras), *others),
        fallbacks=built[0].fallbacks,
        passed_over=tuple(dict.fromkeys(omissions)),
        versions=_joined([one.version] for one in built if one.version),
    )


def _other_steps(job: Job, project: Project) -> Iterator[Omission]:
    """The checks and preparations of its test job that the plan does not stand for."""
    known = "\n".join((*project.build, *project.sources, *project.scripts))
    for command in job.commands:
        step = _STEP.match(" ".join(command.words))
        if step and step[step.lastindex or 0] not in known:
            yield Omission(str(command)[:200], "step")


def _variables_of_tests(project: Project) -> dict[str, str]:
    commands = project.job.commands if project.job else ()
    return next((one.env for one in commands if "test" in " ".join(one.words[:3])), {})


def _joined(lists: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item for items in lists for item in items))


def _in_its_folder(project: Project) -> Project:
    if not project.folder:
        return project
    folder = shlex.quote(re.sub(r"^-", "./-", project.folder))
    tools = {"python": ".venv/bin", "node": "node_modules/.bin"}.get(
        project.image.partition(":")[0]
    )
    prefix = f"cd {folder} && " + (f'export PATH="$PWD/{tools}:$PATH" && ' if tools else "")

    def moved(commands: Iterable[str]) -> tuple[str, ...]:
        return tuple(prefix + command for command in commands)

    def moved_fallback(one: Fallback) -> Fallback:
        setups = moved(one.setup), moved(one.setup_instead)
        return Fallback(one.cause, one.sign, *setups, moved(one.build), moved(one.build_instead))

    return replace(
        project,
        setup=moved(project.setup),
        build=moved(project.build),
        version=project.version and f"({prefix}{project.version})",
        extras=tuple(Extra(moved(one.setup), moved(one.build)) for one in project.extras),
        fallbacks=tuple(map(moved_fallback, project.fallbacks)),
    )
