"""A tox environment's dependencies, variables and commands. tox itself is not run."""

import itertools
import posixpath
import re
import shlex
from collections.abc import Collection
from fnmatch import fnmatchcase

from mikado.toolchains.shell_lines import UNKNOWN, UNSET, Command, commands, inside
from mikado.toolchains.tree import Table, Tree, ini_sections, listed, table, texts

MAX_ENVIRONMENTS = 500

_CONDITION = re.compile(r"([\w!{}.,-]+(?:, +[\w!{}.,-]+)*):(?:\s+(.*)|$)")
_BRACES = re.compile(r"\{([^{}]*)\}")
_PYTHON = re.compile(r"py(?:thon)?3\.?(\d{1,2})|3\.(\d{1,2})")
_UNRELEASED = re.compile(
    r"main|master|latest|dev|tip|pre|pypy|mysql|maria|postg|psyc|oracle|min|old"
)
_PLACES = {
    **dict.fromkeys(("envpython", "env_python", "basepython"), "python3"),
    **dict.fromkeys(("envbindir", "env_bin_dir"), ".venv/bin"),
    **dict.fromkeys(("envtmpdir", "env_tmp_dir", "temp_dir", "toxworkdir", "work_dir"), "/tmp"),
    "/": "/",
    ":": ":",
}


class Tox:
    def __init__(self, tree: Tree) -> None:
        tool = table(tree.pyproject, "tool", "tox")
        choices = {
            "tox.ini": tree.ini("tox.ini"),
            "tox.toml": _as_sections(tree.toml("tox.toml")),
            "pyproject.toml": ini_sections(str(tool.get("legacy_tox_ini", ""))) or {},
            "setup.cfg": tree.ini("setup.cfg"),
        }
        if tool and "legacy_tox_ini" not in tool:
            choices["pyproject.toml"] = _as_sections(tool)
        self.source = next(
            (path for path, one in choices.items() if any(n.startswith("testenv") for n in one)), ""
        )
        self._sections: Table = choices.get(self.source, {})
        core = table(self._sections, "tox") or table(self._sections, "tox:tox")
        self._listed = _names(re.sub(r"#.*", "", core.get("envlist") or core.get("env_list", "")))

    @property
    def pythons(self) -> list[str]:
        return [version for name in self._listed if (version := _python_of(name))]

    def for_tests(self, python: str) -> list[str]:
        """The environments that may hold the everyday tests, likeliest first."""
        plain = "py" + python.replace(".", "")
        fitting = [name for name in self._listed if _python_of(name) == python]
        fitting = fitting or [name for name in self._listed if _python_of(name)][::-1]
        fitting.sort(key=lambda name: (len(_UNRELEASED.findall(name)), "dj" not in name))
        return [*fitting[:8], plain, "test", "tests", "unit", "pytest"]

    def for_types(self) -> list[str]:
        own = [name.partition(":")[2] for name in self._sections if name.startswith("testenv:")]
        return [name for name in dict.fromkeys(self._listed + own) if re.search("mypy|typ", name)]

    def commands(self, name: str) -> list[Command]:
        """What tox would run there, with its installs as pip commands."""
        env: dict[str, str] = {}
        folder = inside("", "".join(self._lines(name, env, "changedir", "change_dir")))
        if not re.fullmatch(r"\w[\w/-]*", folder):  # one that only tox has, such as .tox
            folder = ""
        root = posixpath.relpath("/", f"/{folder}")
        for line in self._lines(name, env, "setenv", "set_env", root=root):
            variable, equals, value = line.partition("=")
            if equals:
                env[variable.strip()] = value.strip()
        install = ["pip", "install"]
        for line in self._lines(name, env, "deps"):
            install += line.split(maxsplit=1) if line.startswith("-") else [line]
        for option, key in (("--extra", "extras"), ("--group", "dependency_groups")):
            install += [f"{option}={line}" for line in self._lines(name, env, key)]
        lines = self._lines(name, env, "commands_pre")
        lines += self._lines(name, env, "commands", root=root)
        script = "\n".join(line.lstrip("-! ") for line in lines)
        passed = " ".join(self._lines(name, env, "passenv", "pass_env")).replace(",", " ").split()
        if not any(fnmatchcase("CI", pattern) for pattern in passed):
            env = {"CI": UNSET} | env  # tox hides it, and it changes what pytest prints
        return [Command(tuple(install)), *commands(script, env, folder)]

    def _lines(self, name: str, env: dict[str, str], *keys: str, root: str = ".") -> list[str]:
        own = [
            section
            for title, section in self._sections.items()
            if title.startswith("testenv:") and name in _names(title.partition(":")[2])
        ]
        sections = [*own, table(self._sections, "testenv")]
        text = next((section[key] for section in sections for key in keys if key in section), "")
        factors = {*name.split("-"), "linux"}
        for _ in range(4):  # a substitution may hold others, and bring in conditions
            text = "\n".join(_chosen(text.replace("\\\n", " "), factors))
            text = re.sub(r"\{(toxinidir|tox_root)\}", root, text)
            text = _BRACES.sub(lambda use: self._value(use[1], name, env), text[:20_000])
        return _chosen(text.replace("[]", ""), factors)

    def _value(self, use: str, name: str, env: dict[str, str]) -> str:
        kind, _, rest = use.partition(":")
        if reference := re.fullmatch(r"\[([^\]]+)\](\w+)", use):
            return str(table(self._sections, reference[1]).get(reference[2], ""))[:4000]
        if kind == "env":
            variable, has_default, default = rest.partition(":")
            return env.get(variable, default if has_default else UNKNOWN)[:500]
        if kind in ("posargs", "tty"):
            return rest if kind == "posargs" else ""
        return name if use in ("envname", "env_name") else _PLACES.get(use, UNKNOWN)


