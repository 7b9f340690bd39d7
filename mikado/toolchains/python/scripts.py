"""Following a command through tox, nox, make, Hatch and shell scripts, to its tests."""

import re
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import replace

from mikado.toolchains import make
from mikado.toolchains.python import nox
from mikado.toolchains.python.recipe import Recipe
from mikado.toolchains.python.tox import Tox
from mikado.toolchains.shell_lines import Command, commands, inside
from mikado.toolchains.tree import Tree, table, texts

MAX_FOLLOWED = 300  # scripts may call each other without end


class Scripts:
    def __init__(self, tree: Tree, tox: Tox, python: str) -> None:
        self._tree, self._tox, self._python = tree, tox, python
        self._sessions = nox.sessions(tree.text("noxfile.py"))
        self._followed = 0

    def read(self, script: Iterable[Command]) -> Recipe:
        return self._read(script, Recipe(), 0)

    def usual(self) -> Iterator[Recipe]:
        """For a project whose workflows do not say."""
        target = make.tests_target(self._tree)
        for line in ("tox", "nox", "hatch run test", "hatch run test:test", "pdm run test"):
            yield self.read(commands(line))
        yield self.read(commands(f"make {target}" if target else ""))

    def for_types(self) -> Iterator[Recipe]:
        for name in self._tox.for_types()[:4]:
            yield self._read(self._tox.commands(name), Recipe([self._tox.source]), 0)
        for name, session in self._sessions.items():
            if re.search("mypy|typ", name):
                yield self._read(session, Recipe(["noxfile.py"]), 0)

    def _read(self, script: Iterable[Command], recipe: Recipe, depth: int) -> Recipe:
        for command in script:
            known = len(recipe.tests)
            other = recipe.take(command)
            if command.folder:
                recipe.move_tests(known, command.folder)
            if other is None or depth > 3 or self._followed > MAX_FOLLOWED:
                continue
            # Of the scripts that it may mean, the first that adds tests, or else the first.
            readings = []
            for source, inner in self._meanings(other):
                self._followed += 1
                called = [replace(one, env=other.env | one.env) for one in inner]
                readings.append(self._read(called, deepcopy(recipe), depth + 1))
                if readings[-1] != recipe:
                    readings[-1].sources.append(source)
                if len(readings[-1].tests) > known:
                    readings = readings[-1:]
                    break
            recipe = next(iter(readings), recipe)
        return recipe

    def _meanings(self, command: Command) -> Iterator[tuple[str, list[Command]]]:
        tree, tool = self._tree, table(self._tree.pyproject, "tool")
        words = [word for word in command.words if not word.startswith("-")]
        match words:
            case ["tox", *_] if self._tox.source:
                named = [name for name in self._tox.for_types() if name in words]
                for name in named or self._tox.for_tests(self._python):
                    yield self._tox.source, self._tox.commands(name)
            case ["nox", *rest]:
                usual = [name for name in self._sessions if re.match("(unit_?)?tests?$", name)]
                for name in [name for name in rest if name in self._sessions] or usual:
                    yield "noxfile.py", self._sessions[name]
            case ["make", *targets] if source := tree.first(*make.MAKEFILES):
                script = "\n".join(make.script_of(tree, target) for target in targets[:5])
                yield source, commands(script)
            case ["hatch", "test", *_]:
                yield "pyproject.toml", self._hatch("hatch-test", ["pytest"])
            case ["hatch", "run", *_]:
                rest = [word for word in command.words[2:] if not word.startswith("+")] or [""]
                env, _, rest[0] = rest[0].rpartition(":")
                yield "pyproject.toml", self._hatch(env.partition(".")[0] or "default", rest)
            case ["pdm", "run", name] | ["poe" | "task", name] | [name] if task := (
                table(tool, "pdm", "scripts") | table(tool, "poe", "tasks")
            ).get(name):
                lines = texts(table(task).get("cmd") or table(task).get("shell") or task)
                yield "pyproject.toml", commands(" ".join(lines))
            case ["bash" | "sh", path, *_] | [path, *_] if path.endswith(".sh") or "/" in path:
                path = inside(command.folder, path)
                if path.endswith(".sh") or re.match(r"#!.*sh\b", tree.text(path)):
                    yield path, commands(tree.text(path))

    def _hatch(self, name: str, words: list[str]) -> list[Command]:
        tree = self._tree
        envs = table(tree.pyproject, "tool", "hatch", "envs") | table(
            tree.toml("hatch.toml"), "envs"
        )
        if not envs:
            return []
        env = table(envs, "default") | table(envs, name)
        scripts = table(envs, "default", "scripts") | table(envs, name, "scripts")
        install = ["pip", "install"]
        install += texts(env.get("dependencies")) + texts(env.get("extra-dependencies"))
        install += [f"--extra={extra}" for extra in texts(env.get("features"))]
        install += [f"--group={group}" for group in texts(env.get("dependency-groups"))]
        variables = {key: str(value) for key, value in table(env, "env-vars").items()}
        if words[0] not in scripts:
            return [Command(tuple(install)), Command(tuple(words), variables)]
        lines = texts(scripts[words[0]])
        lines = [
            text for line in lines for text in texts(scripts.get(line.partition(" ")[0], line))
        ]
        script = re.sub(r"\{args:?([^{}]*)\}", r"\1", "\n".join(lines))
        return [Command(tuple(install)), *commands(script, variables)]
