"""What the worker says by itself, when GitHub, its state or its machine fails it."""

from enum import auto

from mikado.model.messages import Plain, Problem, Reply
from mikado.model.state import Refactoring
from worker.git.pushes import PushRefused


class Failure(Plain):
    STATE_UNSIGNED = auto()
    BUG = auto()


class PushWasRefused(Problem):
    refused: PushRefused
    asked: bool = True


class StateAdopted(Reply):
    by: str
    state: Refactoring


class GithubDenies(Problem):
    said: str


class WorkerFails(Problem):
    disk_is_full: bool
