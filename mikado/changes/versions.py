"""Both versions of each changed file, from the tree after an attempt and its diff."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from mikado.diagnostics.change import words
from mikado.diagnostics.diffs import FileDiff, Side, read_diff
from mikado.syntax.outline import Import, Outline, Parse, Source, language_of

MOST_FILES = 300
MOST_TEXT = 1_500_000  # characters, of both versions of all files
MOST_DECLARATIONS = 10_000  # likewise


@dataclass(frozen=True)
class Edit:
    """One changed file. A version that does not exist has an outline without a path."""

    before: Outline
    after: Outline
    erased: frozenset[int]  # lines of the old version
    written: frozenset[int]  # lines of the new one

    @property
    def new_imports(self) -> list[Import]:
        return _imports_only_in(self.after, self.before)

    @property
    def lost_imports(self) -> list[Import]:
        return _imports_only_in(self.before, self.after)


def _imports_only_in(one: Outline, other: Outline) -> list[Import]:
    shared = {(each.module, each.name) for each in other.imports}
    return [each for each in one.imports if (each.module, each.name) not in shared]


def read_edits(diff: str, read: Callable[[str], str | None], parse: Parse) -> list[Edit]:
    """The edits to files that both versions' syntax trees can explain. A huge diff has none."""
    files = [file for file in read_diff(diff) if language_of(file.new or file.old)]
    if len(files) > MOST_FILES:
        return []
    names = frozenset(words("\n".join(line for file in files for line in file.changed("-"))))
    known, sources, size = [], [], 0
    for file in files:
        after = read(file.new) if file.new else ""
        before = None if after is None else _reverted(file, after)
        if before is not None and after is not None:
            known.append(file)
            sources += [Source(file.old, before, names, True), Source(file.new, after, names, True)]
            size += len(before) + len(after)
        if size > MOST_TEXT:
            return []
    parsed = zip(sources, parse(sources), strict=True)
    outlines = [outline if source.path else Outline("") for source, outline in parsed]
    if sum(len(each.declarations) for each in outlines if each) > MOST_DECLARATIONS:
        return []
    edits = map(_edit, known, outlines[::2], outlines[1::2])
    return [edit for edit in edits if edit]


def _edit(file: FileDiff, before: Outline | None, after: Outline | None) -> Edit | None:
    erased, written = _changed_lines(file, "-"), _changed_lines(file, "+")
    if before is None or after is None:
        return None
    # A grammar lags behind its language, so what it cannot follow elsewhere does no harm.
    is_broken = len(after.unparsed) > len(before.unparsed) or _overlap(before.unparsed, erased)
    return None if is_broken else Edit(before, after, erased, written)


def _overlap(ranges: Iterable[range], lines: frozenset[int]) -> bool:
    return any(len(each) > 1 and not lines.isdisjoint(each) for each in ranges)


def _reverted(file: FileDiff, text: str) -> str | None:
    """The text before the diff, or None if the diff is not what made it."""
    lines, old, at = text.split("\n"), [], 0
    for hunk in file.hunks:
        added = [line for line, _ in hunk.side("+")]
        start = hunk.start - bool(added)  # without lines, a hunk gives the one before it
        found = lines[start : start + len(added)]
        if len(found) < len(added) or not all(map(_is_same, found, added)):
            return None
        old += lines[at:start] + [line for line, _ in hunk.side("-")]
        at = start + len(added)
    return "\n".join(old + lines[at:])


def _is_same(line: str, quoted: str) -> bool:
    return line.replace("\ufeff", "").startswith(quoted)  # a diff's long lines are cut


def _changed_lines(file: FileDiff, side: Side) -> frozenset[int]:
    changed: set[int] = set()
    growth = 0
    for hunk in file.hunks:
        start = hunk.start + (not hunk.side("+")) - (growth if side == "-" else 0)
        changed.update(at for at, (_, touched) in enumerate(hunk.side(side), start) if touched)
        growth += len(hunk.side("+")) - len(hunk.side("-"))
    return frozenset(changed)
