"""How a project is built, and what came of building it."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

from mikado.diagnostics.reading import without_tests
from mikado.diagnostics.values import Reading
from mikado.model.failures import FailedCommand, Failure, Known, names, unmatched
from mikado.model.value import Value

MAX_KNOWN = 1000

Variables = tuple[tuple[str, str], ...]  # names and values

# A registry may serve what it has cached, and fail only for the package that is new.
OUTAGE = re.compile(
    r"\b(?:HTTP|error|status|code|E)\W{0,3}(?:429|50[0234])\b|Service Unavailable|Bad Gateway"
    r"|Gateway Time-?out|Too Many Requests|Internal Server Error|too many 5\d\d error|timed out"
    r"|ETIMEDOUT|ECONNRE|EAI_AGAIN|Connection (?:reset|refused|aborted)|Temporary failure in name",
    re.IGNORECASE,
)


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


@dataclass(frozen=True)
class Fallback:
    """What takes the place of some inferred commands if the base does not build with them."""

    cause: Literal["install", "settings", "release", "command", "parts", "services"]
    sign: str = ""  # it is tried only if the base's log has this pattern
    setup: tuple[str, ...] = ()
    setup_instead: tuple[str, ...] = ()
    build: tuple[str, ...] = ()
    build_instead: tuple[str, ...] = ()
    ports: tuple[int, ...] = ()  # of the services that go
    variables: tuple[str, ...] = ()  # that go with them


@dataclass(frozen=True)
class Omission:
    """Something of the project's that its builds pass over."""

    subject: str
    cause: Literal["step", "network", "browser", "service", "variable", "too many"]


@dataclass(frozen=True)
class Plan:
    """The commands for one repository, from its configuration or inferred from its files."""

    build: tuple[str, ...]
    setup: tuple[str, ...] = ()
    image: str | None = None
    reports: tuple[str, ...] = ()
    timeout_minutes: float = 20
    retry_flaky: bool = True
    inferred_from: str | None = None  # the project file, such as package.json
    services: tuple[Service, ...] = ()
    env: Variables = ()  # for setup and the build
    extras: tuple[Extra, ...] = ()
    versions: tuple[str, ...] = ()  # commands that name the toolchains
    # These are not in the repr, from which a verdict's key is made.
    passed_over: tuple[Omission, ...] = field(default=(), repr=False)
    fallbacks: tuple[Fallback, ...] = field(default=(), repr=False)  # in the order to try
    base: str = field(default="", repr=False)  # the commit on which those and `extras` are tried
    checks: tuple[str, ...] = field(default=(), repr=False)  # CI's, in place of all that

    @property
    def digest(self) -> str:
        """Changes when the same code might get another verdict."""
        deciding: tuple[object, ...] = self.build, self.setup, self.image, self.reports
        if self.services or self.env:  # other plans keep the digest that baselines have stored
            deciding += self.services, sorted(self.env)
        return hashlib.sha256(ascii(self.checks or deciding).encode()).hexdigest()[:16]

    def as_run(self, result: "BuildResult") -> "Plan":
        return self.falling_back(result.fallbacks).without(result.passed_over)

    def without(self, extras: Iterable[Extra]) -> "Plan":
        setup, build = self.setup, self.build
        for extra in extras:
            setup = tuple(command for command in setup if command not in extra.setup)
            build = tuple(command for command in build if command not in extra.build)
        return replace(self, setup=setup, build=build)

    def falling_back(self, fallbacks: Iterable[Fallback]) -> "Plan":
        plan = self
        for one in fallbacks:
            plan = replace(
                plan,
                setup=_swapped(plan.setup, one.setup, one.setup_instead),
                build=_swapped(plan.build, one.build, one.build_instead),
                services=tuple(each for each in plan.services if each.port not in one.ports),
                env=tuple(pair for pair in plan.env if pair[0] not in one.variables),
            )
        return plan


def _swapped(
    commands: tuple[str, ...], old: tuple[str, ...], new: tuple[str, ...]
) -> tuple[str, ...]:
    """If they replace nothing, the new ones come last."""
    swapped = [*(new if command in old else (command,) for command in commands), new * (not old)]
    return tuple(dict.fromkeys(command for some in swapped for command in some))


