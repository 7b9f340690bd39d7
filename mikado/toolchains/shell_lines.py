"""Reading the plain commands out of a script that someone wrote for another runner."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

UNKNOWN = "\ufffc"  # stands for a value that only the other runner has
UNSET = "\0"  # as a variable's value
MAX_COMMANDS = 200

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL | re.ASCII)
_SUBSTITUTION = re.compile(r"\$\([^()]*\)|`[^`]*`")
_VARIABLE = re.compile(r"\$\{(\w+)(?::?-([^{}]*))?\}|\$(\w+)|\$\{[^{}]*\}")
_ARGUMENTS = re.compile(r""""?\$\{?[@*]\}?"?""")
_REDIRECTION = re.compile(r"\s(?:\d|&)?>>?&?\s*[\w./$\"{}-]+(?=\s|$)")
_KEYWORDS = ("then", "do", "else", "time", "exec", "env", "export", "xvfb-run")


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    env: dict[str, str] = field(default_factory=dict)
    folder: str = ""

    def __str__(self) -> str:
        return shlex.join(self.words).replace(UNKNOWN, "…")


def commands(script: str, env: Mapping[str, str] | None = None, folder: str = "") -> list[Command]:
    """Conditions and loops are not followed: every command is listed once."""
    found: list[Command] = []
    exported = dict(env or {})
    for line in script.replace("\\\n", " ").splitlines()[:MAX_COMMANDS]:
        for words in _split(_filled(line[:4000], exported)):
            own = {}
            while words and (words[0] in _KEYWORDS or _ASSIGNMENT.fullmatch(words[0])):
                if assignment := _ASSIGNMENT.fullmatch(words.pop(0)):
                    own[assignment[1]] = assignment[2]
            if not words:
                exported |= own
            elif words[0] == "cd":
                folder = inside(folder, words[-1])
            else:
                found.append(Command(tuple(words), exported | own, folder))
    return found


def inside(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


def _filled(line: str, env: Mapping[str, str]) -> str:
    line = re.sub(r"(?:\$\(|`)which ([\w.-]+)[)`]", r"\1", line)
    line = _SUBSTITUTION.sub(UNKNOWN, _REDIRECTION.sub("", _ARGUMENTS.sub("", line)))
    known = {"PWD": ".", "GITHUB_WORKSPACE": ".", "PYTHONPATH": "", **env}
    return _VARIABLE.sub(
        lambda use: known.get(use[1] or use[3], UNKNOWN if use[2] is None else use[2])[:500], line
    )


def _split(line: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        return
    words: list[str] = []
    for token in tokens:
        if token.startswith("#"):
            break
        if token and not token.strip(";&|"):
            yield words
            words = []
        else:
            words.append(token)
    yield words
