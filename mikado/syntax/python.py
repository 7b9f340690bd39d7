"""Python's declarations and imports."""

import re
from collections.abc import Iterator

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
)
from mikado.syntax.outline import Declaration, Form, Import, Parameter

_CONDITIONAL = {
    *("block", "expression_statement", "if_statement", "elif_clause", "else_clause"),
    *("try_statement", "except_clause", "finally_clause", "with_statement"),
}
_DEFINITIONS = {"decorated_definition", "class_definition", "function_definition"}
_RECORD = re.compile(r"dataclass|\battrs?\.|define|frozen|NamedTuple|TypedDict|BaseModel|Struct")
_UNIMPLEMENTED = re.compile(r"\n\s+raise NotImplementedError.*\Z")
_NO_DEFAULT = re.compile(r"(?:\w+\.)?(?:[fF]ield|ib)\((?!.*(?:default|factory|init=False))")


def declarations(root: Node) -> Iterator[Declaration]:
    yield from _scope(root, owner="", header="")
    for node in local(root, "class", {"class_definition"}, {"function_definition"}):
        yield from _class(node, node, decorators="", owner="")


def _scope(block: Node | None, owner: str, header: str) -> Iterator[Declaration]:
    """`header` is the owner's decorators and bases."""
    wanted = {*_DEFINITIONS, "assignment", "type_alias_statement"}
    for node in descendants(block, wanted, _CONDITIONAL):
        definition = child(node, "definition") or node
        decorators = " ".join(map(text, parts(node, "decorator")))
        if definition.type == "class_definition":
            yield from _class(node, definition, decorators, owner)
        elif definition.type == "function_definition":
            if not re.search(r"\.(?:setter|deleter)|\boverload\b", decorators):
                yield from _function(node, definition, decorators, owner, header)
        elif re.fullmatch(r"(?!__)\w+", field(node, "left")):
            yield _assignment(node, owner, header)


def _class(node: Node, definition: Node, decorators: str, owner: str) -> Iterator[Declaration]:
    name, header = field(definition, "name"), f"{decorators} {field(definition, 'superclasses')}"
    bases = names(parts(child(definition, "superclasses"), "identifier", "attribute", "subscript"))
    form = Form.INTERFACE if "Protocol" in bases else Form.CLASS
    frozen = re.search(r"frozen(?! *= *False)|NamedTuple", header)
    yield declare(node, name, form, owner=owner, bases=bases, traits=traits(immutable=frozen))
    yield from _scope(child(definition, "body"), name, header)


def _function(
    node: Node, definition: Node, decorators: str, owner: str, header: str
) -> Iterator[Declaration]:
    name, body = field(definition, "name"), child(definition, "body")
    parameters = tuple(_parameters(definition))
    is_property = bool(re.search(r"property\b", decorators))
    form = Form.CONSTRUCTOR if name == "__init__" else Form.VALUE if is_property else Form.FUNCTION
    is_stub = len(parts(body)) <= 2 and _UNIMPLEMENTED.search(text(definition))
    yield declare(
        node,
        name,
        form,
        owner=owner,
        type=field(definition, "return_type"),
        parameters=parameters[bool(owner) and "staticmethod" not in decorators :],
        traits=traits(
            async_=text(definition).startswith("async"),
            static=re.search("(?:static|class)method", decorators),
            computed=is_property,
            abstract="abstract" in decorators or "Protocol" in header or (owner and is_stub),
        ),
    )
    if form is Form.CONSTRUCTOR:
        for assignment in descendants(body, {"assignment"}, _CONDITIONAL):
            if own := re.fullmatch(r"self\.(\w+)", field(assignment, "left")):
                annotation = field(assignment, "type")
                yield declare(assignment, own[1], Form.VALUE, owner=owner, type=annotation)


def _parameters(definition: Node) -> Iterator[Parameter]:
    after_star = False
    for node in parts(child(definition, "parameters")):
        written = text(node)
        if name := re.match(r"\**(\w+)", written):
            variadic = written.startswith("*")
            optional = variadic or "default" in node.type
            yield Parameter(name[1], field(node, "type"), optional, variadic, after_star)
        after_star |= written.startswith("*")


def _assignment(node: Node, owner: str, header: str) -> Declaration:
    name, annotation, value = field(node, "left"), field(node, "type"), field(node, "right")
    names_a_type = re.match(r"[A-Z][a-z]", name) and re.match(
        r"NewType\(|[\w.]+(?:$|\[| \|)", value
    )
    if not owner and (node.type != "assignment" or "TypeAlias" in annotation or names_a_type):
        return declare(node, name, Form.ALIAS, type=value)
    if re.search(r"(?:Enum|Flag)\b", header):
        return declare(node, name, Form.VARIANT, owner=owner)
    is_given = (not value or _NO_DEFAULT.match(value)) and "ClassVar" not in annotation
    marks = traits(required=is_given and _RECORD.search(header), abstract="Protocol" in header)
    return declare(node, name, Form.VALUE, owner=owner, type=annotation, traits=marks)


def imports(root: Node) -> Iterator[Import]:
    statements = {"import_statement", "import_from_statement"}
    for node in descendants(root, statements, _CONDITIONAL | _DEFINITIONS):
        module = field(node, "module_name")
        if parts(node, "wildcard_import"):
            yield Import(module, "*", "", first_line(node), lines(node))
        for each in node.children_by_field_name("name"):
            name = field(each, "name") or text(each)
            alias = field(each, "alias") or name.rpartition(".")[2]
            yield Import(
                module or name, name if module else "", alias, first_line(each), lines(node)
            )
