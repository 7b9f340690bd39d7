"""Nodes for what an attempt relies on and the reverted tree lacks: libraries, modules and types."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from mikado.changes import Change, Edit, Kind
from mikado.changes.modules import full_name, imported_module, is_from, target
from mikado.diagnostics import Cause, is_test_path
from mikado.diagnostics.change import words
from mikado.diagnostics.phrases import Kind as Fault
from mikado.diagnostics.titles import listed
from mikado.planning import parts
from mikado.planning.node import EXPAND, Mark, Node, Place, from_cause
from mikado.planning.survey import Survey
from mikado.syntax import Declaration, Import, Language, language_of


@dataclass(eq=False)
class Addition:
    node: Node
    provides: set[str]  # the names by which code relies on it
    is_missed: bool = (
        True  # if not, the attempt brought it along, and a step may or may not need it
    )
    declaration: Declaration | None = None
    library: str = ""
    mentions: set[str] = field(default_factory=set)


class Additions:
    """Rewords the causes that no change explains, and adds what a stopped build did not report."""

    def __init__(
        self, causes: Sequence[Cause], changes: Sequence[Change], survey: Survey, declared: str
    ) -> None:
        """`declared` is what the attempt wrote in manifests."""
        self._survey, self._libraries = survey, survey.libraries
        self._imports = [(edit, line) for edit in survey.edits for line in edit.new_imports]
        self.all: list[Addition] = []
        nodes = [self._from_cause(cause).node for cause in causes]
        for node, cause in zip(nodes, causes, strict=True):
            node.require(nodes[index] for index in cause.requires)
        has_stopped = any(c.fault and c.fault.kind in (Fault.MODULE, Fault.NAME) for c in causes)
        for edit, line in self._imports:
            self._from_import(edit, line, declared, has_stopped=has_stopped)
        for change in changes:
            if change.kind is Kind.ADDED and change.new.is_type:
                self._from_type(change.new)
        self._replace_libraries()

    def providing(self, names: Iterable[str]) -> list[Addition]:
        wanted = set(names)
        return [each for each in self.all if each.provides & wanted]

    def _from_cause(self, cause: Cause) -> Addition:
        node, fault = from_cause(cause), cause.fault
        is_new = fault is not None and cause.title.startswith(("Create ", "Add "))
        addition = Addition(node, {fault.subject} if fault and is_new else set())
        if fault and fault.kind is Fault.MODULE and is_new and cause.files:
            importer, lines = cause.files[0], self._failing_imports(cause)
            module = lines[0].module if lines else fault.name
            addition.provides |= {line.alias for line in lines}
            is_own = lines or any(self._survey.wrote(p.path, p.line or 0) for p in node.places)
            if library := self._libraries.providing(module, importer):
                if earlier := next((a for a in self.all if a.library == library), None):
                    earlier.provides |= addition.provides
                    earlier.node.count += node.count
                    return earlier
                addition.library = library
                node.title = _dependency(library) if is_own else f"Stop using {library}"
            elif lines:
                node.title = self._creation(lines, importer) or node.title
        self.all.append(addition)
        return addition

    def _failing_imports(self, cause: Cause) -> list[Import]:
        at = {(each.file, each.line) for each in cause.diagnostics}
        failing = {line.module for e, line in self._imports if (e.after.path, line.line) in at}
        name = cause.fault.name if cause.fault else ""
        return [
            line
            for edit, line in self._imports
            if line.module in failing or (line.module == name and edit.after.path in cause.files)
        ]

    def _creation(self, lines: Sequence[Import], importer: str) -> str:
        names = [each.alias if each.name == "default" else each.name for each in lines]
        module = lines[0].module
        if not all(name.isidentifier() for name in names):
            return ""
        if language_of(importer) is Language.TYPESCRIPT:
            module = target(module, importer)
        elif module.startswith("."):
            module = full_name(f"{target(module, importer)}.py", self._survey.tree.files)
        is_named_after = words(module)[-1:] == names[:1]
        return f"Create {listed(names)}" + ("" if is_named_after else f" in {module}")

    def _from_import(self, edit: Edit, line: Import, declared: str, *, has_stopped: bool) -> None:
        path = edit.after.path
        if self.providing([line.alias]):
            return
        place = self._survey.place(path, line.line)
        library = self._libraries.providing(line.module, path)
        if known := next((each for each in self.all if library and each.library == library), None):
            known.provides.add(line.alias)
        elif library:
            is_brought = library.lower().replace("-", "_") in declared.lower().replace("-", "_")
            is_missed = has_stopped and self._is_unheard_of(library, path)
            if is_brought or is_missed:
                node = _anticipated(_dependency(library), library, place)
                self.all.append(Addition(node, {line.alias}, is_missed, library=library))
        elif language_of(path) is Language.PYTHON and self._is_unwritten(line, path):
            lines = [other for _, other in self._imports if other.module == line.module]
            lines = [other for other in lines if self._is_unwritten(other, path)]
            title = self._creation(lines, path) or f"Create {line.module}"
            node = _anticipated(title, line.alias, place)
            self.all.append(Addition(node, {each.alias for each in lines}))

    def _is_unheard_of(self, library: str, importer: str) -> bool:
        if language_of(importer) is not Language.PYTHON or self._libraries.is_declared(library):
            return False
        changed = {edit.after.path for edit in self._survey.edits}
        return changed.issuperset(self._survey.tree.search([library], [".py"]))

    def _is_unwritten(self, line: Import, importer: str) -> bool:
        """Whether an import from the project would fail, had Python come as far."""
        tree, root = self._survey.tree, line.module.partition(".")[0]
        if root and not any(root in path.split("/")[:-1] for path in tree.files if root in path):
            return False
        end = target(line.module, importer).rpartition("/")[2]
        near = [path for path in tree.files if end in path]
        if any(is_from(imported_module(line, importer), importer, path) for path in near):
            return False
        texts = [tree.read(path) or "" for path in near if is_from(line.module, importer, path)]
        stem = f"/{target(line.module, importer)}"
        if not texts:  # it may be a folder without code of its own, or be compiled
            return not any(re.search(rf"{re.escape(stem)}[./]", f"/{path}") for path in near)
        provider = re.compile(rf"\b{re.escape(line.name)}\b|import \*|__getattr__")
        return line.name != "*" and not any(map(provider.search, texts))

    def _from_type(self, new: Declaration) -> None:
        """A type that the attempt sketched is a node if it lacks something, or a step needs it."""
        known = self.providing([new.name])
        addition = known[0] if known else None
        if addition is None:
            place = self._survey.place(new.path, new.first)
            node = _anticipated(f"Create {new.name}", new.name, place)
            addition = Addition(node, {new.name}, is_missed=False)
            lacks = any(
                new.holds(p.path, p.line) for a in self.all for p in a.node.places if a.is_missed
            )
            addition.is_missed = lacks and self._is_used_by_old_code(new)
            self.all.append(addition)
        addition.declaration, addition.mentions = new, set(words(new.text)) - {new.name}

    def _is_used_by_old_code(self, new: Declaration) -> bool:
        return any(
            line.alias == new.name and edit.before.path and not is_test_path(edit.after.path)
            for edit, line in self._imports
        )

    def _replace_libraries(self) -> None:
        """Code that still imports a library that the attempt dropped moves to the new one."""
        brought = [a for a in self.all if a.library and a.node.title == _dependency(a.library)]
        for each in self.all:
            if each.library and each not in brought:
                where = parts.where(each.node.places)
                each.node.title = f"Stop using {each.library} {where}"
                if brought:
                    each.node.title = f"Replace {each.library} with {brought[0].library} {where}"
                    each.node.require([brought[0].node])


def _dependency(library: str) -> str:
    return f"Add {library} to the dependencies"


def _anticipated(title: str, name: str, place: Place) -> Node:
    reason = f"anticipated: {place} needs {name}, which the code before the attempt lacks"
    return Node(title, reason, Mark.of(EXPAND, [name]), [place])
