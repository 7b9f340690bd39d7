"""From both versions of the changed files to typed changes."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from mikado.changes import signatures
from mikado.changes.change import GONE, Change, Difference, Kind, is_unexported, lone
from mikado.changes.files import module_moves, module_removal, moved_files
from mikado.changes.modules import full_name, module_of, spelling
from mikado.changes.pairing import Pairing
from mikado.changes.versions import Edit
from mikado.diagnostics.change import words
from mikado.syntax.outline import Declaration, Form, Language, Outline, Trait

_DATA = (Form.VALUE, Form.VARIANT)


def detect(edits: Sequence[Edit], files: Collection[str]) -> list[Change]:
    moved = moved_files(edits, files)
    before, after = _declared(e.before for e in edits), _declared(e.after for e in edits)
    pairing = Pairing(before, after, moved)
    changes = list(module_moves(moved, files))
    for old, new in pairing.pairs:
        if found := tuple(_differences(old, new, pairing, files)):
            changes.append(change := _with_successor(Change(old, new, found), pairing))
            if change.kind is Kind.RENAMED and is_unexported(change):
                changes.append(Change(old, new, (Difference(Kind.HIDDEN),)))
    for edit in edits:
        if edit.before.path not in moved and (removal := module_removal(edit, files)):
            changes.append(removal)
    lost = {(each.path, each.name) for each in pairing.removed}
    for old in pairing.removed:
        if (old.path, old.owner) not in lost:
            changes.append(_with_successor(lone(Kind.REMOVED, old), pairing))
    gained = {(each.path, each.name) for each in pairing.added}
    constructed = {new.owner for _, new in pairing.pairs if new.form is Form.CONSTRUCTOR}
    for new in pairing.added:
        is_an_overload = new.form is Form.CONSTRUCTOR and new.owner in constructed
        if (new.path, new.owner) not in gained and not is_an_overload:
            changes.append(_addition(new))
    gone = {spelling(change.old) for change in changes if change.kind in GONE}
    changes += (c for edit in edits for c in _removed_imports(edit) if c.old.name not in gone)
    return changes + list(_removed_implementations(edits))


def _declared(outlines: Iterable[Outline]) -> Iterator[Declaration]:
    """A field counts once, though a constructor may set it again and again."""
    for outline in outlines:
        fields = set()
        for each in outline.declarations:
            key = each.owner, each.name
            is_named = each.form is not Form.IMPLEMENTATION and " " not in each.owner
            if is_named and not (each.form in _DATA and key in fields):
                yield each
            if each.form in _DATA:
                fields.add(key)


def _following(one: Declaration, renames: Mapping[str, str]) -> Declaration:
    """As it is once it has followed the renaming of types, which is no change of its own."""

    def followed(text: str) -> str:
        return re.sub(r"[\w$]+", lambda word: renames.get(word[0], word[0]), text)

    if not any(name in one.text for name in renames):
        return one
    return replace(
        one,
        text=followed(one.text),
        type=followed(one.type),
        parameters=tuple(each._replace(type=followed(each.type)) for each in one.parameters),
        bases=tuple(map(followed, one.bases)),
        raises=frozenset(map(followed, one.raises)),
        returns=frozenset(map(followed, one.returns)),
    )


def _differences(
    old: Declaration, new: Declaration, pairing: Pairing, files: Collection[str]
) -> Iterator[Difference]:
    module, owner = pairing.home(old)
    found = []
    if new.owner != owner or (not owner and module_of(new.path) != module):
        found.append(Difference(Kind.MOVED, new.owner or full_name(new.path, files)))
    if old.name != new.name and old.form is not Form.CONSTRUCTOR:
        found.append(Difference(Kind.RENAMED, new.name))
    old, new = (_following(each, pairing.renamed_types) for each in (old, new))
    found += signatures.differences(old, new)
    yield from found
    if not found and not old.is_type and old.text.split() != new.text.split():
        yield Difference(Kind.BODY)


def _with_successor(change: Change, pairing: Pairing) -> Change:
    """What goes out of sight behind a new getter or factory has in effect been renamed to it."""
    old = change.old
    if change.kind in (Kind.HIDDEN, Kind.REMOVED) or is_unexported(change):
        for new in pairing.added:
            if new.owner == old.owner and new.form is Form.FUNCTION and _stands_for(new, old):
                renamed = Difference(Kind.RENAMED, f"{new.name}()")
                return Change(
                    old, new, (renamed, *(d for d in change.differences if d.kind is Kind.HIDDEN))
                )
    return change


def _stands_for(function: Declaration, old: Declaration) -> bool:
    if old.form is Form.CONSTRUCTOR:
        return Trait.STATIC in function.traits and old.owner in function.type
    name = re.sub(r"^(?:get|is|create|make|new)", "", function.name.lower()).replace("_", "")
    return not old.is_callable and name == old.name.lower().replace("_", "")


def _addition(new: Declaration) -> Change:
    if new.form is Form.VARIANT:
        return lone(Kind.VARIANT_ADDED, new, new.name)
    is_go_field = new.language is Language.GO and new.owner and new.form is Form.VALUE
    if Trait.REQUIRED in new.traits or is_go_field:
        return lone(Kind.FIELD_ADDED, new, new.name)
    if new.owner and Trait.ABSTRACT in new.traits and not new.is_type:
        return lone(Kind.MEMBER_REQUIRED, new, new.name)
    if new.form is Form.CONSTRUCTOR:  # it replaces the one that it passes its arguments on to
        passed_on = re.search(r"\bsuper(?:\(.*?\)\.__init__)?\(([^)]*)", new.text)
        inherited = [p for p in new.parameters if passed_on and p.name in words(passed_on[1])]
        implicit = replace(new, parameters=tuple(inherited), text="")
        if found := tuple(signatures.differences(implicit, new)):
            return Change(implicit, new, found)
    return lone(Kind.ADDED, new)


def _removed_imports(edit: Edit) -> Iterator[Change]:
    path = edit.after.path
    kept = {each.alias for each in edit.after.imports} | {d.name for d in edit.after.declarations}
    for each in edit.before.imports:
        if path and each.alias and each.alias not in kept:
            name = Declaration(each.alias, Form.IMPORT, path, 0, 0, "", type=each.module)
            yield lone(Kind.IMPORT_REMOVED, name, each.module)


def _removed_implementations(edits: Sequence[Edit]) -> Iterator[Change]:
    """A Rust type loses a base when an `impl` goes, and no `derive` or other `impl` replaces it."""
    after = [each for edit in edits for each in edit.after.declarations]
    remaining = {(each.name, base) for each in after for base in each.bases}
    names = {each.name for each in after if each.is_type}
    for old in (each for edit in edits for each in edit.before.declarations):
        for base in old.bases if old.form is Form.IMPLEMENTATION else ():
            if old.name in names and (old.name, base) not in remaining:
                yield lone(Kind.BASE_REMOVED, old, base)
