"""Dividing many places into parts that are each one reviewable commit."""

from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase

from mikado.changes.modules import is_index
from mikado.diagnostics.paths import is_test_path
from mikado.planning.node import Place
from mikado.planning.survey import Survey

IN_TESTS, _EVERYWHERE = "in tests", "in all its users"
_REMAINING, _OWNED = "in the remaining code", "in the code of "
MOST_FILES = 16  # in one node, before it is divided
MOST_PARTS = 5
_FEWEST_FILES = 3
_CODEOWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_MOST_RULES = 2000

Parts = dict[str, list[Place]]  # by the words that say where, such as "in tests"


def divide(places: Sequence[Place], survey: Survey, *, tests_apart: bool) -> Parts:
    files = {place.path for place in places}
    if not tests_apart and len(files) <= MOST_FILES:
        return {where(places): list(places)}
    code = [place for place in places if not place.in_tests]
    tests = [place for place in places if place.in_tests]
    parts = _by_area(code, survey) or {where(code, many="in production code"): code}
    return {name: part for name, part in (*parts.items(), (IN_TESTS, tests)) if part}


def covers(part: str, others: Sequence[str], path: str, survey: Survey) -> bool:
    """Whether a file falls to the part of that name, and not to one of the others."""

    def has(name: str) -> bool:
        if name.startswith(_OWNED):
            return name == _OWNED + _owner(path, _rules(survey))
        return any(name == f"in {_folder(path, depth + 1)}" for depth in range(path.count("/") + 1))

    if part == IN_TESTS or (IN_TESTS in others and is_test_path(path)):
        return part == IN_TESTS and is_test_path(path)
    holders = sorted(filter(has, (part, *others)), key=len)  # the innermost comes last
    return holders[-1] == part if holders else part in ("", _REMAINING)


def where(places: Sequence[Place], many: str = _EVERYWHERE) -> str:
    files = list(dict.fromkeys(place.path for place in places))
    if places and all(place.in_tests for place in places):
        return IN_TESTS
    if len(files) == 1:
        return f"in {files[0] if len(files[0]) <= 40 else _file_name(files[0])}"
    names = set(map(_file_name, files))
    return f"in {' and '.join(sorted(names))}" if len(files) == len(names) == 2 else many


def _file_name(path: str) -> str:
    return "/".join(path.split("/")[-2 if is_index(path) else -1 :])


def who(where: str) -> str:
    """Those that are there, as the object of a sentence."""
    return "all callers" if where in (_EVERYWHERE, "") else where.removeprefix("in ")


def _by_area(places: Sequence[Place], survey: Survey) -> Parts:
    """By owner or else by package, if the files are many and either tells them apart."""
    files = {place.path for place in places}
    if len(files) <= MOST_FILES:
        return {}
    rules = _rules(survey)
    deepest = max(path.count("/") for path in files)
    divisions = [
        {path: _OWNED + _owner(path, rules) for path in files},
        *({path: f"in {_folder(path, n)}" for path in files} for n in range(1, deepest + 1)),
    ]
    for area in divisions:
        sizes = Counter(area.values())
        large = [name for name, size in sizes.most_common(MOST_PARTS) if size >= _FEWEST_FILES]
        if len(sizes) > 1 and large:
            break
    else:
        return {}
    if not survey.unread and len(sizes) <= min(len(large) + 1, MOST_PARTS):
        large = list(sizes)
    else:  # the last part also takes the files that were not examined
        large = large[: min(MOST_PARTS, len(sizes)) - 1]
    divided: Parts = {name: [] for name in sorted(large)}
    for place in places:
        name = area[place.path] if area[place.path] in large else _REMAINING
        divided.setdefault(name, []).append(place)
    return divided


def _folder(path: str, depth: int) -> str:
    return "/".join(path.split("/")[:-1][:depth]) or "the root folder"


def _rules(survey: Survey) -> list[list[str]]:
    codeowners = next(filter(None, map(survey.tree.read, _CODEOWNERS)), "")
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
