"""From a build's errors to the nodes worth proposing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mikado.diagnostics.advice import pattern, prerequisites
from mikado.diagnostics.cause import Cause
from mikado.diagnostics.change import Change
from mikado.diagnostics.evidence import Error, examine
from mikado.diagnostics.faults import CALLS, classify
from mikado.diagnostics.grouping import Group, group
from mikado.diagnostics.log import plain
from mikado.diagnostics.phrases import Kind
from mikado.diagnostics.titles import LONGEST_TITLE, is_new, shorten, title
from mikado.diagnostics.values import Diagnostic, Pattern, Project, Reading

MOST_CAUSES = 30
SHOWN = 5
LONGEST_ERROR = 300
_COMPLAINT = re.compile(r"error|fail|fatal|cannot|not found|denied|no such|invalid", re.IGNORECASE)


@dataclass(frozen=True)
class Analysis:
    causes: tuple[Cause, ...]
    pattern: Pattern | None = None
    syntax_errors: tuple[Diagnostic, ...] = ()  # the attempt's own, which are no prerequisite
    diff: str = ""  # of the attempt


def analyse(
    reading: Reading, project: Project, *, diff: str = "", command: str = "", log: str = ""
) -> Analysis:
    """The causes of a red build: at least one, from `command` and `log` if nothing was read."""
    if not reading.diagnostics:
        return Analysis((_unrecognised(command, log),), diff=diff)
    change = Change(diff)
    errors = examine(reading.diagnostics, project, change)
    # The code parsed before the attempt, and a parser often notices lines after the mistake.
    syntax_errors = tuple(
        error.diagnostic
        for error in errors
        if error.fault.kind is Kind.SYNTAX and change.touches(error.file)
    )
    groups = group(errors, change)
    return Analysis(_causes(groups, change), pattern(groups, change), syntax_errors[:SHOWN], diff)


def causes_of(errors: Sequence[Error], change: Change) -> tuple[Cause, ...]:
    return _causes(group(list(errors), change), change)


def _causes(groups: list[Group], change: Change) -> tuple[Cause, ...]:
    rest: list[Group] = []
    if len(groups) > MOST_CAUSES:
        groups = sorted(groups, key=_count, reverse=True)
        groups, rest = groups[: MOST_CAUSES - 1], groups[MOST_CAUSES - 1 :]
    causes = [
        replace(_cause(each, title(each, change), requires), is_new=is_new(each, change))
        for each, requires in zip(groups, prerequisites(groups, change), strict=True)
    ]
    if rest:
        remainder = Group([error for each in rest for error in each.errors])
        causes.append(_cause(remainder, f"Fix the errors with {len(rest)} further causes", ()))
    return tuple(causes)


def _cause(group: Group, title: str, requires: tuple[int, ...]) -> Cause:
    first, fault = group.errors[0].diagnostic, group.fault
    error = shorten(str(first), LONGEST_ERROR)
    if fault.kind in CALLS and fault.name and not classify(first.message).name:
        error += f" (calling {fault.name})"
    shown = tuple(each.diagnostic for each in group.errors[:SHOWN])
    return Cause(title, error, _count(group), shown, requires, fault, tuple(group.files))


def _count(group: Group) -> int:
    return sum(error.diagnostic.count for error in group.errors)


def _unrecognised(command: str, log: str) -> Cause:
    lines = [line for line in plain(log).splitlines() if line.strip()]
    telling = [line for line in lines if _COMPLAINT.search(line)] or lines
    error = telling[-1] if telling else f"{command or 'The build'} failed without any output"
    task = f"Make {shorten(command, LONGEST_TITLE - 20) or 'the build'} pass again"
    return Cause(task, shorten(error, LONGEST_ERROR))
