"""A git diff as files and hunks. One that was cut short is read as far as it goes."""

import codecs
import re
from dataclasses import dataclass, field
from typing import Literal

Side = Literal["-", "+"]  # the files before the change, or after it
_LONGEST_LINE = 400  # minified files would make patterns crawl


@dataclass
class Hunk:
    heading: str  # the enclosing declaration, by git's guess
    lines: list[str] = field(default_factory=list)

    def side(self, side: Side) -> list[tuple[str, bool]]:
        """One side's lines, each with whether the change touches it."""
        return [(line[1:], line[0] == side) for line in self.lines if line[0] in (side, " ")]


@dataclass
class FileDiff:
    old: str = ""  # empty for a new file
    new: str = ""  # empty for a deleted one
    hunks: list[Hunk] = field(default_factory=list)

    def path(self, side: Side) -> str:
        return self.old if side == "-" else self.new

    def changed(self, side: Side) -> list[str]:
        return [line[1:] for hunk in self.hunks for line in hunk.lines if line[0] == side]


def read_diff(diff: str) -> list[FileDiff]:
    files: list[FileDiff] = []
    for section in re.split(r"^diff --git .*\n", diff, flags=re.MULTILINE):
        header, *hunks = re.split(r"^@@ .*? @@ ?", section, flags=re.MULTILINE)
        file = FileDiff(_path(header, "---", "from"), _path(header, "+++", "to"))
        for hunk in hunks:
            heading, *lines = (
                line[:_LONGEST_LINE].replace("\ufeff", "").rstrip() or " "
                for line in hunk.removesuffix("\n").split("\n")
            )
            file.hunks.append(Hunk(heading, lines))
        files.append(file)
    return files


def _path(header: str, mark: str, direction: str) -> str:
    start = rf'{re.escape(mark)} ("?)[ab]/|rename {direction} ("?)'
    found = re.search(rf'^(?:{start})(.*?)"?[\t\r]*$', header, re.MULTILINE)
    if not found:
        return ""
    if found[1] or found[2]:  # git quotes unusual names, with their bytes in octal
        raw = codecs.decode(found[3].encode(), "unicode_escape").encode("latin-1")
        return raw.decode(errors="replace")
    return found[3]
