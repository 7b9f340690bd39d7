"""Nodes for what an attempt relies on and the reverted tree lacks: libraries, modules and types."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mikado.diagnostics.cause import Cause
from mikado.diagnostics.change import words
from mikado.diagnostics.paths import is_test_path
from mikado.diagnostics.phrases import Kind as Fault
from mikado.planning import imports, parts
from mikado.planning.imports import NewImport
from mikado.planning.libraries import is_added
from mikado.planning.node import EXPAND, Mark, Node, Place, from_cause
from mikado.planning.survey import Survey
from mikado.syntax.outline import Declaration

_MOST_IMPORTS = 60  # that are looked up in the tree


@dataclass(eq=False)
class Addition:
    node: Node
    provides: set[str]  # the names by which code relies on it
    is_missed: bool = True  # otherwise it is proposed only if a step needs it
    library: str = ""
    is_dropped: bool = False  # it is a library that the attempt gave up, and other code imports
    is_sketched: bool = False  # the attempt declares it
    mentions: set[str] = field(default_factory=set)  # in that sketch

    @property
    def is_brought(self) -> bool:
        return bool(self.library) and not self.is_dropped

    @property
    def lacking(self) -> str:
        """The name that an error says is missing."""
        cause = self.node.cause
        return cause.fault.subject if cause and cause.fault and cause.is_new else ""

    @property
    def is_a_cycle(self) -> bool:
        fault = self.node.cause.fault if self.node.cause else None
        return fault is not None and fault.kind is Fault.CYCLE


class Additions:
    def __init__(self, survey: Survey) -> None:
        self.all: list[Addition] = []
        self._survey = survey
        self._imports = [NewImport(e.after.path, i) for e in survey.edits for i in e.new_imports]

    def add_causes(self, causes: Sequence[Cause]) -> None:
        """The errors that no change explains, grouped by their wording."""
        nodes = [self._add_cause(cause).node for cause in causes]
        for node, cause in zip(nodes, causes, strict=True):
            node.require(nodes[index] for index in cause.requires)

    def _add_cause(self, cause: Cause) -> Addition:
        node, fault = from_cause(cause), cause.fault
        addition = Addition(node, {fault.subject} if fault and cause.is_new else set())
        if fault and fault.kind is Fault.MODULE and cause.is_new and cause.files:
            failing = self._failing(cause, fault.name)
            addition.provides |= {each.line.alias for each in failing}
            module = failing[0].line.module if failing else fault.name
            addition.library = self._survey.libraries.providing(module, cause.files[0])
            if known := self._library(addition.library):
                known.provides |= addition.provides
                known.node.count += node.count
                return known
            if addition.library:
                node.retitle(_dependency(addition.library, cause.files[0]))
                is_written = any(self._survey.wrote(p.path, p.line or 0) for p in node.places)
                addition.is_dropped = not (failing or is_written)
            elif failing:
                node.retitle(imports.creation(failing, self._survey))
        self.all.append(addition)
        return addition

    def _failing(self, cause: Cause, module: str) -> list[NewImport]:
        at = {(each.file, each.line) for each in cause.diagnostics}
        modules = {
            module,
            *(line.module for path, line in self._imports if (path, line.line) in at),
        }
        return [each for each in self._imports if each.line.module in modules]

    def add_imports(self, *, has_stopped: bool) -> None:
        """The imports that no error is about."""
        survey = self._survey
        for new in self._imports[:_MOST_IMPORTS]:
            if self._providing(new.line.alias):
                continue
            place, alias = survey.place(new.path, new.line.line), new.line.alias
            library = survey.libraries.providing(new.line.module, new.path)
            if known := self._library(library):
                known.provides.add(alias)
            elif library:
                may_be_missed = has_stopped and new.path.endswith(".py")
                is_missed = may_be_missed and imports.is_unheard_of(library, survey)
                if is_missed or is_added(library, survey.diff):
                    node = _anticipated(_dependency(library, new.path), library, place)
                    self.all.append(Addition(node, {alias}, is_missed, library))
            elif has_stopped and imports.is_unwritten(new, survey.tree):
                alike = (each for each in self._imports if each.line.module == new.line.module)
                lacking = [each for each in alike if imports.is_unwritten(each, survey.tree)]
                node = _anticipated(imports.creation(lacking, survey), alias, place)
                self.all.append(Addition(node, {each.line.alias for each in lacking}))
        self._replace_dropped_libraries()

    def _replace_dropped_libraries(self) -> None:
        brought = next((a for a in self.all if a.is_brought), None)
        for each in (each for each in self.all if each.is_dropped):
            where = parts.where(each.node.places)
            each.node.retitle(f"Stop using {each.library} {where}")
            if brought:
                each.node.retitle(f"Replace {each.library} with {brought.library} {where}")
                each.node.require([brought.node])

    def add_type(self, new: Declaration) -> None:
        """A type that the attempt sketched is missed if old code uses it, and it is unfinished."""
        addition = self._providing(new.name)
        if addition is None:
            places = (place for each in self.all if each.is_missed for place in each.node.places)
            lacks_something = any(new.holds(place.path, place.line) for place in places)
            node = _anticipated(
                f"Create {new.name}", new.name, self._survey.place(new.path, new.first)
            )
            addition = Addition(node, {new.name}, lacks_something and self._is_wired_in(new))
            self.all.append(addition)
        addition.is_sketched, addition.mentions = True, set(words(new.text)) - {new.name}

    def _is_wired_in(self, new: Declaration) -> bool:
        old_code = {edit.before.path for edit in self._survey.edits}
        importers = {path for path, line in self._imports if line.alias == new.name}
        return not all(map(is_test_path, importers & old_code))

    def _providing(self, name: str) -> Addition | None:
        return next((each for each in self.all if name in each.provides), None)

    def _library(self, name: str) -> Addition | None:
        return next((each for each in self.all if name and each.library == name), None)


def _dependency(library: str, importer: str) -> str:
    """A Java package does not tell its artifact."""
    named = f"the library with {library}" if importer.endswith(".java") else library
    return f"Add {named} to the dependencies"


def _anticipated(title: str, name: str, place: Place) -> Node:
    reason = f"anticipated: {place} needs {name}, which the code before the attempt lacks"
    return Node(title, reason, Mark.of(EXPAND, [name]), [place])
