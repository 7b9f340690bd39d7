"""What people can say. A node is named as they typed it."""

from typing import Literal

from mikado.model.value import Value


class Command(Value): ...


class Public(Command):
    """Anyone may say it."""


class Status(Public): ...


class Help(Public): ...


class Discard(Command): ...


class Retry(Command): ...


class Configure(Command): ...


class Explore(Command): ...


class Ship(Command): ...


class Tidy(Command): ...


class Stop(Command): ...


class Forget(Command): ...


class Start(Command):
    goal: str


class Reword(Command):
    goal: str


class Resume(Command):
    name: str = ""


class Import(Command):
    path: str = ""


class Approve(Command):
    numbers: tuple[int, ...] = ()


class Reject(Command):
    why: str = ""


class Level(Command):
    level: Literal[1, 2, 3]


class Prove(Command):
    test: str


class Use(Command):
    source: Literal["ci", "sandbox"]


class Try(Command):
    node: str


class Done(Command):
    node: str


class Reopen(Command):
    node: str


class Guide(Command):
    node: str


class Take(Command):
    node: str


class Replay(Command):
    node: str


class Drop(Command):
    node: str


class Add(Command):
    title: str
    parent: str
    whole: str  # the title, if what looks like a parent is none


class Rename(Command):
    node: str
    title: str


class Move(Command):
    node: str
    parent: str


class Link(Command):
    node: str
    required: str


class Unlink(Command):
    node: str
    required: str


GraphEdit = Add | Rename | Move | Drop | Link | Unlink
