"""Whether one reference survives a change to what it refers to."""

from collections.abc import Sequence
from enum import Enum, auto

from mikado.changes.change import GONE, Change, Kind
from mikado.syntax.outline import Declaration, Form, Language, Parameter, Reference, Trait

_ARITY = {
    Kind.PARAMETER_ADDED,
    Kind.PARAMETER_REMOVED,
    Kind.PARAMETERS_REPLACED,
    Kind.PARAMETER_RENAMED,
    Kind.DEFAULT_REMOVED,
    Kind.KEYWORD_ONLY,
}
_BY_TYPE = {
    Kind.PARAMETERS_REPLACED,
    Kind.PARAMETER_RETYPED,
    Kind.PARAMETERS_REORDERED,
    Kind.RAISES,
    Kind.RETYPED,
}


class Fate(Enum):
    SURVIVES = auto()
    MAY_BREAK = auto()  # it depends on types, which are not known here
    BREAKS = auto()


def fate(found: Reference, change: Change, *, is_rewritten: bool) -> Fate:
    """`is_rewritten` says that the attempt wrote the reference, and so meant the new form."""
    old, kinds = change.old, change.kinds
    if change.kind in GONE:
        is_another = old.form is Form.CONSTRUCTOR and not found.is_called
        return Fate.SURVIVES if is_another or (is_rewritten and old.owner) else Fate.BREAKS
    if old.is_callable and not _fits(found, old.parameters, old):
        return Fate.SURVIVES  # it means an overload, or it has been adapted
    if kinds & _ARITY and not _fits(found, change.new.parameters, old):
        return Fate.BREAKS
    if is_rewritten:
        return Fate.SURVIVES
    if Kind.REFORMED in kinds or (demands_more(change) and (found.is_called or found.is_passed)):
        return Fate.BREAKS
    if change.kind is Kind.FIELD_ADDED:
        is_built = found.is_called and old.language is not Language.GO
        return Fate.BREAKS if is_built else Fate.SURVIVES
    if old.is_callable and not found.is_called:
        return Fate.SURVIVES
    if Kind.MADE_ASYNC in kinds:
        return Fate.BREAKS
    is_result_used = Kind.RESULT in kinds and not found.is_discarded
    return Fate.MAY_BREAK if kinds & _BY_TYPE or is_result_used else Fate.SURVIVES


def demands_more(change: Change) -> bool:
    """Then no old call is right, though its number of arguments may be."""
    if not change.kinds & {Kind.PARAMETER_ADDED, Kind.PARAMETERS_REPLACED}:
        return False
    old = {each.name for each in change.old.parameters}
    return any(not each.optional and each.name not in old for each in change.new.parameters)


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
