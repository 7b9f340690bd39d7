"""Rust's declarations and imports."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from mikado.syntax.nodes import (
    child,
    declare,
    descendants,
    field,
    first_line,
    local,
    names,
    parts,
    text,
    traits,
    type_name,
)
from mikado.syntax.outline import Declaration, Form, Import, Parameter, Trait

_VALUES = {"const_item", "static_item"}
_ALIASES = {"type_item", "associated_type"}


def declarations(root: Node) -> Iterator[Declaration]:
    yield from _items(root, owner="")
    for node in local(root, "impl", {"impl_item"}, {"function_item"}):
        yield from _implementation(node)


def _items(body: Node | None, owner: str, *, in_trait: bool = False) -> Iterator[Declaration]:
    for node in parts(body):
        name = field(node, "name")
        marks = frozenset[Trait]() if in_trait else _visibility(node)
        if node.type in ("function_item", "function_signature_item"):
            function = _function(node, owner)
            yield replace(function, traits=function.traits | marks)
        elif node.type in _VALUES or node.type in _ALIASES:
            marks |= traits(abstract=in_trait and "=" not in text(node))
            form = Form.VALUE if node.type in _VALUES else Form.ALIAS
            yield declare(node, name, form, owner=owner, type=field(node, "type"), traits=marks)
        elif node.type in ("struct_item", "enum_item", "union_item"):
            yield from _data(node, name)
        elif node.type == "trait_item":
            bases, generics = names(parts(child(node, "bounds"))), _generics(node)
            yield declare(node, name, Form.INTERFACE, bases=bases, generics=generics, traits=marks)
            yield from _items(child(node, "body"), name, in_trait=True)
        elif node.type == "impl_item":
            yield from _implementation(node)
        elif node.type == "macro_definition":
            yield declare(node, name, Form.FUNCTION)
        elif node.type == "mod_item":
            yield from _items(child(node, "body"), owner="")


def _implementation(node: Node) -> Iterator[Declaration]:
    target = type_name(child(node, "type")) or field(node, "type")
    trait = type_name(child(node, "trait"))
    yield declare(node, target, Form.IMPLEMENTATION, bases=(trait,) if trait else ())
    yield from _items(child(node, "body"), target, in_trait=bool(trait))


def _data(node: Node, name: str) -> Iterator[Declaration]:
    body = child(node, "body")
    is_tuple = body is not None and body.type == "ordered_field_declaration_list"
    yield declare(
        node,
        name,
        Form.CLASS,
        type=field(node, "body") if is_tuple else "",
        bases=tuple(_derived(node)),
        generics=_generics(node),
        traits=_visibility(node),
    )
    for each in parts(body, "field_declaration"):
        marks, kind = _visibility(each) | {Trait.REQUIRED}, field(each, "type")
        yield declare(each, field(each, "name"), Form.VALUE, owner=name, type=kind, traits=marks)
    for each in parts(body, "enum_variant"):
        yield declare(each, field(each, "name"), Form.VARIANT, owner=name, type=field(each, "body"))


def _derived(node: Node) -> Iterator[str]:
    before = node.prev_named_sibling
    while before and (before.type == "attribute_item" or before.is_extra):
        if derived := re.match(r"#\[derive\((.*)\)", text(before), re.DOTALL):
            yield from re.findall(r"(\w+)\s*(?:,|$)", derived[1])
        before = before.prev_named_sibling


def _function(node: Node, owner: str) -> Declaration:
    listed = child(node, "parameters")
    receiver = re.sub(r"'\w+ |^mut ", "", "".join(map(text, parts(listed, "self_parameter"))))
    return declare(
        node,
        field(node, "name"),
        Form.FUNCTION,
        owner=owner,
        type=field(node, "return_type"),
        parameters=tuple(
            Parameter(field(each, "pattern"), field(each, "type"))
            for each in parts(listed, "parameter")
            if field(each, "pattern") != "self"
        ),
        receiver=receiver,
        traits=traits(
            async_=any("async" in text(each) for each in parts(node, "function_modifiers")),
            abstract=node.type == "function_signature_item",
            static=owner and not receiver,
        ),
    )


def _visibility(node: Node) -> frozenset[Trait]:
    written = "".join(map(text, parts(node, "visibility_modifier")))
    return traits(private=not written, restricted="(" in written)


def _generics(node: Node) -> int:
    return sum("=" not in text(each) for each in parts(child(node, "type_parameters")))


def imports(root: Node) -> Iterator[Import]:
    nested = {"mod_item", "impl_item", "declaration_list", "function_item", "block"}
    for node in descendants(root, {"use_declaration"}, nested):
        yield from _uses(child(node, "argument"), prefix=[])
    for node in parts(root, "mod_item"):
        if not child(node, "body"):
            name = field(node, "name")
            yield Import(f"self::{name}", "", name, first_line(node))


def _uses(node: Node | None, prefix: list[str]) -> Iterator[Import]:
    if node is None:
        return
    if node.type in ("use_list", "scoped_use_list"):
        path = [*prefix, *re.findall(r"\w+", field(node, "path"))]
        for each in parts(child(node, "list") or node):
            yield from _uses(each, path)
        return
    written = field(node, "path") if node.type == "use_as_clause" else text(node)
    path = [*prefix, *re.findall(r"\w+|\*", written)]
    *module, name = path[:-1] if prefix and path[-1] == "self" else path or [""]
    alias = field(node, "alias") or name
    yield Import("::".join(module) or name, name if module else "", alias, first_line(node))
