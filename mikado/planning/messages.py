"""Whether an error's message names a change outright."""

import re

from mikado.changes.change import ARGUMENTS, GONE, Change, Kind
from mikado.changes.modules import imported_module, is_from, module_of, short_name
from mikado.diagnostics.change import words
from mikado.diagnostics.evidence import Error
from mikado.diagnostics.faults import CALLS, MISSING
from mikado.diagnostics.phrases import Kind as Fault
from mikado.planning.survey import Survey
from mikado.planning.uses import concerns, subject
from mikado.syntax.outline import Form

_UNMET = (Fault.UNSET, Fault.UNIMPLEMENTED, Fault.SIGNATURE)
_RESPELLED = {*GONE, Kind.REFORMED}


def names(error: Error, change: Change, survey: Survey) -> bool:
    fault = error.fault
    if change.kind is Kind.BODY:
        return False
    if change.old.form is Form.MODULE:
        return fault.kind in (Fault.MODULE, Fault.NAME) and _is_its_import(error, change, survey)
    if change.kind is Kind.BASE_ADDED:
        is_unmet = fault.kind in (Fault.UNIMPLEMENTED, Fault.UNSET, Fault.TYPE)
        return is_unmet and bool(
            {change.new.name, change.detail} & {*words(error.diagnostic.message)}
        )
    if fault.kind in MISSING:
        is_named = _is_missed(error, change, survey) or _was_left_behind(error, change)
    elif fault.kind in _UNMET:
        is_named = fault.name in (change.old.name, change.new.name)
    else:
        is_named = fault.kind in CALLS and _is_called(fault.name, change)
    return is_named and (error.own or concerns(change, error.file))


def _is_missed(error: Error, change: Change, survey: Survey) -> bool:
    fault, old, new = error.fault, change.old, change.new
    if change.kind is Kind.IMPORT_REMOVED:
        is_its_user = error.file == old.path or not error.own
        return fault.kind is Fault.NAME and fault.name == old.name and is_its_user
    if change.kind in _RESPELLED:
        is_its_package = old.path.endswith(".java") and fault.kind is Fault.MODULE
        is_its_package = is_its_package and fault.name.replace(".", "/") == module_of(old.path)
        is_nested = old.is_type and any(
            each.is_type and each.name == fault.name for each in survey.members(new.name)
        )
        return fault.subject == old.name or is_its_package or is_nested
    if fault.kind is not Fault.MEMBER:
        return False
    if change.kind is Kind.MEMBER_REQUIRED:
        return fault.name == new.name
    if (
        change.kinds & ARGUMENTS
        and error.diagnostic.tests
        and _is_of_an_argument(error, change, survey)
    ):
        return True
    if change.kinds & ARGUMENTS and fault.owner in (old.used_as, ""):
        # It is a keyword that has gone, or a field that a missing argument left unset.
        changed = {p.name for p in old.parameters} ^ {p.name for p in new.parameters}
        is_declared = any(each.name == fault.name for each in survey.members(new.owner))
        return fault.name in changed and (is_declared or not error.own)
    return False


def _is_of_an_argument(error: Error, change: Change, survey: Survey) -> bool:
    """Whether a member is missed on what an old caller passed for a new parameter."""
    new = {each.name for each in change.new.parameters if each not in change.old.parameters}
    number = error.diagnostic.line or 0
    line = "".join(survey.texts.get(error.file, "").split("\n")[number - 1 : number])
    holders = re.findall(rf"([A-Za-z]\w*+)\.{re.escape(error.fault.name)}\b", line[:500])
    return error.file == change.new.path and not new.isdisjoint(holders)


def _was_left_behind(error: Error, change: Change) -> bool:
    """Whether moved code misses something that it had in its old place."""
    is_inside = change.kind is Kind.MOVED and change.new.holds(error.file, error.diagnostic.line)
    return is_inside and error.fault.name in words(change.old.text)


def _is_called(callee: str, change: Change) -> bool:
    old = change.old
    if callee == old.owner and (old.name == "new" or old.form is Form.VALUE):
        return bool(change.kinds & {*ARGUMENTS, Kind.REMOVED, Kind.MOVED})
    is_named = callee in (subject(change).used_as, old.name)
    return is_named and bool(change.kinds & {*ARGUMENTS, *_RESPELLED})


def _is_its_import(error: Error, change: Change, survey: Survey) -> bool:
    fault, old = error.fault, change.old
    lines = [each for each in survey.imports(error.file) if each.line == error.diagnostic.line]
    modules = (m for each in lines for m in (each.module, imported_module(each, error.file)))
    if any(is_from(module, error.file, old.path) for module in modules):
        return True
    if error.own:
        return False
    has_lost_its_way = error.file == change.new.path  # by its relative imports
    gone = {short_name(old.path), *([] if "/" in old.name else words(old.name)[-1:])}
    return has_lost_its_way or bool(gone & {fault.subject, *words(fault.name)[-2:]})
