"""The data directory: its layout, its locks and its budget.

    mirrors/<repository>.git
    locks/<repository>
    builds/<repository>/slots/<n>      a place to build in, held by one build at a time
    builds/<repository>/layers/<id>    what one run of setup made

Locks are `flock`s, which the kernel releases however their holder dies.
"""

import fcntl
import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from worker.builds.settings import MEGABYTE, BuildSettings

RESERVE = 4 * MEGABYTE  # with less than this free, a disk counts as full
EXCLUSIVE_OR_FAIL = fcntl.LOCK_EX | fcntl.LOCK_NB


@contextmanager
def locked(path: Path, how: int) -> Iterator[None]:
    """Lock a folder. With LOCK_NB, raises BlockingIOError if it is taken."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def in_use(settings: BuildSettings, repository_id: int) -> Iterator[None]:
    """Keep eviction away from a repository's mirror."""
    lock = settings.data_dir / "locks" / str(repository_id)
    lock.mkdir(parents=True, exist_ok=True)
    with locked(lock, fcntl.LOCK_SH):
        lock.touch()
        yield


def builds_folder(settings: BuildSettings, repository: int | str) -> Path:
    builds = settings.data_dir / "builds"
    builds.mkdir(mode=0o700, parents=True, exist_ok=True)
    return builds / str(repository)


def free_bytes(path: Path) -> int:
    disk = os.statvfs(path)
    out_of_inodes = disk.f_files > 0 and disk.f_favail < 16
    return 0 if out_of_inodes else disk.f_bavail * disk.f_frsize


def measuring(path: Path) -> subprocess.Popen[bytes]:
    """Start measuring a folder. `measured` gives the answer."""
    return subprocess.Popen(["du", "-sk", path], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def measured(process: subprocess.Popen[bytes]) -> int:
    return int(process.communicate()[0].partition(b"\t")[0] or 0) * 1024


def remove(paths: Iterable[str | Path]) -> None:
    """Remove whatever a build left: folders too deep for `shutil`, or with no permissions."""
    folders = []
    for path in paths:
        try:
            os.unlink(path)  # noqa: PTH108
        except FileNotFoundError:
            continue
        except (IsADirectoryError, PermissionError):
            folders.append(path)
    for start in range(0, len(folders), 200):
        batch = folders[start : start + 200]
        if subprocess.run(["rm", "-rf", *batch], stderr=subprocess.DEVNULL).returncode:
            subprocess.run(["chmod", "-R", "u+rwx", *batch], stderr=subprocess.DEVNULL)
            if subprocess.run(["rm", "-rf", *batch], stderr=subprocess.DEVNULL).returncode:
                raise OSError(0, "a folder of an earlier build cannot be removed")


def discard(folder: Path) -> None:
    """Remove a folder under a new name, so that no crash leaves half of it under the old one."""
    doomed = folder.with_name(folder.name.removesuffix(".evicted") + ".evicted")
    if doomed != folder:
        remove([doomed])
        folder.rename(doomed)
    remove([doomed])


def evict(settings: BuildSettings) -> None:
    """Remove what was used longest ago until the data directory fits its budget."""
    data = settings.data_dir
    if not data.is_dir():
        return
    for holder in ("mirrors", "builds/*/layers", "builds/*/slots/*"):
        remove(data.glob(f"{holder}/*.evicted"))
    units = [(slot / "root", slot) for slot in data.glob("builds/*/slots/*")]
    units += [(layer, layer) for layer in data.glob("builds/*/layers/*")]
    for mirror in data.glob("mirrors/*.git"):
        lock = data / "locks" / mirror.stem
        lock.mkdir(parents=True, exist_ok=True)
        units.append((mirror, lock))
    sized = []
    for folder, lock in units:
        with suppress(FileNotFoundError):
            sized.append((lock.stat().st_mtime, measured(measuring(folder)), folder, lock))
    used = sum(size for _, size, _, _ in sized)
    # On a disk smaller than the budget, or shared with others, free space runs out first.
    headroom = min(1024 * MEGABYTE, (used + free_bytes(data)) // 10) + RESERVE
    for _, size, folder, lock in sorted(sized):
        if used <= settings.disk_budget_mb * MEGABYTE and free_bytes(data) >= headroom:
            return
        with suppress(BlockingIOError, FileNotFoundError), locked(lock, EXCLUSIVE_OR_FAIL):
            discard(folder)
            used -= size
