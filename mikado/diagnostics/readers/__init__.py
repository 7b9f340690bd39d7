"""One reader per tool. Where two rules match a line, the one listed first reads it."""

from importlib import import_module

from mikado.diagnostics.findings import Rule

_MODULES = {  # by the tool's name
    "tsc": "tsc",
    "node --test": "node_test",
    "jest": "jest",
    "vitest": "vitest",
    "mocha": "mocha",
    "javascript": "javascript_counts",
    "eslint": "eslint",
    "pytest": "pytest",
    "unittest": "unittest",
    "mypy": "mypy",
    "pyright": "pyright",
    "ruff": "ruff",
    "go": "go",
    "cargo": "cargo",
    "javac": "javac",
    "maven": "maven",
    "msbuild": "msbuild",
    "make": "make",
    "gcc": "gcc",
    "python": "python",
    "java": "jvm",
    "node": "javascript",
    "unknown": "unknown",
}
READERS: dict[str, tuple[Rule, ...]] = {
    tool: import_module(f"{__name__}.{module}").RULES for tool, module in _MODULES.items()
}
