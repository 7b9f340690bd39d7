"""What an attempt did, from its unified diff."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from mikado.diagnostics.diffs import FileDiff, read_diff
from mikado.diagnostics.paths import stem

_WORD = re.compile(r"[A-Za-z_$][\w$]*")
_DECLARED = re.compile(r"\b(?:class|def|function|func|fn|impl) (\w+)")


def words(text: str) -> list[str]:
    return _WORD.findall(text)


@dataclass
class FileChange:
    old: str  # empty for a new file
    new: str  # empty for a deleted one
    added: dict[int, str] = field(default_factory=dict)  # by line number
    removed: list[str] = field(default_factory=list)
    edited: list[tuple[str, str]] = field(default_factory=list)  # a line, before and after
    context: set[str] = field(default_factory=set)  # the names declared around the changed lines


class Change:
    def __init__(self, diff: str) -> None:
        self.files = [_summarise(file) for file in read_diff(diff)]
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

    def mentions(self, name: str) -> bool:
        return name in self._before or name in self._after

    def constructs(self, name: str) -> bool:
        """Whether the attempt makes an instance of this class, which is then no interface."""
        call = re.compile(rf"\b{re.escape(name)}\(")
        added = (text for file in self.files for text in file.added.values())
        return name[:1].isupper() and any(map(call.search, added))

    def new_name(self, name: str) -> str:
        return self._renames.get(name, "")

    def destination(self, module: str) -> str:
        """Where the attempt moved the module, or package, of this name."""
        for file in self._gone(module):
            arrivals = (f.new for f in self.files if not f.old and stem(f.new) == module)
            if moved := file.new or next(arrivals, None):
                return moved if stem(file.old) == module else moved.rpartition("/")[0]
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
    def _after(self) -> set[str]:
        return {word for file in self.files for word in words("\n".join(file.added.values()))}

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


def _summarise(diff: FileDiff) -> FileChange:
    file = FileChange(diff.old, diff.new, removed=diff.changed("-"))
    for hunk in diff.hunks:
        file.context.update(_DECLARED.findall(hunk.heading))
        at = hunk.start
        replaced: list[str] = []
        for line in hunk.lines:
            mark, text = line[0], line[1:]
            if mark == "-":
                replaced = [*replaced[:50], text]
            elif mark == "+":
                file.added[at] = text
                if replaced:
                    file.edited.append((replaced.pop(0), text))
                at += 1
            else:
                file.context.update(_DECLARED.findall(text))
                at, replaced = at + 1, []
    return file
