"""Changes to a test runner's configuration that leave tests out."""

import re
from collections.abc import Iterator

from mikado.diagnostics.diffs import FileDiff, Side

_RUNNER_FILE = re.compile(
    r"(?:^|/)(?:\.?pytest\.(?:ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini|(?:conftest|noxfile)\.py"
    r"|package\.json|(?:jest|vitest|vite|playwright|ava)\.config\.\w+|\.mocharc\.\w+|Cargo\.toml"
    r"|pom\.xml|build\.gradle(?:\.kts)?|CMakeLists\.txt|(?:GNU)?[Mm]akefile|[Jj]ustfile|[^/]*\.sh)$"
)
# A runner's name counts as a command only where one can start, not in a list of dependencies.
_COMMAND = re.compile(
    r"(?:^\t[@-]?|^ *|&& |; |-m |npx |run |\"test[\w:]*\":\s*\"|commands\s*=\s*)"
    r"(?:(?:pytest|unittest|jest|vitest|mocha|ctest)(?:\",?$|$| (?![=<>~]))"
    r"|(?:go|cargo|npm|[./]*mvnw?|[./]*gradlew?)\b.* test\b|node\b.* --test\b|add_test\("
    r"|\./[\w/]*test\w*)"
)
_OPTIONS = re.compile(r"\baddopts\b")
_FILTER = re.compile(
    r"(?<![\w-])(?:--(?:ignore|exclude|skip|grep|test-(?:name-pattern|skip-pattern|only))[\w-]*"
    r"|--collect-only|--no-run|-Dtest=|-(?:k|t|g|E|R|run|skip|short)\b"
    r"|-m\b(?! *(?:pytest|unittest|coverage))).*"
    r"|\|\| *(?:true|:|exit 0)|(?<![\w*-])[\w-]+\.(?:test|spec)\.\w+|\btest_\w+\.py"
)
_LEAVES_OUT = re.compile(
    r"(?:--deselect|\b(?:collect_ignore|norecursedirs|pytest_ignore_collect|testPathIgnorePatterns"
    r"|pytest_collection_modifyitems|testNamePattern|testIgnore|passWithNoTests|skipTests"
    r"|maven\.test\.skip|testFailureIgnore|ignoreFailures|excludedGroups|exclude(?:Tags|Tests))"
    r"|^\s*(?:auto|doc)?tests?(?:\.enabled)?\s*=\s*false|\b(?:DISABLED|WILL_FAIL) (?:TRUE|ON|1)"
    r"|\b(?:excludes?|ignore)\b.*(?:(?:Tests?|IT)(?:\.java|\.class|\*)|\.(?:test|spec)\.)).*"
)
_SELECTS = re.compile(
    r"\b(?:testpaths|python_(?:files|classes|functions)|test(?:Match|Regex))\b.*|^TESTS\b.*"
)


def leaves_tests_out(file: FileDiff, *, tests_moved: bool) -> bool:
    if not _RUNNER_FILE.search(file.new or file.old):
        return False
    before, after = list(_settings(file, "-")), list(_settings(file, "+"))
    if _exclusions(after) - _exclusions(before):
        return True
    if file.new and _commands(after) < _commands(before):
        return True
    selected = _words(_SELECTS, after)
    return bool(selected and _words(_SELECTS, before) - selected) and not tests_moved


def _settings(file: FileDiff, side: Side) -> Iterator[str]:
    """Each line, and once more after the line that it is indented under: lists span lines."""
    for hunk in file.hunks:
        parents = [(-1, hunk.heading)]
        for line, _ in hunk.side(side):
            if not line.strip() or line.lstrip().startswith(("#", "//", "<!--")):
                continue
            indent = len(line) - len(line.lstrip())
            while parents[-1][0] >= indent:
                parents.pop()
            yield line
            if indent and parents[-1][1].endswith(("[", "=", "\\")):
                yield f"{parents[-1][1]} {line.strip()}"
            parents.append((indent, line))


def _commands(settings: list[str]) -> int:
    return sum(bool(_COMMAND.search(setting)) for setting in settings)


def _exclusions(settings: list[str]) -> set[str]:
    options = [text for text in settings if _COMMAND.search(text) or _OPTIONS.search(text)]
    return _words(_LEAVES_OUT, settings) | _words(_FILTER, options)


def _words(pattern: re.Pattern[str], settings: list[str]) -> set[str]:
    found = (match[0] for setting in settings for match in pattern.finditer(setting))
    return {word for text in found for word in re.findall(r"[\w|]+", text)}
