"""The ways in which a build ends without a verdict on the code."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mikado.model.verdict import BuildResult

Checkpoint = Callable[[], None]
"""Called often during long work. Raises `Cancelled` once the work is no longer wanted."""


class Cancelled(Exception):
    """The caller no longer wants the result. Nothing of the build is still running."""


class Unbuildable(Exception):
    """No build can run: setup failed, a limit was passed, or the worker is at fault."""

    def __init__(self, result: BuildResult) -> None:
        super().__init__(result.reason)
        self.result = result


def unavailable(reason: str) -> Unbuildable:
    return Unbuildable(BuildResult("unavailable", reason))


def full_disk() -> Unbuildable:
    return unavailable(
        "The worker's disk is full. Ask the operator to free space or to lower "
        "MIKADO_DISK_BUDGET_MB, then retry."
    )


@contextmanager
def worker_faults() -> Iterator[None]:
    """Keep a fault of the worker's own machine from ever passing for a verdict."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise full_disk() from error
        raise unavailable(
            f"The worker could not build: {error.strerror or type(error).__name__}. Retry, and "
            "if it happens again ask the operator to run `mikado-bot doctor`."
        ) from error
