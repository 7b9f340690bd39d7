"""Which of an attempt's changes a node stands for, and the edits that do it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from mikado.changes.change import Change, Kind
from mikado.changes.detection import detect
from mikado.changes.modules import short_name, spelling
from mikado.changes.versions import read_edits
from mikado.codemods import modules, moves, renames
from mikado.codemods.draft import NotExact, Texts
from mikado.diagnostics.change import Change as Diff
from mikado.diagnostics.change import words
from mikado.planning import parts
from mikado.planning.libraries import is_added, is_lock_file, is_manifest
from mikado.planning.node import EXPAND, MIGRATE, Mark
from mikado.planning.survey import Survey
from mikado.planning.tree import Tree
from mikado.syntax.outline import Form, Language

_LANGUAGES = (Language.PYTHON, Language.TYPESCRIPT)


@dataclass(frozen=True)
class Step:
    """First the attempt's own edits to some files, then edits to the tree that this gives."""

    paths: Collection[str] = ()
    edit: Callable[[Tree], Texts] = lambda tree: {}
    is_migration: bool = False


class Attempt:
    def __init__(self, node: str, diff: str, after: Tree) -> None:
        """The saved attempt at `node`, which is what its steps' shims wait for."""
        self._node, self._diff = node, Diff(diff)
        self._edits = read_edits(diff, after.read, after.parse)
        self._changes = detect(self._edits, after.files)

    def step(self, mark: Mark, others: Collection[Mark]) -> Step | None:
        """`others` mark the plan's other nodes, which may have other parts of the callers."""
        changes = self._renamed(mark) or self._moved(mark)
        if mark.role == EXPAND:
            return self._expansion(changes) if changes else self._addition(mark)
        if mark.role != MIGRATE or not changes:
            return None
        alike = [each.part for each in others if each != mark and each[:2] == mark[:2]]
        return Step((), lambda tree: self._migrate(changes, tree, mark.part, alike), True)

    def _renamed(self, mark: Mark) -> list[Change]:
        found = [c for c in self._only(Kind.RENAMED) if mark.names == {c.new.name} == {c.detail}]
        return found if len(found) == 1 else []

    def _moved(self, mark: Mark) -> list[Change]:
        alike: dict[tuple[str, bool], list[Change]] = {}
        for change in self._only(Kind.MOVED):
            if not change.old.owner and not change.new.owner:
                alike.setdefault((change.detail, change.old.form is Form.MODULE), []).append(change)
        for (place, _), changes in alike.items():
            named = set(words(" ".join(change.new.name for change in changes)))
            if mark.names & named and mark.names <= named.union(words(place)):
                return sorted(changes, key=lambda change: change.old.path)
        return []

    def _only(self, kind: Kind) -> list[Change]:
        return [c for c in self._changes if c.kinds == {kind} and c.old.language in _LANGUAGES]

    def _expansion(self, changes: Sequence[Change]) -> Step:
        first, until = changes[0], self._node
        if first.kind is Kind.RENAMED:
            return Step((), lambda tree: renames.expand(first, self._survey(changes, tree), until))
        paths = {each.path for change in changes for each in (change.old, change.new)}
        created = (file.new for file in self._diff.files if not file.old)
        paths.update(path for path in created if path.endswith("/__init__.py"))
        expand = modules.expand if first.old.form is Form.MODULE else moves.expand
        return Step(paths, lambda tree: expand(changes, self._survey(changes, tree), until))

    def _migrate(
        self, changes: Sequence[Change], tree: Tree, part: str, others: list[str]
    ) -> Texts:
        first, survey = changes[0], self._survey(changes, tree)

        def covers(path: str) -> bool:
            return parts.covers(part, others, path, survey)

        if first.kind is Kind.RENAMED:
            return renames.migrate(first, survey, self._node, covers)
        migrate = modules.migrate if first.old.form is Form.MODULE else moves.migrate
        return migrate(changes, survey, covers)

    def _addition(self, mark: Mark) -> Step | None:
        """A file that the attempt created, or a library that it listed. No package is guessed."""
        created = {edit.after.path for edit in self._edits if not edit.before.path}
        for new in (change.new for change in self._changes if change.kind is Kind.ADDED):
            if new.path in created and mark.names == {new.name}:
                return Step([new.path])
        if all(is_added(name, self._diff) for name in mark.names):
            paths = (file.new for file in self._diff.files)
            return Step([path for path in paths if is_manifest(path) or is_lock_file(path)])
        return None

    def _survey(self, changes: Sequence[Change], tree: Tree) -> Survey:
        names = {spelling(change.old) for change in changes}
        paths = [each.path for change in changes for each in (change.old, change.new)]
        homes = {short_name(c.old.path) for c in changes if c.kind is Kind.MOVED} - {""}
        survey = Survey(tree, self._diff, self._edits, paths, names | homes, names)
        if survey.unread:
            raise NotExact
        return survey
