"""Edits to one file, all addressed by its lines as they were."""

import re
from collections import defaultdict
from collections.abc import Iterable

from mikado.syntax.outline import Reference

Texts = dict[str, str | None]  # by path; None deletes the file


class NotExact(Exception):
    """The step needs judgement."""


class Draft:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.original = path, text
        self._lines = text.split("\n")
        self._spans: defaultdict[int, set[tuple[int, int, str]]] = defaultdict(set)
        self._below: defaultdict[int, list[str]] = defaultdict(list)
        self._blocks: dict[range, str] = {}

    @property
    def is_python(self) -> bool:
        return self.path.endswith((".py", ".pyi"))

    def line(self, number: int) -> str:
        return self._lines[number - 1]

    def block(self, lines: range) -> str:
        """Those lines, with what has been made of them as a whole."""
        return self._blocks.get(lines, "\n".join(map(self.line, lines)))

    def replace_block(self, lines: range, text: str) -> None:
        self._blocks[lines] = text

    def replace_word(self, lines: Iterable[int], before: str, word: str, new: str) -> None:
        """Its first occurrence after the pattern `before`."""
        for number in lines:
            if found := re.search(
                rf"{before}(?<![\w$])({re.escape(word)})(?![\w$])", self.line(number)
            ):
                self._spans[number].add((*found.span(1), new))
                return
        raise NotExact

    def replace_reference(
        self, found: Reference, new: str, *, with_qualifier: bool = False
    ) -> None:
        line = self.line(found.line).encode(errors="surrogateescape")
        head = line[: found.column].decode(errors="surrogateescape")
        qualifier = re.search(r"[\w$.]*$", head[-200:]) if with_qualifier else None
        start = len(head) - (len(qualifier[0]) if qualifier else 0)
        self._spans[found.line].add((start, len(head) + len(found.name), new))

    def is_in_a_string(self, found: Reference) -> bool:
        head = self.line(found.line).encode(errors="surrogateescape")[: found.column]
        return bool(re.search(rb"['\"][\w.]+$", head[-200:]))

    def insert_below(self, number: int, *lines: str) -> None:
        """Line 0 is above the first."""
        self._below[number] += lines

    @property
    def text(self) -> str:
        blocks = {number: lines for lines in self._blocks for number in lines}
        written = list(self._below[0])
        for number, line in enumerate(self._lines, 1):
            for start, end, new in sorted(self._spans.get(number, ()), reverse=True):
                line = line[:start] + new + line[end:]
            if number not in blocks:
                written.append(line)
            elif number == blocks[number].start and self._blocks[blocks[number]]:
                written.append(self._blocks[blocks[number]])
            written += self._below.get(number, ())
        return "\n".join(written)


def changed(drafts: Iterable[Draft]) -> Texts:
    return {each.path: text for each in drafts if (text := each.text) != each.original}
