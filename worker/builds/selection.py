"""Choosing a sandbox, and proving that it confines before anything is built in it."""

import io
import os
import shlex
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from worker.builds.bubblewrap import Bubblewrap
from worker.builds.disk import builds_folder
from worker.builds.errors import Checkpoint, Unbuildable, full_disk, unavailable, worker_faults
from worker.builds.runner import Access, Runner
from worker.builds.sandbox import SELF_TEST, Sandbox
from worker.builds.settings import BuildSettings
from worker.builds.slot import HOME, TMP, TREE, Slot, free_slot
from worker.builds.unconfined import Unconfined

OFF = "This installation has no sandbox (MIKADO_SANDBOX=off), so only CI can give verdicts."
FIXES = {
    "bubblewrap": "It needs Linux, bubblewrap 0.8 or newer, util-linux and unprivileged user "
    "namespaces; inside Docker use MIKADO_SANDBOX=container.",
    "container": "It needs a Docker API at DOCKER_HOST, whose containers can write to the data "
    "directory (see MIKADO_HOST_DATA_DIR).",
    "none": "It needs `sh` and a writable MIKADO_DATA_DIR.",
}
APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
APPARMOR_FIX = (
    "That is how AppArmor refuses user namespaces, which Ubuntu 24.04 and later restrict. Allow "
    "them for bubblewrap alone: `echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap "
    "flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r "
    "/etc/apparmor.d/bwrap`."
)
CONFINED = """
test ! -e {canary} || echo "it shows the data directory"
test "$(id -u)" != 0 || echo "it runs as root"
grep -q '^CapEff:[[:space:]]*0*$' /proc/self/status || echo "it keeps capabilities"
! grep -qv -e ^Iface -e ^lo /proc/net/route || echo "it has a network"
"""


class Selection:
    """Remembers a sandbox that passed. One that failed is tried again, as it may be mended."""

    def __init__(self, settings: BuildSettings) -> None:
        self._settings = settings
        self._chosen: Sandbox | None = None
        self._proven = False
        self._lock = threading.Lock()

    def chosen(self) -> Sandbox:
        with self._lock:
            if self._chosen is None:
                asked = self._settings.sandbox
                self._chosen = self._automatic() if asked == "auto" else self._open(asked)
            return self._chosen

    def proven(self, image: str | None, checkpoint: Checkpoint, *, again: bool = False) -> Sandbox:
        sandbox = self.chosen()
        if again or not self._proven:
            self._prove(sandbox, image, checkpoint)
        return sandbox

    def network_fault(self) -> str:
        """Why setup would have no network, if so. Nothing is sent anywhere."""
        sandbox = self.chosen()
        with worker_faults(), self._runner(sandbox, None, lambda: None) as runner:
            return runner.run("true", 60, Access(network=True), io.BytesIO()).network_fault

    def _automatic(self) -> Sandbox:
        try:
            sandbox = self._open("bubblewrap")
            self._prove(sandbox, None, lambda: None)
        except Unbuildable as first:
            try:
                sandbox = self._open("container")
                sandbox.reap()  # fails unless an engine answers
            except Unbuildable as second:
                raise unavailable(f"No sandbox works on this worker. {first} {second}") from None
        return sandbox

    def _open(self, name: str) -> Sandbox:
        if name == "off":
            raise unavailable(OFF)
        if name == "none":
            return Unconfined(self._settings)
        if name == "container":
            from worker.builds.container import Containers  # the docker package is slow to import

            return Containers(self._settings)
        if sys.platform != "linux":
            raise unavailable("bubblewrap runs only on Linux.")
        return Bubblewrap(self._settings)

    def _prove(self, sandbox: Sandbox, image: str | None, checkpoint: Checkpoint) -> None:
        self._proven = False
        try:
            with worker_faults():
                self._probe(sandbox, image, checkpoint)
        except Unbuildable as failure:
            if failure.result.outcome != "unavailable" or failure.args == full_disk().args:
                raise
            restricted = sandbox.name == "bubblewrap" and _is_apparmor(str(failure))
            fix = APPARMOR_FIX if restricted else FIXES[sandbox.name]
            raise unavailable(
                f"The {sandbox.name} sandbox failed its self-test. {failure} {fix}"
            ) from failure
        self._proven = True

    @contextmanager
    def _runner(
        self, sandbox: Sandbox, image: str | None, checkpoint: Checkpoint
    ) -> Iterator[Runner]:
        with free_slot(builds_folder(self._settings, SELF_TEST)) as path:
            slot = Slot(path, sandbox.owner, checkpoint)
            slot.clear({}, {TREE, HOME, TMP})
            sandbox.prepare(slot.root, image, checkpoint)
            yield Runner(self._settings, sandbox, slot.root, checkpoint)

    def _probe(self, sandbox: Sandbox, image: str | None, checkpoint: Checkpoint) -> None:
        with self._runner(sandbox, image, checkpoint) as runner:
            canary = runner.root.parent / "canary"
            canary.touch()
            proof = uuid.uuid4().hex
            checks = "" if sandbox.name == "none" else CONFINED
            probe = checks.format(canary=shlex.quote(os.fspath(canary))) + f": > {proof}"
            output = io.BytesIO()
            runner.run(probe, 60, Access(), output)
            faults = output.getvalue().decode(errors="replace").splitlines()
            if not (runner.root / TREE / proof).exists():
                faults.append("what it writes does not reach the worker")
            if faults:
                raise unavailable(f"Found: {'; '.join(faults)[:300]}.")


def _is_apparmor(failure: str) -> bool:
    """It lets the namespace be made, and then denies every right inside it."""
    if "uid map: Permission denied" in failure or "RTM_NEWADDR: Operation not permitted" in failure:
        return True
    with suppress(OSError):
        denied = "permission" in failure.lower() or "not permitted" in failure
        return denied and APPARMOR.read_text().strip() == "1"
    return False
