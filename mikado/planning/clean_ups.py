"""Fields and parameters whose last use an attempt took away. No build reports them."""

from collections.abc import Iterator, Sequence
from itertools import islice

from mikado.changes.change import Change, Kind
from mikado.changes.versions import Edit
from mikado.diagnostics.change import words
from mikado.diagnostics.titles import listed
from mikado.planning import resolution
from mikado.planning.node import CLEAN_UP, Mark, Node
from mikado.planning.resolution import Certainty
from mikado.planning.survey import Survey
from mikado.syntax.outline import Declaration, Form, Language, Outline, Trait

_MOST_FIELDS = 50


def abandoned_fields(edits: Sequence[Edit]) -> Iterator[Declaration]:
    """Those that their own file no longer reads."""
    for edit, each in islice(_less_used(edits), _MOST_FIELDS):
        if _is_read(each, edit.before) and not _is_read(each, edit.after):
            yield each


def _less_used(edits: Sequence[Edit]) -> Iterator[tuple[Edit, Declaration]]:
    for edit in edits:
        erased = {each.name for each in edit.before.references if each.line in edit.erased}
        fields = {(d.owner, d.name): d for d in reversed(edit.after.declarations) if _is_field(d)}
        yield from ((edit, each) for each in fields.values() if each.name in erased)


def clean_ups(
    fields: Sequence[Declaration], changes: Sequence[Change], survey: Survey
) -> list[Node]:
    unused: dict[str, list[Declaration]] = {}
    for each in fields:
        if not _is_read_elsewhere(each, survey):
            unused.setdefault(each.name, []).append(each)
    for change in changes:
        for name in _abandoned_parameters(change, survey):
            unused.setdefault(name, []).append(change.new)
    return [_node(name, holders, survey) for name, holders in unused.items()]


def _is_field(each: Declaration) -> bool:
    return each.form is Form.VALUE and bool(each.owner) and Trait.COMPUTED not in each.traits


def _is_read(field: Declaration, outline: Outline) -> bool:
    for found in outline.references:
        if found.name == field.name and not found.is_key:
            around = outline.around(found.line)
            is_a_member = found.receiver or field.language is Language.JAVA
            if is_a_member and not (around and _sets(around, field)):
                return True
    return False


def _sets(around: Declaration, field: Declaration) -> bool:
    return around.owner == field.owner and (around.form is Form.CONSTRUCTOR or _is_field(around))


def _is_read_elsewhere(field: Declaration, survey: Survey) -> bool:
    if Trait.PRIVATE in field.traits and field.language is not Language.RUST:
        return False
    return survey.unread > 0 or any(
        certainty > Certainty.NONE and not found.is_key
        for outline in survey.mentioning(field.name, field.language)
        if outline.path != field.path
        for found, certainty in resolution.references(field, outline, survey)
    )


def _abandoned_parameters(change: Change, survey: Survey) -> Iterator[str]:
    old, new = change.old, change.new
    is_dictated = new.owner and new.form is Form.FUNCTION and survey.ancestors(new.owner)
    if change.kind not in (Kind.BODY, Kind.PARAMETER_ADDED) or is_dictated:
        return
    before, after = words(old.text), words(new.text)
    for each in new.parameters:
        is_kept = any(each.name == other.name for other in old.parameters)
        if is_kept and before.count(each.name) > 1 and after.count(each.name) == 1:
            yield each.name


def _node(name: str, holders: Sequence[Declaration], survey: Survey) -> Node:
    owners = [each.owner if _is_field(each) else str(each) for each in holders]
    places = [survey.place(each.path, each.first) for each in holders]
    return Node(
        f"Remove {name} from {listed(owners)}, with any last use of it",
        f"anticipated: the attempt took away the last use of {name} in {places[0]}",
        Mark.of(CLEAN_UP, [name, *owners]),
        places,
    )
