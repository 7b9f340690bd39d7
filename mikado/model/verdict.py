"""How a project is built, and what came of building it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

from mikado.diagnostics import Reading
from mikado.model.value import Value

Variables = tuple[tuple[str, str], ...]  # names and values


@dataclass(frozen=True)
class Service:
    """A server for the tests. With both, `image` is for sandboxes that run images."""

    port: int
    run: str | None = None
    image: str | None = None
    env: Variables = ()


@dataclass(frozen=True)
class Extra:
    """Inferred commands of a plan that are left out if they fail on the base and run no test."""

    setup: tuple[str, ...] = ()
    build: tuple[str, ...] = ()
    instead: tuple[str, ...] = ()  # then take the place of `build`


@dataclass(frozen=True)
class Omission:
    """Something of the project's that its builds pass over."""

    subject: str
    cause: Literal["network", "service", "variable", "too many"]


@dataclass(frozen=True)
class Plan:
    """The commands for one repository, from its configuration or inferred from its files."""

    build: tuple[str, ...]
    setup: tuple[str, ...] = ()
    image: str | None = None
    reports: tuple[str, ...] = ()
    timeout_minutes: float = 20
    retry_flaky: bool = False
    inferred_from: str | None = None  # the project file, such as package.json
    services: tuple[Service, ...] = ()
    env: Variables = ()  # for setup and the build
    extras: tuple[Extra, ...] = ()
    versions: tuple[str, ...] = ()  # commands that name the toolchains
    # These two are not in the repr, from which a verdict's key is made.
    passed_over: tuple[Omission, ...] = field(default=(), repr=False)
    base: str = field(default="", repr=False)  # the commit on which `extras` are tried

    @property
    def digest(self) -> str:
        """Changes when the same code might get another verdict."""
        deciding: tuple[object, ...] = self.build, self.setup, self.image, self.reports
        if self.services or self.env:  # other plans keep the digest that baselines have stored
            deciding += self.services, sorted(self.env)
        return hashlib.sha256(ascii(deciding).encode()).hexdigest()[:16]

    def without(self, extras: Iterable[Extra]) -> "Plan":
        setup, build = self.setup, self.build
        for extra in extras:
            setup = tuple(command for command in setup if command not in extra.setup)
            kept = (extra.instead if command in extra.build else (command,) for command in build)
            build = tuple(command for commands in kept for command in commands)
        return replace(self, setup=setup, build=build)


LikelyCause = Literal["service", "version", "registry", "tool", "network", "dependency", "no tests"]


@dataclass(frozen=True)
class Remedy:
    """For a base that does not build."""

    file: str  # a complete configuration
    cause: LikelyCause | None = None
    sign: str = ""  # the line of the log that shows it
    subject: str = ""


Outcome = Literal[
    "green",
    "red",
    "limit",  # killed for its time, output, memory or disk; the partial log is still read
    "setup",  # the setup step failed, so nothing was built
    "unavailable",  # the worker could not build at all: says nothing about the code
]


@dataclass(frozen=True)
class BuildResult:
    outcome: Outcome
    # A plain sentence with the next step. A green build has none, and a red one only if its
    # checkout lacks submodules or Git LFS files.
    reason: str = ""
    command: str = ""  # the first command that failed
    log: str = ""  # head and tail, without colour codes
    reading: Reading = field(default_factory=Reading)
    flaky: tuple[str, ...] = ()  # tests that changed their result on the rerun
    seconds: float = 0
    broke_setup: bool = False  # red, because setup fails with this code and with no other
    limit: str = ""  # which one was passed: time, output, memory, processes or disk
    toolchain: str = ""  # names the sandbox and its tools, or its image's id
    ignored_image: str = ""  # the plan's, if the sandbox used the worker's own tools instead
    versions: tuple[str, ...] = ()  # what the plan's `versions` printed
    passed_over: tuple[Extra, ...] = ()
    gaps: tuple[tuple[str, str], ...] = ()  # submodules and LFS files that it lacked, and why

    @property
    def green(self) -> bool:
        return self.outcome == "green"


class Passed(Value):
    result: BuildResult
    name: ClassVar[Literal["passed"]] = "passed"


class Failed(Value):
    result: BuildResult
    name: ClassVar[Literal["failed"]] = "failed"


class Inconclusive(Value):
    """It says nothing about the code, so it never reverts and never moves the baseline."""

    result: BuildResult
    cause: Literal["setup", "limit", "unavailable"]
    name: ClassVar[Literal["inconclusive"]] = "inconclusive"


Verdict = Passed | Failed | Inconclusive


def verdict_of(result: BuildResult) -> Verdict:
    match result.outcome:
        case "green":
            return Passed(result)
        case "red":
            return Failed(result)
        # Unlike a lack of memory, these cause no errors: those that were printed are real.
        case "limit" if result.limit in ("time", "output") and _has_errors(result):
            return Failed(result)
        case cause:
            return Inconclusive(result, cause)


def _has_errors(result: BuildResult) -> bool:
    return any(diagnostic.file for diagnostic in result.reading.diagnostics)
