"""The outlines of the files that an attempt concerns, found by searching the tree."""

import posixpath
import re
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property

from mikado.changes.modules import target
from mikado.changes.versions import Edit
from mikado.diagnostics.change import Change as Diff
from mikado.diagnostics.paths import is_test_path
from mikado.planning.libraries import Libraries
from mikado.planning.node import Place
from mikado.planning.tree import Tree
from mikado.syntax.outline import (
    Declaration,
    Form,
    Import,
    Language,
    Outline,
    Reference,
    Source,
    language_of,
    suffixes_of,
)
from mikado.walks import preorder

MOST_FILES = 250
MOST_TEXT = 750_000  # characters, of all files
LARGEST_FILE = 500_000
MOST_WORDS = 200
SECONDS = 3  # of the processor's time: several times what the most that is read usually takes

_Index = defaultdict[str, list[Declaration]]


class TooIntricate(Exception):
    """Code can be written so that following its names has no end."""


class Survey:
    def __init__(
        self,
        tree: Tree,
        diff: Diff,
        edits: Sequence[Edit],
        failing: Iterable[str],
        words: Collection[str],
        names: Collection[str],
    ) -> None:
        """Files with `words` are outlined, with their references to `names`."""
        self.tree, self.diff, self.edits, self.libraries = tree, diff, edits, Libraries(tree)
        self._written = {edit.after.path: edit.written for edit in edits}
        self.texts: dict[str, str] = {}
        self.unread = 0  # files that were found, and left out for the limits
        room = MOST_TEXT
        for path in dict.fromkeys([*failing, *self._written, *self._found(words)]):
            if not language_of(path):
                continue
            has_room = room > 0 and len(self.texts) < MOST_FILES
            text = tree.read(path) if has_room else None
            if text is not None and len(text) <= LARGEST_FILE:
                self.texts[path], room = text, room - len(text)
            elif text or not has_room:
                self.unread += 1
        sources = [Source(path, text, frozenset(names)) for path, text in self.texts.items()]
        self.outlines = {outline.path: outline for outline in tree.parse(sources) if outline}
        self.unread += len(sources) - len(self.outlines)
        self._deadline = time.thread_time() + SECONDS
        self.around = cache(self._around)
        self._mentions: defaultdict[str, defaultdict[str, list[Reference]]]
        self._mentions = defaultdict(lambda: defaultdict(list))
        self._by_name, self._by_owner, self._by_base = _Index(list), _Index(list), _Index(list)
        self.types: list[Declaration] = []
        for path, outline in self.outlines.items():
            for each in outline.references:
                self._mentions[each.name][path].append(each)
            for declaration in outline.declarations:
                self._index(declaration)

    def _index(self, each: Declaration) -> None:
        self._by_name[each.name].append(each)
        self._by_owner[each.owner].append(each)
        for base in each.bases:
            self._by_base[base].append(each)
        if each.is_type or each.form is Form.IMPLEMENTATION:
            self.types.append(each)

    def _found(self, words: Collection[str]) -> list[str]:
        """The nearest to the attempt come first."""
        paths = [edit.before.path or edit.after.path for edit in self.edits]
        languages = filter(None, map(language_of, paths))
        suffixes = sorted({suffix for language in languages for suffix in suffixes_of(language)})
        found = self.tree.search(sorted(words)[:MOST_WORDS], suffixes) if words else ()
        own = (path for path in found if not {"vendor", "node_modules"} & set(path.split("/")))
        return sorted(own, key=lambda path: (-len(posixpath.commonprefix([path, paths[0]])), path))

    def keep_time(self) -> None:
        if time.thread_time() > self._deadline:
            raise TooIntricate

    def mentions(self, path: str, name: str) -> Sequence[Reference]:
        self.keep_time()
        return self._mentions[name].get(path, ())

    def imports(self, path: str) -> Sequence[Import]:
        return self.outlines[path].imports if path in self.outlines else ()

    def mentioning(self, name: str, language: Language | None) -> Iterator[Outline]:
        """The files that may refer to something of that name, or import it."""
        for path in sorted({*self._mentions[name], *self._importers.get(name, ())}):
            if language_of(path) is language:
                yield self.outlines[path]

    def wrote(self, path: str, first: int, last: int | None = None) -> bool:
        self.keep_time()
        return not self._written.get(path, frozenset()).isdisjoint(
            range(first, (last or first) + 1)
        )

    def written_in(self, declaration: Declaration) -> str:
        """The lines of it that the attempt wrote."""
        lines = enumerate(declaration.text.split("\n"), declaration.first)
        return "\n".join(line for number, line in lines if self.wrote(declaration.path, number))

    def _around(self, path: str, line: int | None) -> Declaration | None:
        self.keep_time()
        return self.outlines[path].around(line) if path in self.outlines else None

    def place(self, path: str, line: int | None) -> Place:
        self.keep_time()
        inline = self.outlines[path].tests if path in self.outlines else ()
        return Place(path, line, is_test_path(path) or any(line in lines for lines in inline))

    def named(self, name: str) -> list[Declaration]:
        self.keep_time()
        return self._by_name.get(name, [])

    def members(self, owner: str) -> list[Declaration]:
        return self._by_owner.get(owner, [])

    def ancestors(self, name: str) -> set[str]:
        return _closure(name, lambda each: (base for d in self.named(each) for base in d.bases))

    def descendants(self, name: str) -> set[str]:
        return _closure(name, lambda each: (d.name for d in self._by_base.get(each, ())))

    @cached_property
    def _importers(self) -> dict[str, set[str]]:
        index: dict[str, set[str]] = {}
        for path, outline in self.outlines.items():
            for each in outline.imports:
                for word in re.findall(r"[\w$-]+", f"{target(each.module, path)} {each.name}"):
                    index.setdefault(word, set()).add(path)
        return index


def _closure(start: str, step: Callable[[str], Iterable[str]]) -> set[str]:
    return set(preorder([start], step)) - {start}
