"""For each kind of change: what the attempt did, how to make room, and how callers follow.

A step that makes room adds to the old code and breaks nothing, so it can land first. The goal's own
attempt then takes the old form away.
"""

# ruff: noqa: E501

from typing import NamedTuple

from mikado.changes.change import ARGUMENTS, Change, Kind
from mikado.syntax.outline import Form, Language, Trait


class Recipe(NamedTuple):
    """`old` and `new` are declarations, `name` is without its owner, `home` is an owner or module.

    `where` is like "in tests", and `who` like "tests".
    """

    did: str
    expand: str  # empty if callers can follow at once
    migrate: str
    clause: str = ""  # completes "a variant that", if the declaration changed in several ways


_VARIANT = "Add a variant of {old} that {clause}"

# One recipe a line reads best as a table.
# fmt: off
_RECIPES = {
    Kind.MOVED: Recipe("moved {old} to {detail}", "Move {old} to {detail}, re-exported from {home}", "Import {new} from {detail} {where}"),
    Kind.RENAMED: Recipe("renamed {old} to {detail}", "Add {new} beside {name}", "Replace {old} with {detail} {where}"),
    Kind.REMOVED: Recipe("deleted {old}", "", "Stop using {old} {where}"),
    Kind.FIELD_REMOVED: Recipe("deleted {old}", "Make {old} optional", "Stop using {old} {where}"),
    Kind.HIDDEN: Recipe("made {old} private", "", "Stop using {old} {where}, as it becomes private"),
    Kind.IMPORT_REMOVED: Recipe("dropped the import of {old}", "", "Stop using {old} from {detail} {where}"),
    Kind.LIBRARY_REPLACED: Recipe("replaced {detail}", "", "Replace {detail} {where}"),
    Kind.PARAMETER_ADDED: Recipe("added {detail} to the parameters of {old}", "Let {old} accept an optional {detail}", "Pass {detail} to {old} {where}", "accepts {detail}"),
    Kind.PARAMETER_REMOVED: Recipe("removed {detail} from the parameters of {old}", "Make {detail} optional in {old}", "Stop passing {detail} to {old} {where}", "works without {detail}"),
    Kind.PARAMETERS_REPLACED: Recipe("made {old} take {detail}", "Let {old} also accept {detail}", "Call {old} with {detail} {where}", "accepts {detail}"),
    Kind.PARAMETER_RENAMED: Recipe("made {old} take {detail}", "Let {old} also accept {detail}", "Call {old} with {detail} {where}", "accepts {detail}"),
    Kind.PARAMETER_RETYPED: Recipe("made {old} take {detail}", "Let {old} also accept {detail}", "Call {old} with {detail} {where}", "accepts {detail}"),
    Kind.PARAMETERS_REORDERED: Recipe("reordered the parameters of {old}", _VARIANT, "Call {old} with its arguments in the order {detail} {where}", "takes its parameters in the order {detail}"),
    Kind.DEFAULT_REMOVED: Recipe("made {old} require {detail}", "", "Pass {detail} to {old} {where}", "requires {detail}"),
    Kind.KEYWORD_ONLY: Recipe("made {detail} keyword-only in {old}", "", "Pass {detail} to {old} by keyword {where}", "takes {detail} by keyword"),
    Kind.MADE_ASYNC: Recipe("made {old} async", "Add an async variant of {old} beside the old one", "Await the async variant of {old} {where}", "is async"),
    Kind.RESULT: Recipe("made {old} return {detail}", _VARIANT, "Switch {who} to the variant of {old} that {clause}", "returns {detail}"),
    Kind.RAISES: Recipe("made {old} raise {detail}", _VARIANT, "Switch {who} to the variant of {old} that {clause}", "raises {detail}"),
    Kind.REFORMED: Recipe("made {old} {detail}", "Add {old} as {detail}, beside its old form", "Use {old} as {detail} {where}", "is {detail}"),
    Kind.RECEIVER: Recipe("made {old} take {detail}", _VARIANT, "Switch {who} to the variant of {old} that {clause}", "takes {detail}"),
    Kind.RETYPED: Recipe("changed {old} to {detail}", "Add a variant of {old} as {detail}, beside the old one", "Use {old} as {detail} {where}"),
    Kind.MADE_OPTIONAL: Recipe("made {old} optional", "", "Handle a missing {old} {where}"),
    Kind.FROZEN: Recipe("made {old} immutable", "", "Stop mutating {old} {where}"),
    Kind.BASE_REMOVED: Recipe("took {detail} from {old}", "", "Stop relying on {detail} for {old} {where}"),
    Kind.MEMBER_REQUIRED: Recipe("added {name} to {home}", "", "Implement {name} {where}"),
    Kind.BASE_ADDED: Recipe("based {old} on {detail}", "", "Implement {detail} {where}"),
    Kind.FIELD_ADDED: Recipe("added {name} to {home}", "Let {home} accept an optional {name}", "Pass {name} to {home} {where}"),
    Kind.VARIANT_ADDED: Recipe("added {name} to {home}", "", "Handle the new {new} {where}"),
    Kind.BODY: Recipe("changed what {old} does", "", "Keep {tests} passing after the change to {old}"),
}
_UNDESCRIBED = {  # where the new type is unknown, or too long for a title
    Kind.RESULT: Recipe("changed the result of {old}", "Add a variant of {old} with the new result", "Switch {who} to the variant of {old} with the new result", "has the new result"),
    Kind.RETYPED: Recipe("changed the type of {old}", "Add the new form of {old} beside the old one", "Switch {who} to the new form of {old}"),
}
# fmt: on

