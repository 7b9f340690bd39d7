"""What an attempt did, from its unified diff."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from mikado.diagnostics.paths import stem

_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_WORD = re.compile(r"[A-Za-z_$][\w$]*")
_DECLARED = re.compile(r"\b(?:class|def|function|func|fn|impl) (\w+)")
_LONGEST_LINE = 500


def words(text: str) -> list[str]:
    return _WORD.findall(text)


@dataclass
class FileChange:
    old: str | None = None
    new: str | None = None
    added: dict[int, str] = field(default_factory=dict)  # by line number
    removed: list[str] = field(default_factory=list)
    edited: list[tuple[str, str]] = field(default_factory=list)  # a line, before and after
    context: set[str] = field(default_factory=set)  # the names declared around the changed lines


class Change:
    def __init__(self, diff: str) -> None:
        self.files = _parse(diff)
        self._by_path = {file.new: file for file in self.files if file.new}

    def touches(self, path: str | None) -> bool:
        return path in self._by_path

    def wrote(self, path: str | None, line: int | None) -> bool:
        return path in self._by_path and line in self._by_path[path].added

    def removed(self, name: str) -> bool:
        """Whether the attempt took the name out of a file, rather than bringing it in."""
        return name in self._lost

    def edited(self, name: str) -> bool:
        """Whether the attempt changed a line that already had the name, as to make it private."""
        return name in self._before

    def new_name(self, name: str) -> str:
        return self._renames.get(name, "")

    def destination(self, module: str) -> str:
        """Where the attempt moved the module, or package, of this name."""
        for file in self._gone(module):
            arrivals = (f.new for f in self.files if not f.old and stem(f.new or "") == module)
            if moved := file.new or next(arrivals, None):
                return moved if stem(file.old or "") == module else moved.rpartition("/")[0]
        return ""

    def deleted(self, module: str) -> bool:
        return bool(self._gone(module))

    def _gone(self, module: str) -> list[FileChange]:
        return [
            file
            for file in self.files
            if file.old and file.old != file.new
            if module in (stem(file.old), *file.old.split("/")[-2:-1])
        ]

    @cached_property
    def _before(self) -> set[str]:
        return {word for file in self.files for word in words("\n".join(file.removed))}

    @cached_property
    def _lost(self) -> set[str]:
        lost: set[str] = set()
        for file in self.files:
            before = Counter(words("\n".join(file.removed)))
            lost.update(before - Counter(words("\n".join(file.added.values()))))
        return lost

    @cached_property
    def _renames(self) -> dict[str, str]:
        renames: dict[str, str] = {}
        for file in self.files:
            for before, after in file.edited:
                old, new = words(before), words(after)
                differing = {pair for pair in zip(old, new, strict=False) if pair[0] != pair[1]}
                if len(old) == len(new) and len(differing) == 1:
                    renames.update(differing)
        return renames


def _parse(diff: str) -> list[FileChange]:
    files: list[FileChange] = []
    file = FileChange()
    at = old_left = new_left = 0
    replaced: list[str] = []
    for line in diff.split("\n"):
        mark, text = line[:1], line[1:_LONGEST_LINE].rstrip("\r")
        if mark == "-" and old_left > 0:
            old_left -= 1
            file.removed.append(text)
            replaced = [*replaced[:50], text]
        elif mark == "+" and new_left > 0:
            file.added[at] = text
            if replaced:
                file.edited.append((replaced.pop(0), text))
            at, new_left = at + 1, new_left - 1
        elif mark == " ":
            at, old_left, new_left, replaced = at + 1, old_left - 1, new_left - 1, []
            file.context.update(_DECLARED.findall(text))
        elif hunk := _HUNK.match(line):
            old_left, at, new_left = (int(figure or 1) for figure in hunk.groups())
            replaced = []
            file.context.update(_DECLARED.findall(text))
        elif line.startswith("diff "):
            file, old_left, new_left = FileChange(), 0, 0
        elif line.startswith(("--- ", "rename from ")):
            if file.added or file.removed:
                file = FileChange()
            if not files or files[-1] is not file:
                files.append(file)
            file.old = _path(line)
        elif line.startswith(("+++ ", "rename to ")):
            file.new = _path(line)
    return files


def _path(header: str) -> str | None:
    path = re.sub(r'^(?:rename \w+ "?|\S+ "?(?:[ab]/)?)|"?(?:\t.*|\r)?$', "", header)
    if "\\" in path:  # git quotes bytes outside ASCII in octal
        raw = re.sub(rb"\\([0-3][0-7]{2})", lambda code: bytes([int(code[1], 8)]), path.encode())
        path = raw.decode(errors="replace")
    return None if path == "/dev/null" else path
