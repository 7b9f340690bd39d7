"""Each cause as a task that a colleague could pick up."""

import re
from collections.abc import Iterable
from posixpath import basename

from mikado.diagnostics.change import Change
from mikado.diagnostics.faults import CALLS, MISSING
from mikado.diagnostics.grouping import Group, wrong_collaborator
from mikado.diagnostics.phrases import Kind

LONGEST_TITLE = 120


def shorten(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def title(group: Group, change: Change) -> str:
    kind = group.fault.kind
    if kind is Kind.MODULE:
        task = _module(group, change)
    elif kind in MISSING:
        task = _name(group, change)
    elif kind in CALLS:
        task = _call(group, change)
    elif kind is Kind.TYPE:
        task = _type(group)
    else:
        task = _other(group)
    return shorten(task, LONGEST_TITLE)


def is_new(group: Group, change: Change) -> bool:
    """Whether the missing thing is one that the attempt calls for, not one that it took away."""
    fault = group.fault
    if fault.kind is Kind.MODULE:
        return not change.deleted(fault.subject)
    if fault.kind not in MISSING:
        return False
    if change.files:
        others_use_it = change.edited(fault.name) and not any(e.own for e in group.errors)
        return not (change.removed(fault.name) or others_use_it)
    return not fault.suggestion


def _module(group: Group, change: Change) -> str:
    fault = group.fault
    if is_new(group, change):
        return f"Create {fault.subject}"
    if destination := change.destination(fault.subject):
        return f"Import {fault.subject} from {destination}"
    return f"Stop importing {fault.subject} {_where(group)}"


def _name(group: Group, change: Change) -> str:
    fault = group.fault
    owners = listed(error.fault.owner for error in group.direct if error.fault.owner)
    if is_new(group, change):
        if fault.kind is Kind.MEMBER and owners:
            return f"Add {fault.name} to {owners}"
        return f"Create {fault.name}"
    name = (
        f"{fault.owner}.{fault.name}" if fault.kind is Kind.MEMBER and fault.owner else fault.name
    )
    if successor := change.new_name(fault.name) if change.files else fault.suggestion:
        return f"Replace {name} with {successor} {_where(group)}"
    return f"Stop using {name} {_where(group)}"


def _call(group: Group, change: Change) -> str:
    fault, where = group.fault, _where(group)
    own = all(error.own for error in group.direct)
    if fault.kind is Kind.TOO_FEW:
        if own and fault.name:
            return f"Make {fault.name} work without the dropped argument"
        return f"Pass the new argument {f'of {fault.name} ' if fault.name else ''}{where}"
    if fault.kind is Kind.TOO_MANY:
        if own or not change.files:
            return f"Make {fault.name or 'the callee'} accept the extra argument passed {where}"
        return f"Drop the removed argument {f'of {fault.name} ' if fault.name else ''}{where}"
    return f"Follow the new signature of {fault.name or 'the callee'} {where}"


def _type(group: Group) -> str:
    fault, where = group.fault, _where(group)
    if wrong_collaborator(fault):
        return f"Use {fault.types[1]} instead of {fault.types[0]} {where}"
    if len(set(filter(None, fault.types))) == 2:
        return f"Resolve the mismatch between {fault.types[0]} and {fault.types[1]} {where}"
    if fault.types and fault.types[0]:
        return f"Handle the value that is now {fault.types[0]} {where}"
    return f"Adapt to the changed type {where}"


def _other(group: Group) -> str:
    fault, where = group.fault, _where(group)
    names = listed(error.fault.name for error in group.direct if error.fault.name)
    of_owner = f" of {fault.owner}" if fault.owner else ""
    match fault.kind:
        case Kind.SYNTAX:
            return f"Fix the syntax error {where}"
        case Kind.CYCLE:
            return f"Break the import cycle {where}"
        case Kind.UNSET:
            return f"Supply {names}{of_owner} {where}"
        case Kind.UNIMPLEMENTED:
            return f"Implement {names or 'the new members'}{of_owner} {where}"
        case Kind.UNUSED:
            return f"Remove the unused {names or 'code'} {where}"
        case Kind.ASSERTION:
            tests = [test for error in group.errors for test in error.diagnostic.tests]
            return f"Keep {named_tests(tests or group.files, 2)} passing"
        case Kind.LINT if len({error.diagnostic.message for error in group.direct}) > 1:
            return f"Fix the {names} errors {where}"
    if (first := group.errors[0].diagnostic).tool == "check":  # of a CI, which says no more
        return f"Make {first.source} pass again"
    message = re.sub(r"^(?:\w+\.)+(?=[A-Z])", "", first.message)
    return f"Fix “{shorten(message, 70)}” {where}"


def _where(group: Group) -> str:
    files = group.files
    in_tests = {error.in_tests for error in group.direct}
    if not files:
        return ""
    if in_tests == {True}:
        return "in tests"
    if len(files) == 1:
        return f"in {files[0]}"
    if in_tests == {False}:
        return f"in {listed(map(basename, files))}" if len(files) == 2 else "in production code"
    return "in code and tests"


def listed(names: Iterable[str], most: int = 3) -> str:
    distinct = list(dict.fromkeys(names))
    if len(distinct) > most:
        shown = max(1, most - 1)
        distinct[shown:] = [f"{len(distinct) - shown} more"]
    return " and ".join(filter(None, (", ".join(distinct[:-1]), *distinct[-1:])))


def named_tests(tests: Iterable[str], most: int) -> str:
    return listed(map(_test_name, tests), most) or "the tests"


def _test_name(test: str) -> str:
    """`test_tax` for `tests/test_a.py::Tax::test_tax[0]` or `test_tax (tests.test_a.Tax)`."""
    name = re.split(r"::| [>›] ", re.sub(r"\[.*\]$|(?<=\w) ?\([\w.]*\)$", "", test))[-1].strip()
    if " " in name:
        return f"“{shorten(name, 50)}”"
    return name.partition("/")[0] if name.startswith("Test") else name
