"""Running commands in one slot."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from worker.builds.disk import remove
from worker.builds.errors import Checkpoint
from worker.builds.sandbox import SCRIPT, Job, Limit, Sandbox
from worker.builds.script import STDIN, certificates, script
from worker.builds.settings import BuildSettings
from worker.builds.shell import strict
from worker.builds.slot import INBOX
from worker.builds.supervision import supervise


@dataclass(frozen=True)
class Access:
    """What a command is given, beyond the slot and the fixed environment."""

    network: bool = False
    stdin: bytes = b""
    variables: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Step:
    """How setup or the build went. Its output is in the runner's log."""

    failed: tuple[str, ...]
    limit: Limit | None
    began_ns: int  # by the clock that stamps files


def heading(command: str) -> str:
    """The line of a log that tells one command's output from the last one's."""
    return f"$ {' '.join(command.split())[:200]}\n"


@dataclass(frozen=True)
class Runner:
    settings: BuildSettings
    sandbox: Sandbox
    root: Path
    image: str | None
    checkpoint: Checkpoint

    @property
    def log(self) -> Path:
        return self.root / "log"

    def step(
        self, commands: Sequence[str], seconds: float, access: Access, *, keep_going: bool
    ) -> Step:
        """Run commands in order, within one time limit and into one log."""
        deadline = time.monotonic() + seconds
        failed = []
        limit = None
        with self.log.open("wb") as log:
            began_ns = self.log.stat().st_ctime_ns
            for command in commands:
                if len(commands) > 1:
                    log.write(b"\n" * bool(log.tell()) + heading(command).encode(errors="replace"))
                status, limit = self.run(strict(command), deadline - time.monotonic(), access, log)
                if status != 0 or limit:
                    failed.append(command)
                    if limit or not keep_going:
                        break
        return Step(tuple(failed), limit, began_ns)

    def run(
        self, command: str | Sequence[str], seconds: float, access: Access, log: BinaryIO
    ) -> tuple[int | None, Limit | None]:
        places = self.sandbox.places(self.root)
        variables, files = certificates(places) if access.network else ({}, {})
        files |= access.files
        files[STDIN] = access.stdin
        files[SCRIPT] = script(command, places, {**access.variables, **variables})
        inbox = self.root / INBOX
        try:
            for name, content in files.items():
                if name.startswith("/") or ".." in name.split("/"):
                    raise ValueError(f"{name!r} is not a path inside the inbox")
                (inbox / name).parent.mkdir(parents=True, exist_ok=True)
                (inbox / name).write_bytes(content)
            for path in (inbox, *inbox.rglob("*")):
                path.chmod(0o755)  # the sandbox's user may not be the worker's
            job = Job(self.root, self.image, access.network, seconds)
            return supervise(self.sandbox, job, log, self.settings, self.checkpoint)
        finally:
            remove([inbox])  # it may hold an agent's key, or a registry's
