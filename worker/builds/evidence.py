"""Reading what a build left behind: its log, its reports, its files. All of it may be hostile."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from mikado.diagnostics.log import plain
from mikado.diagnostics.values import Report, UnreadReport
from worker.builds.errors import Checkpoint
from worker.builds.settings import MEGABYTE

LOG_BYTES = 24_000
LINE_CHARACTERS = 64 * 1024
REPORT_BYTES = 32 * MEGABYTE  # for all reports together
REPORT_DEPTH = 16
SOURCE_BYTES = 2 * MEGABYTE
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def excerpt(log: Path, size: int = LOG_BYTES) -> str:
    """The log as plain text. One of more than `size` bytes loses its middle."""
    total = log.stat().st_size
    with log.open("rb") as file:
        if total <= size:
            return _text(file.read())
        gap = f"\n[… cut from a log of {total:,} bytes …]\n"
        head = file.read(size // 3)
        file.seek(total - (size - len(head) - len(gap.encode())))
        return _text(head) + gap + _text(file.read())


def _text(output: bytes) -> str:
    return _CONTROL.sub("", plain(output.decode(errors="replace")))


def lines(log: Path, checkpoint: Checkpoint) -> Iterator[str]:
    with log.open(encoding="utf-8", errors="replace") as file:
        while line := file.readline(LINE_CHARACTERS):
            checkpoint()
            yield line


def regular_file(tree: Path, path: str, size: int) -> bytes | None:
    """A file's bytes, unless it is too large, not a plain file, or leads out of the tree."""
    try:
        file = (tree / path).resolve()
        if file.is_relative_to(tree) and file.is_file() and file.stat().st_size <= size:
            return file.read_bytes()
    except (OSError, RuntimeError, ValueError):  # unreadable, a loop of links, a NUL
        pass
    return None


def source_text(tree: Path, path: str) -> str | None:
    source = regular_file(tree, path, SOURCE_BYTES)
    return None if source is None else source.decode("utf-8-sig", errors="replace")


def reports(tree: Path, patterns: Sequence[str], since_ns: int) -> Iterator[Report | UnreadReport]:
    """The reports written since `since_ns`. One that was checked in is not this build's."""
    room = REPORT_BYTES
    for path in sorted({path for pattern in patterns for path in _matches(tree, pattern)}):
        name = path.encode(errors="replace").decode()[:300]
        file = Path(os.path.realpath(tree / path))
        if not file.is_relative_to(tree):
            yield UnreadReport(name, "leads out of the tree")
            continue
        try:
            status = file.stat()
            if status.st_ctime_ns < since_ns:
                continue
            if not stat.S_ISREG(status.st_mode):
                yield UnreadReport(name, "is not a plain file")
            elif status.st_size > room:
                limit = REPORT_BYTES // MEGABYTE
                yield UnreadReport(name, f"is past the limit of {limit} MB for all reports")
            else:
                room -= status.st_size
                yield Report(name, file.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            continue  # a build that does not compile writes none
        except OSError as error:
            yield UnreadReport(name, f"cannot be opened ({error.strerror})")


def _matches(tree: Path, pattern: str) -> Iterator[str]:
    fixed, star, _ = pattern.partition("*")
    if "\0" in pattern:
        return
    if not star:
        yield pattern
        return
    top = tree / fixed.rpartition("/")[0]
    if not Path(os.path.realpath(top)).is_relative_to(tree):
        return
    for folder, folders, names in os.walk(top):
        place = Path(folder).relative_to(tree)
        if len(place.parts) >= REPORT_DEPTH:
            folders.clear()
        paths = (str(place / name) for name in names)
        yield from (path for path in paths if fnmatchcase(path, pattern.replace("**/", "*")))
