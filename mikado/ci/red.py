"""One red result from the failures of several checks."""

from collections.abc import Sequence

from mikado.diagnostics.values import Diagnostic, Reading
from mikado.model.ci import Check, Failure
from mikado.model.verdict import BuildResult

Failed = tuple[Check, Failure]


def red(failed: Sequence[Failed], note: str = "") -> BuildResult:
    """An error that several jobs have is one error, however each of them words it."""
    errors: list[Diagnostic] = []
    for _, failure in failed:
        seen = set(map(_identity, errors))
        errors += (error for error in failure.reading.diagnostics if _identity(error) not in seen)
    check, first = next((pair for pair in failed if pair[1].reading.diagnostics), failed[0])
    # Jobs of one matrix have one name, or else run one command.
    told = {key for pair in failed if pair[1].reading.diagnostics for key in _kinds(*pair)}
    silent = []
    for one, failure in failed:
        silent += [] if told & _kinds(one, failure) else [one]
        told |= _kinds(one, failure)
    if errors or len(silent) > 1:
        errors += map(_naming, silent)
    tests = dict.fromkeys(name for error in errors for name in error.tests)
    hides = first.reading.may_hide_more
    unread = [f"The log of `{one.name}` {found.unread}." for one, found in failed if found.unread]
    return BuildResult(
        "red",
        " ".join([*unread[:3], note]).strip(),
        first.command or check.name,
        first.log or _naming(check).message,
        Reading(tuple(errors), first.reading.tests_run, tuple(tests), hides),
        broke_setup=all(failure.stage == "setup" for _, failure in failed),
        links=tuple(sorted((one.name, one.url) for one, _ in failed)),
    )


def _identity(error: Diagnostic) -> tuple[str | None, int | str]:
    return error.file, error.line or error.message


def _kinds(check: Check, failure: Failure) -> set[str]:
    return {check.job, f"$ {failure.command}" if failure.command else check.job}


def _naming(check: Check) -> Diagnostic:
    said = f": {check.detail}" if check.detail else ""
    message = f"The check `{check.name}` failed{said}"
    return Diagnostic(None, None, message, tool="check", source=check.name)
