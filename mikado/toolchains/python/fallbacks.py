"""Other ways to install a Python project, for a base that does not build as inferred."""

import re
import shlex
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from mikado.model.verdict import Fallback
from mikado.toolchains.python import installs
from mikado.toolchains.python.recipe import Recipe
from mikado.toolchains.tree import Tree

MAX_SOURCES = 12  # of each kind

_LACKS_A_PACKAGE = (
    r"^The setup command failed|No module named|ImportError|unrecognized arguments"
    r"|fixture '\w+' not found|Unknown config option|Missing required plugins|async def functions"
)
_LACKS_A_SETTING = r"ImproperlyConfigured|UndefinedValueError|EnvError|KeyError|ValidationError"
_EXAMPLES = (
    ".env.test",
    ".env.example",
    ".env.sample",
    ".env.template",
    ".env.dist",
    "env.example",
)
_REQUIREMENTS = r"([\w-]+/)?[\w.-]*(requirements|reqs)[\w./-]*\.(txt|pip)"
_NOT_FOR_TESTS = re.compile(
    r"doc|lint|release|publish|bench|example|prod|deploy|min|old|lowest|gpu|cuda|torch|tensorflow"
)
# A pin may have no wheel for this Python, and psycopg2's source needs a library's headers.
_ONE_BY_ONE = (
    "grep -Eo '^[A-Za-z][^[:space:];#]*' {path}"
    r" | sed -E 's/^psycopg2([<=>~]|$)/psycopg2-binary\1/'"
    ' | while read -r one; do uv pip install "$one" || uv pip install "${{one%%[<=>~]*}}" || true'
    "; done"
)
_EARLIEST = date(2020, 1, 1)  # for which Python 3.8 has wheels
_EDITABLE = date(2023, 1, 1)  # since when setuptools installs in that mode for any installer


def for_setup(
    tree: Tree, setup: Sequence[str], recipes: Sequence[Recipe], python: str, stated: bool
) -> Iterator[Fallback]:
    environment, steps = installs.environment(python), setup[1:]
    wider = (*(f"{step} || true" for step in steps), installs.UV, *_everything(tree, recipes))
    if (example := tree.first(*_EXAMPLES)) and ".env" not in tree.files:
        yield Fallback("settings", _LACKS_A_SETTING, setup_instead=(f"cp {example} .env",))
    yield Fallback("install", _LACKS_A_PACKAGE, (*setup,), (environment, *wider))
    if tree.day and all(step.startswith(installs.PIP) for step in steps) and "uv" not in steps[0]:
        day = max(tree.day + timedelta(1), _EARLIEST)
        uv = f"uv pip install --exclude-newer {day}"
        uv += f" --exclude-newer-package setuptools={_EDITABLE}" * (day < _EDITABLE)
        dated = [step.replace(installs.PIP, uv, 1) for step in steps if "'pip>=" not in step]
        of_its_time = f"3.{min(max(8, day.year - 2012), 12)}"
        first = installs.environment(python if stated else of_its_time)
        yield Fallback("release", "", (*setup,), (first, installs.UV, *dated, f"{uv} setuptools"))


def _everything(tree: Tree, recipes: Sequence[Recipe]) -> Iterator[str]:
    """All that the project names anywhere, as far as it can be installed."""

    def some(names: Sequence[str]) -> list[str]:
        wanted = (name for name in dict.fromkeys(names) if not _NOT_FOR_TESTS.search(name))
        return list(wanted)[:MAX_SOURCES]

    for path in map(shlex.quote, some(tree.matching(_REQUIREMENTS))):
        yield f"uv pip install -r {path} || {_ONE_BY_ONE.format(path=path)}"
    wanted = [f"--group={group}" for group in some(installs.groups_of(tree))]
    if installs.is_package(tree):
        wanted += ["-e.", *(f"-e.[{extra}]" for extra in some(installs.extras_of(tree)))]
    # Without versions, so that those of the tests' own environment stay.
    named = (re.split(r"[<>=!~;@( ]", name)[0] for one in recipes for name in one.packages)
    wanted += [*some([name for name in named if ":" not in name]), "pytest", "setuptools<81"]
    yield f'for one in {shlex.join(dict.fromkeys(wanted))}; do uv pip install "$one" || true; done'