LikelyCause = Literal[
    "service", "version", "registry", "tool", "network", "dependency", "release", "no tests"
]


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
    "unjudged",  # CI's run was cancelled, never began, or failed for a cause of its own
    "unseen",  # CI has no result, and will have none, for a commit that is not the head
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
    failed: tuple[FailedCommand, ...] = ()  # each one, if tests are among the failures
    known: tuple[Failure, ...] = ()  # the known failures, which are taken out of the rest
    tests_lost: tuple[int, int] | None = None  # red only for that: how many should run, and did
    seconds: float = 0
    command_seconds: float = 0  # without the checkout, setup and second runs
    is_partial: bool = False  # only a few tests ran
    broke_setup: bool = False  # red, because setup fails with this code and with no other
    limit: str = ""  # which one was passed: time, output, memory, processes or disk
    toolchain: str = ""  # names the sandbox and its tools, or its image's id
    ignored_image: str = ""  # the plan's, if the sandbox used the worker's own tools instead
    versions: tuple[str, ...] = ()  # what the plan's `versions` printed
    passed_over: tuple[Extra, ...] = ()
    fallbacks: tuple[Fallback, ...] = ()  # that it was built with
    gaps: tuple[tuple[str, str], ...] = ()  # submodules and LFS files that it lacked, and why
    links: tuple[tuple[str, str], ...] = ()  # to CI's checks that did not pass, by name
    accept_at: str = ""  # where to grant what the App lacks for reading CI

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
    cause: Literal["setup", "limit", "unavailable", "unjudged", "unseen"]
    name: ClassVar[Literal["inconclusive"]] = "inconclusive"


Verdict = Passed | Failed | Inconclusive


def verdict_of(result: BuildResult, known: Known | None = None) -> Verdict:
    """Green means that nothing fails but what is `known` to."""
    result = _excused(result, known) if known and known.failures else result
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


def _excused(result: BuildResult, known: Known) -> BuildResult:
    rest = _without(result, known.failures)
    if not (rest.green and is_mostly_failing(result)):
        result = rest
    ran = result.reading.tests_run or 0
    if result.green and ran < known.tests:
        reason = (
            f"Only {ran:,} of {known.tests:,} tests ran. Where some are known to fail, a build is "
            "green only if none has been deleted or skipped."
        )
        return replace(result, outcome="red", reason=reason, tests_lost=(known.tests, ran))
    return result


def _without(result: BuildResult, known: tuple[Failure, ...]) -> BuildResult:
    failures = [failure for command in result.failed for failure in command.failures]
    new = set(names(unmatched(failures, known)))
    excused = tuple(failure for failure in failures if failure.test not in new)
    if not excused:
        return result
    left = [c for c in result.failed if c.doubt or new.intersection(names(c.failures))]
    found = tuple(error for command in left for error in command.reading.diagnostics)
    reading = without_tests(replace(result.reading, diagnostics=found), names(excused))
    reading = replace(reading, may_hide_more=any(c.reading.may_hide_more for c in left))
    result = replace(result, reading=reading, known=excused, failed=tuple(left))
    if not left:
        return replace(result, outcome="green", command="", reason="")
    return replace(result, command=left[0].command)


def is_mostly_failing(result: BuildResult) -> bool:
    failing, ran = sum(len(names(c.failures)) for c in result.failed), result.reading.tests_run
    return failing > MAX_KNOWN or (ran is not None and 2 * failing > ran)


def why_not_known(result: BuildResult) -> str:
    """Why its failed tests, were they known, would not leave it green. It ends a sentence."""
    if is_mostly_failing(result):
        return f"most of the tests fail, or more than {MAX_KNOWN:,}"
    doubted = next((command for command in result.failed if command.doubt), None)
    if doubted and not doubted.failures:
        return "another command fails too"
    return doubted.doubt if doubted else ""


def _has_errors(result: BuildResult) -> bool:
    return any(diagnostic.file for diagnostic in result.reading.diagnostics)
