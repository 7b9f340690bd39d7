"""Choosing a Python project's version, tests and type checker."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mikado.model.verdict import Extra, Fallback
from mikado.toolchains.project import Project
from mikado.toolchains.python import fallbacks, installs
from mikado.toolchains.python.recipe import Recipe
from mikado.toolchains.python.scripts import Scripts
from mikado.toolchains.python.tox import Tox
from mikado.toolchains.shell_lines import Command
from mikado.toolchains.tree import Tree, found, table
from mikado.toolchains.version_ranges import allows_python, nearest, python_within
from mikado.toolchains.workflows import Job

PYTEST = "python3 -m pytest"
TEST_FILE = r"(.*/)?(test_[^/]*|[^/]*_tests?|tests?)\.py"
PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "manage.py", "Pipfile")
_OLDEST = 8  # minor version that stands in for older ones, on which today's installers do not run


def project(tree: Tree, jobs: Sequence[Job]) -> Project | None:
    requirements = tree.matching(installs.REQUIREMENTS)
    source = tree.first(*PROJECT_FILES, *requirements, "pytest.ini", "tox.ini", "noxfile.py")
    if source is None:
        return None
    tox = Tox(tree)
    python, is_stated = _version(tree, tox, jobs)
    scripts = Scripts(tree, tox, python)
    readings = [(job, scripts.read(_commands_in(job, tree.folder))) for job in jobs]
    job, recipe = next(((job, one) for job, one in readings if one.tests), (None, Recipe()))
    usual = [*Scripts(tree, tox, python).usual()]
    if job is None:
        recipe = max(
            usual, key=lambda one: (bool(one.tests), one.names_dependencies and not one.tests)
        )
    tests = [_adjusted(tree, test) for test in recipe.tests[:3] or [_usual_test(tree)]]
    tools = ["pytest"] * any(PYTEST in test for test in tests) + _plug_ins(tree)
    installs.add_usual_dependencies(tree, recipe)
    setup = [installs.environment(python if is_stated else None)]
    setup += installs.installs(tree, recipe, *tools)
    candidates = [recipe, *(one for _, one in readings), *Scripts(tree, tox, python).for_types()]
    preparations = recipe.preparations or _usual_preparations(tree)
    extras = [Extra(build=(command,)) for command in preparations]
    checker = _type_checker(tree, candidates, recipe, setup)
    files = len(tree.matching(TEST_FILE))
    is_tested = files or recipe.tests or source == "pytest.ini"
    others = fallbacks.for_setup(tree, setup, [*candidates, *usual], python, is_stated)
    return Project(
        tuple(dict.fromkeys([source, *recipe.sources])),
        f"python:{python}",
        (*setup, *checker.setup),
        (*preparations, *tests, *checker.build),
        (*extras, checker) if checker.build else tuple(extras),
        (*others, *_plainer(tree, tests, usual)),
        tests=max(files, 1) if is_tested else 0,
        version="python3 --version",
        env=recipe.env,
        job=job,
    )


def loose_tests(tree: Tree) -> Project | None:
    """Tests with no project file at all."""
    tests = tree.matching(r"(.*/)?(test_[^/]*|[^/]*_test)\.py")
    if not tests:
        return None
    setup = installs.environment(None), f"{installs.PIP} pytest"
    return Project(
        (tests[0],), "python:3.12", setup, (_adjusted(tree, PYTEST),), version="python3 --version"
    )


def _adjusted(tree: Tree, test: str) -> str:
    """Undoes what the project's pytest settings do to hide failures, or the number of tests."""
    if PYTEST not in test:
        return test
    said = f"{_pytest_settings(tree)} {test}"
    # pytest's own tracebacks parse each frame's source, which takes minutes if all tests fail.
    test, options = re.sub(r" --tb[= ]\w+", "", test), ["--tb=native"]
    options += ["--no-cov"] * bool(re.search(r"--cov\b", said))
    options += ["--maxfail=0"] * bool(re.search(r"--maxfail|--exitfirst|(?<![\w-])-[vsq]*x", said))
    quiet = re.findall(r"(?<![\w-])(?:-(?:ra?)?(q+)|--(q)uiet)\b", said)
    last = " --verbosity=-1" * (len("".join(map("".join, quiet))) > 1 and " -- " not in test)
    return test.replace(PYTEST, " ".join([PYTEST, *options]), 1) + last


def _plainer(tree: Tree, tests: Sequence[str], usual: Sequence[Recipe]) -> Iterator[Fallback]:
    """The commands that its other scripts and its layout suggest."""
    others = [*(test for one in usual for test in one.tests[:1]), _usual_test(tree)]
    others += [f"{PYTEST} {name}" for name in ("tests", "test") if tree.matching(rf"{name}/.*\.py")]
    if "manage.py" in tree.files:
        others.append("python3 manage.py test")
    pytest = (*installs.installs(tree, Recipe(), "pytest", *_plug_ins(tree), again=True),)
    seen = {test.removeprefix("env -u CI ") for test in tests}
    for other in (_adjusted(tree, other) for other in others):
        if other.removeprefix("env -u CI ") not in seen and len(seen) < len(tests) + 3:
            seen.add(other.removeprefix("env -u CI "))
            needs = pytest if PYTEST in other and PYTEST not in "".join(tests) else ()
            yield Fallback("command", "", (), needs, (*tests,), (other,))


