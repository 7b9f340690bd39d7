"""Limits for sandboxes that have no cgroup: resource limits, and a count of the whole tree."""

import resource
from contextlib import suppress

import psutil

from worker.builds.sandbox import Limit
from worker.builds.settings import MEGABYTE, BuildSettings


def prlimit(settings: BuildSettings) -> list[str]:
    """RLIMIT_AS would stop Java and WebAssembly, which reserve far more than they use."""
    wanted = {
        "data": (resource.RLIMIT_DATA, settings.build_memory_mb * MEGABYTE),
        "nproc": (resource.RLIMIT_NPROC, settings.build_processes),
        "fsize": (resource.RLIMIT_FSIZE, settings.build_disk_mb * MEGABYTE),
        "core": (resource.RLIMIT_CORE, 0),
    }
    options = []
    for name, (kind, value) in wanted.items():
        hard = resource.getrlimit(kind)[1]
        options.append(f"--{name}={value if hard == resource.RLIM_INFINITY else min(value, hard)}")
    return ["prlimit", *options]


def descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def excess(processes: list[psutil.Process], settings: BuildSettings) -> Limit | None:
    """RLIMIT_DATA is per process and misses shared mappings, so memory is also added up."""
    allowed = settings.build_memory_mb * MEGABYTE
    threads = resident = 0
    for process in processes:
        with suppress(psutil.Error):
            threads += process.num_threads()
            resident += process.memory_info().rss
    if threads >= settings.build_processes - 1:
        return "processes"
    # Resident sizes count shared pages many times over, but the fair measure is slow.
    return "memory" if resident > allowed and sum(map(_share, processes)) > allowed else None


def _share(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        with suppress(psutil.AccessDenied, AttributeError):  # undumpable, or not on Linux
            return int(process.memory_full_info().pss)
        return int(process.memory_info().rss)
    return 0
