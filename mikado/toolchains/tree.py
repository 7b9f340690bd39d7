"""A commit's files, as inference reads them. A broken file is for the build to report."""

import configparser
import json
import re
import tomllib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

MAX_CHARACTERS = 256 * 1024  # of a file that describes a project

Table = dict[str, Any]


@dataclass(frozen=True)
class Tree:
    """Paths are relative to `folder`."""

    files: Collection[str]
    read: Callable[[str], str | None]
    folder: str = ""
    day: date | None = None  # of the commit

    def within(self, folder: str) -> "Tree":
        if not folder:
            return self
        prefix = f"{folder}/"
        files = {path.removeprefix(prefix) for path in self.files if path.startswith(prefix)}
        return Tree(files, lambda path: self.read(prefix + path), self.path(folder), self.day)

    def path(self, name: str) -> str:
        """From the repository's root."""
        return f"{self.folder}/{name}" if self.folder else name

    def first(self, *paths: str) -> str | None:
        return next((path for path in paths if path in self.files), None)

    def matching(self, pattern: str) -> list[str]:
        return sorted(filter(re.compile(pattern).fullmatch, self.files))

    def text(self, path: str | None) -> str:
        text = self.read(path) if path and path in self.files else None
        return (text or "")[:MAX_CHARACTERS].replace("\r\n", "\n").replace("\0", "")

    def json(self, path: str) -> Table:
        return self._parsed(path, json.loads)

    def toml(self, path: str) -> Table:
        return self._parsed(path, tomllib.loads)

    def ini(self, path: str) -> Table:
        return self._parsed(path, ini_sections)

    @cached_property
    def pyproject(self) -> Table:
        return self.toml("pyproject.toml")

    def _parsed(self, path: str, parse: Callable[[str], object]) -> Table:
        try:
            return table(parse(self.text(path)))
        except (ValueError, RecursionError):
            return {}


def ini_sections(text: str) -> Table:
    parser = configparser.ConfigParser(interpolation=None, strict=False, delimiters="=")
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError):
        return {}
    return {name: dict(section) for name, section in parser.items()}


def table(value: object, *keys: str) -> Table:
    for key in keys:
        value = table(value).get(key)
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def texts(value: object) -> list[str]:
    return [item for item in listed(value) if isinstance(item, str)]


def found(pattern: str, text: str, default: str = "") -> str:
    match = re.search(pattern, text, re.MULTILINE)
    return match[1] if match else default
