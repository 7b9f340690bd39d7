"""A change to one declaration, as a plain value."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from mikado.syntax.outline import Declaration, Language


class Kind(Enum):
    MOVED = auto()
    RENAMED = auto()
    REMOVED = auto()
    HIDDEN = auto()
    IMPORT_REMOVED = auto()
    LIBRARY_REPLACED = auto()

    PARAMETER_ADDED = auto()
    PARAMETER_REMOVED = auto()
    PARAMETERS_REPLACED = auto()
    PARAMETER_RENAMED = auto()
    PARAMETER_RETYPED = auto()
    PARAMETERS_REORDERED = auto()
    DEFAULT_REMOVED = auto()
    KEYWORD_ONLY = auto()

    MADE_ASYNC = auto()
    RESULT = auto()
    RAISES = auto()
    REFORMED = auto()  # such as a property that is now a method
    RECEIVER = auto()
    RETYPED = auto()
    MADE_OPTIONAL = auto()
    FROZEN = auto()
    BASE_REMOVED = auto()

    MEMBER_REQUIRED = auto()
    BASE_ADDED = auto()  # to an interface
    FIELD_ADDED = auto()
    FIELD_REMOVED = auto()  # one that had to be given
    VARIANT_ADDED = auto()
    ADDED = auto()
    BODY = auto()


GONE = {
    Kind.MOVED,
    Kind.RENAMED,
    Kind.REMOVED,
    Kind.FIELD_REMOVED,
    Kind.HIDDEN,
    Kind.IMPORT_REMOVED,
}
"""The name no longer works where it did."""

ARGUMENTS = {
    Kind.PARAMETER_ADDED,
    Kind.PARAMETER_REMOVED,
    Kind.PARAMETERS_REPLACED,
    Kind.PARAMETER_RENAMED,
    Kind.PARAMETER_RETYPED,
    Kind.PARAMETERS_REORDERED,
    Kind.DEFAULT_REMOVED,
    Kind.KEYWORD_ONLY,
    Kind.FIELD_ADDED,
}
"""Callers have to pass something else."""

TYPES = {
    Kind.PARAMETERS_REPLACED,
    Kind.PARAMETER_RETYPED,
    Kind.PARAMETERS_REORDERED,
    Kind.MADE_ASYNC,
    Kind.RESULT,
    Kind.RAISES,
    Kind.REFORMED,
    Kind.RECEIVER,
    Kind.RETYPED,
    Kind.MADE_OPTIONAL,
    Kind.FROZEN,
    Kind.BASE_REMOVED,
    Kind.VARIANT_ADDED,
}
"""Values go on flowing, so the errors may be far from any use."""


class Difference(NamedTuple):
    kind: Kind
    detail: str = ""  # the new place, parameters or type, if they fit a title


@dataclass(frozen=True, eq=False)
class Change:
    """For an addition or a removal, `old` and `new` are the same."""

    old: Declaration
    new: Declaration
    differences: tuple[Difference, ...]  # the first decides the plan

    @cached_property
    def kind(self) -> Kind:
        return self.differences[0].kind

    @property
    def detail(self) -> str:
        return self.differences[0].detail

    @cached_property
    def kinds(self) -> set[Kind]:
        return {difference.kind for difference in self.differences}


def lone(kind: Kind, declaration: Declaration, detail: str = "") -> Change:
    return Change(declaration, declaration, (Difference(kind, detail),))


def is_unexported(change: Change) -> bool:
    """Whether a new name says that it is private, as Go's small letter or an underscore does."""
    old, new = change.old.name, change.new.name
    if change.old.language is Language.GO:
        return old[0].isupper() and new[0].islower()
    return bool(change.old.owner) and new in (f"_{old}", f"__{old}", f"#{old}")