_WITH_OPTIONAL_PARAMETERS = (Language.PYTHON, Language.TYPESCRIPT)
_WITHOUT_RE_EXPORTS = (Language.GO, Language.JAVA)
_BY_OPTIONAL_PARAMETER = {
    Kind.PARAMETER_ADDED,
    Kind.PARAMETER_REMOVED,
    Kind.PARAMETERS_REPLACED,
    Kind.PARAMETER_RETYPED,
}


def recipe(change: Change) -> Recipe:
    usual, old = _RECIPES[change.kind], change.old
    if change.kind is Kind.MOVED:
        return _move(change, usual)
    if change.kind in _UNDESCRIBED and not change.detail:
        return _UNDESCRIBED[change.kind]
    if change.kind is Kind.VARIANT_ADDED and not old.owner:
        return Recipe("added {detail} to {old}", "", "Handle {detail} as a {old} {where}")
    if change.kind is Kind.BODY and not old.is_callable:
        return usual._replace(did="changed {old}")
    if change.kind is Kind.REMOVED and change.detail:
        return Recipe("deleted {detail}", "", "Stop using {old} from {detail} {where}")
    if change.kind is Kind.RECEIVER and old.language is Language.GO:
        return usual._replace(expand="", migrate="Adapt the uses of {old} {where} to {detail}")
    if _can_follow_at_once(change):
        return usual._replace(expand="")
    if len(clauses(change)) > 1 and usual.clause and not only_wants_more(change):
        return usual._replace(expand=_VARIANT, migrate=_RECIPES[Kind.RESULT].migrate)
    if change.kind in _BY_OPTIONAL_PARAMETER and old.language not in _WITH_OPTIONAL_PARAMETERS:
        overload = "Add an overload of {old} that {clause}"
        if old.form is Form.CONSTRUCTOR:
            overload = "Add a constructor to {old} that {clause}"
        return usual._replace(expand=overload if old.language is Language.JAVA else _VARIANT)
    if change.kind is Kind.FIELD_ADDED and Trait.ABSTRACT in old.traits:
        return usual._replace(
            expand="Add an optional {name} to {home}", migrate="Set {name} on each {home} {where}"
        )
    if change.kind is Kind.FIELD_ADDED and old.language not in _WITH_OPTIONAL_PARAMETERS:
        return usual._replace(
            expand="Add a constructor to {home} that accepts {name}",
            migrate="Build {home} with {name} {where}",
        )
    return usual


def _can_follow_at_once(change: Change) -> bool:
    """Whether every call that suits the new form suits the old one too."""
    kept = {each.name for each in change.new.parameters}
    dropped = [each for each in change.old.parameters if each.name not in kept]
    is_last = dropped == list(change.old.parameters[len(kept) :])
    drops_only_extras = is_last and all(each.optional for each in dropped)
    stricter = {Kind.DEFAULT_REMOVED, Kind.KEYWORD_ONLY}
    return change.kinds <= stricter.union([Kind.PARAMETER_REMOVED] * drops_only_extras)


def only_wants_more(change: Change) -> bool:
    """Whether it comes down to one more thing to pass, whatever else happened to the parameters."""
    return change.kind in (Kind.PARAMETER_ADDED, Kind.FIELD_ADDED) and change.kinds <= ARGUMENTS


def clauses(change: Change) -> list[str]:
    found = (
        ((not detail and _UNDESCRIBED.get(kind)) or _RECIPES[kind], detail)
        for kind, detail in change.differences
    )
    return [each.clause.format(detail=detail) for each, detail in found if each.clause]


def _move(change: Change, usual: Recipe) -> Recipe:
    old, new = change.old, change.new
    if old.form is Form.MODULE:
        usual = usual._replace(
            expand="Move {old} to {detail}, re-exported from its old place",
            migrate="Import from {detail} instead of {old} {where}",
        )
    elif old.owner or new.owner:
        left = "forwarder" if old.is_type else "delegate"
        on = "from" if Trait.STATIC in new.traits or not new.owner else "on"
        return usual._replace(
            expand=f"Move {{name}} from {{home}} to {{detail}}, leaving a {left} behind",
            migrate=f"Use {{new_name}} {on} {{detail}} instead of {{home}} {{where}}",
        )
    elif old.language is Language.GO:
        usual = usual._replace(migrate="Use {new} from {detail} {where}")
    if old.language in _WITHOUT_RE_EXPORTS:
        return usual._replace(expand="Move {old} to {detail}, leaving a forwarder behind")
    return usual


EXTRACT = "Extract {detail} from {home} with {name}, leaving a delegate behind"
DEFAULT_MEMBER: dict[Language | None, str] = {
    Language.RUST: "Add {name} to {home} with a default",
    Language.TYPESCRIPT: "Add {name} to {home} as an optional member",
}
"""Where a type may not have a member that its interface lacks."""
UPDATE_IMPLEMENTERS = "Update {name} in {implementers} to the variant that {clause}"
RE_EXPORTED = "Import {old} from {detail} instead of {home} {where}"
