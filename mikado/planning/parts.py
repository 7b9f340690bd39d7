"""Dividing many places into parts that are each one reviewable commit."""

import posixpath
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from mikado.planning.node import Place

MOST_FILES = 12  # in one node, before it is divided
MOST_PARTS = 5
_CODEOWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_MOST_RULES = 2000

Parts = dict[str, list[Place]]  # by the words that say where, such as "in tests"


def divide(
    places: Sequence[Place], read: Callable[[str], str | None], *, tests_apart: bool
) -> Parts:
    files = {place.path for place in places}
    if not tests_apart and len(files) <= MOST_FILES:
        return {where(places): list(places)}
    code = [place for place in places if not place.in_tests]
    tests = [place for place in places if place.in_tests]
    parts = _by_area(code, read) or {where(code, many="in production code"): code}
    return {name: part for name, part in (*parts.items(), ("in tests", tests)) if part}


def where(places: Sequence[Place], many: str = "in all its users") -> str:
    files = list(dict.fromkeys(place.path for place in places))
    if places and all(place.in_tests for place in places):
        return "in tests"
    if len(files) == 1:
        return f"in {files[0] if len(files[0]) <= 40 else posixpath.basename(files[0])}"
    names = {posixpath.basename(path) for path in files}
    return f"in {' and '.join(sorted(names))}" if len(files) == len(names) == 2 else many


def _by_area(places: Sequence[Place], read: Callable[[str], str | None]) -> Parts:
    """By owner or else by package, if the files are many and either tells them apart."""
    files = {place.path for place in places}
    if len(files) <= MOST_FILES:
        return {}
    rules = _rules(next(filter(None, map(read, _CODEOWNERS)), ""))
    deepest = max(path.count("/") for path in files)
    divisions = [
        {path: f"in the code of {_owner(path, rules)}" for path in files},
        *({path: f"in {_folder(path, n)}" for path in files} for n in range(1, deepest + 1)),
    ]
    for area in divisions:
        if 1 < len(names := sorted(set(area.values()))) <= MOST_PARTS:
            return {name: [place for place in places if area[place.path] == name] for name in names}
    return _by_runs_of_folders(places)


def _by_runs_of_folders(places: Sequence[Place]) -> Parts:
    folders = sorted({posixpath.dirname(place.path) for place in places})
    if len(folders) <= MOST_PARTS:
        return {}
    count = min(MOST_PARTS, -(-len({place.path for place in places}) // MOST_FILES))
    size = -(-len(folders) // count)
    parts = {}
    for run in (folders[start : start + size] for start in range(0, len(folders), size)):
        ends = " to ".join(dict.fromkeys(folder or "the root" for folder in (run[0], run[-1])))
        parts[f"in {ends}"] = [place for place in places if posixpath.dirname(place.path) in run]
    return parts


def _folder(path: str, depth: int) -> str:
    return "/".join(path.split("/")[:-1][:depth]) or "the root folder"


def _rules(codeowners: str) -> list[list[str]]:
    lines = (line.partition("#")[0].split() for line in codeowners.splitlines())
    return [line for line in lines if line][-_MOST_RULES:]


def _owner(path: str, rules: Sequence[Sequence[str]]) -> str:
    """The last rule that matches decides. Its first owner is named without `@`, to call nobody."""
    for pattern, *owners in reversed(rules):
        anywhere = "" if "/" in pattern.rstrip("/") else "*/"
        glob = f"{anywhere or '/'}{pattern.strip('/')}".replace("/**/", "/*")
        is_shallow = pattern.endswith("/*") and path.count("/") >= glob.count("/")
        if not is_shallow and any(fnmatchcase(f"/{path}", glob + end) for end in ("", "/*")):
            return owners[0].lstrip("@").partition("@")[0] if owners else "no owner"
    return "no owner"
