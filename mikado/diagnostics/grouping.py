"""Which errors have one root cause."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass

from mikado.diagnostics.change import Change
from mikado.diagnostics.evidence import Error
from mikado.diagnostics.faults import CALLS, MISSING, Fault, is_built_in, shape
from mikado.diagnostics.phrases import Kind

_RANK = {kind: rank for rank, kind in enumerate(Kind)}
_MOST_SEPARATE = 2  # more owners, or test files, than this that break at once share a reason


@dataclass
class Group:
    errors: list[Error]  # the first is the most telling

    @property
    def fault(self) -> Fault:
        return self.errors[0].fault

    @property
    def direct(self) -> list[Error]:
        """The errors that are not mere consequences."""
        return [error for error in self.errors if error.fault.kind is self.fault.kind]

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(error.file for error in self.direct if error.file))


def group(errors: list[Error], change: Change) -> list[Group]:
    """Groups in the order of their first error."""
    by_kind = defaultdict(list)
    for error in errors:
        by_kind[error.fault.kind].append(error)
    groups = [
        Group(alike)
        for kind in sorted(by_kind, key=_RANK.__getitem__)
        for alike in _split(kind, by_kind[kind], change)
    ]
    position = {id(error): index for index, error in enumerate(errors)}
    return sorted(_fold(groups), key=lambda each: position[id(each.errors[0])])


def _split(kind: Kind, errors: list[Error], change: Change) -> list[list[Error]]:
    """Divides errors of one kind."""
    if kind is Kind.MEMBER:
        named = _linked(errors, lambda error: [error.fault.name])
        return [part for alike in named for part in _by_owner(alike, change)]
    if kind is Kind.ASSERTION:
        files = _linked(errors, lambda error: [error.file, error.diagnostic.message])
        return files if len(files) <= _MOST_SEPARATE else [errors]
    if kind is Kind.TYPE:
        return _by_types(errors)
    if kind in CALLS:
        return _by_callee(errors)
    return _linked(errors, _keys)


def _keys(error: Error) -> list[Hashable]:
    fault, diagnostic = error.fault, error.diagnostic
    if fault.kind in (Kind.SYNTAX, Kind.ECHO):
        return [error.file]
    if fault.kind is Kind.UNUSED:
        return [fault.kind]
    if fault.kind is Kind.OTHER:
        place = (error.file, diagnostic.line, diagnostic.message.partition(":")[0])
        return [shape(diagnostic.message), *([place] if diagnostic.line else [])]
    return [fault.name or fault.owner]


def _by_owner(errors: list[Error], change: Change) -> list[list[Error]]:
    # A lower-case owner is a variable, which says nothing about its type.
    owners = list(dict.fromkeys(e.fault.owner for e in errors if e.fault.owner[:1].isupper()))
    if not 1 < len(owners) <= _MOST_SEPARATE or change.removed(errors[0].fault.name):
        return [sorted(errors, key=lambda error: error.fault.owner not in owners)]
    return _linked(errors, lambda e: [e.fault.owner if e.fault.owner in owners else owners[0]])


def _by_callee(errors: list[Error]) -> list[list[Error]]:
    """Callers in tests are another task than callers in production code."""
    callees = {error.diagnostic.message: error.fault.name for error in errors if error.fault.name}

    def key(error: Error) -> list[Hashable]:
        message = error.diagnostic.message
        return [(error.fault.name or callees.get(message, message), error.in_tests)]

    return [sorted(part, key=lambda e: not e.fault.name) for part in _linked(errors, key)]


def _by_types(errors: list[Error]) -> list[list[Error]]:
    """One changed type draws many different messages, which tend to mention that type."""
    typed = [error for error in errors if error.fault.types]
    parts = _linked(typed, lambda error: [name.lower() for name in error.fault.types]) or [[]]
    parts[0].extend(error for error in errors if not error.fault.types)
    return [half for part in parts for half in _tests_apart(part)]


def _tests_apart(errors: list[Error]) -> list[list[Error]]:
    if all(wrong_collaborator(error.fault) for error in errors):
        return _linked(errors, lambda error: [error.in_tests])
    return [errors]


def wrong_collaborator(fault: Fault) -> bool:
    """Whether one of the project's types is given where another is expected."""
    return len({name for name in fault.types if name and not is_built_in(name)}) == 2


