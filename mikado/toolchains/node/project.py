"""Node projects and their workspaces."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from mikado.model.verdict import Extra, Fallback, Omission
from mikado.toolchains.node.installs import manager_of
from mikado.toolchains.node.scripts import (
    BROWSER,
    ONLINE,
    parts_of,
    scripts_of,
    tests_among,
    without_coverage,
)
from mikado.toolchains.project import Project
from mikado.toolchains.tree import Table, Tree, found, table, texts
from mikado.toolchains.version_ranges import nearest, node_within
from mikado.toolchains.workflows import Job, job_running

_TESTS = ("test", "test:unit", "test:ci", "test-ci", "tests", "unit", "test:run", "jest")
_TYPES = ("typecheck", "type-check", "check-types", "check:types", "check:type", "test:types")
_TEST_FILE = r"(.*[./_-])?(tests?|spec|__tests__)([./_-].*)?\.[cm]?[jt]sx?"
_RUNNERS = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha", "ava": "ava"}


def project(tree: Tree, jobs: Sequence[Job]) -> Project | None:
    if "package.json" not in tree.files:
        return None
    package = tree.json("package.json")
    job = job_running(jobs, tree.folder, r"(npm|pnpm|yarn|bun) .*\b(test|coverage)|npx (je|vite)st")
    manager = manager_of(tree, str(package.get("packageManager", "")), job)
    runner, scripts = manager.runner, scripts_of(package)
    inner = {folder: scripts_of(tree.json(f"{folder}/package.json")) for folder in members(tree)}

    def calls(names: Sequence[str]) -> list[str]:
        if name := next((name for name in names if name in scripts), None):
            return [
                f"{runner} test" if name == "test" and runner != "bun" else f"{runner} run {name}"
            ]
        name = next((name for name in names if any(name in own for own in inner.values())), "")
        having = [folder for folder, own in inner.items() if name in own]
        return _in_workspaces(runner, name, having) if having else []

    checks = [*calls(["build"]), *calls(_TYPES)]
    parts = list(parts_of(scripts, next((name for name in _TESTS if name in scripts), "")))
    plain = [command for name, command in _RUNNERS.items() if name in _packages(package)][:1]
    files = len(tree.matching(_TEST_FILE))
    tests = calls(_TESTS) or plain * bool(files)
    whole = Project(
        ("package.json",),
        f"node:{_version(tree, package, job)}",
        manager.setup,
        (*checks, *tests),
        tuple(Extra(build=(check,)) for check in checks if tests),
        tests=max(1, files) if tests else 0,
        version="echo Node $(node --version)",
        job=job,
        scripts=(*parts, scripts.get("pretest", ""), scripts.get("test", "")),
    )
    split = _by_parts(whole, tests, parts)
    lenient, *dated = manager.fallbacks(tree)
    own = tuple(command for command in split.build if command not in checks)
    bare = [Fallback("command", "", build=own, build_instead=(one,)) for one in plain if own]
    return replace(split, fallbacks=(lenient, *split.fallbacks, *dated, *bare))


def _by_parts(whole: Project, tests: list[str], parts: list[str]) -> Project:
    """A linter's new release, a browser or a coverage threshold must not hide the tests."""
    omissions = [Omission(part, "network") for part in parts if ONLINE.match(part)]
    omissions += [Omission(part, "browser") for part in parts if BROWSER.match(part)]
    kept = [part for part in parts if all(part != one.subject for one in omissions)]
    if not (proper := tests_among(kept)):
        return whole
    alone = tuple(dict.fromkeys(without_coverage(p) if p in proper else p for p in kept))
    others = tuple(Extra(build=(part,)) for part in dict.fromkeys(kept) if part not in proper)
    split = replace(whole, extras=(*whole.extras, *others))
    if omissions or any(" --watch" in part for part in proper):
        checks = tuple(command for command in whole.build if command not in tests)
        return replace(split, build=(*checks, *alone), passed_over=tuple(omissions))
    fallback = Fallback("parts", build=tuple(tests), build_instead=alone)
    return replace(split, fallbacks=(fallback,)) if len(alone) > 1 or alone != (*parts,) else whole


def _packages(package: Table) -> Table:
    return table(package, "dependencies") | table(package, "devDependencies")


def members(tree: Tree) -> list[str]:
    """The folders of the workspace's packages."""
    declared = tree.json("package.json").get("workspaces")
    patterns = texts(table(declared).get("packages", declared))
    patterns += re.findall(r"""^ *- *["']?([^\s"']+)""", tree.text("pnpm-workspace.yaml"), re.M)
    patterns = [pattern.removeprefix("./").rstrip("/") for pattern in patterns[:100]]
    folders = (path.rpartition("/")[0] for path in tree.matching(r".+/package\.json"))
    return [
        folder
        for folder in folders
        if any(
            fnmatchcase(folder, one) and ("**" in one or one.count("/") == folder.count("/"))
            for one in patterns
        )
    ][:200]


def _in_workspaces(runner: str, name: str, folders: list[str]) -> list[str]:
    if runner == "pnpm":
        return [f"pnpm --recursive --no-bail run {name}"]
    if runner == "npm":
        return [f"npm run {name} --workspaces --if-present"]
    return [f"cd {shlex.quote(folder)} && {runner} run {name}" for folder in folders[:20]]


def _version(tree: Tree, package: Table, job: Job | None) -> str:
    pinned = tree.text(tree.first(".nvmrc", ".node-version"))
    tested = [one.partition(".")[0] for one in job.versions["node"]] if job else []
    allowed = node_within(str(table(package, "engines").get("node", "")))
    return found(r"^v?(\d+)", pinned) or nearest(allowed, tested)
