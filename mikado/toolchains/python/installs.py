"""The commands that give a Python project its `.venv`, by pip, uv or Poetry."""

import re
import shlex
from collections.abc import Iterable

from mikado.toolchains.python.recipe import Recipe
from mikado.toolchains.shell_lines import inside
from mikado.toolchains.tree import Tree, found, table, texts

PIP = "python3 -m pip install"
UV = f"{PIP} --prefix ~/.local uv"
REQUIREMENTS = (
    r"(tests?/)?((dev|tests?)[-_])?requirements([-_/.](base|dev|local|tests?|testing))?\.txt"
)
_FOR_TESTS = ("test", "tests", "testing", "dev")


def environment(python: str | None) -> str:
    """A worker's own toolchains may lack that version, and the project may work without it."""
    minor = int(found(r"^3\.(\d\d)$", python or "", "0"))
    nearest = [python, *(f"3.{older}" for older in range(minor - 1, 11, -1))][:4]
    choices = "".join(f"command -v python{one} || " for one in nearest)
    program = f"$({choices}echo python3)" if python else "python3"
    # An old Python's own pip knows neither today's wheels nor editable pyproject.toml projects.
    is_old = re.fullmatch(r"3\.\d(\..*)?", python or "")
    return f"{program} -m venv .venv" + f" && {PIP} --upgrade pip" * bool(is_old)


def add_usual_dependencies(tree: Tree, recipe: Recipe) -> None:
    """Adds what the project files call test dependencies, unless a script names its own."""
    if not recipe.names_dependencies:
        recipe.files += [("-r", path) for path in tree.matching(REQUIREMENTS)]
        recipe.extras += [name for name in _FOR_TESTS if name in extras_of(tree)]
        recipe.groups += _FOR_TESTS
    elif not (is_package(tree) or recipe.files) and "requirements.txt" in tree.files:
        recipe.files.append(("-r", "requirements.txt"))


def installs(tree: Tree, recipe: Recipe, *tools: str, again: bool = False) -> list[str]:
    """`tools` come at any version, unless the project has chosen one. `again` only adds."""
    extras, groups = _among(recipe.extras, extras_of(tree)), _among(recipe.groups, groups_of(tree))
    is_synced = again and not (extras or groups)
    loose = [*_files(tree, recipe), *map(shlex.quote, dict.fromkeys([*recipe.packages, *tools]))]
    if "uv.lock" in tree.files:
        sync = " ".join(["uv sync --frozen --inexact", *_each("--extra", extras)])
        sync = " ".join([sync, *_each("--group", groups)])
        sync += " --all-packages" * bool(table(tree.pyproject, "tool", "uv", "workspace"))
        if ".python-version" in tree.files:  # uv would download that version, if it can
            sync = f"{sync} --python .venv/bin/python || {sync}"
        first = [] if again else [UV]
        return [
            *first,
            *[sync] * (not is_synced),
            *[" ".join(["uv pip install", *loose])] * bool(loose),
        ]
    if "poetry.lock" in tree.files or table(tree.pyproject, "tool", "poetry"):
        first = [] if again else ["python3 -m venv ~/poetry && ~/poetry/bin/pip install poetry"]
        options = [*_each("--extras", extras), *_each("--with", groups)]
        install = " ".join(["~/poetry/bin/poetry install", *options])
        # A lock file of an older Poetry, or one behind its project file, is refused.
        install = f"{install} || (~/poetry/bin/poetry lock && {install})"
        return [*first, *[install] * (not is_synced), *[" ".join([PIP, *loose])] * bool(loose)]
    if "Pipfile" in tree.files and not recipe.files and not again:
        pipenv = "python3 -m venv ~/pipenv && ~/pipenv/bin/pip install pipenv"
        install = "VIRTUAL_ENV=$PWD/.venv ~/pipenv/bin/pipenv install --dev"
        return [pipenv, install, *[" ".join([PIP, *loose])] * bool(loose)]
    loose += [*_each("--group", groups), *map(shlex.quote, _older_groups(tree, recipe))]
    newer_pip = [f"{PIP} 'pip>=25.1'"] if groups else []
    if not is_package(tree) or (again and not extras):
        return [*newer_pip, *[" ".join([PIP, *loose])] * bool(loose)]
    own = "-e " + shlex.quote(f".[{','.join(extras)}]" if extras else ".")
    install = " ".join([PIP, own, *loose])
    if "setup.py" not in tree.files and "build-system" not in tree.pyproject:
        # An application lists its dependencies there too, and cannot itself be installed.
        wanted = " ".join(["-r pyproject.toml", *_each("--extra", extras), *loose])
        install += f" || ({PIP} uv && uv pip install {wanted})"
    return [*newer_pip, install]


def is_package(tree: Tree) -> bool:
    return "setup.py" in tree.files or bool(tree.pyproject.keys() & {"project", "build-system"})


def _files(tree: Tree, recipe: Recipe) -> list[str]:
    """Those that the commit has: a script may have written the others."""
    wanted = []
    for option, written in dict.fromkeys(recipe.files):
        path = inside("", written)
        if option == "-e":
            folder = path.partition("[")[0]
            if tree.first(f"{folder}/pyproject.toml", f"{folder}/setup.py"):
                wanted.append(f"-e {shlex.quote('./' + path)}")
        elif path in tree.files and path != "pyproject.toml":
            wanted.append(f"{option} {shlex.quote(path)}")
    return wanted


def extras_of(tree: Tree) -> list[str]:
    declared = table(tree.pyproject, "project", "optional-dependencies")
    declared = declared or table(tree.pyproject, "tool", "poetry", "extras")
    declared = declared or table(tree.ini("setup.cfg"), "options.extras_require")
    after = tree.text("setup.py").lower().partition("extras")[2]
    return list(declared) or re.findall(r"""["']([\w-]+)["']\]?\s*[:=]""", after)


def groups_of(tree: Tree) -> list[str]:
    poetry = table(tree.pyproject, "tool", "poetry", "group")
    return [*table(tree.pyproject, "dependency-groups"), *poetry]


def _older_groups(tree: Tree, recipe: Recipe) -> list[str]:
    """The packages of groups that only PDM or uv would find."""
    tool = table(tree.pyproject, "tool")
    groups = {"dev": table(tool, "uv").get("dev-dependencies")}
    groups |= table(tool, "pdm", "dev-dependencies")
    wanted = _among(recipe.groups, list(groups))
    return [one for name in wanted for one in texts(groups[name]) if one[:1].isalnum()]


def _among(wanted: list[str], declared: list[str]) -> list[str]:
    return [name for name in dict.fromkeys(declared) if name in wanted or "*" in wanted]


def _each(option: str, values: Iterable[str]) -> list[str]:
    return [f"{option} {shlex.quote(value)}" for value in values]
