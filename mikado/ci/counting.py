"""Which checks count."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from mikado.model.ci import APP, STATUS, Check, Counted, Runs, job_of


def matches(name: str, patterns: Iterable[str]) -> bool:
    """`*` is any text, and a job's name stands for each job of its matrix."""
    name = name[:300]
    return any(_fits(form, one) for one in patterns for form in (name, job_of(name)))


def _fits(name: str, pattern: str) -> bool:
    first, *others = pattern.split("*")
    if not others or not name.startswith(first):
        return name == pattern
    rest = name[len(first) :]
    for piece in filter(None, others[:-1]):
        _, found, rest = rest.partition(piece)
        if not found:
            return False
    return rest.endswith(others[-1])


def counted_in(runs: Runs, counted: Counted) -> list[Check]:
    """Unless the branch's rules name them, a counted matrix counts with its new jobs too."""
    jobs = set(map(job_of, counted.names)) if counted.basis == "green" else set()
    return [
        check
        for check in runs.checks
        if check.name in counted.names
        or (matches(check.name, counted.patterns) and check.name not in counted.red)
        or (check.job in jobs and check.event and check.name not in counted.red)
    ]


def missing_in(runs: Runs, counted: Counted) -> list[str]:
    checks = counted_in(runs, counted)
    present = {check.name for check in checks}
    # Actions lists a matrix that it skips as one job, without its values.
    skipped = {check.job for check in checks if check.is_skipped and _is_whole_matrix(check.name)}
    jobs = {check.job for check in checks}
    missing = [
        name
        for name in counted.names
        if name not in present
        and not (name in counted.patterns and any(matches(c.name, [name]) for c in runs.checks))
        and (
            counted.basis == "required"
            or job_of(name) not in (jobs if _is_whole_matrix(name) else skipped)
        )
    ]
    expected = sorted({*counted.twice, *((check.name, check.source) for check in checks)})
    late = (name for name, source in expected if name in present and _is_due(runs, name, source))
    return list(dict.fromkeys((*missing, *late)))


def _is_whole_matrix(name: str) -> bool:
    return name == job_of(name) or "${{" in name


def _is_due(runs: Runs, name: str, source: str) -> bool:
    """Whether that source has yet to list a check of that name, as another has."""
    same = [check for check in runs.checks if check.name == name]
    if source in (STATUS, APP):
        return all((check.source == STATUS) != (source == STATUS) for check in same)
    suites = {check.suite for check in same}
    return any(source == workflow and suite not in suites for workflow, suite in runs.unfinished)


def candidates(runs: Runs, patterns: Sequence[str], required: Sequence[str]) -> Counted:
    """All that would count on that commit, whatever their results."""
    found = _by_name(runs, patterns, required)
    pairs = sorted({(check.name, check.source) for check in counted_in(runs, found)})
    sources = Counter(name for name, _ in pairs)
    return replace(found, twice=tuple(pair for pair in pairs if sources[pair[0]] > 1))


def _by_name(runs: Runs, patterns: Sequence[str], required: Sequence[str]) -> Counted:
    present = dict.fromkeys(check.name for check in runs.checks)
    if patterns:
        found = [name for name in present if matches(name, patterns)]
        unmet = [one for one in patterns if not any(matches(name, [one]) for name in found)]
        return Counted((*found, *unmet), basis="configured", patterns=tuple(patterns))
    if required:
        return Counted(tuple(dict.fromkeys(required)), basis="required")
    # Other events, such as a label's, do not come with every push.
    usual = (c.name for c in runs.checks if re.fullmatch(r"|push|pull_request", c.event))
    return Counted(tuple(dict.fromkeys(usual)))
