"""Where a file mentions certain names, and how. The grammars differ here only in their words."""

import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from mikado.syntax.nodes import child, first_line, last_line, parts, text, type_name
from mikado.syntax.outline import Reference

_WORD = re.compile(rb"[A-Za-z_$#\x80-\xff][\w$\x80-\xff]*")
_MOST_OF_ONE_NAME = 300
_DECLARING = re.compile(
    r"(?:_definition|_declaration|_item|_spec|_signature|_declarator|_elem|_parameter|enum_\w+)$"
)
_IMPORTING = re.compile(r"import|^use_|_use_list|^export_specifier|^package_")
_QUALIFIED = {  # by the field that holds the qualifier
    "attribute": "object",
    "member_expression": "object",
    "nested_type_identifier": "module",
    "selector_expression": "operand",
    "qualified_type": "package",
    "field_expression": "value",
    "scoped_identifier": "path",
    "scoped_type_identifier": "path",
    "field_access": "object",
    "method_invocation": "object",
}
_CALLS = {"call", "call_expression", "new_expression", "object_creation_expression"}
_LITERALS = {"composite_literal", "struct_expression", "struct_pattern"}
_KEYS = {"keyword_argument", "pair", "keyed_element", "field_initializer", "field_pattern"}
_SHORTHANDS = {"shorthand_field_initializer", "object", "object_pattern"}
_INSPECTING = re.compile(
    r"(?i)instance|subclass|raises|throw|cast|patch|mock|spy|attr$|assert|expect|type"
)
_SPREADS = re.compile(r"splat|spread|variadic")


def references(root: Node, source: bytes, names: Collection[str]) -> Iterator[Reference]:
    """Looks each occurrence up in the tree, which is far quicker than walking all of it."""
    left = dict.fromkeys((name.encode(errors="replace") for name in names), _MOST_OF_ONE_NAME)
    for word in _WORD.finditer(source):
        if left.get(word[0]):
            left[word[0]] -= 1
            node = root.descendant_for_byte_range(*word.span())
            if node and (found := _reference(node, word[0].decode(errors="replace"))):
                yield found._replace(column=word.start() - source.rfind(b"\n", 0, word.start()) - 1)


def _reference(node: Node, name: str) -> Reference | None:
    line, parent = first_line(node), node.parent
    if parent is None:
        return None
    if node.type == "string_content":  # as in patch("shop.orders.charge")
        dotted = re.fullmatch(rf"(?:\w+\.)*(\w+)\.{re.escape(name)}(?:\.\w+)*", text(node))
        return Reference(name, line, line, dotted[1]) if dotted else None
    if "identifier" not in node.type or _is_declared(node, parent) or _is_imported(parent):
        return None
    if parent.type == "token_tree":
        return _in_macro(node, name)
    if key := _key(node, parent):
        return Reference(name, line, line, _built_with(key), is_key=True)
    qualifier = _qualifier(node, parent)
    receiver = _last_name(qualifier) if qualifier else ""
    call = _call(parent if qualifier else node, node)
    if call is None:
        return Reference(
            name, line, line, receiver, is_passed=_is_passed(parent if qualifier else node)
        )
    if call.type in _LITERALS:
        return Reference(name, line, last_line(call), receiver, is_called=True)
    given = parts(child(call, "arguments"))
    keywords = tuple(text(child(each, "name")) for each in given if each.type == "keyword_argument")
    is_countable = not any(_SPREADS.search(each.type) for each in given)
    return Reference(
        name,
        line,
        last_line(call),
        receiver,
        arguments=len(given) - len(keywords) if is_countable else None,
        keywords=keywords,
        is_called=True,
        is_discarded=_is_statement(call),
    )


def _is_declared(node: Node, parent: Node) -> bool:
    return bool(_DECLARING.search(parent.type)) and node in parent.children_by_field_name("name")


def _is_imported(parent: Node | None) -> bool:
    while parent and parent.type in ("dotted_name", "scoped_identifier"):
        parent = parent.parent
    return parent is not None and bool(_IMPORTING.search(parent.type))


def _in_macro(node: Node, name: str) -> Reference:
    """Rust leaves a macro's arguments as bare tokens."""
    before, after, line = node.prev_sibling, node.next_sibling, first_line(node)
    receiver = _last_name(before.prev_sibling) if before and text(before) in (".", "::") else ""
    if after and text(after).startswith("("):
        tokens = [each.type for each in after.children[1:-1]]
        count = tokens[:-1].count(",") + bool(tokens)
        arguments = None if {"|", "<"} & set(tokens) else count
        return Reference(name, line, last_line(after), receiver, arguments, is_called=True)
    return Reference(name, line, line, receiver)


def _key(node: Node, parent: Node) -> Node | None:
    if parent.type in _SHORTHANDS:
        return parent
    if parent.type == "literal_element" and parent.parent:
        node, parent = parent, parent.parent
    return parent if parent.type in _KEYS and parts(parent)[0] == node else None


def _built_with(key: Node) -> str:
    holder = key.parent
    for _ in range(3):
        if holder and (holder.type in _CALLS or holder.type in _LITERALS):
            return type_name(parts(holder)[0])
        holder = holder and holder.parent
    return ""


def _qualifier(node: Node, parent: Node) -> Node | None:
    if parent.type == "method_reference" or parent.type in _QUALIFIED:
        named = child(parent, _QUALIFIED.get(parent.type, "object"))
        qualifier = named if parent.type == "method_invocation" else named or parts(parent)[0]
        return None if qualifier == node else qualifier
    return None


def _last_name(node: Node | None) -> str:
    """`store` for `self.store`, `Store` for `Store(db)`, and `?` for what has no name."""
    while node and node.type in (*_CALLS, *_LITERALS, "generic_type"):
        node = parts(node)[0]
    if node and node.type == "method_invocation":
        node = child(node, "name")
    name = re.search(r"(?<![\w$])[\w$]+$", text(node)[-100:])
    return name[0] if name else "?"


def _call(callee: Node, name: Node) -> Node | None:
    for node in (callee, callee.parent):
        if node and node.type == "method_invocation" and child(node, "name") == name:
            return node
    parent = callee.parent
    if (
        parent
        and parent.type in ("generic_type", "generic_function")
        and parts(parent)[0] == callee
    ):
        callee, parent = parent, parent.parent
    is_call = parent and parent.type in _CALLS | _LITERALS and parts(parent)[0] == callee
    return parent if is_call else None


def _is_passed(value: Node) -> bool:
    holder = value.parent
    if holder is None or value.type == "method_reference":
        return holder is not None
    if holder.type in ("argument_list", "arguments"):
        call = holder.parent
        return (
            call is not None
            and call.type in _CALLS
            and not _INSPECTING.search(text(parts(call)[0]))
        )
    is_given = holder.type in ("assignment", "variable_declarator", "pair", "return_statement")
    return (is_given or holder.type.endswith("default_parameter")) and parts(holder)[-1] == value


def _is_statement(call: Node) -> bool:
    parent = call.parent
    return parent is not None and parent.type in ("expression_statement", "defer_statement")
