"""Keeping the data directory, which holds private code and the App's key, from other users."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from worker.builds.settings import ENV_FILE

_OTHERS = stat.S_IRWXG | stat.S_IRWXO
_HOLDING_CODE = ("mirrors", "builds")
_USUAL = (*_HOLDING_CODE, "locks", "lost+found")


def make_private(folder: Path) -> None:
    """A folder that is not the bot's alone, such as /srv, stays open around what we put in it."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not folder.stat().st_mode & _OTHERS:
        return
    if _is_ours_alone(folder):
        _close(folder)
        return
    for name in _HOLDING_CODE:
        (folder / name).mkdir(mode=0o700, exist_ok=True)
    for name in (*_HOLDING_CODE, ENV_FILE):
        with suppress(OSError):  # `doctor` names what stays open
            _close(folder / name)


def open_to_others(folder: Path) -> list[Path]:
    """The folders of code that other users can enter."""
    inside = [folder / name for name in _HOLDING_CODE if folder.stat().st_mode & _OTHERS]
    return [each for each in inside if each.is_dir() and each.stat().st_mode & _OTHERS]


def _is_ours_alone(folder: Path) -> bool:
    found = folder.stat()
    if found.st_uid != os.geteuid() or found.st_mode & stat.S_ISVTX:
        return False
    folders = (each.name for each in folder.iterdir() if each.is_dir())
    return all(name in _USUAL or name.startswith(".") for name in folders)


def _close(path: Path) -> None:
    if (mode := stat.S_IMODE(path.stat().st_mode)) & _OTHERS:
        path.chmod(mode & ~_OTHERS)
