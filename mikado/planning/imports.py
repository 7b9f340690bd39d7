"""What an attempt's new imports ask for. A build may stop before it says so."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mikado.changes.modules import full_name, imported_module, is_from, target
from mikado.diagnostics.change import words
from mikado.diagnostics.titles import listed
from mikado.planning.survey import Survey
from mikado.planning.tree import Tree
from mikado.syntax.outline import Import, Language, language_of


class NewImport(NamedTuple):
    path: str
    line: Import


def creation(imports: Sequence[NewImport], survey: Survey) -> str:
    """The title for writing one module, with the names that the attempt takes from it."""
    path, module = imports[0].path, imports[0].line.module
    if language_of(path) is Language.GO:
        module = f"package {module.rpartition('/')[2]}"
    elif language_of(path) is Language.TYPESCRIPT:
        module = target(module, path)
    elif module.startswith("."):
        module = full_name(f"{target(module, path)}.py", survey.tree.files)
    names = [name for each in imports for name in _taken(each, survey)]
    if not names or set(names) == set(words(module)[-1:]):
        return f"Create {names[0] if names else module}"
    return f"Create {listed(names)} in {module}"


def _taken(new: NewImport, survey: Survey) -> list[str]:
    line = new.line
    if line.name.isidentifier():
        return [line.alias if line.name == "default" else line.name]
    qualified = rf"(?<![\w$]){re.escape(line.alias)}\.(\w+)"
    return re.findall(qualified, survey.texts.get(new.path, "")) if line.alias else []


def is_unwritten(new: NewImport, tree: Tree) -> bool:
    """Whether it is of the project's own code, and would fail. Compilers report that themselves."""
    path, line = new
    root = re.split(r"[./]", line.module)[0]
    if language_of(path) is not Language.PYTHON:
        is_own = language_of(path) is Language.TYPESCRIPT and line.module.startswith(".")
    else:
        is_own = not root or any(f"/{root}/" in f"/{file}" for file in tree.files if root in file)
    if not is_own:
        return False
    wanted = f"/{target(line.module, path)}"
    end = wanted.rpartition("/")[2]
    near = [file for file in tree.files if end in file]
    if any(is_from(imported_module(line, path), path, file) for file in near):
        return False
    if texts := [tree.read(file) or "" for file in near if is_from(line.module, path, file)]:
        provider = re.compile(rf"\b{re.escape(line.name)}\b|import \*|__getattr__")
        return line.name != "*" and not any(map(provider.search, texts))
    # It may be a folder without code of its own, compiled code or data.
    return not any(re.search(rf"{re.escape(wanted)}(?:[./]|$)", f"/{file}") for file in near)


def is_unheard_of(library: str, survey: Survey) -> bool:
    """Whether no manifest has a Python library, and only the attempt's files mention it."""
    if survey.libraries.is_declared(library):
        return False
    changed = {edit.after.path for edit in survey.edits}
    return changed.issuperset(survey.tree.search([library], [".py"]))
