"""Java's declarations and imports."""

import re
from collections.abc import Iterator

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
from mikado.syntax.outline import Declaration, Form, Import, Parameter, Trait, anonymous

_CLASSES = {"class_declaration", "enum_declaration", "record_declaration"}
_INTERFACES = {"interface_declaration", "annotation_type_declaration"}


def declarations(root: Node) -> Iterator[Declaration]:
    yield from _members(root, owner="")
    for node in local(root, "class", {"class_declaration"}, {"method_declaration"}):
        yield from _type(node, "", frozenset())
    for node in local(root, "new", {"object_creation_expression"}, {"class_body"}):
        for body in parts(node, "class_body"):
            base = type_name(child(node, "type"))
            yield declare(node, anonymous(base), Form.IMPLEMENTATION, bases=(base,))
            yield from _members(body, anonymous(base))


def _members(body: Node | None, owner: str) -> Iterator[Declaration]:
    in_interface = body is not None and body.type == "interface_body"
    for node in parts(body):
        name, marks = field(node, "name"), _modifiers(node, in_interface)
        if node.type in _CLASSES or node.type in _INTERFACES:
            yield from _type(node, owner, marks)
        elif node.type in ("method_declaration", "constructor_declaration"):
            yield declare(
                node,
                name,
                Form.FUNCTION if child(node, "type") else Form.CONSTRUCTOR,
                owner=owner,
                type=field(node, "type"),
                parameters=tuple(_parameters(node)),
                raises=frozenset(names(t for each in parts(node, "throws") for t in parts(each))),
                traits=marks | traits(abstract=in_interface and not child(node, "body")),
            )
        elif node.type in ("field_declaration", "constant_declaration"):
            for each in node.children_by_field_name("declarator"):
                name, kind = field(each, "name"), field(node, "type")
                yield declare(node, name, Form.VALUE, owner=owner, type=kind, traits=marks)
        elif node.type == "enum_constant":
            yield declare(node, name, Form.VARIANT, owner=owner)
        elif node.type == "enum_body_declarations":
            yield from _members(node, owner)


def _type(node: Node, owner: str, marks: frozenset[Trait]) -> Iterator[Declaration]:
    name = field(node, "name")
    clauses = parts(node, "superclass", "super_interfaces", "extends_interfaces")
    kinds = {"type_identifier", "generic_type", "scoped_type_identifier"}
    yield declare(
        node,
        name,
        Form.CLASS if node.type in _CLASSES else Form.INTERFACE,
        owner=owner,
        bases=names(base for each in clauses for base in descendants(each, kinds, {"type_list"})),
        generics=len(parts(child(node, "type_parameters"))),
        traits=marks,
    )
    given = traits(required=True)
    for each in parts(child(node, "parameters")):  # a record's components
        kind = field(each, "type")
        yield declare(each, field(each, "name"), Form.VALUE, owner=name, type=kind, traits=given)
    yield from _members(child(node, "body"), name)


def _parameters(function: Node) -> Iterator[Parameter]:
    for node in parts(child(function, "parameters"), "formal_parameter", "spread_parameter"):
        if spread := re.search(r"(\S+?)\s*\.\.\.\s*(\w+)", text(node)):
            yield Parameter(spread[2], spread[1], optional=True, variadic=True)
        else:
            yield Parameter(field(node, "name"), field(node, "type"))


def _modifiers(node: Node, in_interface: bool) -> frozenset[Trait]:
    written = {word.type for each in parts(node, "modifiers") for word in each.children}
    return traits(
        private="private" in written,
        restricted=not (in_interface or written & {"public", "private"}),
        static="static" in written,
        abstract="abstract" in written,
        immutable="final" in written,
    )


def imports(root: Node) -> Iterator[Import]:
    for node in parts(root, "import_declaration"):
        path = "".join(map(text, parts(node, "scoped_identifier", "identifier")))
        module, _, name = (f"{path}.*" if parts(node, "asterisk") else path).rpartition(".")
        yield Import(module, name, name, first_line(node))
