"""Reading tree-sitter's nodes."""

import re
from collections.abc import Container, Iterable, Iterator
from typing import Any

from tree_sitter import Node

from mikado.syntax.outline import Declaration, Form, Trait

_LONGEST_TEXT = 20_000
_TYPE_ARGUMENTS = re.compile(r"(?<=\w)(?:::)?[<\[(].*", re.DOTALL)


def text(node: Node | None) -> str:
    return (node.text or b"")[:_LONGEST_TEXT].decode(errors="replace") if node else ""


def child(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def field(node: Node | None, name: str) -> str:
    """A child's text, on one line."""
    return " ".join(text(child(node, name)).split())


def parts(node: Node | None, *types: str) -> list[Node]:
    """The named children of those types, or all but comments."""
    children = node.named_children if node else []
    return [each for each in children if (each.type in types if types else not each.is_extra)]


def descendants(
    node: Node | None, types: Container[str], through: Container[str]
) -> Iterator[Node]:
    """The nodes of those types that can be reached through nodes of the others."""
    for each in parts(node):
        if each.type in types:
            yield each
        elif each.type in through:
            yield from descendants(each, types, through)


def local(
    root: Node, keyword: str, types: Container[str], scopes: Container[str]
) -> Iterator[Node]:
    """The nodes of those types that have that keyword, and lie within one of those scopes."""
    for word in re.finditer(rf"\b{keyword}\b".encode(), root.text or b""):
        start, end = (root.start_byte + at for at in word.span())
        token = root.descendant_for_byte_range(start, end)
        found = token.parent if token and not token.is_named else None
        if found and found.type in types:
            around = found.parent
            while around and around.type not in scopes:
                around = around.parent
            if around:
                yield found


def first_line(node: Node) -> int:
    return node.start_point[0] + 1


def last_line(node: Node) -> int:
    return node.end_point[0] + 1


def lines(node: Node) -> range:
    return range(first_line(node), last_line(node) + 1)


def type_name(node: Node | None) -> str:
    """`Store` for `*db.Store[T]` or `&'a mut db::Store<T>`."""
    names: list[str] = re.findall(r"[\w$]+", _TYPE_ARGUMENTS.sub("", text(node)))
    return names[-1] if names else ""


def traits(**conditions: object) -> frozenset[Trait]:
    return frozenset(Trait[name.rstrip("_").upper()] for name, holds in conditions.items() if holds)


def declare(node: Node, name: str, form: Form, **details: Any) -> Declaration:
    """A declaration that has yet to be told its path."""
    return Declaration(name, form, "", first_line(node), last_line(node), text(node), **details)


def names(nodes: Iterable[Node]) -> tuple[str, ...]:
    return tuple(filter(None, map(type_name, nodes)))
