"""The types that have to follow when an interface or a base class changes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mikado.changes.change import Change, Kind
from mikado.changes.modules import module_of
from mikado.diagnostics.evidence import Error
from mikado.diagnostics.phrases import Kind as Fault
from mikado.planning.blame import is_test_failure
from mikado.planning.node import Place
from mikado.planning.survey import Survey
from mikado.syntax.outline import Declaration, Form, Language, Trait, anonymous

_ACCUSED = re.compile(
    r"(\w+)(?:\[[^\]]*\])? does not implement"
    r"|abstract class [\"']?(\w+)|incompatible type \"(\w+)\""
    r"|^(?:\w+\.)*(\w+) is not abstract"
    r"|[Cc]lass '(\w+)[^']*' (?:incorrectly|does not)"
    r"|is missing in type '(\w+)'|Type '(\w+)' is missing the"
)


@dataclass
class Implementer:
    """Types of one name count as one, as do all that have none."""

    name: str
    places: list[Place] = field(default_factory=list)
    errors: list[Error] = field(default_factory=list)


def search_words(change: Change, declared: Sequence[Declaration]) -> Iterator[str]:
    """An implementer names its interface, or at least has its methods."""
    if change.kind in (Kind.MEMBER_REQUIRED, Kind.BASE_ADDED):
        yield (interface := change.new.owner or change.new.name)
        others = (each.name for each in declared if each.owner == interface and each.is_callable)
        yield from sorted(others, key=len)[-1:]


def lacking(
    required: Sequence[Change], errors: Sequence[Error], survey: Survey
) -> list[Implementer]:
    """The implementers that lack one of an interface's new members."""
    member, names = required[0].new, {change.new.name for change in required}
    found: dict[str, Implementer] = {}
    for each in _implementers(member, names, survey):
        if not names <= _provided(each.name, survey) and not _is_abstract(each, names, survey):
            implementer = found.setdefault(each.name, Implementer(each.name))
            implementer.places.append(survey.place(each.path, each.first))
    declared = set(found)
    for error in errors:
        name = accused(error, survey) or (
            min(declared, default="") if is_test_failure(error) else ""
        )
        name = min(survey.ancestors(name) & declared, default=name) or anonymous(member.owner)
        implementer = found.setdefault(name, Implementer(name))
        implementer.errors.append(error)
        if name not in declared:
            types = [(each.path, each.first) for each in survey.named(name) if each.is_type]
            implementer.places.append(
                survey.place(*min(types, default=(error.file, error.diagnostic.line)))
            )
    # What inherits from an implementer gets the member from it.
    return [each for each in found.values() if not survey.ancestors(each.name) & set(found)]


def overriding(change: Change, survey: Survey) -> list[Declaration]:
    """The other versions of a changed method that the attempt left as they were."""
    old = change.old
    if not old.owner or old.form is Form.CONSTRUCTOR or Trait.PRIVATE in old.traits:
        return []
    owners = {each.name for each in _implementers(change.new, {change.new.name}, survey)}
    return [
        each
        for each in survey.named(old.name)
        if each.owner in owners and each.is_callable == old.is_callable
        if old.language is not Language.JAVA or len(each.parameters) == len(old.parameters)
        if not survey.wrote(each.path, each.first, each.last)
    ]


def _implementers(member: Declaration, new: set[str], survey: Survey) -> Iterator[Declaration]:
    interface = member.owner
    is_structural = member.language in (Language.GO, Language.PYTHON) and any(
        each.form is Form.INTERFACE for each in survey.named(interface)
    )
    family = survey.descendants(interface)
    demanded = [each for each in survey.members(interface) if each.name not in new]
    for each in survey.types:
        if member.language is Language.RUST:
            is_one = each.form is Form.IMPLEMENTATION and interface in each.bases
        else:
            is_one = each.name in family or (
                is_structural and _has_all(each, demanded, member, survey)
            )
        if is_one and each.form is not Form.INTERFACE and each.language is member.language:
            yield each


def _has_all(
    candidate: Declaration, demanded: Sequence[Declaration], member: Declaration, survey: Survey
) -> bool:
    home = module_of(candidate.path)
    own = [each for each in survey.members(candidate.name) if module_of(each.path) == home]
    if not demanded:  # the changed member is all that the interface has
        return any(each.name == member.name for each in own)
    return set(map(_shape, demanded)) <= set(map(_shape, own))


def _shape(member: Declaration) -> tuple[str, int]:
    return member.name, len(member.parameters)


def _provided(name: str, survey: Survey) -> set[str]:
    is_embedding = any(each.language is Language.GO for each in survey.named(name))
    ancestors = survey.ancestors(name)
    members = (each for owner in (name, *ancestors) for each in survey.members(owner))
    return ancestors | {m.name for m in members if is_embedding or Trait.ABSTRACT not in m.traits}


def _is_abstract(candidate: Declaration, new: set[str], survey: Survey) -> bool:
    if candidate.language is not Language.PYTHON:
        return Trait.ABSTRACT in candidate.traits
    inherited = (m for base in survey.ancestors(candidate.name) for m in survey.members(base))
    members = (*inherited, *survey.members(candidate.name))
    demanded = {each.name for each in members if Trait.ABSTRACT in each.traits}
    return bool(demanded - new - _provided(candidate.name, survey))


def accused(error: Error, survey: Survey) -> str:
    if named := _ACCUSED.search(error.diagnostic.message):
        return named[named.lastindex or 0]
    if error.fault.kind is Fault.MEMBER and error.fault.owner[:1].isupper():
        return error.fault.owner
    around = survey.around(error.file, error.diagnostic.line)
    is_its_header = around and (around.is_type or around.form is Form.IMPLEMENTATION)
    return around.name if around and is_its_header else ""
