"""A proposed node, and how to recognise it in a graph that has it already."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mikado.diagnostics.analysis import LONGEST_ERROR, SHOWN
from mikado.diagnostics.cause import Cause
from mikado.diagnostics.evidence import Error
from mikado.diagnostics.faults import classify
from mikado.diagnostics.paths import is_test_path
from mikado.diagnostics.phrases import Kind as Fault
from mikado.diagnostics.titles import LONGEST_TITLE, shorten
from mikado.diagnostics.values import Diagnostic
from mikado.walks import postorder, preorder

EXPAND, MIGRATE, IMPLEMENT, CLEAN_UP = "expand", "migrate", "implement", "clean up"

_MOST_NAMES = 6
_MARK = re.compile(rf" \(({EXPAND}|{MIGRATE}|{IMPLEMENT}|{CLEAN_UP})([^:()]*): ([^()]*)\)$")
_WORDED_BY_PEOPLE = {
    EXPAND: r"\b(?:accepts?|parameter|optional|beside|variant|overload)\b|^(?:move|extract) ",
    MIGRATE: r"^(?:pass|replace|import|use|switch|stop|call|await|migrate) ",
    IMPLEMENT: r"^implement ",
    CLEAN_UP: r"^(?:remove|drop|delete) ",
}


class Place(NamedTuple):
    path: str
    line: int | None = None
    in_tests: bool = False

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


class Mark(NamedTuple):
    """What a node is for. It ends the `parent-error`, which several nodes may otherwise share."""

    role: str
    names: frozenset[str]  # a parameter's ends in `=`
    part: str = ""  # such as "in tests", if the role has several nodes

    @staticmethod
    def of(role: str, names: Iterable[str], part: str = "") -> "Mark":
        words = sorted({word for name in names for word in re.findall(r"[\w$]+=?", name)})
        return Mark(role, frozenset(words[:_MOST_NAMES]), re.sub(r"[:()]", "", part))

    def __str__(self) -> str:
        return f"({f'{self.role} {self.part}'.strip()}: {' '.join(sorted(self.names))})"

    def is_in(self, title: str) -> bool:
        """Whether a title that someone else wrote asks for the same."""
        title = title.casefold()
        if self.role == MIGRATE and ("test" in title) != (self.part == "in tests"):
            return False
        names = [*self.names, *self.part.split()[-1:]] if self.role == IMPLEMENT else self.names
        is_named = all(name.rstrip("=").casefold() in title for name in names)
        return is_named and bool(re.search(_WORDED_BY_PEOPLE[self.role], title))


@dataclass(eq=False)
class Node:
    title: str
    reason: str  # an error, or what stands in for one
    mark: Mark | None = None
    places: Sequence[Place] = ()
    diagnostics: Sequence[Diagnostic] = ()  # the first few
    count: int = 0  # of errors
    cause: Cause | None = None  # by which a graph's node without a mark may record the same
    requires: list["Node"] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.retitle(self.title)

    def retitle(self, title: str) -> None:
        self.title = shorten(title, LONGEST_TITLE)

    @property
    def error(self) -> str:
        """One line, fit for a `parent-error`."""
        return f"{self.reason} {self.mark}" if self.mark else self.reason

    @property
    def is_clean_up(self) -> bool:
        return self.mark is not None and self.mark.role == CLEAN_UP

    def places_beside(self, shown: Iterable[Diagnostic]) -> list[Place]:
        """The first place in each file that those errors do not name."""
        named, firsts = {each.file for each in shown}, dict[str, Place]()
        for place in self.places:
            firsts.setdefault(place.path, place)
        return [place for path, place in firsts.items() if path not in named]

    def require(self, others: Iterable["Node"]) -> None:
        """Adds the edges that say something new and close no cycle."""
        for other in others:
            if not self.needs(other) and not other.needs(self):
                self.requires = [*(n for n in self.requires if not other.needs(n)), other]

    def needs(self, other: "Node") -> bool:
        return other in preorder([self], lambda node: node.requires)

    def matches(self, title: str, error: str) -> bool:
        """Whether a graph's node with this title and `parent-error` is this one."""
        is_titled_so = title.casefold().split() == self.title.casefold().split()
        if recorded := mark_of(error):
            return is_titled_so or self._is_marked(recorded)
        if self.mark and (is_titled_so or self.mark.is_in(title)):
            return True
        is_anticipated = classify(error[:1000]).kind is Fault.OTHER
        if is_anticipated and _created(title) == _created(self.title) != "":
            return True
        return self.cause is not None and self.cause.matches(title, error)

    def _is_marked(self, recorded: Mark) -> bool:
        role, names, part = recorded
        if self.mark:
            return (self.mark.role, self.mark.part) == (role, part) and self.mark.names <= names
        # Whoever tries to migrate too early finds that the expansion is missing.
        fault = self.cause.fault if self.cause else None
        if self.cause is None or fault is None or role != EXPAND:
            return False
        if fault.kind is Fault.TOO_MANY:
            return fault.name in names
        return self.cause.is_new and (
            fault.subject in names or {f"{fault.name}=", fault.owner} <= names
        )


def in_order(nodes: Iterable[Node]) -> list[Node]:
    """These and all that they require, each after its prerequisites."""
    return list(postorder(nodes, lambda node: node.requires))


def _created(title: str) -> str:
    asked = re.match(r"(?i:create|define|introduce) (?:an? |the )?`?(\w+)", title)
    return asked[1] if asked else ""


def mark_of(error: str) -> Mark | None:
    """The mark of a graph's node with this `parent-error`, if it is a step of some plan."""
    recorded = _MARK.search(error[-1000:])
    return recorded and Mark(recorded[1], frozenset(recorded[3].split()), recorded[2].strip())


def from_cause(cause: Cause) -> Node:
    places = [Place(path, None, is_test_path(path)) for path in cause.files]
    shown = [Place(d.file, d.line, is_test_path(d.file)) for d in cause.diagnostics if d.file]
    places = shown + [place for place in places if place.path not in {p.path for p in shown}]
    return Node(cause.title, cause.error, None, places, cause.diagnostics, cause.count, cause)


def with_evidence(title: str, mark: Mark, errors: Sequence[Error], places: Sequence[Place]) -> Node:
    """A node for errors, or for places that the build did not reach."""
    diagnostics = [error.diagnostic for error in errors]
    count = sum(each.count for each in diagnostics)
    return Node(title, reason(errors, places), mark, places, diagnostics[:SHOWN], count)


def reason(errors: Sequence[Error], places: Sequence[Place]) -> str:
    if errors:
        return shorten(str(errors[0].diagnostic), LONGEST_ERROR)
    return shorten(f"anticipated: the attempt also breaks {places[0]}", LONGEST_ERROR)
