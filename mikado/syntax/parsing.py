"""From source text to its outline. The grammars are C code: see `worker.parser`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Protocol

import tree_sitter
import tree_sitter_go
import tree_sitter_java
import tree_sitter_python
import tree_sitter_rust
import tree_sitter_typescript
from tree_sitter import Node

from mikado.syntax import go, java, python, rust, typescript
from mikado.syntax.bodies import with_bodies
from mikado.syntax.nodes import field, lines, parts
from mikado.syntax.outline import Declaration, Import, Language, Outline, Source, language_of
from mikado.syntax.references import references


class Reader(Protocol):
    """What each language's module provides."""

    def declarations(self, root: Node) -> Iterable[Declaration]: ...

    def imports(self, root: Node) -> Iterable[Import]: ...


_READERS: dict[Language, tuple[Reader, Callable[[], object]]] = {  # with their grammars
    Language.PYTHON: (python, tree_sitter_python.language),
    Language.TYPESCRIPT: (typescript, tree_sitter_typescript.language_tsx),
    Language.GO: (go, tree_sitter_go.language),
    Language.RUST: (rust, tree_sitter_rust.language),
    Language.JAVA: (java, tree_sitter_java.language),
}


def outline(source: Source) -> Outline | None:
    """None for an unknown language, or for code that is nested beyond reason."""
    if (language := language_of(source.path)) is None:
        return None
    reader, grammar = _READERS[language]
    if source.path.endswith("ts"):  # where `<T>value` is a cast
        grammar = tree_sitter_typescript.language_typescript
    code = source.text.encode(errors="replace") + b"\n"
    root = tree_sitter.Parser(tree_sitter.Language(grammar())).parse(code).root_node
    try:
        declarations = reader.declarations(root)
        if source.with_bodies:
            declarations = with_bodies(declarations, root, code)
        return Outline(
            source.path,
            tuple(replace(each, path=source.path) for each in declarations if each.name),
            tuple(reader.imports(root)),
            tuple(references(root, code, source.names)),
            unparsed=tuple(map(lines, _errors(root))),
            tests=tuple(lines(n) for n in parts(root, "mod_item") if "test" in field(n, "name")),
        )
    except RecursionError:
        return None


def _errors(node: Node) -> Iterator[Node]:
    if node.is_error or node.is_missing:
        yield node
    elif node.has_error:
        for each in node.children:
            yield from _errors(each)
