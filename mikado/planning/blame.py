"""The change behind each error: by its message, then its line, then the function around it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache

from mikado.changes.change import GONE, TYPES, Change, Kind
from mikado.changes.modules import short_name
from mikado.diagnostics.change import words
from mikado.diagnostics.evidence import Error
from mikado.diagnostics.faults import CALLS, MISSING
from mikado.diagnostics.paths import stem
from mikado.diagnostics.phrases import Kind as Fault
from mikado.planning import messages
from mikado.planning.survey import Survey
from mikado.planning.uses import subject, uses
from mikado.syntax.outline import Form, Language, language_of

_ON_THE_LINE, _INSIDE, _MENTIONED, _IN_THE_FUNCTION, _IN_THE_FILE = 6, 5, 3, 2, 0.5
_SYMPTOMS = {
    Kind.MADE_ASYNC: {"coroutine", "Coroutine", "Promise", "Future", "future", "await", "awaited"},
    Kind.REFORMED: {"callable", "method", "function", "Function", "static", "default"},
    Kind.FROZEN: {"FrozenInstanceError", "read", "only", "final", "frozen", "assign", "set"},
    Kind.RECEIVER: {"borrow", "mutable", "moved", "pointer", "receiver"},
    Kind.VARIANT_ADDED: {"exhaustive", "cover", "never", "assert_never"},
}
_TELLING = (*MISSING, *CALLS, Fault.CYCLE)
_PROSE = re.compile(r"\.(?:md|rst)$")
_FILLER = {"a", "an", "as", "of", "and", "or", "instead", "type", "error"}


class Blame:
    """Errors by change. The rest are `unexplained`, as for what is yet to be written."""

    def __init__(self, changes: Sequence[Change], errors: Sequence[Error], survey: Survey) -> None:
        self.errors: defaultdict[Change, list[Error]] = defaultdict(list)
        self.unexplained: list[Error] = []
        self._changes = [change for change in changes if change.kind is not Kind.ADDED]
        self._survey, self._clues = survey, cache(_clues)
        known = {edit.after.path for edit in survey.edits}
        self._is_all_known = all(f.new in known or _PROSE.search(f.new) for f in survey.diff.files)
        self._unloaded = {e.file for e in errors if e.own and e.fault.kind is Fault.MODULE}
        self._has_uses = cache(lambda change: any(uses(change, survey)))
        self._followers = _followers(self._changes, survey)
        self._seen: set[tuple[Change, str]] = set()  # with the files and messages of its errors
        untraced = []
        for error in errors:
            if culprit := self._named_by(error):
                self._file(error, culprit)
            elif self._is_beyond_the_changes(error):
                self._file(error, None)
            elif culprit := self._traced(error):
                self._file(error, culprit)
            else:
                untraced.append(error)
        for error in untraced:
            self._file(error, self._guessed(error))
        self.unexplained = _without_echoes(self.unexplained, errors)

    def _file(self, error: Error, culprit: Change | None) -> None:
        (self.errors[culprit] if culprit else self.unexplained).append(error)
        if culprit:
            self._seen |= {(culprit, error.file), (culprit, error.diagnostic.message)}

    def _named_by(self, error: Error) -> Change | None:
        named = [change for change in self._changes if messages.names(error, change, self._survey)]
        owner = error.fault.owner.rpartition(".")[2]

        def closeness(change: Change) -> tuple[bool, bool, float]:
            is_its_owner = owner in (change.old.owner, short_name(change.old.path))
            return change.kind is not Kind.IMPORT_REMOVED, is_its_owner, self._score(error, change)

        return max(named, key=closeness, default=None)

    def _is_beyond_the_changes(self, error: Error) -> bool:
        fault = error.fault
        if fault.kind is Fault.NAME:  # one that the attempt never touched went with something else
            is_a_value = "is not a function" in error.diagnostic.message  # as Node says of any
            return error.own or (self._survey.diff.mentions(fault.name) and not is_a_value)
        if fault.kind in (Fault.MODULE, Fault.CYCLE, Fault.SYNTAX):
            return True
        if fault.kind is Fault.ECHO:
            return error.file in self._unloaded
        if fault.kind is Fault.MEMBER and error.own:
            retyped = (change for change in self._changes if change.kinds & TYPES)
            return not any(fault.owner in self._clues(change) for change in retyped)
        if fault.kind is Fault.MEMBER:  # renamed where no declaration shows it
            return bool(self._survey.diff.new_name(fault.name))
        return error.own and fault.kind in CALLS

    def _traced(self, error: Error) -> Change | None:
        suspects = (c for c in self._changes if _can_cause(c, error) and c not in self._followers)
        if error.fault.kind is Fault.ASSERTION:  # a wrong name or call fails in its own words
            suspects = (c for c in suspects if c.kind is Kind.BODY or c.kinds & TYPES)
        scored = [(self._score(error, change), change) for change in suspects]
        score, culprit = max(scored, key=lambda pair: pair[0], default=(0, None))
        return culprit if score >= _IN_THE_FUNCTION else None

    def _score(self, error: Error, change: Change) -> float:
        said = _said(error.diagnostic.message, error.diagnostic.notes)
        score = self._nearness(error, change) + _MENTIONED * bool(self._clues(change) & said)
        if change.kinds & TYPES:
            score += 1 + 2 * any(_SYMPTOMS.get(kind, set()) & said for kind in change.kinds)
        return score

    def _nearness(self, error: Error, change: Change) -> float:
        line, name = error.diagnostic.line or 0, subject(change).used_as
        found = self._survey.mentions(error.file, name)
        around = self._survey.around(error.file, line)
        if any(each.line <= line <= each.last for each in found):
            return _ON_THE_LINE
        is_inside = change.new.holds(error.file, line) and change.old.form is not Form.MODULE
        if is_inside or (around and around.owner and around.name == name):
            return _INSIDE
        before = [each.line for each in found if around and around.first <= each.line <= line]
        if before and change.kind not in GONE:
            return _IN_THE_FUNCTION + 1 / (1 + line - max(before))
        return _IN_THE_FILE * bool(found)

    def _guessed(self, error: Error) -> Change | None:
        """The baseline was green, so something in the attempt did it."""
        is_failure, test = is_test_failure(error), stem(error.file).lower()
        is_foreign = error.file and not language_of(error.file)
        if not is_failure and (error.own or is_foreign):
            return None
        suspects = [change for change in self._changes if _can_cause(change, error)]
        likely = [
            change
            for change in suspects
            if change.kinds & TYPES
            or change in self.errors
            or self._has_uses(change)
            or (is_failure and change.kind is Kind.BODY)
        ]

        def likelihood(change: Change) -> tuple[bool, ...]:
            return (
                change not in self._followers,
                (change, error.diagnostic.message) in self._seen,
                error.fault.kind is Fault.ASSERTION and change.kind is Kind.BODY,
                (change, error.file) in self._seen,
                bool(self._survey.mentions(error.file, subject(change).used_as)),
                stem(change.new.path).lower() in test,
                bool(change.kinds & TYPES),
                change in self.errors,
            )

        return max(likely or (suspects if self._is_all_known else []), key=likelihood, default=None)


def is_test_failure(error: Error) -> bool:
    return bool(error.diagnostic.tests) or error.fault.kind is Fault.ASSERTION


def _without_echoes(unexplained: Sequence[Error], errors: Sequence[Error]) -> list[Error]:
    """Code that lacks a name cannot be checked properly, nor can the code that uses it."""
    lacking = {error.file for error in errors if error.fault.kind in (Fault.MODULE, Fault.NAME)}
    has_a_cause = len(unexplained) < len(errors) or any(e.fault.kind in _TELLING for e in errors)

    def is_an_echo(error: Error) -> bool:
        is_vague = error.fault.kind in (Fault.ECHO, Fault.UNUSED)
        return error.file in lacking or (is_vague and has_a_cause)

    return [e for e in unexplained if e.fault.kind in _TELLING or not is_an_echo(e)]


def _followers(changes: Sequence[Change], survey: Survey) -> set[Change]:
    """The bodies that changed to follow another change, and not for their own sake."""
    followed = {change.new.used_as for change in changes if change.kind is not Kind.BODY}
    bodies = (change for change in changes if change.kind is Kind.BODY)
    return {each for each in bodies if followed.intersection(words(survey.written_in(each.new)))}


def _can_cause(change: Change, error: Error) -> bool:
    is_inside = change.new.holds(error.file, error.diagnostic.line)
    if change.kind is Kind.BODY:
        return is_test_failure(error) or not (error.own or is_inside)
    if change.kind in (Kind.MEMBER_REQUIRED, Kind.FIELD_ADDED) and is_test_failure(error):
        return is_inside or change.new.name in error.diagnostic.message
    if change.kind is Kind.FIELD_ADDED:
        return change.new.language is not Language.GO  # which says so when it minds
    return change.kind not in (Kind.IMPORT_REMOVED, Kind.BASE_ADDED)


@lru_cache(maxsize=16)
def _said(message: str, notes: tuple[str, ...]) -> frozenset[str]:
    return frozenset(words(" ".join((message, *notes))))


def _clues(change: Change) -> frozenset[str]:
    """The words by which a message would point to the change."""
    old, new = change.old, change.new
    details = " ".join(d.detail for d in change.differences if d.kind is not Kind.MOVED)
    types = f"{old.type} {new.type}" if change.kinds & TYPES else ""
    clues = {old.used_as, new.used_as, *words(f"{details} {types}")} - _FILLER
    if change.kind in (Kind.VARIANT_ADDED, Kind.FIELD_ADDED):
        clues.add(new.owner)
    return frozenset(clue for clue in clues if len(clue) > 1)
