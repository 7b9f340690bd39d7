"""What a noxfile's sessions install and run, as far as it is written out. The file is not run."""

import ast
import warnings
from collections.abc import Iterator

from mikado.toolchains.shell_lines import UNKNOWN, Command


def sessions(source: str) -> dict[str, list[Command]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
        return {
            function.name: list(_commands(function))
            for function in module.body
            if isinstance(function, ast.FunctionDef) and function.decorator_list
        }
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}


def _commands(function: ast.FunctionDef) -> Iterator[Command]:
    calls = [node for node in ast.walk(function) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: call.lineno):
        name = call.func.attr if isinstance(call.func, ast.Attribute) else ""
        words = tuple(word for argument in call.args for word in _words(argument))
        if name == "install":
            yield Command(("pip", "install", *words))
        elif name == "dependency_groups":
            yield Command(("pip", "install", *(f"--group={word}" for word in words)))
        elif name in ("run", "run_install", "run_always") and words:
            yield Command(words, dict(_variables(call)))


def _words(node: ast.expr) -> list[str]:
    match node:
        case ast.Constant(value=str(word)):
            return [word.replace("\0", "")]
        case ast.Starred(value=ast.BoolOp(values=[*_, default])):  # *(session.posargs or ["a"])
            return _words(default)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [word for item in items for word in _words(item)]
        case ast.Starred():
            return []
    return [UNKNOWN]


def _variables(call: ast.Call) -> Iterator[tuple[str, str]]:
    for keyword in call.keywords:
        if keyword.arg == "env" and isinstance(keyword.value, ast.Dict):
            for key, value in zip(keyword.value.keys, keyword.value.values, strict=True):
                if key:
                    yield "".join(_words(key)), "".join(_words(value))
