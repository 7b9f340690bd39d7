"""What a team's own scripts install and run, as commands for one virtual environment."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mikado.toolchains.shell_lines import UNKNOWN, UNSET, Command

_RUNNERS = ("uv", "poetry", "pdm", "pipenv", "rye", "pipx")
_TAKES_VALUE = re.compile(
    r"--(with\S*|python|group|only-group|no-group|extra|package|directory|project|env-file|from"
    r"|source|rcfile|include|omit|data-file|context|concurrency|resolution|target|index-url"
    r"|extra-index-url|find-links|only-binary|no-binary|upgrade-strategy)|-[fi]"
)
# Coverage has thresholds of its own, and the others hide failures or write reports.
_DROPPED = re.compile(
    r"--(cov(-branch|-append)?|no-cov-on-fail|exitfirst|failfast|color)|-x|--(cov[\w-]*|maxfail|color|junit-?xml|basetemp)=.*"
)
_DROPPED_WITH_VALUE = re.compile(r"--(cov[\w-]*|maxfail|color|junit-?xml|basetemp)")
_TEST_SCRIPT = re.compile(r"(.*/)?(run_?tests?|tests?|quicktest)\.py")
_TEST_MODULES = ("pytest", "unittest", "nose2", "nose", "twisted.trial", "stestr", "green", "ward")
_NAMES = {
    "py.test": "pytest",
    "nosetests": "nose",
    "trial": "twisted.trial",
    "django-admin": "django",
    "django-admin.py": "django",
}
_TOOLS = re.compile(
    r"(pip|wheel|tox.*|nox|uv|poetry.*|pdm|hatch|pipenv|virtualenv|codecov|coveralls|twine|build"
    r"|pre-commit|flit)(\W.*)?",
    re.IGNORECASE,
)
_INCIDENTAL = re.compile(r"(setuptools|coverage|flake8|ruff|black)\b")
_NO_DEV = {"--no-dev", "--no-default-groups", "--only-group", "--only", "--without", "--no-project"}
_INSTALLS_TYPES = ("--install-types", "--non-interactive")  # mypy takes one only with the other
_PREPARES = ("collectstatic", "compilemessages", "build_ext")
_REQUIREMENT = re.compile(r"[A-Za-z0-9][\w.-]* *(\[[\w, .-]*\])? *([<>=!~;@(].*)?|git\+https:\S+")


@dataclass
class Recipe:
    sources: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    files: list[tuple[str, str]] = field(default_factory=list)  # -r, -c or -e, and a path
    extras: list[str] = field(default_factory=list)  # `*` for all
    groups: list[str] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)  # type checkers
    preparations: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)

    @property
    def names_dependencies(self) -> bool:
        packages = [name for name in self.packages if not _INCIDENTAL.match(name)]
        return bool(packages or self.files or self.extras or set(self.groups) - {"dev"})

    def take(self, command: Command) -> Command | None:
        """Note what it installs or runs. Any other command is returned, without its wrapper."""
        words = self._unwrapped(list(command.words))
        match words:
            case []:
                pass
            case ["pip" | "pip3", "install", *rest] | ["uv", "pip", "install" | "sync", *rest]:
                self.install(rest)
            case ["uv" | "poetry" | "pdm", "sync" | "install", *rest]:
                self._options(rest)
                self.groups += ["*" if words[0] == "pdm" else "dev"] * _NO_DEV.isdisjoint(rest)
            case ["flit", "install", *_]:
                self.extras.append("*")
            case ["mypy" | "pyright" | "basedpyright", *_] | ["ty" | "pyrefly", "check", *_]:
                if "--version" not in words and UNKNOWN not in "".join(words):
                    self.checks.append(_line([w for w in words if w not in _INSTALLS_TYPES]))
            case _ if test := _as_test(words, command.words):
                test = "env -u CI " * (command.env.get("CI") == UNSET) + test
                if UNKNOWN not in test and test not in self.tests:
                    self.tests.append(test)
                    self.env |= command.env
            case [script, verb, *_] if script.endswith(".py") and verb in _PREPARES:
                quiet = ["--noinput"] if verb == "collectstatic" else words[2:]
                self.preparations.append(_line(["python3", script, verb, *quiet]))
            case _:
                return Command(tuple(words), command.env, command.folder)
        return None

    def move_tests(self, start: int, folder: str) -> None:
        """The tests from `start` on run in that folder. One that only tox has is the root."""
        if not (UNKNOWN in folder or folder.startswith(("/", "..", ".venv"))):
            moved = [f"cd {shlex.quote(folder)} && {test}" for test in self.tests[start:]]
            self.tests[start:] = [test for test in moved if test not in self.tests]

    def install(self, arguments: Sequence[str]) -> None:
        """As pip reads them."""
        for option, value in _paired(arguments, "-r", "-c", "-e", "--requirement", "--constraint"):
            if UNKNOWN in value:  # if only the version is unknown, any will do
                name = re.match(r"([\w.-]+) *[=~<>]", value)
                self.install([name[1]] if name and not option else [])
                continue
            path, _, extras = value.removesuffix("]").partition("[")
            if option in ("-r", "-c", "--requirement", "--constraint"):
                self.files.append((option[1:3] if option[1] == "-" else option, value))
            elif option not in ("", "-e"):
                self._options([option, value])
            elif path.rstrip("/") == "." or path.endswith((".whl", ".tar.gz")):
                self.extras += filter(None, map(str.strip, extras.split(",")))
            elif option or value.startswith("./"):
                self.files.append(("-e", value))
            elif _REQUIREMENT.fullmatch(value) and not _TOOLS.fullmatch(value):
                self.packages.append(value)

    def _options(self, words: Sequence[str], adds: str = "--group") -> None:
        for option, value in _paired(words, "-E", "-G", "--extras"):
            names = [] if UNKNOWN in value else value.replace(",", " ").split()
            if option in ("--extra", "--extras", "-E"):
                self.extras += names
            elif option == "--all-extras":
                self.extras.append("*")
            elif option == "--all-groups":
                self.groups.append("*")
            elif option == "--with" and adds == "packages":
                self.install([value])
            elif option in ("--group", "--only-group", "-G", "--with"):
                self.groups += names

    def _unwrapped(self, words: list[str]) -> list[str]:
        """Without `uv run`, `python -m`, `coverage run` and their options."""
        while words:
            program = words[0].rpartition("/")[2]
            if program == "uvx" or (program in _RUNNERS and words[1:2] == ["run"]):
                rest = words[1 if program == "uvx" else 2 :]
                words = _after_options(rest, "-p")
                self._options(rest[: len(rest) - len(words)], adds="packages")
                self.groups += ["dev"] * (program == "uv" and _NO_DEV.isdisjoint(rest))
            elif program == "coverage" and words[1:2] == ["run"]:
                words = _after_options(words[2:])
            elif re.fullmatch(r"python[\d.]*", program) and "-c" not in words[:2]:
                words = _after_options(words[1:], "-W", "-X")
            else:
                is_own = program.endswith((".py", ".sh")) or re.match(
                    r"(\./)?(scripts?|ci)/", words[0]
                )
                return [words[0] if is_own else program, *words[1:]]
        return words


def _after_options(words: list[str], *with_value: str) -> list[str]:
    at = 0
    while at < len(words) and words[at].startswith("-"):
        if attached := re.fullmatch(r"-[A-Za-z]?m(\w[\w.]+)", words[at]):
            return [attached[1], *words[at + 1 :]]
        at += 2 if words[at] in with_value or _TAKES_VALUE.fullmatch(words[at]) else 1
    return words[at:]


def _paired(words: Sequence[str], *with_value: str) -> Iterator[tuple[str, str]]:
    """Each option with its value. A plain argument has no option."""
    rest = iter(words)
    for word in rest:
        if word in with_value or _TAKES_VALUE.fullmatch(word):
            yield word, next(rest, "")
        elif word[:2] in with_value:
            yield word[:2], word[2:].strip()
        elif word.startswith("-"):
            option, _, value = word.partition("=")
            yield option, value
        else:
            yield "", word


def _as_test(words: list[str], written: Sequence[str]) -> str:
    program, arguments = _NAMES.get(words[0].rpartition("/")[2], words[0]), words[1:]
    if not {"--version", "--help", "--collect-only"}.isdisjoint(arguments):
        return ""
    if program == "pytest":
        arguments = _known(arguments)
    if program in _TEST_MODULES or (program == "django" and arguments[:1] == ["test"]):
        return _line(["python3", "-m", program, *_without_reports(arguments)])
    if _TEST_SCRIPT.fullmatch(program) or (program.endswith("manage.py") and "test" in arguments):
        return _line(["python3", program, *_without_reports(arguments)])
    if re.fullmatch(r"(\w+\.)*(run_?)?tests?", program) and "-m" in written:
        return _line(["python3", "-m", program, *arguments])
    return ""


def _known(arguments: list[str]) -> list[str]:
    """Without what only the other runner can fill in, and the option that it may belong to."""
    return [
        word
        for word, after in zip(arguments, [*arguments[1:], ""], strict=False)
        if UNKNOWN not in word and not (word[:1] == "-" and "=" not in word and _is_value(after))
    ]


def _is_value(word: str) -> bool:
    return UNKNOWN in word and not word.startswith("-")


def _without_reports(arguments: list[str]) -> list[str]:
    kept: list[str] = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        is_value = _DROPPED_WITH_VALUE.fullmatch(before) and not word.startswith("-")
        if is_value and before not in ("--cov-branch", "--cov-append"):
            continue
        if not (_DROPPED.fullmatch(word) or _DROPPED_WITH_VALUE.fullmatch(word)):
            kept.append(word)
    return kept


def _line(words: Sequence[str]) -> str:
    """A pattern for files is left to the shell, unless it is the value of an option."""
    return " ".join(
        word if re.fullmatch(r"[\w./*-]+", word) and "/" in word else shlex.quote(word)
        for word in words
        if word
    )
