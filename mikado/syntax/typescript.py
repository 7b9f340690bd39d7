"""TypeScript's and JavaScript's declarations and imports."""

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
    lines,
    local,
    names,
    parts,
    text,
    traits,
    type_name,
)
from mikado.syntax.outline import Declaration, Form, Import, Parameter, Trait

_CLASSES = {"class_declaration", "abstract_class_declaration", "class"}
_FUNCTIONS = {"function_declaration", "generator_function_declaration", "function_signature"}
_FUNCTION_VALUES = {"arrow_function", "function_expression", "generator_function", "function_type"}
_METHODS = {"method_definition", "method_signature", "abstract_method_signature"}
_FIELDS = {"public_field_definition", "property_signature", "pair"}
_WRAPPERS = {
    *("ambient_declaration", "expression_statement", "internal_module", "statement_block"),
    *("lexical_declaration", "variable_declaration"),
}
_ASSIGNED = re.compile(r"(?:(?:module\.)?exports|(?P<owner>[\w$]+)\.prototype)\.(?P<name>[\w$]+)")


def declarations(root: Node) -> Iterator[Declaration]:
    listed = {
        field(each, "name")
        for each in descendants(root, {"export_specifier"}, {"export_statement", "export_clause"})
    }
    for node in parts(root):
        is_default = text(node).startswith("export default")
        for each in _statement(node):
            if not each.owner:
                is_exported = node.type == "export_statement" or each.name in listed
                marks = traits(default_export=is_default, private=not is_exported)
                each = replace(each, traits=each.traits | marks)
            yield each
    for node in local(root, "class", _CLASSES, {"arguments", *_FUNCTIONS, *_FUNCTION_VALUES}):
        yield from _type(node, field(node, "name")) if child(node, "name") else ()


def _statement(node: Node) -> Iterator[Declaration]:
    name = field(node, "name")
    if node.type in _WRAPPERS or node.type == "export_statement":
        for each in parts(node):
            yield from _statement(each)
    elif node.type in _CLASSES or node.type == "interface_declaration":
        yield from _type(node, name or "default")
    elif node.type in _FUNCTIONS or node.type in _FUNCTION_VALUES:
        yield _function(node, node, name or "default", owner="")
    elif node.type == "type_alias_declaration":
        yield from _alias(node, name)
    elif node.type == "enum_declaration":
        yield declare(node, name, Form.CLASS)
        for each in parts(child(node, "body")):
            yield declare(each, field(each, "name") or text(each), Form.VARIANT, owner=name)
    elif node.type == "variable_declarator" and re.fullmatch(r"[\w$]+", name):
        if not _required_module(node):
            yield _value(node, name, owner="")
            yield from _members(_object(child(node, "value")), name)
    elif assigned := _ASSIGNED.fullmatch(field(node, "left")):
        yield _value(node, assigned["name"], assigned["owner"] or "")


def _type(node: Node, name: str) -> Iterator[Declaration]:
    clauses = {"class_heritage", "extends_clause", "implements_clause", "extends_type_clause"}
    kinds = {"identifier", "type_identifier", "generic_type", "member_expression"}
    heritage = [each for each in parts(node) if each.type in clauses]
    yield declare(
        node,
        name,
        Form.CLASS if node.type in _CLASSES else Form.INTERFACE,
        bases=names(base for each in heritage for base in descendants(each, kinds, clauses)),
        generics=_generics(node),
        traits=traits(abstract=node.type.startswith("abstract")),
    )
    yield from _members(child(node, "body"), name)


def _alias(node: Node, name: str) -> Iterator[Declaration]:
    through = {"intersection_type", "parenthesized_type"}
    if objects := list(descendants(node, {"object_type"}, through)):
        joined = parts(child(node, "value"), "type_identifier", "generic_type")
        yield declare(node, name, Form.INTERFACE, bases=names(joined), generics=_generics(node))
        for each in objects:
            yield from _members(each, name)
    else:
        yield declare(node, name, Form.ALIAS, type=field(node, "value"), generics=_generics(node))


def _object(value: Node | None) -> Node | None:
    while value and value.type in ("as_expression", "satisfies_expression"):
        value = parts(value)[0]
    return value if value and value.type == "object" else None


def _members(body: Node | None, owner: str) -> Iterator[Declaration]:
    for node in parts(body, *_METHODS, *_FIELDS):
        name = (field(node, "name") or field(node, "key")).strip("'\"")
        keywords = _keywords(node)
        if "set" in keywords:
            continue
        member = (
            _value(node, name, owner)
            if node.type in _FIELDS
            else _function(node, node, name, owner)
        )
        in_a_class = body is not None and body.type == "class_body"
        is_demanded = node.type.endswith("signature") and not in_a_class and "?" not in keywords
        marks = _visibility(keywords, name) | traits(
            static="static" in keywords,
            abstract="abstract" in keywords or is_demanded,
            required=is_demanded and member.form is Form.VALUE,
        )
        yield replace(member, traits=member.traits | marks)
        if member.form is Form.CONSTRUCTOR:
            yield from _constructed_fields(node, owner)