def _chosen(text: str, factors: Collection[str]) -> list[str]:
    """The lines that hold for an environment, without their conditions and comments."""
    lines = []
    for line in (re.sub(r"(^|\s)#.*", "", line).strip() for line in text.splitlines()):
        condition = _CONDITION.fullmatch(line[:4000])
        if condition is None or line.startswith(("{env:", "{posargs:")):
            lines.append(line)
        elif any(
            all((part.lstrip("!") in factors) != part.startswith("!") for part in one.split("-"))
            for one in _names(condition[1])
        ):
            lines.append(condition[2])
    return list(filter(None, lines))


def _names(text: str) -> list[str]:
    """`py{311,312}-a, b` is three names."""
    names: list[str] = []
    for written in re.findall(r"(?:[^\s,{}]|\{[^{}]*\})+", text[:10_000]):
        pieces = [_choices(piece) for piece in _BRACES.split(written)]
        names += map("".join, itertools.islice(itertools.product(*pieces), MAX_ENVIRONMENTS))
        if len(names) >= MAX_ENVIRONMENTS:
            break
    return names


def _choices(piece: str) -> list[str]:
    if span := re.fullmatch(r"(\d{1,3})-(\d{1,3})", piece):
        return [str(number) for number in range(int(span[1]), int(span[2]) + 1)]
    return [choice.strip() for choice in piece.split(",")]


def _python_of(name: str) -> str:
    found = next(filter(None, map(_PYTHON.fullmatch, name.split("-"))), None)
    return f"3.{found[1] or found[2]}" if found else ""


def _as_sections(toml: Table) -> Table:
    """tox's TOML form, as its INI form."""
    if not toml:
        return {}
    tables = {f"testenv:{name}": table(env) for name, env in table(toml, "env").items()}
    tables |= {"tox": toml, "testenv": table(toml, "env_run_base")}
    return {
        title: {key: _as_text(key, value) for key, value in settings.items()}
        for title, settings in tables.items()
    }


def _as_text(key: str, value: object) -> str:
    if key == "set_env":
        return "\n".join(f"{k}={v}" for k, v in table(value).items() if isinstance(v, str))
    if not key.startswith("commands"):
        return "\n".join(texts(value))
    return "\n".join(
        " ".join(
            word if "{" in word else shlex.quote(word)
            for item in listed(command)
            for word in texts(table(item).get("default", item))
        )
        for command in listed(value)
    )
