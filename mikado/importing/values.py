"""A plan, whatever its notation was."""

from dataclasses import dataclass

from mikado.graph.wording import one_line


class PlanRefused(Exception):
    """Says why, and what to do instead."""


@dataclass(frozen=True)
class Item:
    line: int
    title: str
    done: bool = False
    parent: int | None = None  # the index of an earlier item, or else the goal
    requires: tuple[int, ...] = ()


@dataclass(frozen=True, order=True)
class Remark:
    """Lines that are not in the graph, or not as they were written."""

    first: int
    last: int
    text: str  # of the first
    reason: str

    @staticmethod
    def on(line: int, text: str, reason: str) -> "Remark":
        return Remark(line, line, one_line(text, 60), reason)

    @property
    def lines(self) -> str:
        return f"{self.first}" if self.first == self.last else f"{self.first}-{self.last}"


@dataclass(frozen=True)
class Outline:
    items: tuple[Item, ...]
    goal: Item | None = None  # if the plan calls something its goal
    remarks: tuple[Remark, ...] = ()
    assumption: str = ""  # what was taken for granted, as a sentence
