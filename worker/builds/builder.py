"""Building commits. One Builder serves a whole process, from any number of threads."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from mikado.model.verdict import BuildResult, Plan
from worker.builds import disk
from worker.builds.checkout import Source
from worker.builds.errors import Cancelled, Checkpoint, Unbuildable, full_disk, worker_faults
from worker.builds.runner import Runner
from worker.builds.selection import Selection
from worker.builds.settings import BuildSettings
from worker.builds.slot import Slot, free_slot
from worker.builds.workspace import Workspace

ASK_EVERY = 0.1  # seconds between questions to `cancelled`, which may cost a round trip


class Builder:
    def __init__(self, settings: BuildSettings) -> None:
        self._settings = settings
        self._selection = Selection(settings)
        self._images: set[str | None] = set()  # those that it has been asked about

    def toolchain(self, image: str | None) -> str | None:
        """Names the tools that a build would use, as a result does. None if that is not known."""
        try:
            sandbox = self._selection.chosen()
            self._images.add(image)
            return f"{sandbox.name}:{sandbox.toolchain(image)}"
        except Unbuildable:
            return None

    def toolchains(self) -> set[str]:
        """What this worker would now use, for each image that it has met."""
        return set(filter(None, map(self.toolchain, self._images.copy())))

    def self_test(self) -> str | None:
        """What is wrong with the sandbox and how to fix it, or None."""
        if self._settings.sandbox == "off":
            return None
        try:
            self._selection.proven(None, lambda: None, again=True)
            fault = self._settings.setup_network and self._selection.network_fault()
        except Unbuildable as failure:
            return failure.result.reason
        return f"Builds run, but setup gets no network. {fault}" if fault else None

    def evict(self) -> None:
        """Clear up after killed workers, and bring the data directory within its budget."""
        with suppress(Unbuildable):
            self._selection.chosen().reap()
        disk.evict(self._settings)

    def build(
        self, source: Source, plan: Plan, cancelled: Callable[[], bool], *, fresh: bool = False
    ) -> BuildResult:
        """Raises Cancelled. Every other ending is a result. `fresh` runs setup again."""
        began = time.monotonic()
        try:
            for _ in range(2):  # setup may have passed over a moment's outage
                with self.workspace(source, plan, cancelled, fresh=fresh) as space, worker_faults():
                    result = space.build()
                if result.green or result.outcome == "limit" or not space.doubts_setup:
                    break
        except Unbuildable as failure:
            result = failure.result
        return replace(result, seconds=time.monotonic() - began)

    @contextmanager
    def workspace(
        self, source: Source, plan: Plan, cancelled: Callable[[], bool], *, fresh: bool = False
    ) -> Iterator[Workspace]:
        """The commit, checked out with its setup done. Raises Unbuildable or Cancelled."""
        settings, checkpoint = self._settings, _checkpoint(cancelled)
        checkpoint()
        with ExitStack() as held:
            with worker_faults():
                held.enter_context(disk.in_use(settings, source.repository_id))
                self._make_room()
                sandbox = self._selection.proven(plan.image, checkpoint)
                builds = disk.builds_folder(settings, source.repository_id)
                slot = Slot(held.enter_context(free_slot(builds)), sandbox.owner, checkpoint)
                held.callback(self._release_space, slot)
                toolchain = f"{sandbox.name}:{sandbox.prepare(slot.root, plan.image, checkpoint)}"
                self._images.add(plan.image)
                runner = Runner(settings, sandbox, slot.root, checkpoint, plan.env)
                workspace = Workspace(source, plan, slot, runner, toolchain, fresh=fresh)
            yield workspace

    def _make_room(self) -> None:
        if disk.free_bytes(self._settings.data_dir) < disk.RESERVE:
            disk.evict(self._settings)
            if disk.free_bytes(self._settings.data_dir) < disk.RESERVE:
                raise full_disk()

    def _release_space(self, slot: Slot) -> None:
        """A build that filled the disk must not leave it full for the rest of the bot."""
        with suppress(OSError):
            if disk.free_bytes(slot.path) < disk.RESERVE:
                disk.remove([slot.root])


def _checkpoint(cancelled: Callable[[], bool]) -> Checkpoint:
    ask_at = 0.0

    def checkpoint() -> None:
        nonlocal ask_at
        if time.monotonic() >= ask_at:
            if cancelled():
                raise Cancelled
            ask_at = time.monotonic() + ASK_EVERY

    return checkpoint
