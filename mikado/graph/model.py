"""A graph as values, and the questions that the method asks of it."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from mikado.walks import postorder, preorder

GOAL = "goal"
SUFFIX = ".mikado.md"
UNDISCOVERED = "0000000"  # a new node's `discovered-by`, until its graph is committed

_NUMBERED = re.compile(r"[Nn]([0-9]{1,18})")


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    title: str
    done: bool = False
    parent: str | None = None
    children: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    discovered_by: str | None = None
    error: str | None = None
    line: int = 1


@dataclass(frozen=True, slots=True)
class Problem:
    line: int
    severity: Literal["error", "warning"]
    message: str


@dataclass(frozen=True)
class Graph:
    """What could be read from a file.

    Even an invalid graph answers every question: `nodes` always starts with the goal (untitled
    if the file has none), and every edge leads to a node that is there.
    """

    text: str = field(repr=False)
    nodes: dict[str, Node]
    problems: tuple[Problem, ...] = ()

    @cached_property
    def errors(self) -> tuple[Problem, ...]:
        return tuple(problem for problem in self.problems if problem.severity == "error")

    @property
    def valid(self) -> bool:
        return not self.errors

    @cached_property
    def done(self) -> frozenset[str]:
        return frozenset(node.id for node in self.nodes.values() if node.done)

    @cached_property
    def _by_lower_case(self) -> dict[str, str]:
        return {id.lower(): id for id in reversed(self.nodes)}

    def find(self, reference: str) -> str | None:
        """The id that a person means by `N1`, `n1` or `{N1}`."""
        name = reference.strip().removeprefix("{").removesuffix("}").strip()
        return name if name in self.nodes else self._by_lower_case.get(name.lower())

    def prerequisites(self, id: str) -> tuple[str, ...]:
        node = self.nodes[id]
        return tuple(dict.fromkeys(node.children + node.requires))

    def open_prerequisites(self, id: str) -> tuple[str, ...]:
        return tuple(other for other in self.prerequisites(id) if not self.nodes[other].done)

    def depends_on(self, a: str, b: str) -> bool:
        """Whether `b` must be done before `a`, directly or not."""
        return b in preorder(self.prerequisites(a), self.prerequisites)

    def subtree(self, id: str) -> tuple[str, ...]:
        """The node and all that is drawn under it, in file order."""
        return tuple(preorder([id], lambda above: self.nodes[above].children))

    def true_leaves(self) -> tuple[str, ...]:
        """The open nodes that wait for nothing. The goal is the last of them."""
        return tuple(
            id for id, node in self.nodes.items() if not (node.done or self.open_prerequisites(id))
        )

    def order(self) -> tuple[str, ...]:
        """Every node after its prerequisites, finishing one branch before starting the next."""
        return tuple(postorder([GOAL], self.prerequisites))

    def open_nodes(self) -> list[str]:
        """In that order, and without the goal."""
        return [id for id in self.order() if id != GOAL and id not in self.done]

    def fresh_ids(self) -> Iterator[str]:
        numbers = (int(match[1]) for id in self.nodes if (match := _NUMBERED.fullmatch(id)))
        ids = (f"N{number}" for number in itertools.count(max(numbers, default=0) + 1))
        return (id for id in ids if self.find(id) is None)
