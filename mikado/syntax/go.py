"""Go's declarations and imports."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from mikado.syntax.nodes import (
    child,
    declare,
    descendants,
    field,
    first_line,
    names,
    parts,
    text,
    traits,
    type_name,
)
from mikado.syntax.outline import Declaration, Form, Import, Parameter

_GROUPS = {"type_declaration", "var_declaration", "var_spec_list", "const_declaration"}
_TYPES = {"type_spec", "type_alias"}
_FUNCTIONS = {"function_declaration", "method_declaration"}


def declarations(root: Node) -> Iterator[Declaration]:
    for node in descendants(root, {*_TYPES, *_FUNCTIONS, "var_spec", "const_spec"}, _GROUPS):
        if node.type in _TYPES:
            yield from _type(node)
        elif node.type in _FUNCTIONS:
            receiver = next((child(each, "type") for each in parts(child(node, "receiver"))), None)
            yield _function(node, node, field(node, "name"), type_name(receiver), text(receiver))
        else:
            yield from _values(node, owner="")


def _type(node: Node) -> Iterator[Declaration]:
    name, body = field(node, "name"), child(node, "type")
    generics = len(parts(child(node, "type_parameters")))
    if body and body.type == "struct_type":
        fields = list(descendants(body, {"field_declaration"}, {"field_declaration_list"}))
        embedded = (child(each, "type") or each for each in fields if not child(each, "name"))
        yield declare(node, name, Form.CLASS, bases=names(embedded), generics=generics)
        for each in fields:
            yield from _values(each, name)
    elif body and body.type == "interface_type":
        bases = names(parts(body, "type_elem"))
        yield declare(node, name, Form.INTERFACE, bases=bases, generics=generics)
        for each in parts(body, "method_elem"):
            yield _function(each, each, field(each, "name"), name)
    else:
        yield declare(node, name, Form.ALIAS, type=field(node, "type"), generics=generics)


def _values(node: Node, owner: str) -> Iterator[Declaration]:
    kind = child(node, "type")
    for name in map(text, node.children_by_field_name("name")):
        if name in ("_", ","):
            continue
        if kind and kind.type == "function_type":
            yield _function(node, kind, name, owner)
        else:
            yield declare(node, name, Form.VALUE, owner=owner, type=field(node, "type"))


def _function(
    node: Node, signature: Node, name: str, owner: str, receiver: str = ""
) -> Declaration:
    result = child(signature, "result")
    if result and result.type == "parameter_list":
        results = [each.type for each in _parameters(result)]
    else:
        results = [field(signature, "result")]
    return declare(
        node,
        name,
        Form.FUNCTION,
        owner=owner,
        type=f"({', '.join(results)})" if len(results) > 1 else "".join(results),
        parameters=tuple(_parameters(child(signature, "parameters"))),
        receiver="a pointer receiver" if receiver.startswith("*") else "",
        traits=traits(abstract=node.type == "method_elem"),
    )


def _parameters(listed: Node | None) -> Iterator[Parameter]:
    for node in parts(listed):
        variadic = node.type.startswith("variadic")
        for name in list(map(text, node.children_by_field_name("name"))) or [""]:
            yield Parameter(name, field(node, "type"), variadic, variadic)


def imports(root: Node) -> Iterator[Import]:
    for node in descendants(root, {"import_spec"}, {"import_declaration", "import_spec_list"}):
        module, alias = field(node, "path")[1:-1], field(node, "name")
        usual = re.sub(r"[/.]v\d+$", "", module).rpartition("/")[2]
        yield Import(module, "*" * (alias == "."), alias or usual, first_line(node))
