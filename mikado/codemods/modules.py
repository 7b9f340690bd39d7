"""Files that move: a shim in the old place, then every import pointed at the new."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

from mikado.changes.change import Change
from mikado.changes.modules import full_name, imported_module, is_from, is_index, target
from mikado.codemods import statements
from mikado.codemods.draft import Draft, Texts
from mikado.codemods.shims import is_shim, shim
from mikado.planning.survey import Survey
from mikado.syntax.outline import Import, Outline, language_of


def expand(changes: Sequence[Change], survey: Survey, until: str) -> Texts:
    """In a tree where the files have moved already."""
    moved = {change.old.path: change.new.path for change in changes}
    texts = migrate(changes, survey, set(moved.values()).__contains__)
    for old, new in moved.items():
        lines = _re_exports(Draft(old, survey.texts[new]), survey.outlines[new], survey)
        texts[old] = "".join(f"{shim(line, old, until)}\n" for line in lines)
    return texts


def _re_exports(old: Draft, new: Outline, survey: Survey) -> list[str]:
    module = statements.usual_specifier(new.path, old.path, new, survey.tree.files)
    if not old.is_python:
        has_default = "export default" in old.original
        lists = [[], ["default"]] if has_default else [[]]
        return [statements.importing(old, "export", names, module) for names in lists]
    names = [d.name for d in new.declarations if not d.owner and old.line(d.first)[:1].strip()]
    names += (each.alias for each in new.imports if each.name and each.alias and is_index(new.path))
    listed = [[f"{name} as {name}"] for name in dict.fromkeys(names)]
    return [statements.importing(old, "", each, module) for each in listed or [[]]]


def migrate(changes: Sequence[Change], survey: Survey, covers: Callable[[str], bool]) -> Texts:
    moved = {change.old.path: change.new.path for change in changes}
    origins = {new: old for old, new in moved.items()}
    files = {*survey.tree.files, *moved}
    texts: Texts = {}
    for path, outline in survey.outlines.items():
        if covers(path) and path not in moved:
            draft = Draft(path, survey.texts[path])
            for _, grouped in groupby(outline.imports, lambda line: line.statement):
                lines = list(grouped)
                if not is_shim(draft.block(lines[0].statement)):
                    _repoint(draft, lines, moved, files)
                if path in origins and lines[0].module.startswith("."):
                    _find_the_way_back(draft, lines[0], origins[path], moved, files)
            text = (
                _with_new_dotted_names(draft.text, moved, files) if draft.is_python else draft.text
            )
            texts |= {path: text} if text != draft.original else {}
    return texts


def _repoint(draft: Draft, lines: list[Import], moved: Mapping[str, str], files: set[str]) -> None:
    first = lines[0]
    new = _successor(first.module, draft.path, moved)
    if new and (first.name or not draft.is_python):
        statements.repoint(draft, first, statements.specifier(new, draft.path, first.module, files))
    elif draft.is_python:
        remaining = len(lines)
        for line in lines:
            new = _successor(imported_module(line, draft.path), draft.path, moved)
            if new and (line.name or "." not in line.module):
                remaining -= 1
                _import_the_module(draft, line, new, files, has_others=remaining > 0)


def _import_the_module(
    draft: Draft, line: Import, new: str, files: set[str], *, has_others: bool
) -> None:
    """For `from package import module` and `import module`. The file keeps its name for it."""
    text = draft.block(line.statement)
    package, _, name = full_name(new, files).rpartition(".")
    named = name if name == line.alias else f"{name} as {line.alias}"
    statement = f"from {package} import {named}" if package else f"import {named}"
    indent = text[: len(text) - len(text.lstrip())]
    written = line._replace(name=line.name or line.module)
    rest = statements.without_name(text, written, is_python=True)[0] if has_others else ""
    draft.replace_block(line.statement, rest)
    draft.insert_below(line.statement[-1], indent + statement)


def _find_the_way_back(
    draft: Draft, line: Import, origin: str, moved: Mapping[str, str], files: set[str]
) -> None:
    """A moved file's relative import that still starts from its old folder."""
    end = target(line.module, origin).rpartition("/")[2]
    near = sorted(path for path in files if end in path and language_of(path))
    meant = next((path for path in near if is_from(line.module, origin, path)), None)
    if meant and not any(is_from(line.module, draft.path, path) for path in near):
        module = statements.specifier(moved.get(meant, meant), draft.path, line.module, files)
        statements.repoint(draft, line, module)


def _successor(module: str, importer: str, moved: Mapping[str, str]) -> str | None:
    return next((new for old, new in moved.items() if is_from(module, importer, old)), None)


def _with_new_dotted_names(text: str, moved: Mapping[str, str], files: set[str]) -> str:
    """As in `import a.b`, `a.b.c()` and `patch("a.b.c")`."""
    names = {full_name(old, files): full_name(new, files) for old, new in moved.items()}
    dotted = sorted((name for name in names if "." in name), key=len, reverse=True)
    if not dotted:
        return text
    news = "|".join(map(re.escape, names.values()))
    pattern = rf"(?<![\w./])(?!(?:{news})\b)(?:{'|'.join(map(re.escape, dotted))})\b"
    return re.sub(pattern, lambda found: names[found[0]], text)
