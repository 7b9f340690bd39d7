"""The code that a change breaks, whether or not the build reached it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from mikado.changes.change import GONE, Change, Kind, is_unexported
from mikado.changes.modules import is_by_folder, is_from, is_index, module_of, spelling
from mikado.changes.versions import Edit
from mikado.planning import resolution
from mikado.planning.calls import Fate, demands_more, fate
from mikado.planning.node import Place
from mikado.planning.resolution import Certainty
from mikado.planning.survey import Survey
from mikado.syntax.outline import Declaration, Form, Language, Outline, Trait

_UNSEARCHED = {Kind.ADDED, Kind.BODY, Kind.MEMBER_REQUIRED, Kind.BASE_ADDED, Kind.LIBRARY_REPLACED}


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


def _is_searched(change: Change) -> bool:
    if change.kind is Kind.IMPORT_REMOVED:  # others rely on what a package's index imports
        return is_index(change.old.path)
    return change.kind not in _UNSEARCHED


def _heirs(change: Change, edits: Sequence[Edit]) -> Iterator[Declaration]:
    """A changed constructor as the subclasses in the changed files inherit it."""
    old = change.old
    if old.form is Form.CONSTRUCTOR and old.language is not Language.JAVA:
        declared = [each for edit in edits for each in edit.after.declarations]
        with_their_own = {each.owner for each in declared if each.form is Form.CONSTRUCTOR}
        for each in declared:
            if old.owner in each.bases and each.name not in with_their_own:
                yield replace(old, owner=each.name, path=each.path)


def search_words(change: Change, edits: Sequence[Edit]) -> Iterator[str]:
    """A file that the change breaks has one of these."""
    old = subject(change)
    if _is_searched(change):
        is_qualified = Trait.STATIC in old.traits and old.language is not Language.PYTHON
        yield old.owner if is_qualified and old.owner else spelling(old)
        yield from map(spelling, _heirs(change, edits))


def uses(change: Change, survey: Survey) -> Iterator[Use]:
    target = subject(change)
    if not _is_searched(change) or (change.kind in GONE and _still_works(change, survey)):
        return
    if target.form is Form.CONSTRUCTOR and demands_more(change):
        yield from _subclass_constructors(target, survey)
    for outline in survey.outlines.values() if target.form is Form.MODULE else ():
        for number in resolution.inline_paths(target, outline, survey):
            yield Use(survey.place(outline.path, number), Certainty.SURE, True)
    for each in (target, *_heirs(change, survey.edits)):
        yield from _references(each, change, survey)


def _references(target: Declaration, change: Change, survey: Survey) -> Iterator[Use]:
    for outline in survey.mentioning(spelling(target), target.language):
        is_the_index = change.kind is Kind.IMPORT_REMOVED and outline.path == target.path
        if is_the_index or not concerns(change, outline.path):
            continue
        directly = change.kind in (Kind.MOVED, Kind.IMPORT_REMOVED)
        if change.kind in GONE:
            for line in resolution.imports(target, outline, survey, directly=directly):
                yield Use(survey.place(outline.path, line.line), Certainty.SURE, True)
        if change.kind is Kind.MOVED and _has_followed(outline, change):
            continue
        for found, certainty in resolution.references(target, outline, survey, directly=directly):
            is_rewritten = survey.wrote(outline.path, found.line, found.last)
            outcome = fate(found, change, is_rewritten=is_rewritten)
            if certainty and outcome is not Fate.SURVIVES:
                yield Use(survey.place(outline.path, found.line), certainty, outcome is Fate.BREAKS)


def _subclass_constructors(base: Declaration, survey: Survey) -> Iterator[Use]:
    for subclass in survey.types:
        for each in survey.members(subclass.name) if base.owner in subclass.bases else ():
            passes_on = each.form is Form.CONSTRUCTOR and "super" in each.text
            if passes_on and not survey.wrote(each.path, each.first, each.last):
                yield Use(survey.place(each.path, each.first), Certainty.LIKELY, True)


def _still_works(change: Change, survey: Survey) -> bool:
    """Whether the old name is inherited, overloaded or re-exported."""
    old = change.old
    if Kind.HIDDEN in change.kinds or old.form is Form.MODULE:
        return False
    if old.owner:
        ancestors, module = survey.ancestors(old.owner), module_of(old.path)
        return any(
            each.owner in ancestors or (each.owner == old.owner and module_of(each.path) == module)
            for each in survey.named(old.name)
        )
    home = survey.outlines.get(old.path)
    if home is None or is_by_folder(old.path):
        return False
    is_imported = any(each.alias == old.name for each in home.imports)
    if old.language is Language.PYTHON:
        return is_imported or any(str(each) == old.name for each in home.declarations)
    lines = survey.texts[old.path].split("\n")
    return any(
        each.alias in (old.name, "*", "") and lines[each.line - 1].startswith(("export", "pub "))
        for each in home.imports
        if is_from(each.module, old.path, change.new.path)
    )


def concerns(change: Change, path: str) -> bool:
    """What goes out of sight breaks the code outside. If its name changes, so does that inside."""
    if change.kind is Kind.RENAMED and Kind.HIDDEN in change.kinds:
        return path != change.old.path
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
    return not (move.old.owner or new.owner) and (
        module_of(outline.path) == module_of(new.path)
        or any(e.name == "*" and is_from(e.module, outline.path, new.path) for e in outline.imports)
    )
