"""Commands and images for projects that do not state their own.

Each `setup` fetches everything that its `build` needs, since the build has no network. It leaves
the sources unread where it can, since it runs again whenever a file that it read changes.
"""

import json
import re
import shlex
import tomllib
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

from mikado.config import Config
from mikado.model.verdict import Plan, Service
from mikado.version_ranges import node_within, python_within


@dataclass(frozen=True)
class _Tree:
    files: Collection[str]
    read: Callable[[str], str | None]

    def first(self, *paths: str) -> str | None:
        return next((path for path in paths if path in self.files), None)

    def text(self, path: str) -> str:
        return (self.read(path) or "") if path in self.files else ""

    def table(self, path: str, parse: Callable[[str], object]) -> dict[str, Any]:
        """A broken project file is for the build to report, so here it only counts as empty."""
        try:
            return _table(parse(self.text(path)))
        except (ValueError, RecursionError):
            return {}


def _table(value: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = _table(value).get(key)
    return value if isinstance(value, dict) else {}


def _found(pattern: str, text: str, default: str) -> str:
    match = re.search(pattern, text, re.MULTILINE)
    return match[1] if match else default


def plan_for(
    config: Config, files: Collection[str], read: Callable[[str], str | None]
) -> Plan | None:
    """The configuration, completed from the project's files. None if there is nothing to run."""
    tree = _Tree(frozenset(files), read)
    kinds = (_node, _python, _go, _cargo, _maven, _gradle, _make, _loose_python)
    found = [plan for kind in kinds if (plan := kind(tree))]
    plan = next((plan for plan in found if plan.build), found[0] if found else Plan(build=()))
    if config.build:
        # A guessed setup need not suit a build that was written by hand.
        plan = Plan(build=config.build, image=plan.image)
    if not plan.build:
        return None
    return replace(
        plan,
        setup=plan.setup if config.setup is None else config.setup,
        image=config.image or plan.image,
        reports=config.reports or plan.reports,
        timeout_minutes=config.timeout_minutes,
        retry_flaky=config.retry_flaky,
        services=plan.services if config.services is None else _services(config),
        env=tuple((dict(plan.env) | config.env).items()),
    )


def _services(config: Config) -> tuple[Service, ...]:
    return tuple(
        Service(each.port, each.run, each.image, tuple(each.env.items()))
        for each in config.services or ()
    )


def _node(tree: _Tree) -> Plan | None:
    if "package.json" not in tree.files:
        return None
    package = tree.table("package.json", json.loads)
    runner, install = _package_manager(tree, str(package.get("packageManager", "")))
    scripts = _table(package, "scripts")
    checks = [name for name in ("typecheck", "type-check", "build") if name in scripts]
    build = [f"{runner} run {name}" for name in checks]
    if "no test specified" not in str(scripts.get("test", "no test specified")):
        build.append(f"{runner} test")
    pinned = tree.text(".nvmrc") or tree.text(".node-version")
    wanted = str(_table(package, "engines").get("node", ""))
    version = _found(r"^v?(\d+)", pinned, node_within(wanted))
    return Plan(tuple(build), (install,), f"node:{version}", inferred_from="package.json")


def _package_manager(tree: _Tree, declared: str) -> tuple[str, str]:
    """The command that runs scripts, and the one that installs."""
    name = declared.partition("@")[0]
    if name == "pnpm" or (not name and "pnpm-lock.yaml" in tree.files):
        frozen = "" if "pnpm-lock.yaml" in tree.files else "no-"
        return "pnpm", f"{_corepack('pnpm')} && pnpm install --{frozen}frozen-lockfile"
    if name == "yarn" or (not name and "yarn.lock" in tree.files):
        modern = ".yarnrc.yml" in tree.files or re.match(r"yarn@[2-9]", declared)
        flag = " --immutable" if modern else " --frozen-lockfile"
        return "yarn", f"{_corepack('yarn')} && yarn install{flag * ('yarn.lock' in tree.files)}"
    locked = tree.first("package-lock.json", "npm-shrinkwrap.json")
    return "npm", "npm ci" if locked else "npm install"


def _corepack(manager: str) -> str:
    # Scripts call the manager by name, so it has to be on the PATH.
    return f"mkdir -p ~/.local/bin && corepack enable --install-directory ~/.local/bin {manager}"


_TEST_GROUPS = ("test", "tests", "testing", "dev")
_REQUIREMENTS = re.compile(
    r"(tests?/)?((dev|test)[-_])?requirements([-_/](base|dev|tests?|testing))?\.txt"
)


def _python(tree: _Tree) -> Plan | None:
    requirements = sorted(filter(_REQUIREMENTS.fullmatch, tree.files))
    source = tree.first("pyproject.toml", "setup.py", "setup.cfg", *requirements, "pytest.ini")
    if source is None:
        return None
    project = tree.table("pyproject.toml", tomllib.loads)
    wanted = _wanted_python(tree, project)
    version = _found(r"^(3\.\d+)", tree.text(".python-version"), python_within(wanted))
    tested = source == "pytest.ini" or any(map(_is_python_test, tree.files))
    other = tree.first("go.mod", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts")
    build = ("python3 -m pytest",) if tested or not (other or _make_tests(tree)) else ()
    setup = _python_setup(tree, project, requirements)
    return Plan(build, setup, f"python:{version}", inferred_from=source)


def _wanted_python(tree: _Tree, project: dict[str, Any]) -> str:
    return str(
        _table(project, "project").get("requires-python")
        or _table(project, "tool", "poetry", "dependencies").get("python")
        or _found(r"^python_requires\s*[=:](.*)", tree.text("setup.cfg"), "")
        or _found(r"""python_requires\s*=\s*["']([^"']*)""", tree.text("setup.py"), "")
    )


def _python_setup(tree: _Tree, project: dict[str, Any], requirements: list[str]) -> tuple[str, ...]:
    extras = [g for g in _TEST_GROUPS if g in _table(project, "project", "optional-dependencies")]
    extras = extras or re.findall(
        r"""^\s+["']?(tests?|testing|dev)["']?\s*[:=]""",
        tree.text("setup.cfg") + tree.text("setup.py"),
        re.MULTILINE,
    )
    venv, pip = "python3 -m venv .venv", "python3 -m pip install"
    if "uv.lock" in tree.files:
        sync = "uv sync --frozen --inexact" + "".join(f" --extra {extra}" for extra in extras)
        return venv, f"{pip} uv pytest", sync
    if "poetry.lock" in tree.files or _table(project, "tool", "poetry"):
        tool = "python3 -m venv ~/poetry && ~/poetry/bin/pip install poetry"
        return venv, f"{pip} pytest", tool, "~/poetry/bin/poetry install"
    wanted = [f"-r {path}" for path in requirements]
    if "setup.py" in tree.files or project.keys() & {"project", "build-system"}:
        wanted.append("-e " + shlex.quote(f".[{','.join(extras)}]" if extras else "."))
    groups = [f"--group {g}" for g in _TEST_GROUPS if g in _table(project, "dependency-groups")]
    newer_pip = (f"{pip} 'pip>=25.1'",) if groups else ()
    return venv, *newer_pip, " ".join([pip, *wanted, *groups, "pytest"])


def _is_python_test(path: str) -> bool:
    return re.search(r"(^|/)(test_[^/]*|[^/]*_test)\.py$", path) is not None


def _loose_python(tree: _Tree) -> Plan | None:
    """Tests with no project file at all."""
    test = min(filter(_is_python_test, tree.files), default=None)
    if test is None:
        return None
    setup = _python_setup(tree, {}, [])
    return Plan(("python3 -m pytest",), setup, "python:3.12", inferred_from=test)


def _go(tree: _Tree) -> Plan | None:
    if "go.mod" not in tree.files:
        return None
    version = _found(r"^go\s+(1\.\d+)", tree.text("go.mod"), "1")
    fetch = () if "vendor/modules.txt" in tree.files else ("go mod download",)
    setup = (*fetch, "go build std")  # or every build would compile the standard library anew
    # Without -e, the compiler stops at a package's tenth error.
    build = ("go build -gcflags=-e ./...", "go test -gcflags=-e ./...")
    return Plan(build, setup, f"golang:{version}", inferred_from="go.mod")


def _cargo(tree: _Tree) -> Plan | None:
    if "Cargo.toml" not in tree.files:
        return None
    pinned = tree.text("rust-toolchain.toml") or tree.text("rust-toolchain")
    version = _found(r"""^(?:channel\s*=\s*["'])?(1\.\d+(\.\d+)?)""", pinned, "1")
    build = ("cargo test --offline --workspace --no-fail-fast",)
    return Plan(build, ("cargo fetch",), f"rust:{version}", inferred_from="Cargo.toml")


def _java(text: str) -> str:
    """The oldest long-term JDK, from 17 on, that compiles for the release named in `text`."""
    names = r"release|source|java\.version|languageVersion|jvmToolchain|sourceCompatibility"
    release = _found(rf"(?:{names})[^\d\n]{{1,40}}(\d\d)\b", text, "21")
    return next((jdk for jdk in ("17", "21", "25") if jdk >= release), release)


def _maven(tree: _Tree) -> Plan | None:
    if "pom.xml" not in tree.files:
        return None
    maven = "sh ./mvnw -B" if "mvnw" in tree.files else "mvn -B"
    poms = [path for path in tree.files if re.search(r"(^|/)pom\.xml$", path)]
    modules = shlex.join(sorted(path for path in poms if "src" not in path.split("/")))
    # Surefire fetches its JUnit runner only on meeting a test, so it gets an empty one to meet.
    rehearse = (
        f'for pom in {modules}; do t="$TMPDIR/poms/$(dirname "$pom")/src/test/java"; '
        'mkdir -p "$t"; cp "$pom" "$TMPDIR/poms/$pom"; '
        """echo 'public class EmptyTest {}' > "$t/EmptyTest.java"; done; """
        f'{maven} --fail-never -f "$TMPDIR/poms/pom.xml" test'
    )
    return Plan(
        (f"{maven} --offline --fail-at-end test",),
        (f"{maven} --fail-never dependency:go-offline", rehearse),
        f"maven:3-eclipse-temurin-{_java(tree.text('pom.xml'))}",
        inferred_from="pom.xml",
    )


def _gradle(tree: _Tree) -> Plan | None:
    source = tree.first(
        "build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle"
    )
    if source is None:
        return None
    gradle = ("sh ./gradlew" if "gradlew" in tree.files else "gradle") + " --no-daemon"
    # Gradle has no task that downloads every dependency's files.
    script = (
        'allprojects { p -> p.tasks.register("fetchAll") { doLast { p.configurations'
        ".findAll { it.canBeResolved }.each { c -> "
        "c.incoming.artifactView { it.lenient(true) }.files.files } } } }"
    )
    fetch = (
        f"""echo '{script}' > "$TMPDIR/fetch.gradle" && {gradle} -I "$TMPDIR/fetch.gradle" """
        "-Dorg.gradle.configuration-cache=false fetchAll"
    )
    return Plan(
        (f"{gradle} --offline --continue test",),
        (fetch,),
        f"gradle:jdk{_java(tree.text(source))}",
        reports=("*build/test-results/*.xml",),
        inferred_from=source,
    )


_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")


def _make_tests(tree: _Tree) -> str:
    return _found(r"^(test|check)[ \t]*:(?!=)", tree.text(tree.first(*_MAKEFILES) or ""), "")


def _make(tree: _Tree) -> Plan | None:
    source = tree.first(*_MAKEFILES)
    if source is None:
        return None
    return Plan((f"make -k {_make_tests(tree)}".strip(),), image="gcc:14", inferred_from=source)
