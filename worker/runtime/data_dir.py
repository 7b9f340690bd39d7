"""Keeping the data directory, which holds private code and the App's key, from other users."""

import os
import stat
from pathlib import Path

_OTHERS = stat.S_IRWXG | stat.S_IRWXO
_HOLDING_CODE = ("mirrors", "builds")


def make_private(folder: Path) -> None:
    """One that is another user's, or shared as /tmp is, stays open around what we put in it."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not _close(folder):
        for name in _HOLDING_CODE:
            (folder / name).mkdir(mode=0o700, exist_ok=True)
            _close(folder / name)


def open_to_others(folder: Path) -> list[Path]:
    """The folders of code that other users can enter."""
    inside = [folder / name for name in _HOLDING_CODE if folder.stat().st_mode & _OTHERS]
    return [each for each in inside if each.is_dir() and each.stat().st_mode & _OTHERS]


def _close(folder: Path) -> bool:
    found = folder.stat()
    if found.st_uid != os.geteuid() or found.st_mode & stat.S_ISVTX:
        return False
    if found.st_mode & _OTHERS:
        folder.chmod(stat.S_IMODE(found.st_mode) & ~_OTHERS)
    return True
