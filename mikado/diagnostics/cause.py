"""A root cause, and how to recognise it in a node that already exists."""

import re
from dataclasses import dataclass

from mikado.diagnostics.faults import CALLS, Fault, classify, module_path, shape
from mikado.diagnostics.paths import is_test_path
from mikado.diagnostics.phrases import Kind
from mikado.diagnostics.values import Diagnostic

_PLACED = re.compile(r"(?P<file>[^:]*?[^\s:]\.\w+)(?:[:(][\d:,]+\)?)?: (?:error:? )?(?P<rest>.*)")
_CALLING = re.compile(r" \(calling (\S+)\)$")
_CREATION = re.compile(r"(?i:create|add|define|introduce|extract|implement) (?:an? |the )?`?(\w+)")


@dataclass(frozen=True)
class Cause:
    title: str
    error: str  # one line, fit for a node's `parent-error`
    count: int = 1
    diagnostics: tuple[Diagnostic, ...] = ()  # the first few
    requires: tuple[int, ...] = ()  # indexes of the causes to remove first
    fault: Fault | None = None  # None if nothing in the log was recognised
    files: tuple[str, ...] = ()

    def matches(self, title: str, error: str) -> bool:
        """Whether a node with this title and `parent-error` records this cause."""
        if self.fault is None:
            return error == self.error
        if title.casefold().split() == self.title.casefold().split():
            return True
        return self._asked_for(title, self.fault) or self._recorded(title, error, self.fault)

    def _asked_for(self, title: str, fault: Fault) -> bool:
        """A node that someone anticipated has no error to go by."""
        asked = _CREATION.match(title)
        if not asked or asked[1] != fault.subject:
            return False
        if fault.kind is Kind.MEMBER:
            return _mentions(title, fault.owner)
        # "Add Gateway parameter to Billing" uses the thing; it does not create it.
        return fault.kind in (Kind.MODULE, Kind.NAME) and " to " not in title

    def _recorded(self, title: str, error: str, ours: Fault) -> bool:
        placed = _PLACED.fullmatch(error.strip()[:1000])
        file, message = (placed["file"], placed["rest"]) if placed else ("", error[:1000])
        calling = _CALLING.search(message)
        message = re.sub(r"^(TS\d+) ", r"\1: ", _CALLING.sub("", message))
        theirs = classify(message)
        same_file = file in self.files or not (file or self.files)
        if same_file and message.endswith("…") and self._worded(message):
            return True  # the telling part may be what was cut off
        if theirs.kind is Kind.OTHER:  # the source, or the tool, may have told us more
            return same_file and self._worded(message)
        if {ours.kind, theirs.kind} == {Kind.MODULE, Kind.NAME}:
            return ours.subject == theirs.subject
        if ours.kind is not theirs.kind:
            return False
        if ours.kind is Kind.MODULE:
            return ours.name == module_path(theirs.name, file)
        if ours.kind in CALLS:
            name = calling[1] if calling else theirs.name
            if is_test_path(file) != any(map(is_test_path, self.files)):
                return False
            if name and ours.name:
                return name == ours.name
            return _mentions(title, ours.name) or (same_file and self._worded(message))
        if ours.kind in (Kind.NAME, Kind.MEMBER, Kind.UNSET, Kind.UNIMPLEMENTED, Kind.LINT):
            typed = ours.owner[:1].isupper() and theirs.owner[:1].isupper()
            other_owner = ours.kind is Kind.MEMBER and typed and ours.owner != theirs.owner
            return ours.name == theirs.name and not other_owner
        if ours.kind is Kind.TYPE and ours.types:
            return same_file and ours.types == theirs.types
        return same_file and (ours.kind is Kind.ASSERTION or self._worded(message))

    def _worded(self, message: str) -> bool:
        start = shape(message).rstrip(".… ")
        return bool(start) and any(shape(d.message).startswith(start) for d in self.diagnostics)


def _mentions(title: str, name: str) -> bool:
    return bool(name) and name in re.findall(r"[\w$]+", title)
