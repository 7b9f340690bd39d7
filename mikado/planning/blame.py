"""The change behind each error: by its message, then its line, then the function around it."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache

from mikado.changes import Change, Kind
from mikado.changes.change import ARGUMENTS, GONE, TYPES
from mikado.changes.modules import imported_module, is_from, module_of, short_name
from mikado.diagnostics.change import words
from mikado.diagnostics.evidence import Error
from mikado.diagnostics.faults import CALLS, MISSING
from mikado.diagnostics.paths import stem
from mikado.diagnostics.phrases import Kind as Fault
from mikado.planning.survey import Survey
from mikado.planning.uses import concerns, subject
from mikado.syntax import Form, Reference

_ON_THE_LINE, _INSIDE, _MENTIONED, _IN_THE_FUNCTION, _IN_THE_FILE = 6, 5, 3, 2, 0.5
_SYMPTOMS = {
    Kind.MADE_ASYNC: {"coroutine", "Coroutine", "Promise", "Future", "future", "await", "awaited"},
    Kind.REFORMED: {"callable", "method", "function", "Function", "static", "default"},
    Kind.FROZEN: {"FrozenInstanceError", "read", "only", "final", "frozen", "assign", "set"},
    Kind.RECEIVER: {"borrow", "mutable", "moved", "pointer", "receiver"},
    Kind.VARIANT_ADDED: {"exhaustive", "cover", "never", "assert_never"},
}
_FILLER = {"a", "an", "as", "of", "and", "or", "its", "new", "instead", "type", "result", "error"}
_LOOSE = (Fault.ECHO, Fault.UNUSED, Fault.LINT)


class Blame:
    """Errors by change. The rest are `unexplained`, as for what is yet to be written."""

    def __init__(self, changes: Sequence[Change], errors: Sequence[Error], survey: Survey) -> None:
        self.errors: defaultdict[Change, list[Error]] = defaultdict(list)
        self.unexplained: list[Error] = []
        self._changes = [change for change in changes if change.kind is not Kind.ADDED]
        self._survey = survey
        self._mentions, self._clues = cache(self._find_mentions), cache(_clues)
        doubtful = []
        for error in errors:
            if culprit := self._named_by(error):
                self.errors[culprit].append(error)
            elif _asks_for_something_new(error, self._changes):
                self.unexplained.append(error)
            else:
                doubtful.append(error)
        traced = [(error, self._traced(error)) for error in doubtful]
        for error, culprit in sorted(traced, key=lambda pair: pair[1] is None):
            culprit = culprit or self._guessed(error)
            (self.errors[culprit] if culprit else self.unexplained).append(error)

    def _named_by(self, error: Error) -> Change | None:
        named = [change for change in self._changes if self._names(error, change)]
        owner = error.fault.owner.rpartition(".")[2]

        def closeness(change: Change) -> tuple[bool, bool, float]:
            is_its_owner = owner in (change.old.owner, short_name(change.old.path))
            return change.kind is not Kind.IMPORT_REMOVED, is_its_owner, self._score(error, change)

        return max(named, key=closeness, default=None)

    def _names(self, error: Error, change: Change) -> bool:
        fault, old, new, kinds = error.fault, change.old, change.new, change.kinds
        if not concerns(change, error.file) and not error.own:
            return False
        if old.form is Form.MODULE:
            return self._imports(error, change)
        if change.kind is Kind.MOVED and self._was_left_behind(error, change):
            return True
        if change.kind is Kind.IMPORT_REMOVED:
            is_its_user = error.file == old.path or not error.own
            return fault.kind is Fault.NAME and fault.name == old.name and is_its_user
        if fault.kind in MISSING and change.kind in (*GONE, Kind.REFORMED):
            return fault.subject == old.name or self._imports(error, change)
        if fault.kind in (Fault.UNSET, Fault.UNIMPLEMENTED, Fault.SIGNATURE):
            return change.kind is not Kind.BODY and fault.name in (old.name, new.name)
        if fault.kind in CALLS:
            is_built = old.form is Form.VALUE and fault.name == old.owner and change.kind in GONE
            is_called = fault.name in (subject(change).used_as, old.name) or (
                old.name == "new" and fault.name == old.owner
            )
            return is_built or (is_called and bool(kinds & {*ARGUMENTS, *GONE, Kind.REFORMED}))
        if fault.kind is Fault.MEMBER and kinds & ARGUMENTS:  # a keyword, or a field left unset
            changed = {p.name for p in old.parameters} ^ {p.name for p in new.parameters}
            is_declared = any(d.name == fault.name for d in self._survey.members(new.owner))
            is_its_own = fault.owner in (old.used_as, "") and (is_declared or not error.own)
            return fault.name in changed and is_its_own
        return False

    def _imports(self, error: Error, change: Change) -> bool:
        """Whether the error is about an import of the module that the declaration was in."""
        fault, old = error.fault, change.old
        if fault.kind not in (Fault.MODULE, Fault.NAME):
            return False
        if old.form is not Form.MODULE:
            is_java = old.path.endswith(".java") and fault.kind is Fault.MODULE
            return is_java and fault.name.replace(".", "/") == module_of(old.path)
        outline = self._survey.outlines.get(error.file)
        lines = [e for e in (outline.imports if outline else ()) if e.line == error.diagnostic.line]
        modules = (m for e in lines for m in (e.module, imported_module(e, error.file)))
        if any(is_from(module, error.file, old.path) for module in modules):
            return True
        if error.file == change.new.path and not error.own:  # its relative imports lead elsewhere
            return True
        gone = {short_name(old.path), words(old.name)[-1] if "/" not in old.name else ""}
        return not error.own and bool(gone & {fault.subject, *words(fault.name)[-2:]})

    def _was_left_behind(self, error: Error, move: Change) -> bool:
        """Whether moved code misses something that it had in its old place."""
        is_inside = move.new.holds(error.file, error.diagnostic.line)
        return (
            is_inside and error.fault.kind in MISSING and error.fault.name in words(move.old.text)
        )

    def _traced(self, error: Error) -> Change | None:
        scored = [(self._score(error, c), c) for c in self._changes if _can_cause(c, error)]
        score, culprit = max(scored, key=lambda pair: pair[0], default=(0, None))
        return culprit if score >= _IN_THE_FUNCTION else None

    def _score(self, error: Error, change: Change) -> float:
        line = error.diagnostic.line or 0
        found = self._mentions(change, error.file)
        around = self._survey.around(error.file, line)
        before = [r.line for r in found if around and around.first <= r.line <= line]
        if any(each.line <= line <= each.last for each in found):
            score = float(_ON_THE_LINE)
        elif change.new.holds(error.file, line) and change.old.form is not Form.MODULE:
            score = _INSIDE
        elif before and change.kind not in GONE:
            score = _IN_THE_FUNCTION + 1 / (1 + line - max(before))
        else:
            score = _IN_THE_FILE * bool(found)
        said = _said(error)
        score += _MENTIONED * bool(self._clues(change) & said)
        if change.kinds & TYPES:
            score += 1 + any(_SYMPTOMS.get(kind, set()) & said for kind in change.kinds) * 2
        return score

    def _find_mentions(self, change: Change, path: str) -> list[Reference]:
        outline, name = self._survey.outlines.get(path), subject(change).used_as
        return [each for each in (outline.references if outline else ()) if each.name == name]

    def _guessed(self, error: Error) -> Change | None:
        """The baseline was green, so something in the attempt did it."""
        if error.own and not is_test_failure(error):
            return None
        candidates = [
            change
            for change in self._changes
            if _can_cause(change, error)
            if change.kinds & TYPES or change in self.errors or self._is_behaviour(change, error)
        ]

        def likelihood(change: Change) -> tuple[bool, ...]:
            earlier = self.errors.get(change, [])
            return (
                any(each.diagnostic.message == error.diagnostic.message for each in earlier),
                error.fault.kind is Fault.ASSERTION and self._is_behaviour(change, error),
                any(each.file == error.file for each in earlier),
                bool(self._mentions(change, error.file)),
                stem(change.new.path).lower() in stem(error.file).lower(),
                bool(change.kinds & TYPES),
                bool(earlier),
            )

        return max(candidates, key=likelihood, default=None)

    def _is_behaviour(self, change: Change, error: Error) -> bool:
        """Whether a body changed for its own sake, and not to follow another change."""
        if change.kind is not Kind.BODY or not is_test_failure(error):
            return False
        followed = {c.new.used_as for c in self._changes if c.kind is not Kind.BODY}
        return followed.isdisjoint(words(self._survey.written_in(change.new)))


def is_test_failure(error: Error) -> bool:
    return bool(error.diagnostic.tests) or error.fault.kind is Fault.ASSERTION


def _asks_for_something_new(error: Error, changes: Collection[Change]) -> bool:
    fault = error.fault
    if "is not a function" in error.diagnostic.message and not error.own:
        return False  # Node says so of any value that it cannot call or iterate
    if fault.kind in (Fault.MODULE, Fault.NAME, Fault.CYCLE, Fault.SYNTAX):
        return True
    if fault.kind is Fault.MEMBER:
        retyped = (change for change in changes if change.kinds & TYPES)
        return error.own and not any(fault.owner in words(change.detail) for change in retyped)
    return error.own and fault.kind in CALLS


def _can_cause(change: Change, error: Error) -> bool:
    if change.kind is Kind.BODY:
        is_inside = change.new.holds(error.file, error.diagnostic.line)
        return is_test_failure(error) or not (error.own or is_inside)
    if change.kind is Kind.IMPORT_REMOVED:
        return False
    if change.kind in (Kind.MEMBER_REQUIRED, Kind.FIELD_ADDED) and is_test_failure(error):
        return change.new.name in _said(error)
    return True


def _said(error: Error) -> frozenset[str]:
    return frozenset(words(" ".join((error.diagnostic.message, *error.diagnostic.notes))))


def _clues(change: Change) -> frozenset[str]:
    """The words by which a message would point to the change."""
    old, new = change.old, change.new
    details = " ".join(d.detail for d in change.differences if d.kind is not Kind.MOVED)
    types = f"{old.type} {new.type}" if change.kinds & TYPES else ""
    clues = {old.used_as, new.used_as, *words(f"{details} {types}")} - _FILLER
    if change.kind in (Kind.VARIANT_ADDED, Kind.FIELD_ADDED):
        clues.add(new.owner)
    return frozenset(clue for clue in clues if re.search(r"\w\w", clue))
