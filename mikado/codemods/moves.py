"""Names that move to another module: re-exported from the old one, then imported from the new."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from mikado.changes.change import Change
from mikado.changes.modules import full_name, is_from
from mikado.codemods import statements
from mikado.codemods.draft import Draft, NotExact, Texts, changed
from mikado.codemods.shims import is_shim, kept, shim
from mikado.planning import resolution
from mikado.planning.survey import Survey
from mikado.syntax.outline import Declaration, Form, Outline, Reference, Trait


def expand(changes: Sequence[Change], survey: Survey, until: str) -> Texts:
    """In a tree where the declarations have moved already."""
    drafts = []
    for path, moves in groupby(changes, lambda change: change.old.path):
        outline = survey.outlines.get(path, Outline(path))
        drafts.append(draft := Draft(path, survey.texts.get(path, "")))
        _leave_shims(draft, outline, list(moves), survey, until)
    return changed(drafts)


def _leave_shims(
    draft: Draft, outline: Outline, moves: list[Change], survey: Survey, until: str
) -> None:
    home = moves[0].new.path
    module = statements.usual_specifier(home, draft.path, outline, survey.tree.files)
    imported = {each.alias for each in outline.imports}
    missing = [move.old for move in moves if move.old.name not in imported]
    used = [old for old in missing if any(not r.receiver for r in _uses(old, outline, survey))]
    lines = list(_statements(draft, "import", used, module))
    if draft.is_python:
        again = [f"{old.name} as {old.name}" for old in missing if old not in used]
        lines += (statements.importing(draft, "", [name], module) for name in again)
    else:
        exported = (move.old for move in moves if Trait.PRIVATE not in move.old.traits)
        lines += _statements(draft, "export", exported, module)
    is_circular = any(is_from(each.module, home, draft.path) for each in survey.imports(home))
    end = len(draft.original.rstrip().split("\n"))
    below = end if draft.is_python and is_circular else statements.end_of_imports(draft, outline)
    draft.insert_below(below, *(shim(line, draft.path, until) for line in lines))


def _statements(draft: Draft, keyword: str, moved: Iterable[Declaration], module: str) -> list[str]:
    by_keyword: dict[str, list[str]] = {}
    for each in moved:
        if Trait.DEFAULT_EXPORT in each.traits:
            raise NotExact
        is_a_type = each.form in (Form.INTERFACE, Form.ALIAS) and not draft.is_python
        by_keyword.setdefault(keyword + " type" * is_a_type, []).append(each.name)
    return [statements.importing(draft, word, names, module) for word, names in by_keyword.items()]


def migrate(changes: Sequence[Change], survey: Survey, covers: Callable[[str], bool]) -> Texts:
    users = {o.path: o for c in changes for o in survey.mentioning(c.old.name, c.old.language)}
    for path, outline in survey.outlines.items():
        if any(line.name == "*" for line in outline.imports):
            users[path] = outline
    drafts = []
    for path, outline in users.items():
        if covers(path) and path != changes[0].new.path:
            drafts.append(draft := Draft(path, survey.texts[path]))
            _repoint_imports(draft, outline, changes, survey)
            _import_the_rest(draft, outline, changes, survey)
    names = {change.old.name for change in changes}
    return {path: statements.joined(text or "", names) for path, text in changed(drafts).items()}


def _repoint_imports(
    draft: Draft, outline: Outline, moves: Sequence[Change], survey: Survey
) -> None:
    home, files = moves[0].new.path, survey.tree.files
    stale = {
        line
        for move in moves
        for line in resolution.imports(move.old, outline, survey, directly=True)
    }
    has_all_of_it = any(
        i.name == "*" and is_from(i.module, draft.path, home) for i in outline.imports
    )
    for statement, grouped in groupby(outline.imports, lambda line: line.statement):
        lines = list(grouped)
        module = statements.specifier(home, draft.path, lines[0].module, files)
        if is_shim(written := draft.block(statement)):
            if (
                written.startswith(("import", "from"))
                and " as " not in written
                and module == lines[0].module
            ):
                draft.replace_block(statement, kept(written))  # the old place uses them itself
        elif taken := [line for line in lines if line in stale]:
            statements.split_off(draft, taken, len(taken) < len(lines), module)
        elif written.startswith("export * from") and not has_all_of_it:
            passed_on = [m.old for m in moves if is_from(lines[0].module, draft.path, m.old.path)]
            exported = (old for old in passed_on if Trait.PRIVATE not in old.traits)
            draft.insert_below(statement[-1], *_statements(draft, "export", exported, module))


def _import_the_rest(
    draft: Draft, outline: Outline, moves: Sequence[Change], survey: Survey
) -> None:
    """What came with its module, or with all of its module's names."""
    home, files = moves[0].new.path, survey.tree.files
    imported = {each.alias for each in outline.imports}
    needed = []
    for old in (move.old for move in moves):
        found = _uses(old, outline, survey)
        is_needed = old.name not in imported and any(not each.receiver for each in found)
        for each in (each for each in found if each.receiver):
            if draft.is_in_a_string(each):
                draft.replace_reference(
                    each, f"{full_name(home, files)}.{old.name}", with_qualifier=True
                )
                continue
            if any(
                not r.receiver and r not in found for r in survey.mentions(draft.path, old.name)
            ):
                raise NotExact  # the bare name means something else here
            draft.replace_reference(each, old.name, with_qualifier=True)
            is_needed = old.name not in imported
        needed += [old] * is_needed
    module = statements.usual_specifier(home, draft.path, outline, files)
    below = statements.end_of_imports(draft, outline)
    draft.insert_below(below, *_statements(draft, "import", needed, module))


def _uses(old: Declaration, outline: Outline, survey: Survey) -> list[Reference]:
    found = resolution.references(old, outline, survey, directly=True)
    return [each for each, certainty in found if certainty]
