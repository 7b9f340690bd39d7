"""Each diagnostic with its fault, completed from the source where the message says too little."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from mikado.diagnostics.change import Change
from mikado.diagnostics.faults import CALLS, Fault, callee, classify, module_path
from mikado.diagnostics.paths import is_test_path, stem
from mikado.diagnostics.phrases import Kind
from mikado.diagnostics.values import Diagnostic, Project

_MOST_FILES_READ = 300
_UNSET_FIELD = re.compile(r"Cannot read properties of undefined \(reading '([\w$]+)'\)")
_DEFINITION = re.compile(r"\b(?:fn|struct) (\w+)")
_CLASS = re.compile(r"\bclass (\w+)")


@dataclass(frozen=True)
class Error:
    diagnostic: Diagnostic
    fault: Fault
    own: bool  # on a line that the attempt wrote

    @property
    def file(self) -> str:
        return self.diagnostic.file or ""

    @property
    def in_tests(self) -> bool:
        return is_test_path(self.file)


def examine(diagnostics: tuple[Diagnostic, ...], project: Project, change: Change) -> list[Error]:
    sources = _Sources(project)
    return [Error(d, _fault(d, sources, change), change.wrote(d.file, d.line)) for d in diagnostics]


class _Sources:
    def __init__(self, project: Project) -> None:
        self._read = project.read
        self._lines = lru_cache(maxsize=None)(self._load)

    def up_to(self, diagnostic: Diagnostic) -> list[str]:
        """The file's lines as far as the error's, or the one line that the log quotes."""
        if diagnostic.file and diagnostic.line:
            lines = self._lines(diagnostic.file)
            if diagnostic.line <= len(lines):
                return lines[max(0, diagnostic.line - 500) : diagnostic.line]
        return [diagnostic.source]

    def _load(self, path: str) -> list[str]:
        if self._lines.cache_info().currsize >= _MOST_FILES_READ:
            return []
        return [line[:500] for line in (self._read(path) or "").split("\n")]


def _fault(diagnostic: Diagnostic, sources: _Sources, change: Change) -> Fault:
    fault = classify(diagnostic.message)
    if fault.kind is Kind.MODULE:
        return replace(fault, name=module_path(fault.name, diagnostic.file))
    if "cannot import name" in diagnostic.message and change.deleted(fault.name):
        return Fault(Kind.MODULE, f"{fault.owner}.{fault.name}")  # from package import module
    if fault.kind in CALLS and not fault.name:
        return replace(fault, name=_callee(diagnostic, fault, sources.up_to(diagnostic)))
    if fault.kind is Kind.MEMBER and fault.owner == "this":
        return replace(fault, owner=_enclosing_class(diagnostic, sources))
    if unset := _UNSET_FIELD.search(diagnostic.message):
        used = rf"\bthis\.([\w$#]+)\.{re.escape(unset[1])}\b"
        if field := re.search(used, sources.up_to(diagnostic)[-1]):
            return Fault(Kind.MEMBER, field[1], _enclosing_class(diagnostic, sources))
    if fault.kind is Kind.OTHER and diagnostic.tests and _is_check(diagnostic):
        return Fault(Kind.ASSERTION)
    return fault


def _is_check(diagnostic: Diagnostic) -> bool:
    """Go's and Rust's tests fail in their author's own words."""
    crashed = diagnostic.message.startswith(("panic:", "called `", "attempt to", "index out of"))
    return diagnostic.tool in ("go", "cargo") and not crashed


def _callee(diagnostic: Diagnostic, fault: Fault, lines: list[str]) -> str:
    if defined := _DEFINITION.search(" ".join(diagnostic.notes)):
        if defined[1] != "new":
            return defined[1]
        if constructed := re.search(r"(\w+)::new\(", lines[-1][(diagnostic.column or 1) - 1 :]):
            return constructed[1]
    if fault.kind is Kind.TOO_MANY and diagnostic.tool != "cargo" and diagnostic.column:
        # The error is on the first extra argument, which may be lines below the call.
        before = "".join(f"{line}\n" for line in lines[-30:-1])
        return callee(before + lines[-1], len(before) + diagnostic.column, at_argument=True)
    return callee(lines[-1], diagnostic.column, at_argument=False)


def _enclosing_class(diagnostic: Diagnostic, sources: _Sources) -> str:
    classes = _CLASS.findall("\n".join(sources.up_to(diagnostic)))
    return classes[-1] if classes else stem(diagnostic.file or "")
