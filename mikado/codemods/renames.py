"""A rename in two steps: the new name with the old as a shim, then its users."""

import re
from collections.abc import Callable

from mikado.changes.change import Change
from mikado.changes.modules import is_index
from mikado.codemods import statements
from mikado.codemods.draft import Draft, NotExact, Texts, changed
from mikado.codemods.shims import is_shim, shim
from mikado.planning import implementers, resolution
from mikado.planning.resolution import Certainty
from mikado.planning.survey import Survey
from mikado.syntax.outline import Declaration, Form, Import, Outline, Trait


def expand(change: Change, survey: Survey, until: str) -> Texts:
    old, new = change.old, change.new.name
    found = [d for d in survey.named(old.name) if (d.path, d.owner) == (old.path, old.owner)]
    is_a_field = old.owner and not old.is_callable and Trait.COMPUTED not in old.traits
    if (
        not found
        or is_a_field
        or Trait.ABSTRACT in old.traits
        or implementers.overriding(change, survey)
    ):
        raise NotExact  # two fields, or two methods of a family, would have to be kept in step
    draft = Draft(old.path, survey.texts[old.path])
    for each in found:
        keyword = r"(?:def|class) " if draft.is_python and each.text.startswith("@") else ""
        draft.replace_word(range(each.first, each.last + 1), keyword, old.name, new)
    if not draft.is_python and not old.owner:  # an export under another name binds nothing
        _rename_in(draft, change, survey.outlines[old.path], survey)
    blank = [""] * (2 if draft.is_python and not old.owner else 1)
    alias = _alias(draft, found[-1], new)
    draft.insert_below(found[-1].last, *blank, shim(alias, old.path, until))
    return changed([draft])


def _alias(draft: Draft, old: Declaration, new: str) -> str:
    header = draft.line(old.first)
    indent = header[: len(header) - len(header.lstrip())]
    if draft.is_python:
        return f"{indent}{old.name} = {new}"
    if old.owner:  # a getter has the method's very type
        static = "static " * (Trait.STATIC in old.traits)
        return f"{indent}{static}get {old.name}() {{ return this.{new}; }}"
    if not header.startswith("export"):
        raise NotExact
    keyword = "export type" if old.form in (Form.INTERFACE, Form.ALIAS) else "export"
    return statements.terminated(draft, f"{keyword} {{ {new} as {old.name} }}")


def migrate(change: Change, survey: Survey, until: str, covers: Callable[[str], bool]) -> Texts:
    drafts = []
    for outline in survey.mentioning(change.old.name, change.old.language):
        if covers(outline.path):
            drafts.append(draft := Draft(outline.path, survey.texts[outline.path]))
            _rename_in(draft, change, outline, survey)
            for line in resolution.imports(change.old, outline, survey, directly=False):
                _rename_import(draft, line, change, outline, until)
    return changed(drafts)


def _rename_in(draft: Draft, change: Change, outline: Outline, survey: Survey) -> None:
    for found, certainty in resolution.references(change.old, outline, survey):
        if certainty >= Certainty.LIKELY and not is_shim(draft.line(found.line)):
            draft.replace_reference(found, change.new.name)
    is_its_exporter = outline.path == change.old.path or is_index(outline.path)
    if is_its_exporter and (listed := re.search(r"^__all__ = [^\])]*", draft.original, re.M)):
        first = draft.original.count("\n", 0, listed.start()) + 1
        if re.search(rf"""['"]{re.escape(change.old.name)}['"]""", listed[0]):
            lines = range(first, first + listed[0].count("\n") + 1)
            draft.replace_word(lines, """['"]""", change.old.name, change.new.name)


def _rename_import(
    draft: Draft, line: Import, change: Change, outline: Outline, until: str
) -> None:
    old, new = change.old.name, change.new.name
    if any(each.alias == new for each in outline.imports) or any(
        str(each) == new for each in outline.declarations
    ):
        raise NotExact  # the new name means something else here
    if is_shim(draft.line(line.line)):
        return
    text = draft.block(line.statement)
    start = text.find(" import" if draft.is_python else "{")
    word = re.escape(old)
    renamed = re.sub(rf"(?<![\w$]){word}(?![\w$/'\"])", lambda _: new, text[start:])
    draft.replace_block(line.statement, text[:start] + renamed)
    if draft.is_python and is_index(draft.path):  # others may still take the old name from here
        alias = f"{old} = {new}"
        draft.insert_below(
            statements.end_of_imports(draft, outline), "", shim(alias, draft.path, until)
        )
    elif exporting := re.match(r"export(?: type\b)?", text):
        alias = statements.importing(draft, exporting[0], [f"{new} as {old}"], line.module)
        draft.insert_below(line.statement[-1], shim(alias, draft.path, until))
