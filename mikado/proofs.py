"""Commands that prove a goal: suggesting one, and knowing which files it consists of."""

import re
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath

from mikado.changes.change import Kind
from mikado.changes.detection import detect
from mikado.changes.versions import read_edits
from mikado.diagnostics.paths import is_test_path
from mikado.history import History, Sha

MAX_NAMES = 3

_SEARCHES = {"grep", "egrep", "fgrep", "rg", "git", "find", "ls", "test", "[", "cat", "wc"}
_RUNS_A_FILE = re.compile(r"(?:ba|da|z)?sh|python[\d.]*|node|tsx|ruby|perl")
_CONTRACTS = (".importlinter", "setup.cfg", "pyproject.toml")


def suggestion(history: History, before: Sha, after: Sha) -> str:
    """That no use is left of the top-level names that an attempt removes or renames."""
    diff = history.diff(history.code(before), history.code(after))
    edits = read_edits(diff, partial(history.text, after), history.outlines)
    changes = detect(edits, history.files(after))
    kept = {change.new.name for change in changes if change.kind is not Kind.REMOVED}
    gone = [
        change.old
        for change in changes
        if change.kind in (Kind.REMOVED, Kind.RENAMED) and not change.old.owner
        if change.old.name not in kept and re.fullmatch(r"\w{4,}", change.old.name)
    ]
    names = sorted({declaration.name for declaration in gone})
    if not 0 < len(names) <= MAX_NAMES:
        return ""
    suffixes = sorted({PurePosixPath(declaration.path).suffix for declaration in gone})
    places = {path.partition("/")[0] for path in history.search(before, names, suffixes)}
    words = [*(f"--include=*{suffix}" for suffix in suffixes), "|".join(names), "--"]
    return f"! grep -rnwE {shlex.join([*words, *sorted(places)])}" if places else ""


def altered(command: str, history: History, old: Sha, new: Sha) -> Sequence[str]:
    """The changed files that are the test itself, and not what it examines."""
    changed = history.changed(old, new)
    found = [path for path in _files_of(command) if path in changed]
    if "lint-imports" in command:
        contracts = (path for path in _CONTRACTS if path in changed)
        found += [
            p for p in contracts if _contracts(history, old, p) != _contracts(history, new, p)
        ]
    return found


def _files_of(command: str) -> Collection[str]:
    """The scripts and the tests that it runs."""
    files: set[str] = set()
    for part in re.split(r"[;&|()]", command):
        with suppress(ValueError):  # a quote that the split has cut in two
            words = [word.removeprefix("./").partition("::")[0] for word in shlex.split(part)]
            words = [word for word in words if word != "!" and not re.match(r"-|\w+=", word)]
            if words and words[0] not in _SEARCHES:
                scripts = words[:2] if _RUNS_A_FILE.fullmatch(words[0]) else words[:1]
                files.update(scripts, filter(is_test_path, words))
    return sorted(files)


def _contracts(history: History, tree: Sha, path: str) -> list[str]:
    sections = re.split(r"(?m)^(?=\[)", history.text(tree, path) or "")
    return [text.strip() for text in sections if "importlinter" in text.partition("\n")[0]]
