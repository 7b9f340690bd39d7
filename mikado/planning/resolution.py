"""Whether a name in some file means a certain declaration. No types are inferred."""

import re
from collections.abc import Iterator
from enum import IntEnum
from io import StringIO
from pathlib import PosixPath

from mikado.changes.modules import (
    imported_module,
    is_by_folder,
    is_from,
    module_of,
    short_name,
    spelling,
)
from mikado.planning.survey import Survey
from mikado.syntax.outline import Declaration, Form, Import, Language, Outline, Reference, Trait

_SELF = {"self", "this", "cls", "Self", "super"}
_EVERYDAY = {name for kind in (str, list, dict, set, PosixPath, StringIO) for name in dir(kind)}
_COMPOUND = re.compile(r"[a-z0-9](?:_[a-z]|[A-Z])")


class Certainty(IntEnum):
    NONE = 0
    POSSIBLE = 1  # the name is the same
    LIKELY = 2  # and nothing else that we know is called so
    SURE = 3


def references(
    target: Declaration, outline: Outline, survey: Survey, *, directly: bool = False
) -> Iterator[tuple[Reference, Certainty]]:
    """With `directly`, a name that comes through some other module's re-export does not count."""
    if target.owner and target.form is not Form.CONSTRUCTOR:
        yield from _Members(target, outline, survey).references()
        return
    name = target.used_as
    imported = [each for each in outline.imports if name in (each.name, each.alias)]
    is_visible = _is_in_scope(target, outline, directly) and not imported
    is_visible |= any(_brings(each, outline, target, survey, directly) for each in imported)
    is_visible = is_visible and not _has_its_own(outline, target)
    for found in survey.mentions(outline.path, name):
        if not found.is_key:
            if found.receiver:
                is_meant = _is_its_module(found.receiver, outline, target, directly)
                if not directly and survey.libraries.is_own_crate(found.receiver):
                    is_meant |= _is_the_only_one(target, survey)
            else:
                is_meant = is_visible and not _is_local(
                    name, survey.around(outline.path, found.line)
                )
            yield found, Certainty.SURE if is_meant else Certainty.NONE


def imports(
    target: Declaration, outline: Outline, survey: Survey, *, directly: bool
) -> Iterator[Import]:
    for each in outline.imports:
        if target.form is Form.MODULE:
            modules = (each.module, imported_module(each, outline.path))
            if any(is_from(module, outline.path, target.path) for module in modules):
                yield each
        elif each.module.endswith(f"{module_of(target.path).replace('/', '.')}.{target}"):
            yield each  # something inside a Java class
        elif each.name == str(target) and _brings(each, outline, target, survey, directly):
            yield each


def inline_paths(module: Declaration, outline: Outline, survey: Survey) -> Iterator[int]:
    """The lines that spell out a module's path in code or in a string, with no import."""
    text, name = survey.texts[outline.path], re.escape(spelling(module))
    path = {
        Language.RUST: rf"(?<![\w:])((?:\w+::){{1,8}}{name})::",
        Language.PYTHON: rf"(?<![\w.~`])((?:\w+\.){{1,8}}{name})\b",
        Language.TYPESCRIPT: rf"""\(['"](\.[\w./-]{{0,200}}{name}[\w./]{{0,20}})['"]""",
    }.get(module.language or Language.GO)
    for found in re.finditer(path, text) if path and spelling(module) in text else ():
        if is_from(found[1], outline.path, module.path):
            yield text.count("\n", 0, found.start()) + 1


def _is_in_scope(target: Declaration, outline: Outline, directly: bool) -> bool:
    if outline.path == target.path or module_of(outline.path) == module_of(target.path):
        return True
    return any(
        each.name == "*" and _provides(each, outline, target, directly) for each in outline.imports
    )


def _is_local(name: str, function: Declaration | None) -> bool:
    if function is None or not function.is_callable:
        return False
    assigned = rf"\b{re.escape(name)}(?:, \w+)* :=|\b(?:let|mut|const|var) {re.escape(name)}\b"
    is_a_parameter = any(each.name == name for each in function.parameters)
    return is_a_parameter or bool(re.search(assigned, function.text))


def _has_its_own(outline: Outline, target: Declaration) -> bool:
    return outline.path != target.path and any(
        each.name == target.used_as and not each.owner and each.form is not Form.IMPLEMENTATION
        for each in outline.declarations
    )


