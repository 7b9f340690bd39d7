"""A stage with builds that run until the test lets them end."""

import itertools
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support import shop
from tests.support.scene import PATIENCE, new_repository
from tests.support.stage import staged
from tests.support.waiting import eventually

FILES = {".github/mikado.yml": shop.CONFIG.replace("build: ", "build: sh hold && "), "hold": ""}
_numbers = itertools.count(1)


class Hold:
    """Files whose build waits for `release`. The sandbox sees the folder read-only."""

    def __init__(self, folder):
        self._gate = folder / f"gate-{next(_numbers)}"
        self.files = {"hold": f"""sh -c 'until [ -e "$0" ]; do sleep 0.2; done' {self._gate}\n"""}

    @property
    def process(self):
        """The id of the process that waits, while one does."""
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                if path.read_bytes().endswith(bytes(self._gate) + b"\0"):
                    return int(path.parent.name)
        return None

    def wait_until_running(self):
        return eventually(lambda: self.process)

    def wait_until_ended(self):
        eventually(lambda: not self.process)

    def release(self):
        self._gate.touch()


class Rig:
    def __init__(self, stage, folder):
        self.stage, self.folder = stage, folder
        self.github, self.launcher, self.redis = stage.github, stage.launcher, stage.redis
        self._holds, self._repositories = [], []

    def repository(self):
        self._repositories.append(new_repository(self.github, FILES))
        return self._repositories[-1]

    def open(self, repository=None, first=None):
        branch = f"work-{next(_numbers)}"
        return self.stage.open(
            repository=repository or self.repository(), branch=branch, first=first
        )

    def hold(self):
        self._holds.append(Hold(self.folder / "gates"))
        return self._holds[-1]

    def starting(self, repository=None, hold=None):
        """A pull request whose `start` waits for a build."""
        pr = self.open(repository, hold.files if hold else shop.module(f"m{next(_numbers)}"))
        pr.pull.comment(f"/mikado start {shop.GOAL}")
        return pr

    @property
    def workers(self):
        return [p for p in self.launcher.processes if p.running and not p.url]

    def replace_workers(self):
        """Kill them all, and start as many on the same data directories."""
        workers = self.workers
        for worker in workers:
            worker.kill()
        for number in range(len(workers)):
            self.launcher.worker({"MIKADO_DATA_DIR": str(self.folder / f"worker-{number}")})

    def sweeps(self, count):
        """Wait for that many sweeps to begin, and give the requests up to the last of them."""
        start = len(self.github.requests)

        def begun():
            seen = self.github.requests[start:]
            marks = [at for at, one in enumerate(seen) if one.path == "/app/installations"]
            return len(marks) >= count and seen[marks[0] : marks[count - 1] + 1]

        return self.github.wait(begun, PATIENCE)[:-1]

    def clear(self):
        """Leave nothing for the next test's sweeps."""
        self.github.faults.clear()
        while self._holds:
            self._holds.pop().release()
        while self._repositories:
            self._repositories.pop().uninstall()
        self.stage.close_scenes()


@contextmanager
def rigged(folder, **settings):
    (folder / "gates").mkdir()
    (folder / "gates").chmod(0o755)
    with staged(folder, sandbox_paths=folder / "gates", **settings) as stage:
        yield Rig(stage, folder)


def lent(rig):
    """For a fixture that gives one test a rig which others share."""
    before = {process: len(process.log) for process in rig.launcher.processes}
    yield rig
    print(*(process.log[before.get(process, 0) :] for process in rig.launcher.processes))
    rig.clear()
