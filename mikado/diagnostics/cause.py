"""A root cause, and how to recognise it in a node that already exists."""

import re
from dataclasses import dataclass

from mikado.diagnostics.faults import CALLS, Fault, classify, module_path, shape
from mikado.diagnostics.paths import is_test_path
from mikado.diagnostics.phrases import Kind
from mikado.diagnostics.values import Diagnostic

_PLACED = re.compile(
    r"(?P<file>[^:]*?[^\s:]\.\w+)(?:[:(](?P<line>\d{1,9})[\d:,]*\)?)?: (?:error:? )?(?P<rest>.*)"
)
_QUALIFIER = re.compile(  # Go, Rust and Java say in their own ways where they looked for a name
    r"^undefined: (\w+)\.|\bin (?:module |crate )?`([\w:]+)`|location: package ([\w.]+)"
)
_CALLING = re.compile(r" \(calling (\S+)\)$")
_CREATION = re.compile(r"(?i:create|add|define|introduce|extract|implement) (?:an? |the )?`?(\w+)")


@dataclass(frozen=True)
class _Record:
    """A node's `parent-error`."""

    file: str
    line: int | None
    message: str
    calling: str

    @staticmethod
    def parse(error: str) -> "_Record":
        placed = _PLACED.fullmatch(error.strip()[:1000])
        file, message = (placed["file"], placed["rest"]) if placed else ("", error[:1000])
        line = int(placed["line"]) if placed and placed["line"] else None
        calling = _CALLING.search(message)
        message = re.sub(r"^(TS\d+) ", r"\1: ", _CALLING.sub("", message))
        return _Record(file, line, message, calling[1] if calling else "")


@dataclass(frozen=True)
class Cause:
    title: str
    error: str  # one line, fit for a node's `parent-error`
    count: int = 1
    diagnostics: tuple[Diagnostic, ...] = ()  # the first few
    requires: tuple[int, ...] = ()  # indexes of the causes to remove first
    fault: Fault | None = None  # None if nothing in the log was recognised
    files: tuple[str, ...] = ()
    is_new: bool = False  # whether the attempt calls for something that does not exist yet

    def matches(self, title: str, error: str) -> bool:
        """Whether a node with this title and `parent-error` records this cause."""
        if self.fault is None:
            return error == self.error
        record = _Record.parse(error)
        if self._looked_elsewhere(record):
            return False
        if title.casefold().split() == self.title.casefold().split():
            return True
        anticipated = classify(record.message).kind is Kind.OTHER
        if (anticipated or _CREATION.match(self.title)) and self._asked_for(title, self.fault):
            return True
        return self._recorded(title, record, self.fault)

    def _looked_elsewhere(self, record: _Record) -> bool:
        """Whether both name the module that lacks a name, and it is another module."""
        theirs = _searched_module(record.message, record.file)
        ours = self._searched_modules()
        return bool(theirs and ours) and theirs not in ours

    def _searched_modules(self) -> set[str]:
        return {_searched_module(d.message, d.file) for d in self.diagnostics} - {""}

    def _asked_for(self, title: str, fault: Fault) -> bool:
        """A node that someone anticipated has no error to go by."""
        asked = _CREATION.match(title)
        if not asked or asked[1] != fault.subject:
            return False
        if fault.kind is Kind.MEMBER:
            return _mentions(title, fault.owner)
        # "Add Gateway parameter to Billing" uses the thing; it does not create it.
        return fault.kind in (Kind.MODULE, Kind.NAME) and " to " not in title

    def _recorded(self, title: str, record: _Record, ours: Fault) -> bool:
        file, message = record.file, record.message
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
            name = record.calling or theirs.name
            if is_test_path(file) != any(map(is_test_path, self.files)):
                return False
            if name and ours.name:
                return name == ours.name
            return _mentions(title, ours.name) or (same_file and self._worded(message))
        if ours.kind is Kind.NAME and not same_file:
            # A name that a module lacks is not the name that some other file forgot to import.
            qualified = bool(_searched_module(message, file))
            return ours.name == theirs.name and qualified == bool(self._searched_modules())
        if ours.kind in (Kind.NAME, Kind.MEMBER, Kind.UNSET, Kind.UNIMPLEMENTED, Kind.LINT):
            typed = ours.owner[:1].isupper() and theirs.owner[:1].isupper()
            other_owner = ours.kind is Kind.MEMBER and typed and ours.owner != theirs.owner
            return ours.name == theirs.name and not other_owner
        if ours.kind is Kind.TYPE and ours.types:
            return same_file and ours.types == theirs.types
        if ours.kind is Kind.ASSERTION and same_file:  # its values may differ from run to run
            same_line = record.line is None or any(d.line == record.line for d in self.diagnostics)
            return same_line or self._worded(message)
        return same_file and self._worded(message)

    def _worded(self, message: str) -> bool:
        start = shape(message).rstrip(".… ")
        return bool(start) and any(shape(d.message).startswith(start) for d in self.diagnostics)


def _mentions(title: str, name: str) -> bool:
    return bool(name) and name in re.findall(r"[\w$]+", title)


def _searched_module(message: str, file: str | None) -> str:
    """The last part of the name of the module that lacks a name, if the message tells it."""
    fault = classify(message)
    if fault.kind is not Kind.NAME:
        return ""
    qualifier = _QUALIFIER.search(message)
    module = fault.owner or (qualifier[qualifier.lastindex or 0] if qualifier else "")
    return re.split(r"[/.]|::", module_path(module, file))[-1]