def _brings(
    line: Import, outline: Outline, target: Declaration, survey: Survey, directly: bool
) -> bool:
    is_passed_on = not directly and line.module.startswith(".") and line.name == target.used_as
    if is_passed_on and _is_the_only_one(target, survey):
        return True
    return _provides(line, outline, target, directly)


def _is_the_only_one(target: Declaration, survey: Survey) -> bool:
    """Then its name means it, whichever of the project's modules passes it on."""
    return all(each.path == target.path or each.owner for each in survey.named(target.used_as))


def _provides(line: Import, outline: Outline, target: Declaration, directly: bool) -> bool:
    if is_from(line.module, outline.path, target.path):
        return True
    return not directly and any(
        is_from(line.module, outline.path, package) for package in _packages(target.path)
    )


def _packages(path: str) -> Iterator[str]:
    """The modules above this one, which may re-export its names."""
    folders, suffix = path.split("/")[:-1], path.rpartition(".")[2]
    if not is_by_folder(path):
        yield from (f"{'/'.join(folders[:n])}.{suffix}" for n in range(len(folders), 0, -1))
        yield f"index.{suffix}"


def _is_its_module(receiver: str, outline: Outline, target: Declaration, directly: bool) -> bool:
    bound = [each for each in outline.imports if each.alias == receiver]
    if not bound:
        is_path = target.language in (Language.RUST, Language.PYTHON, Language.JAVA)
        return is_path and receiver == (short_name(target.path).replace("src", "crate"))
    modules = (each._replace(module=imported_module(each, outline.path)) for each in bound)
    return any(_provides(each, outline, target, directly) for each in modules)


class _Members:
    """Tells by a receiver's name, and by how the file spells it near a type, what it holds."""

    def __init__(self, target: Declaration, outline: Outline, survey: Survey) -> None:
        self._target, self._outline, self._survey = target, outline, survey
        self._found = survey.mentions(outline.path, target.name)
        self._family = {target.owner, *(survey.descendants(target.owner) if self._found else ())}
        self._receivers: dict[str, Certainty] = {}

    def references(self) -> Iterator[tuple[Reference, Certainty]]:
        for found in self._found:
            yield found, self._certainty(found)

    def _certainty(self, found: Reference) -> Certainty:
        receiver, target = found.receiver, self._target
        if found.is_key:
            return Certainty.SURE if receiver in self._family else Certainty.NONE
        if receiver in _SELF or (not receiver and target.language is Language.JAVA):
            around = self._survey.around(self._outline.path, found.line)
            is_within = around is not None and (around.owner or around.name) in self._family
            is_imported = not receiver and any(
                each.module.endswith(f".{target.owner}") for each in self._outline.imports
            )
            is_local = not receiver and target.form is Form.VALUE and not target.name.isupper()
            if is_within or is_imported:
                return Certainty.POSSIBLE if is_local else Certainty.SURE
            return Certainty.NONE
        if not receiver:
            return Certainty.NONE
        if receiver not in self._receivers:
            self._receivers[receiver] = self._held_by(receiver)
        return self._receivers[receiver]

    def _held_by(self, receiver: str) -> Certainty:
        target, text = self._target, self._survey.texts[self._outline.path]
        self._survey.keep_time()
        if receiver in self._family:
            return Certainty.SURE
        is_static = Trait.STATIC in target.traits and target.language is not Language.PYTHON
        is_a_type = receiver[0].isupper() and not receiver.isupper() and not receiver.endswith("s")
        if is_static or (is_a_type and target.language is not Language.GO):
            return Certainty.NONE
        owner, name = "|".join(map(re.escape, self._family)), re.escape(receiver)
        typed = rf"\b{name}\b[ :=*&'\"]+(?:new |mut |\w+\.)?(?:New)?(?:{owner})\b"
        if re.search(rf"{typed}|\b(?:{owner})(?:<[^\n;]{{0,80}}>)? +{name}\b", text):
            return Certainty.SURE
        if any(each.alias == receiver and not each.name for each in self._outline.imports):
            return Certainty.NONE
        spelled = receiver.replace("_", "").lower()
        is_named_so = len(spelled) > 2 and target.owner.lower().endswith(spelled)
        kin = self._family | self._survey.ancestors(target.owner)
        is_unique = all(each.owner in kin for each in self._survey.named(target.name) if each.owner)
        if is_named_so:
            return Certainty.SURE
        is_telling = _COMPOUND.search(target.name) or re.search(rf"\b(?:{owner})\b", text)
        is_likely = is_unique and is_telling and target.name not in _EVERYDAY
        return Certainty.LIKELY if is_likely else Certainty.POSSIBLE
