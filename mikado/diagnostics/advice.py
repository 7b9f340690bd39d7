"""The order among causes and the design pattern behind them, where either is evident."""

import re

from mikado.diagnostics.change import Change, words
from mikado.diagnostics.faults import CALLS
from mikado.diagnostics.grouping import Group
from mikado.diagnostics.phrases import Kind
from mikado.diagnostics.titles import is_new
from mikado.diagnostics.values import Pattern

_PORT = re.compile(r"(?:^|_|(?<=[a-z])(?=[A-Z]))(?i:gateway|port|adapter|repository)$")
_PORT_WORD = ("gateway", "adapter")  # a field called `port` or `repository` is often plain data


def prerequisites(groups: list[Group], change: Change) -> list[tuple[int, ...]]:
    """For each group, the ones to do first: a thing is created before it is used.

    Edges lead only to creations, and between those only to shorter names, so they form no cycle.
    """
    created = {
        index: each.fault.subject
        for index, each in enumerate(groups)
        if each.fault.kind in (Kind.MODULE, Kind.NAME) and is_new(each, change)
    }
    companions = {name: _companions(name, change) for name in created.values()}
    return [
        tuple(i for i, name in created.items() if _needs(each, name, companions[name], change))
        for each in groups
    ]


def _needs(group: Group, name: str, companions: set[str], change: Change) -> bool:
    fault = group.fault
    ours, theirs = _spelling(fault.subject), _spelling(name)
    if fault.kind in (Kind.MODULE, Kind.NAME):  # SmtpGateway is a Gateway
        return len(theirs) > 3 and ours != theirs and ours.endswith(theirs)
    if fault.kind is Kind.MEMBER:  # the field `gateway` holds a NotificationGateway
        return is_new(group, change) and len(ours) > 3 and theirs.endswith(ours)
    return fault.kind is Kind.TOO_FEW and fault.name in companions


def _companions(name: str, change: Change) -> set[str]:
    """The functions and classes that the attempt may have given a parameter of this type."""
    parameter = re.compile(r"\w\??: *['\"&]?(\w+)|[(,] *(?:final )?(\w+) \w+ *[,)]")
    found: set[str] = set()
    for file in change.files:
        for text in file.added.values():
            types = {_spelling(a or b) for a, b in parameter.findall(text)}
            if _spelling(name) in types:
                found.update(words(text), file.context, words(file.new))
    return found


def _spelling(name: str) -> str:
    return name.replace("_", "").replace("-", "").lower()


def pattern(groups: list[Group], change: Change) -> Pattern | None:
    for each in groups:
        fault = each.fault
        plain_field = fault.kind is Kind.MEMBER and not fault.name.lower().endswith(_PORT_WORD)
        if is_new(each, change) and _PORT.search(fault.subject) and not plain_field:
            role = (
                "write it as an adapter around today's collaborator, behind an interface"
                if change.constructs(fault.subject)
                else "define it as an interface, implement it with today's collaborator"
            )
            return Pattern(
                "ports and adapters",
                f"The attempt depends on {fault.subject}, which does not exist yet: {role}, "
                "and pass it in.",
            )
    for each in groups:
        fault = each.fault
        if fault.kind is Kind.MODULE and (destination := change.destination(fault.subject)):
            return Pattern(
                "move behind a re-export",
                f"{fault.subject} moved to {destination} while others still import it: re-export "
                "it from the old place, move the importers one by one, then delete the old place.",
            )
    for each in groups:
        fault = each.fault
        renamed = fault.kind in (Kind.NAME, Kind.MEMBER) and change.new_name(fault.name)
        resigned = fault.kind in CALLS and (change.files or fault.kind is Kind.TOO_FEW)
        if fault.name and (renamed or resigned) and not all(error.own for error in each.direct):
            return Pattern(
                "parallel change",
                f"Existing callers break when {fault.name} changes: add the new form beside the "
                "old one, move the callers over, then remove the old one.",
            )
    return None