def _commands_in(job: Job, folder: str) -> Iterator[Command]:
    for command in job.commands:
        if f"{command.folder}/".startswith(f"{folder}/") or not folder:
            yield replace(command, folder=command.folder.removeprefix(folder).lstrip("/"))


def _version(tree: Tree, tox: Tox, jobs: Sequence[Job]) -> tuple[str, bool]:
    """And whether the project says anything of it."""
    pinned = tree.text(".python-version") or tree.text("runtime.txt").removeprefix("python-")
    wanted = str(
        table(tree.pyproject, "project").get("requires-python")
        or table(tree.pyproject, "tool", "poetry", "dependencies").get("python")
        or found(r"^python_requires\s*[=:](.*)", tree.text("setup.cfg"))
        or found(r"""python_requires\s*=\s*["']([^"']*)""", tree.text("setup.py"))
    )
    named = [version for job in jobs for version in job.versions["python"]] + tox.pythons
    series = (f"3.{max(int(one[2:]), _OLDEST)}" for one in named if re.fullmatch(r"3\.\d+", one))
    tested = [one for one in series if allows_python(wanted, one)]
    version = found(r"^(3\.\d{1,2})\b", pinned) or nearest(python_within(wanted), tested)
    return version, bool(pinned or wanted or tested)


def _pytest_settings(tree: Tree) -> str:
    return str(
        tree.text("pytest.ini")
        or table(tree.pyproject, "tool", "pytest")
        or table(tree.ini("tox.ini"), "pytest")
        or table(tree.ini("setup.cfg"), "tool:pytest")
        or ""
    )


def _plug_ins(tree: Tree) -> list[str]:
    """Those without which pytest would refuse the project's own settings."""
    settings = _pytest_settings(tree)
    signs = {"--cov": "pytest-cov", "DJANGO_SETTINGS_MODULE": "pytest-django"}
    return [plug_in for sign, plug_in in signs.items() if sign in settings]


def _usual_test(tree: Tree) -> str:
    if _pytest_settings(tree) or tree.matching(r"([^/]+/)?conftest\.py"):
        return PYTEST
    if "manage.py" in tree.files:
        return "python3 manage.py test"
    if script := tree.first("runtests.py", "run_tests.py", "tests/runtests.py"):
        return f"python3 {script}"
    if not tree.matching(r"(.*/)?(test_[^/]*|[^/]*_test)\.py"):  # all that pytest finds by itself
        if manage := tree.matching(r"[\w-]+/manage\.py"):
            return f"cd ./{manage[0].partition('/')[0]} && python3 manage.py test"
        files = tree.matching(TEST_FILE) or tree.matching(r"tests?/[^/_][^/]*\.py")
        return shlex.join([*PYTEST.split(), *files[:50]])
    return PYTEST


def _usual_preparations(tree: Tree) -> list[str]:
    """With such a storage, no Django template renders until the manifest is written."""
    settings = tree.matching(r"(.*/)?settings(/\w+)?\.py")[:10] if "manage.py" in tree.files else []
    has_manifest = any("ManifestStaticFilesStorage" in tree.text(path) for path in settings)
    return ["python3 manage.py collectstatic --noinput"] * has_manifest


def _type_checker(
    tree: Tree, candidates: Sequence[Recipe], tests: Recipe, setup: Sequence[str]
) -> Extra:
    """The first that the team's scripts run, or else mypy where it is configured."""
    recipe = next((one for one in candidates if one.checks), None)
    if recipe is None:
        settings = table(tree.pyproject, "tool", "mypy") or table(tree.ini("mypy.ini"), "mypy")
        settings = settings or table(tree.ini("setup.cfg"), "mypy")
        if not settings:
            return Extra()
        has_targets = settings.keys() & {"files", "packages", "modules"}
        target = "" if has_targets else " src" if tree.matching(r"src/.*\.py") else " ."
        recipe = Recipe(checks=[f"mypy{target}"])
    check = min(recipe.checks, key=lambda line: not line.startswith("mypy"))
    # Pins stay as the tests have them. The checker only adds stubs, plug-ins and its own group.
    stubs = [name for name in recipe.packages if re.search("mypy|pyright|types|stubs", name)]
    own = Recipe(packages=stubs) if recipe is tests else replace(recipe, packages=stubs)
    tool = check.partition(" ")[0].replace("pyright", "pyright[nodejs]")
    added = installs.installs(tree, own, tool, again=True)
    return Extra(tuple(command for command in added if command not in setup), (check,))
