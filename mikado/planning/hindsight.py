"""What a change turns out to be, once its errors tell what the syntax could not."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from mikado.changes.change import Change, Difference, Kind, lone
from mikado.changes.signatures import new_shapes
from mikado.diagnostics.evidence import Error
from mikado.diagnostics.phrases import Kind as Fault
from mikado.planning.blame import is_test_failure
from mikado.planning.survey import Survey
from mikado.syntax.outline import UNKNOWN, Declaration, Form, Import, Language, Trait

_MISSHAPEN = re.compile(
    r"to unpack|^(?:Key|Index)Error|is not (?:iterable|a function)|Cannot read prop"
)
_SCALARS = {UNKNOWN, "nothing", "a boolean", "a string", "an int", "a float", "a list"}


def as_it_turned_out(change: Change, errors: Sequence[Error], survey: Survey) -> Change:
    if change.kind is Kind.BASE_ADDED and errors:
        return _inherited_member(change, errors)
    found = _difference(change, errors, survey)
    return replace(change, differences=(found,)) if found else change


def _inherited_member(change: Change, errors: Sequence[Error]) -> Change:
    """What implementers lack of an interface's new base: a member, or else that base itself."""
    name = next((error.fault.name for error in errors if error.fault.name), "")
    form = Form.FUNCTION if name else Form.INTERFACE
    member = replace(change.new, name=name or change.detail, form=form, owner=change.new.name)
    return lone(Kind.MEMBER_REQUIRED, member, member.name)


def _difference(change: Change, errors: Sequence[Error], survey: Survey) -> Difference | None:
    old, new = change.old, change.new
    faults = {error.fault.kind for error in errors}
    match change.kind:
        case Kind.FIELD_ADDED if faults == {Fault.UNIMPLEMENTED}:
            return Difference(Kind.MEMBER_REQUIRED, new.name)
        case Kind.REMOVED if Trait.REQUIRED in old.traits and old.language is not Language.RUST:
            if any(map(_is_given, errors)):
                return Difference(Kind.FIELD_REMOVED)
        case Kind.RAISES if faults == {Fault.ASSERTION}:
            raised = new.raises - old.raises
            if not any(name in error.diagnostic.message for name in raised for error in errors):
                return Difference(Kind.BODY)
        case Kind.RESULT if faults == {Fault.ASSERTION} and old.type == new.type:
            is_one_more_return = (
                old.returns - {UNKNOWN} < new.returns and new.returns - old.returns <= _SCALARS
            )
            return Difference(Kind.BODY) if is_one_more_return else None
        case Kind.RETYPED | Kind.RESULT if faults == {Fault.ECHO}:
            return _replaced_library(new.path, survey)
        case Kind.IMPORT_REMOVED:
            return _replaced_library(old.path, survey)
        case Kind.BODY if any(_misuses(error, new) for error in errors):
            return _replaced_library(new.path, survey) or _new_type(change, errors)
    return None


def _is_given(error: Error) -> bool:
    """Whether the error is where a field is given, and not where it is read."""
    is_named = re.search("keyword|literal|No parameter", error.diagnostic.message)
    return error.fault.kind is not Fault.MEMBER or bool(is_named)


def _misuses(error: Error, changed: Declaration) -> bool:
    is_about_types = error.fault.kind in (Fault.TYPE, Fault.MEMBER) or not is_test_failure(error)
    is_outside = not changed.holds(error.file, error.diagnostic.line)
    return is_outside and (is_about_types or bool(_MISSHAPEN.search(error.diagnostic.message)))


def _new_type(change: Change, errors: Sequence[Error]) -> Difference | None:
    if not change.new.is_callable:
        built = re.search(r"= (?:new |&)?([A-Z]\w+)[({]", change.new.text)
        return Difference(Kind.RETYPED, built[1] if built else "")
    before, after = (re.findall(r"\breturn\b.*", each.text) for each in (change.old, change.new))
    if before != after or not all(map(is_test_failure, errors)):
        return Difference(Kind.RESULT, new_shapes(change.old, change.new))
    return None


def _replaced_library(path: str, survey: Survey) -> Difference | None:
    def libraries(imports: Iterable[Import]) -> list[str]:
        found = (survey.libraries.providing(each.module, path) for each in imports)
        return list(filter(None, found))

    edit = next(each for each in survey.edits if each.after.path == path)
    lost = libraries(edit.lost_imports) or [each.module for each in edit.lost_imports]
    brought = [name for name in libraries(edit.new_imports) if name not in lost]
    if lost and brought:
        return Difference(Kind.LIBRARY_REPLACED, f"{lost[0]} with {brought[0]}")
    return None
