"""A unified diff as files and hunks. One that was cut short is read as far as it goes."""

import codecs
import re
from dataclasses import dataclass, field
from typing import Literal

Side = Literal["-", "+"]  # the files before the change, or after it
LONGEST_LINE = 500  # minified files would make patterns crawl
_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@ ?")
_QUOTED = re.compile(r'"((?:[^"\\]|\\[abfnrtv"\\]|\\[0-3][0-7]{2})*+)"')


@dataclass
class Hunk:
    heading: str  # the enclosing declaration, by git's guess
    start: int  # the number of its first line, after the change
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
    file = FileDiff()
    old_left = new_left = 0  # only these tell a removed "-- comment" from a header
    for line in diff.removesuffix("\n").split("\n"):
        mark = line[:1].strip()
        if (mark in ("", "-") and old_left > 0) or (mark == "+" and new_left > 0):
            file.hunks[-1].lines.append(_trimmed(line) or " ")
            old_left, new_left = old_left - (mark != "+"), new_left - (mark != "-")
        elif hunk := _HUNK.match(line):
            old_left, start, new_left = (int(figure or 1) for figure in hunk.groups())
            file.hunks.append(Hunk(_trimmed(line[hunk.end() :]), start))
        elif line.startswith("diff "):
            file, old_left, new_left = FileDiff(), 0, 0
        elif line.startswith(("--- ", "rename from ")):
            if file.hunks or not file.old:
                file, old_left, new_left = FileDiff(), 0, 0
                files.append(file)
            file.old = _path(line)
        elif line.startswith(("+++ ", "rename to ")):
            file.new = _path(line)
    return files


def _trimmed(line: str) -> str:
    return line[:LONGEST_LINE].replace("\ufeff", "").rstrip()


def _path(header: str) -> str:
    renamed = header.startswith("rename ")
    path = header.split(" ", 2 if renamed else 1)[-1].partition("\t")[0].rstrip("\r")
    if quoted := _QUOTED.fullmatch(path):  # git writes an unusual name's bytes as a C string
        raw = codecs.decode(quoted[1].encode(), "unicode_escape").encode("latin-1")
        path = raw.decode(errors="replace")
    return path if renamed else re.sub(r"^(?:[ab]/|/dev/null$)", "", path)