def _linked(errors: list[Error], keys: Callable[[Error], Iterable[Hashable]]) -> list[list[Error]]:
    """Errors that share a key, directly or through others, in their order."""
    leader = list(range(len(errors)))

    def find(index: int) -> int:
        while leader[index] != index:
            leader[index] = leader[leader[index]]
            index = leader[index]
        return index

    first: dict[Hashable, int] = {}
    for index, error in enumerate(errors):
        for key in keys(error):
            leader[find(index)] = find(first.setdefault(key, index))
    parts = defaultdict(list)
    for index, error in enumerate(errors):
        parts[find(index)].append(error)
    return list(parts.values())


def _fold(groups: list[Group]) -> list[Group]:
    """Moves echoes into their causes. The groups come with the likeliest causes first."""
    kept: list[Group] = []
    explains: dict[Hashable, Group] = {}
    for each in groups:
        causes = [
            next((explains[clue] for clue in _follows_from(error) if clue in explains), None)
            for error in each.errors
        ]
        unexplained: list[Error] = []
        for error, cause in zip(each.errors, causes, strict=True):
            (cause.errors if cause else unexplained).append(error)
        if unexplained:
            kept.append(Group(unexplained))
        for error, cause in zip(each.errors, causes, strict=True):
            for clue in _leads_to(error):
                explains.setdefault(clue, cause or kept[-1])
    return kept


def _leads_to(error: Error) -> Iterator[Hashable]:
    fault, file = error.fault, error.file
    yield fault.kind, "in", file
    yield fault.kind, "named", fault.subject
    yield fault.kind, "of", fault.owner
    if fault.kind is Kind.NAME and error.diagnostic.tool == "gcc":
        declaration = rf"\b{re.escape(fault.name)}\b[\w:<>]*[ *&]+(\w+)"
        if declared := re.search(declaration, error.diagnostic.source):
            yield "declared", file, declared[1]  # a variable of an unknown type is unknown too
    if error.diagnostic.line:
        yield fault.kind, "at", file, error.diagnostic.line


def _follows_from(error: Error) -> Iterator[Hashable]:
    fault, file, line = error.fault, error.file, error.diagnostic.line
    kind = fault.kind
    if file and kind is not Kind.SYNTAX:
        yield Kind.SYNTAX, "in", file
    java = file.endswith(".java")  # javac takes an unknown class for a member of the current one
    if kind is Kind.NAME or (kind is Kind.MEMBER and (java or not fault.owner[:1].isupper())):
        yield Kind.MODULE, "named", fault.name
        yield Kind.NAME, "named", fault.name
        if java:  # and it reports every use of what a missing package held
            yield Kind.MODULE, "in", file
    if kind in (Kind.NAME, Kind.TYPE):
        yield "declared", file, fault.name
    if kind is Kind.TOO_MANY and fault.name:  # a field is gone from its constructor too
        yield Kind.MEMBER, "of", fault.name
    if kind in (Kind.UNIMPLEMENTED, Kind.UNSET):  # a renamed member is missing under both names
        if fault.owner:
            yield Kind.MEMBER, "of", fault.owner
        yield from ((cause, "named", fault.name) for cause in CALLS if fault.name)
        if file.endswith(".rs"):
            yield Kind.MEMBER, "in", file
    if kind is Kind.SIGNATURE and fault.name:
        yield from ((cause, "named", fault.name) for cause in (Kind.TOO_FEW, Kind.TOO_MANY))
    if kind is Kind.TOO_FEW:  # a renamed keyword is unexpected, and missing
        yield Kind.MEMBER, "at", file, line
    if kind in (Kind.TYPE, Kind.ECHO, Kind.LINT):
        yield from ((cause, "at", file, line) for cause in (*MISSING, *CALLS))
    if kind in (Kind.ECHO, Kind.UNUSED):
        causes = (*MISSING, Kind.UNIMPLEMENTED, *CALLS, Kind.TYPE)
        yield from ((cause, "in", file) for cause in (causes if kind is Kind.ECHO else causes[:2]))
