"""Node projects and their workspaces."""

import re
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from mikado.model.verdict import Extra, Omission
from mikado.toolchains.project import Project
from mikado.toolchains.tree import Table, Tree, found, table, texts
from mikado.toolchains.version_ranges import nearest, node_within
from mikado.toolchains.workflows import Job, job_running

_TESTS = ("test", "test:unit", "test:ci", "test-ci", "tests", "unit")
_TYPES = ("typecheck", "type-check", "check-types", "check:types", "check:type", "test:types")
_TEST_FILE = r"(.*[./_-])?(tests?|spec|__tests__)([./_-].*)?\.[cm]?[jt]sx?"
_CALL = re.compile(
    r"(?:npm|pnpm|yarn|bun)(?: -s| --silent)?(?: run(?:-script)?)?(?: -s)? ([\w:.-]+)"
)
_STYLE = re.compile(
    r"(npx )?(eslint|xo|standard|semistandard|prettier|biome|oxlint|oxfmt|tslint|jshint|jscs|eclint"
    r"|tsd|dtslint|attw|publint|size-limit|cspell|knip|evalmd|markdownlint\S*|stylelint)(\s|$)"
)
_ONLINE = re.compile(
    r"(npx )?(aud|codecov|snyk)(\s|$)|(npx|p?npm|yarn) (.* )?audit(\s|$)"
    r"|(npx|pnpm dlx|yarn dlx) (-\S+ )*\S+@"  # a version of its own is downloaded
)
_PNPM = {"5": "7", "6": "8"}  # by the lock file's version


def project(tree: Tree, jobs: Sequence[Job]) -> Project | None:
    if "package.json" not in tree.files:
        return None
    package = tree.json("package.json")
    job = job_running(jobs, tree.folder, r"(npm|pnpm|yarn|bun) .*\b(test|coverage)|npx (je|vite)st")
    runner, setup = _package_manager(tree, str(package.get("packageManager", "")), job)
    scripts = _scripts(package)
    inner = {folder: _scripts(tree.json(f"{folder}/package.json")) for folder in members(tree)}

    def calls(names: Sequence[str]) -> list[str]:
        if name := next((name for name in names if name in scripts), None):
            return [
                f"{runner} test" if name == "test" and runner != "bun" else f"{runner} run {name}"
            ]
        name = next((name for name in names if any(name in own for own in inner.values())), "")
        having = [folder for folder, own in inner.items() if name in own]
        return _in_workspaces(runner, name, having) if having else []

    checks = [*calls(["build"]), *calls(_TYPES)]
    tests, extras = calls(_TESTS), [Extra(build=(check,)) for check in checks]
    parts = list(_parts(scripts, next((name for name in _TESTS if name in scripts), "")))
    online = [part for part in parts if _ONLINE.match(part)]
    proper = tuple(part for part in parts if not _STYLE.match(part) and part not in online)
    if online and proper:
        style = [part for part in parts if part not in (*online, *proper)]
        tests = [" && ".join(proper), *style]
        extras += [Extra(build=(part,)) for part in style]
    elif proper and len(proper) < len(parts):  # a linter's new release must not hide the tests
        extras.append(Extra(build=tuple(tests), instead=(" && ".join(proper),)))
    return Project(
        ("package.json",),
        f"node:{_version(tree, package, job)}",
        setup,
        (*checks, *tests),
        tuple(extras) if tests else (),
        tests=max(1, len(tree.matching(_TEST_FILE))) if tests else 0,
        version="echo Node $(node --version)",
        job=job,
        scripts=(*parts, scripts.get("pretest", ""), scripts.get("test", "")),
        passed_over=tuple(Omission(part, "network") for part in online if proper),
    )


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


def _scripts(package: Table) -> dict[str, str]:
    return {
        name: script.replace("\0", "")
        for name, script in table(package, "scripts").items()
        if isinstance(script, str) and "no test specified" not in script.lower()
    }


def _in_workspaces(runner: str, name: str, folders: list[str]) -> list[str]:
    if runner == "pnpm":
        return [f"pnpm --recursive --no-bail run {name}"]
    if runner == "npm":
        return [f"npm run {name} --workspaces --if-present"]
    return [f"cd {shlex.quote(folder)} && {runner} run {name}" for folder in folders[:20]]


def _parts(scripts: dict[str, str], name: str, depth: int = 0) -> Iterator[str]:
    """What a script runs, with its hooks and the scripts that it calls."""
    for script in filter(None, map(scripts.get, (f"pre{name}", name, f"post{name}"))):
        can_split = not re.search(
            r"""["'(][^"')]*&&|\|\||;""", re.sub(r"(['\"])[^&'\"]*\1", "", script)
        )
        for part in map(str.strip, script.split("&&")[:8] if can_split else [script]):
            call = _CALL.fullmatch(part)
            if call and call[1] in scripts and depth < 3:
                yield from _parts(scripts, call[1], depth + 1)
            else:
                yield part


def _version(tree: Tree, package: Table, job: Job | None) -> str:
    pinned = tree.text(tree.first(".nvmrc", ".node-version"))
    tested = [one.partition(".")[0] for one in job.versions["node"]] if job else []
    allowed = node_within(str(table(package, "engines").get("node", "")))
    return found(r"^v?(\d+)", pinned) or nearest(allowed, tested)


def _package_manager(tree: Tree, declared: str, job: Job | None) -> tuple[str, tuple[str, ...]]:
    """The command that runs scripts, and those that install."""
    name, version = declared.partition("@")[0], found(r"@(\d[\w.-]*)", declared)
    if name == "pnpm" or (not name and tree.first("pnpm-lock.yaml", "pnpm-workspace.yaml")):
        lock = found(r"^lockfileVersion: *\W?(\d+)", tree.text("pnpm-lock.yaml"))
        asked = job.actions.get("pnpm/action-setup", {}).get("version", "") if job else ""
        version = version or found(r"^(\d[\d.]*)$", asked) or _PNPM.get(lock, "10")
        frozen = "" if "pnpm-lock.yaml" in tree.files else "no-"
        return "pnpm", (f"npm install -g pnpm@{version}", f"pnpm install --{frozen}frozen-lockfile")
    if name == "yarn" or (not name and "yarn.lock" in tree.files):
        is_modern = ".yarnrc.yml" in tree.files or re.match(r"yarn@[2-9]", declared)
        flag = (" --immutable" if is_modern else " --frozen-lockfile") * ("yarn.lock" in tree.files)
        # Scripts call the manager by name, so it has to be on the PATH.
        corepack = "mkdir -p ~/.local/bin && corepack enable --install-directory ~/.local/bin yarn"
        return "yarn", (corepack if is_modern else "npm install -g yarn@1", f"yarn install{flag}")
    locked = tree.first("package-lock.json", "npm-shrinkwrap.json")
    if name == "bun" or (not locked and tree.first("bun.lock", "bun.lockb")):
        return "bun", (f"npm install -g bun@{version or 1}", "bun install")
    installs = [one.words for one in job.commands if one.words[0] == "npm"] if job else []
    lenient = [f for f in ("--legacy-peer-deps", "--force") if any(f in one for one in installs)]
    return "npm", (" ".join(["npm ci" if locked else "npm install", *lenient]),)