def _constructed_fields(constructor: Node, owner: str) -> Iterator[Declaration]:
    for node in parts(child(constructor, "parameters")):
        keywords, name = _keywords(node), field(node, "pattern")
        if keywords & {"public", "private", "protected", "readonly"}:
            marks = _visibility(keywords, name)
            yield declare(node, name, Form.VALUE, owner=owner, type=_annotation(node), traits=marks)
    body = child(constructor, "body")
    for node in descendants(body, {"assignment_expression"}, {"expression_statement"}):
        if own := re.fullmatch(r"this\.([\w$]+)", field(node, "left")):
            yield declare(node, own[1], Form.VALUE, owner=owner)


def _value(node: Node, name: str, owner: str) -> Declaration:
    """A variable or a field, which is a function if it holds one or is typed as one."""
    for held in (child(node, "value"), child(node, "right"), *parts(child(node, "type"))):
        if held and held.type in _FUNCTION_VALUES:
            return _function(node, held, name, owner)
    return declare(node, name, Form.VALUE, owner=owner, type=_annotation(node))


def _function(node: Node, function: Node, name: str, owner: str) -> Declaration:
    keywords = _keywords(function)
    result = field(function, "return_type").removeprefix(":").strip()
    form = Form.VALUE if "get" in keywords else Form.FUNCTION
    lone = child(function, "parameter")
    return declare(
        node,
        name,
        Form.CONSTRUCTOR if name == "constructor" else form,
        owner=owner,
        type=result,
        parameters=(Parameter(text(lone)),) if lone else tuple(_parameters(function)),
        traits=traits(
            async_="async" in keywords or re.match(r"Promise<", result), computed="get" in keywords
        ),
    )


def _parameters(function: Node) -> Iterator[Parameter]:
    for node in parts(child(function, "parameters")):
        name, annotation = field(node, "pattern"), _annotation(node)
        variadic = name.startswith("...")
        optional = variadic or node.type == "optional_parameter" or bool(child(node, "value"))
        if name.startswith(("{", "[")):
            name = annotation if annotation.isidentifier() else "an options object"
        if name != "this":
            yield Parameter(name.removeprefix("..."), annotation, optional, variadic)


def _annotation(node: Node) -> str:
    return field(node, "type").removeprefix(":").strip()


def _keywords(node: Node) -> set[str]:
    modifiers = (c for c in node.children if not c.is_named or c.type == "accessibility_modifier")
    return set(map(text, modifiers))


def _visibility(keywords: set[str], name: str) -> frozenset[Trait]:
    return traits(
        private="private" in keywords or name.startswith("#"),
        restricted="protected" in keywords,
        immutable="readonly" in keywords,
    )


def _generics(node: Node) -> int:
    return sum(not child(each, "value") for each in parts(child(node, "type_parameters")))


def imports(root: Node) -> Iterator[Import]:
    wanted = {"import_statement", "export_statement", "variable_declarator"}
    for node in descendants(root, wanted, {"lexical_declaration", "variable_declaration"}):
        if module := field(node, "source")[1:-1] or _required_module(node):
            line = first_line(child(node, "source") or node)
            whole = Import(module, "*" * (node.type == "export_statement"), "", line)
            for each in list(_bindings(node, module)) or [whole]:
                yield each._replace(statement=lines(node))


def _bindings(statement: Node, module: str) -> Iterator[Import]:
    named = {"import_specifier", "export_specifier", "shorthand_property_identifier_pattern"}
    lists = {"import_clause", "named_imports", "export_clause", "object_pattern"}
    whole = {"identifier", "namespace_import", "namespace_export"}
    for node in descendants(statement, {*named, *whole, "pair_pattern"}, lists):
        if node.type in whole:
            is_default = node.type == "identifier" and statement.type == "import_statement"
            yield Import(module, "default" * is_default, type_name(node), first_line(node))
        else:
            name = field(node, "name") or field(node, "key") or text(node)
            alias = field(node, "alias") or field(node, "value") or name
            yield Import(module, name, alias, first_line(node))


def _required_module(declarator: Node) -> str:
    value = child(declarator, "value")
    required = value and re.match(r"require\(['\"](.+?)['\"]\)", text(value))
    return required[1] if required else ""
