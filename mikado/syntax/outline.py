"""A file's outline, as plain values. Lines are counted from 1."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import lru_cache
from typing import NamedTuple

UNKNOWN = "?"


class Language(StrEnum):
    PYTHON = auto()
    TYPESCRIPT = auto()  # and JavaScript
    GO = auto()
    RUST = auto()
    JAVA = auto()


_SUFFIXES = {
    Language.PYTHON: (".py", ".pyi"),
    Language.TYPESCRIPT: (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"),
    Language.GO: (".go",),
    Language.RUST: (".rs",),
    Language.JAVA: (".java",),
}


@lru_cache(maxsize=4096)
def language_of(path: str) -> Language | None:
    return next((language for language, ends in _SUFFIXES.items() if path.endswith(ends)), None)


def suffixes_of(language: Language) -> tuple[str, ...]:
    return _SUFFIXES[language]


class Form(StrEnum):
    CLASS = auto()  # or struct, record, enum
    INTERFACE = auto()  # or trait, protocol, object type
    ALIAS = auto()
    FUNCTION = auto()  # or method, or a field that holds one
    CONSTRUCTOR = auto()
    VALUE = auto()  # a variable, constant, field or property
    VARIANT = auto()
    IMPLEMENTATION = auto()  # an `impl` block, named after its type, or an anonymous class
    MODULE = auto()  # a whole file or folder
    IMPORT = auto()  # a name that a file has from elsewhere; `type` is the module


class Trait(StrEnum):
    ASYNC = auto()
    GENERATOR = auto()
    STATIC = auto()
    PRIVATE = auto()
    RESTRICTED = auto()  # to its package, crate or subclasses
    ABSTRACT = auto()  # implementers must have it
    REQUIRED = auto()  # a field that whoever builds its owner must give
    COMPUTED = auto()  # a property
    IMMUTABLE = auto()
    DEFAULT_EXPORT = auto()


class Parameter(NamedTuple):
    name: str
    type: str = ""
    optional: bool = False
    variadic: bool = False
    keyword_only: bool = False


@dataclass(frozen=True, eq=False)
class Declaration:
    name: str
    form: Form
    path: str
    first: int
    last: int
    text: str
    owner: str = ""
    type: str = ""  # of a value, of a function's result, or what an alias stands for
    parameters: tuple[Parameter, ...] = ()
    receiver: str = ""  # how a method takes its object, where it has a choice
    generics: int = 0  # the type parameters that have no default
    bases: tuple[str, ...] = ()  # what a type extends, implements or derives
    traits: frozenset[Trait] = frozenset()
    raises: frozenset[str] = frozenset()
    returns: frozenset[str] = frozenset()  # what the returned values evidently are, or UNKNOWN

    @property
    def is_type(self) -> bool:
        return self.form in (Form.CLASS, Form.INTERFACE, Form.ALIAS)

    @property
    def is_callable(self) -> bool:
        return self.form in (Form.FUNCTION, Form.CONSTRUCTOR)

    @property
    def used_as(self) -> str:
        """The name that its users write."""
        return self.owner if self.form is Form.CONSTRUCTOR else self.name

    @property
    def language(self) -> Language | None:
        return language_of(self.path)

    def holds(self, path: str, line: int | None) -> bool:
        return path == self.path and self.first <= (line or 0) <= self.last

    def __str__(self) -> str:
        if not self.owner or self.form is Form.CONSTRUCTOR:
            return self.used_as
        return f"{self.owner}{'::' if self.language is Language.RUST else '.'}{self.name}"


def anonymous(interface: str) -> str:
    """The one name for all implementers that have none."""
    return f"each anonymous {interface}"


class Import(NamedTuple):
    module: str  # as it is written
    name: str  # empty for the module itself, `*` for all that it has
    alias: str  # what the file calls it
    line: int
    statement: range = range(0)  # the lines of all of it


class Reference(NamedTuple):
    name: str
    line: int
    last: int  # where its call ends
    receiver: str = ""  # the last name before the dot; of a key, what is called or built
    arguments: int | None = None  # the positional ones, if it is called and they can be counted
    keywords: tuple[str, ...] = ()
    is_called: bool = False
    is_passed: bool = False  # it is handed on, for others to call
    is_key: bool = False  # it names an argument, or a field in a literal
    is_discarded: bool = False  # nothing uses the call's result
    column: int = 0  # in bytes


@dataclass(frozen=True)
class Outline:
    path: str
    declarations: tuple[Declaration, ...] = ()
    imports: tuple[Import, ...] = ()
    references: tuple[Reference, ...] = ()  # only to the names that were asked for
    unparsed: tuple[range, ...] = ()  # lines that the grammar could not follow
    tests: tuple[range, ...] = ()  # lines of tests that live beside the code

    def around(self, line: int | None) -> Declaration | None:
        """The innermost declaration with that line."""
        holding = (each for each in self.declarations if each.holds(self.path, line))
        return min(holding, key=lambda each: (each.last - each.first, not each.owner), default=None)


class Source(NamedTuple):
    path: str
    text: str
    names: frozenset[str]  # whose references are wanted
    with_bodies: bool = False  # whether to tell what each function returns and raises


Parse = Callable[[Sequence[Source]], Sequence[Outline | None]]
