"""Makefiles: what a target runs, and projects that have nothing else."""

import re

from mikado.toolchains.project import Project
from mikado.toolchains.shell_lines import UNKNOWN
from mikado.toolchains.tree import Tree

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_RULE = re.compile(r"^([\w. /-]+):(?!=)(.*)\n((?:\t.*\n|#.*\n|\n)*)", re.MULTILINE)
_SETTING = re.compile(r"^(?:export +)?(\w+) *[:?]?= *(.*)", re.MULTILINE)
_USE = re.compile(r"(?<!\$)\$[({]([^(){}]*)[)}]")


def tests_target(tree: Tree) -> str:
    rules = _rules(tree.text(tree.first(*MAKEFILES)))
    return next((name for name in ("test", "tests", "check") if name in rules), "")


def script_of(tree: Tree, target: str) -> str:
    """The target's commands, after those of the targets that it needs."""
    text = tree.text(tree.first(*MAKEFILES))
    rules, settings = _rules(text), {"MAKE": "make", "CURDIR": "."} | dict(_SETTING.findall(text))
    seen: set[str] = set()

    def lines(name: str) -> list[str]:
        if name in seen or name not in rules or len(seen) > 50:
            return []
        seen.add(name)
        needs, recipe = rules[name]
        own = [line.lstrip("\t @+-") for line in recipe.splitlines()]
        return [line for need in needs.partition("#")[0].split() for line in lines(need)] + own

    def value(use: re.Match[str]) -> str:
        return str(settings.get(use[1], "" if use[1].isidentifier() else UNKNOWN))[:200]

    script = "\n".join(lines(target))
    for _ in range(3):  # a variable may name another
        script = _USE.sub(value, script[:20_000])
    exported = [f"{line}\n" for line in re.findall(r"^export +\w+=\S+$", text, re.MULTILINE)]
    return "".join(exported) + script.replace("$$", "$")


def _rules(text: str) -> dict[str, tuple[str, str]]:
    rules = _RULE.findall(re.sub(r"\\\n\s*", " ", text) + "\n")
    return {name: (needs, recipe) for names, needs, recipe in rules for name in names.split()}


def project(tree: Tree) -> Project | None:
    source = tree.first(*MAKEFILES)
    if source is None:
        return None
    return Project((source,), "gcc:14", build=(f"make -k {tests_target(tree)}".strip(),))
