"""Which checks count."""

import re
from collections.abc import Iterable, Sequence

from mikado.model.ci import Check, Counted, Runs


def matches(name: str, patterns: Iterable[str]) -> bool:
    """`*` is any text, and a job's name stands for each job of its matrix."""
    name = name[:300]
    return any(_fits(form, one) for one in patterns for form in (name, name.partition(" (")[0]))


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
    return [
        check
        for check in runs.checks
        if check.name in counted.names
        or (matches(check.name, counted.patterns) and check.name not in counted.red)
    ]


def missing_in(runs: Runs, counted: Counted) -> list[str]:
    present = {check.name for check in runs.checks}
    return [
        name
        for name in counted.names
        if name not in present
        and not (name in counted.patterns and any(matches(one, [name]) for one in present))
    ]


def candidates(runs: Runs, patterns: Sequence[str], required: Sequence[str]) -> Counted:
    """All that would count on that commit, whatever their results."""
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
