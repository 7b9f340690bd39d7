"""What a leased push asks for, and what git's account of a failed one means."""

import re
from dataclasses import dataclass
from typing import Literal

from mikado.history import Sha
from worker.faults import TryLater

_LOST_LEASE = re.compile(r"stale info|cannot lock ref|failed to (?:update|lock) ref|incorrect old")

Cause = Literal["workflow", "workflow_timeout", "queued", "signatures", "rules", "other"]


@dataclass(frozen=True)
class Update:
    ref: str
    new: Sha  # empty to delete it
    lease: Sha | None  # None: it must not exist


class Moved(Exception):
    """A ref was not where the bot had seen it. Nothing was pushed."""


class PushRefused(Exception):
    def __init__(self, cause: Cause, said: str) -> None:
        super().__init__(said)
        self.cause = cause

    @property
    def may_be_for_its_size(self) -> bool:
        """A repository may limit the refs in a push to two."""
        return self.cause in ("rules", "other") and "GH006" not in str(self)


def push_failure(output: str, errors: str) -> Exception:
    verdicts = [line.split("\t")[-1] for line in output.splitlines() if line.startswith("!")]
    remote = [line[7:].strip() for line in errors.splitlines() if line.startswith("remote:")]
    blamed = [line for line in verdicts if "(atomic " not in line]
    said = "\n".join(line for line in (*remote, *blamed) if line)
    if _LOST_LEASE.search(said):
        return Moved(said)
    if not said or "remote rejected" not in output:
        return TryLater(f"git push: {said or errors}")
    if "workflow" in said and "due to timeout" in said:
        return PushRefused("workflow_timeout", said)
    if re.search(r"added\s+to\s+a\s+merge\s+queue|queued\s+for\s+merging", said):
        return PushRefused("queued", said)
    if "workflow" in said and "permission" in said:
        return PushRefused("workflow", said)
    if "verified signatures" in said:
        return PushRefused("signatures", said)
    if re.search(r"Internal Server Error|unpacker error|\((?:failure|failed)\)", said):
        return TryLater(f"git push: {said}")
    return PushRefused("rules" if re.search(r"GH0(?:06|13)", said) else "other", said)
