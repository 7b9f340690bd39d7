"""What functions return, raise and yield. Code without types has no other signature."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tree_sitter import Node

from mikado.syntax.nodes import child, first_line, last_line, parts, type_name
from mikado.syntax.outline import UNKNOWN, Declaration, Trait

_KEYWORD = re.compile(rb"\b(?:return|raise|throw|yield)\b")
_FUNCTION = re.compile(r"function|lambda|^method_de|^constructor_de|^func_literal|^closure")
_SHAPES = {
    **dict.fromkeys(("list", "list_comprehension", "array"), "a list"),
    **dict.fromkeys(("dictionary", "dictionary_comprehension"), "a dict"),
    **dict.fromkeys(("set", "set_comprehension"), "a set"),
    **dict.fromkeys(("string", "template_string", "concatenated_string"), "a string"),
    **dict.fromkeys(("true", "false", "comparison_operator", "not_operator"), "a boolean"),
    **dict.fromkeys(("none", "null", "undefined"), "nothing"),
    "generator_expression": "a generator",
    "object": "an object",
}
_CONVERSIONS = {
    **{name: f"a {name}" for name in ("list", "dict", "set", "tuple", "frozenset", "float")},
    **dict.fromkeys(("iter", "map", "filter"), "an iterator"),
    **dict.fromkeys(("sorted", "split"), "a list"),
    **dict.fromkeys(("str", "decode", "join"), "a string"),
    **dict.fromkeys(("bytes", "encode"), "bytes"),
    "int": "an int",
}


def with_bodies(
    declarations: Iterable[Declaration], root: Node, source: bytes
) -> Iterator[Declaration]:
    exits: defaultdict[int, list[Node]] = defaultdict(list)  # by their function's last line
    for word in _KEYWORD.finditer(source):
        keyword = root.descendant_for_byte_range(*word.span())
        if keyword and not keyword.is_named and (function := _function_around(keyword)):
            exits[last_line(function)].append(keyword)
    for each in declarations:
        is_function = each.is_callable or Trait.COMPUTED in each.traits
        own = [word for word in exits[each.last] if first_line(word) >= each.first]
        yield _completed(each, own) if is_function and own else each


def _function_around(node: Node | None) -> Node | None:
    while node and not _FUNCTION.search(node.type):
        node = node.parent
    return node


def _completed(function: Declaration, keywords: list[Node]) -> Declaration:
    returns, raises, traits = set[str](), set(function.raises), set(function.traits)
    for keyword in keywords:
        value = keyword.next_named_sibling
        if keyword.type == "yield":
            traits.add(Trait.GENERATOR)
        elif keyword.type == "return":
            returns.update(_shapes(value))
        elif (raised := _called(value) or type_name(value))[:1].isupper():
            raises.add(raised)
    return replace(
        function, returns=frozenset(returns), raises=frozenset(raises), traits=frozenset(traits)
    )


def _shapes(value: Node | None) -> Iterator[str]:
    if value is None:
        yield "nothing"
    elif value.type in ("tuple", "expression_list"):
        yield f"a tuple of {len(parts(value))}"
    elif value.type == "parenthesized_expression":
        yield from _shapes(parts(value)[0])
    elif value.type in ("conditional_expression", "ternary_expression"):
        yield from _shapes(child(value, "consequence") or parts(value)[0])
        yield from _shapes(parts(value)[-1])
    elif (called := _called(value)).lstrip("_")[:1].isupper():
        yield called
    else:
        yield _SHAPES.get(value.type) or _CONVERSIONS.get(called, UNKNOWN)


def _called(value: Node | None) -> str:
    callee = child(value, "function") or child(value, "constructor") or child(value, "type")
    return type_name(child(callee, "attribute") or child(callee, "property") or callee)
