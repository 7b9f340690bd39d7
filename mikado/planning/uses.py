"""The code that a change breaks, whether or not the build reached it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mikado.changes import Change, Kind
from mikado.changes.change import GONE, is_unexported
from mikado.changes.modules import is_by_folder, is_from, module_of, short_name
from mikado.planning import resolution
from mikado.planning.node import Place
from mikado.planning.resolution import Certainty
from mikado.planning.survey import Survey
from mikado.syntax import Declaration, Form, Language, Outline, Parameter, Reference, Trait

_ARITY = {
    Kind.PARAMETER_ADDED,
    Kind.PARAMETER_REMOVED,
    Kind.PARAMETERS_REPLACED,
    Kind.PARAMETER_RENAMED,
    Kind.DEFAULT_REMOVED,
    Kind.KEYWORD_ONLY,
}
_EVERY_USE = {Kind.MADE_ASYNC, Kind.REFORMED, Kind.PARAMETERS_REORDERED}
_MOST_USES = {Kind.PARAMETERS_REPLACED, Kind.PARAMETER_RETYPED, Kind.RAISES, Kind.RETYPED}
_UNSEARCHED = {
    Kind.ADDED,
    Kind.BODY,
    Kind.MEMBER_REQUIRED,
    Kind.IMPORT_REMOVED,
    Kind.LIBRARY_REPLACED,
}


class Use(NamedTuple):
    place: Place
    certainty: Certainty  # that it means the changed declaration
    must_break: bool  # if it does; otherwise that depends on types


def subject(change: Change) -> Declaration:
    """What the code that a change breaks refers to."""
    old = change.old
    if change.kind is Kind.FIELD_ADDED:
        return Declaration(old.owner, Form.CLASS, old.path, old.first, old.last, "")
    return old


def _spelling(target: Declaration) -> str:
    is_module = target.form is Form.MODULE
    return short_name(target.path).partition(".")[0] if is_module else target.used_as


def search_words(change: Change) -> Iterator[str]:
    """A file that the change breaks has one of these."""
    old = subject(change)
    if change.kind not in _UNSEARCHED:
        is_qualified = Trait.STATIC in old.traits and old.language is not Language.PYTHON
        yield old.owner if is_qualified and old.owner else _spelling(old)


def uses(change: Change, survey: Survey) -> Iterator[Use]:
    target = subject(change)
    if change.kind in _UNSEARCHED or (change.kind in GONE and _still_works(change, survey)):
        return
    for outline in survey.mentioning(_spelling(target), target.language):
        if not concerns(change, outline.path):
            continue
        directly = change.kind is Kind.MOVED
        if change.kind in GONE:
            for line in resolution.imports(target, outline, directly=directly):
                yield Use(survey.place(outline.path, line.line), Certainty.SURE, True)
        if directly and _has_followed(outline, change):
            continue
        for found, certainty in resolution.references(target, outline, survey, directly=directly):
            must_break = _breaks(found, change, survey.wrote(outline.path, found.line, found.last))
            if certainty and must_break is not None:
                yield Use(survey.place(outline.path, found.line), certainty, must_break)


def _still_works(change: Change, survey: Survey) -> bool:
    """Whether the old name is inherited, overloaded or re-exported."""
    old = change.old
    if change.kind is Kind.HIDDEN or old.form is Form.MODULE:
        return False
    if old.owner:
        providers = {old.owner, *survey.ancestors(old.owner)}
        return any(each.owner in providers for each in survey.named(old.name))
    home = survey.outlines.get(old.path)
    if home is None or is_by_folder(old.path):
        return False
    is_imported = any(each.alias == old.name for each in home.imports)
    if old.language is Language.PYTHON:
        return is_imported or any(each.name == old.name for each in home.declarations)
    lines = survey.texts[old.path].split("\n")
    return any(
        each.alias in (old.name, "*", "") and lines[each.line - 1].startswith(("export", "pub "))
        for each in home.imports
        if is_from(each.module, old.path, change.new.path)
    )


def concerns(change: Change, path: str) -> bool:
    """What goes out of sight breaks the code outside. If its name changes, so does that inside."""
    if is_unexported(change):
        return (module_of(path) == module_of(change.new.path)) != (change.kind is Kind.HIDDEN)
    return change.kind is not Kind.HIDDEN or not _may_see(path, change.new)


def _may_see(path: str, hidden: Declaration) -> bool:
    if hidden.language is Language.RUST:
        is_inside = f"{module_of(path)}/".startswith(f"{module_of(hidden.path)}/")
        return "src/" in path if Trait.RESTRICTED in hidden.traits else is_inside
    if Trait.PRIVATE in hidden.traits:
        return path == hidden.path
    return module_of(path) == module_of(hidden.path)


def _has_followed(outline: Outline, move: Change) -> bool:
    """Whether the file sees the declaration in its new place, without naming it."""
    new = move.new
    return not new.owner and (
        module_of(outline.path) == module_of(new.path)
        or any(e.name == "*" and is_from(e.module, outline.path, new.path) for e in outline.imports)
    )


def _breaks(found: Reference, change: Change, is_rewritten: bool) -> bool | None:
    """True if it must, False if it may, and None if it does not."""
    old, kinds = change.old, change.kinds
    if change.kind in GONE:
        return None if is_rewritten and old.owner else True
    if old.is_callable and not _fits(found, old.parameters, old):
        return None  # it means an overload, or it has been adapted
    if kinds & _ARITY and not _fits(found, change.new.parameters, old):
        return True
    if is_rewritten or (old.is_callable and not found.is_called and Kind.REFORMED not in kinds):
        return None
    if change.kind is Kind.FIELD_ADDED:
        is_positional = found.is_called and old.language is not Language.GO
        return old.language is not Language.RUST if is_positional else None
    if kinds & _EVERY_USE:
        return Kind.PARAMETERS_REORDERED not in kinds
    if kinds & _MOST_USES or (Kind.RESULT in kinds and not found.is_discarded):
        return False
    return None


def _fits(call: Reference, parameters: Sequence[Parameter], function: Declaration) -> bool:
    if call.arguments is None:
        return True
    positional = [each for each in parameters if not each.keyword_only and not each.variadic]
    takes_more = any(each.variadic for each in parameters)
    is_unbound = call.receiver == function.owner != "" and Trait.STATIC not in function.traits
    given = call.arguments - (is_unbound and function.form is Form.FUNCTION)
    rest = [each for each in parameters if each not in positional[:given]]
    is_known = takes_more or set(call.keywords) <= {each.name for each in rest}
    is_complete = all(each.optional or each.name in call.keywords for each in rest)
    return is_known and is_complete and (takes_more or given <= len(positional))
