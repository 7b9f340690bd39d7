"""The state as stored: `state.json` on a history of its own. See docs/state.md."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal, Self, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from typing_extensions import TypedDict

from mikado.history import Sha
from mikado.model import pending
from mikado.model.state import BranchState, Refactoring, State
from worker.git.objects import Objects
from worker.storage import format_1

VERSION = 2
FILE = "state.json"
Sign = Callable[[Sha], str]  # gives the trailer for a tree


class _Gate(TypedDict, total=False):
    """What the branch waits for, under its name."""

    goal: pending.AwaitingGoal
    build: pending.AwaitingBuild
    approval: pending.AwaitingApproval
    blocked: pending.Blocked
    level: pending.AwaitingLevel
    leaf: pending.AwaitingLeaf


class OwedComment(BaseModel):
    """A comment that must be on the pull request. Its key is in its marker."""

    key: str
    body: str


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[2] = 2
    refactoring: Refactoring
    branch: BranchState
    pending: Annotated[_Gate, Field(max_length=1)]
    handled: list[str] = []  # the commands that have changed the state
    handled_until: float = 0  # when the newest of them was posted
    outbox: list[OwedComment] = []  # what the latest change has to say
    marked_ready: bool = False

    @classmethod
    def of(cls, state: State, earlier: Self | None = None) -> Self:
        names = {kind: name for name, kind in get_type_hints(_Gate).items()}
        gate = {names[type(state.pending)]: state.pending} if type(state.pending) in names else {}
        parts = {"refactoring": state.refactoring, "branch": state.branch, "pending": gate}
        return cls.model_validate(dict(earlier or ()) | parts)

    @property
    def state(self) -> State:
        gate: list[Any] = list(self.pending.values())
        return State(self.refactoring, self.branch, *gate)


class _Versioned(BaseModel, extra="allow"):
    version: int


class Unreadable(Exception):
    """Why the state cannot be used, as the end of a sentence."""


def parse(source: bytes | None) -> Record:
    if source is None:
        raise Unreadable(f"it holds no {FILE}")
    try:
        stored = _Versioned.model_validate_json(source).model_dump()
        if (version := stored["version"]) > VERSION:
            raise Unreadable(
                f"a newer release of the bot wrote it (format {version}; this one reads {VERSION})"
            )
        return Record.model_validate(format_1.migrate(stored) if version == 1 else stored)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = ".".join(map(str, first["loc"])) or FILE
        raise Unreadable(f"it is corrupt ({place}: {first['msg']})") from invalid
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise Unreadable(f"it is corrupt ({FILE}: not format 1: {error!r})") from error


def read(objects: Objects, commit: Sha) -> Record:
    return parse(source_of(objects, commit))


def names_any(objects: Objects, commit: Sha, commits: Iterable[Sha]) -> bool:
    """Whether a stored state names one of them, even if it is one that cannot be used."""
    source = source_of(objects, commit) or b""
    return any(sha.encode() in source for sha in commits)


def source_of(objects: Objects, commit: Sha) -> bytes | None:
    return objects.read(commit, FILE) if objects.resolve(commit) else None


def write(objects: Objects, record: Record, parent: Sha | None, sign: Sign) -> Sha:
    subject = f"{record.refactoring.phase} at {record.branch.head}"
    return commit_of(objects, record, subject, parent, sign)


def commit_of(objects: Objects, of: BaseModel, subject: str, parent: Sha | None, sign: Sign) -> Sha:
    tree = objects.write(None, FILE, f"{of.model_dump_json(indent=1)}\n".encode())
    parents = [parent] if parent and objects.resolve(parent) else []
    return objects.new_commit(tree, parents, f"{subject}\n\n{sign(tree)}\n")
