"""How each language declares a test, and how it switches one off."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from mikado.diagnostics.diffs import FileDiff, Hunk, Side
from mikado.diagnostics.paths import is_test_path

_NEVER = r"(?!)"


@dataclass(frozen=True)
class Language:
    suffixes: str
    test: str  # a test's declaration; the last group that matches is its name
    skip_above: str = _NEVER  # a mark that stands before the declaration
    skip_within: str = _NEVER  # a mark on the declaration's line or in the body
    call: str = _NEVER  # where tests are listed by hand
    found_as: str = ""  # what the runner demands of a file's name
    anywhere: bool = False  # a declaration is unmistakable, even beside production code


_ARGUMENTS = r"\([^()]*+(?:\([^()]*+\)[^()]*+)*+\)"
_ATTRIBUTES = rf"(?:\s*+(?:#\[[^\]]*+\]|@[\w.]++(?:{_ARGUMENTS})?|//.*+)){{0,40}}+"
_LANGUAGES = (
    Language(
        ".py",
        r"^[ \t]*(?:async )?def (test\w*)",
        skip_above=r"@(?:\w+\.)*(?:skip|skipif|skipIf|skipUnless)\b|marks=.*mark\.skip",
        skip_within=r"mark\.skip|\b(?:pytest\.(?:importor)?skip|skipTest)\(|^\s*skip\("
        r"|raise [\w.]*SkipTest|__test__\s*=\s*False",
        found_as=r"^test|_test\.py$",
    ),
    Language(
        ".js .jsx .mjs .cjs .ts .tsx .mts .cts",
        rf"^[ \t]*(?:await )?(?:t\.|Deno\.)?[xf]?(?:it|test|specify)(?:\.\w+(?:{_ARGUMENTS})?)*"
        r"(?:`[^`]*`)?\(\s*(?:'((?:\\.|[^'\n\\])+)'|\"((?:\\.|[^\"\n\\])+)\"|`([^`\n]+)`)",
        skip_within=r"\b(?:it|test|describe|suite|t|this|ctx|context)(?:\.\w+)*"
        r"\.(?:skip|skipIf|runIf|todo|fixme)\b|\bx(?:it|test|describe)[(.]|^\s*pending\("
        r"|['\"`],\s*\{.*\b(?:skip|todo):\s*(?!\s|false)",
    ),
    Language(
        ".go",
        r"^func (?:\(.*?\) )?((?:Test(?!Main\b)|Fuzz|Example)\w*)\("
        r"|^[ \t]*t\.Run\(\"([^\"\n]+)\"",
        skip_within=r"\b(?:t|tb|f|T\(\))\.Skip(?:f|Now)?\(|^//(?:go:build| \+build) ",
        found_as=r"_test\.go$",
    ),
    Language(
        ".rs",
        rf"^[ \t]*#\[(?:\w+::)*(?:rs)?test\b.*?\]{_ATTRIBUTES}\s*(?:pub )?(?:async )?fn (\w+)",
        skip_above=r"#\[(?:ignore\b|cfg_attr\(.*\bignore\b|cfg\((?:any\(\)|false|FALSE)\))",
        call=r"^\s*(?:pub )?mod (\w*tests?)\b",
        anywhere=True,
    ),
    Language(
        ".java .kt",
        rf"^[ \t]*@(?:\w+\.)*(?:Parameterized|Repeated)?Test(?:Factory)?\b(?:{_ARGUMENTS})?"
        rf"{_ATTRIBUTES}[\w\s<>]{{0,200}}?\s(\w+|`[^`\n]+`)\(|^[ \t]*public void (test\w*)\(",
        skip_above=r"@(?:\w+\.)*(?:Disabled\w*|Enabled(?:If|On|For)\w*|Ignore)\b"
        r"|@Test\(.*enabled\s*=\s*false",
        skip_within=r"\bassume(?:True|False|That)\(|\bAssumptions\.abort\(|\bnew SkipException\(",
        found_as=r"^Test|(?:Tests?|TestCase|IT)\.\w+$",
    ),
    Language(
        ".c .h .cc .cpp .cxx",
        r"^[ \t]*(?:static )?(?:(?:void|int|bool|char) ?\*? ?)?(test\w+)\([^()\n]*\)(?!;)"
        r"|^[ \t]*(?:TEST(?:_[FP])?|Test)\(\w+,\s*(?:DISABLED_)?(\w+)"
        r"|^[ \t]*(?:START_TEST|TEST|TEST_CASE)\(\"?([^\"(),\n]+)",
        skip_within=r"\b(?:GTEST_SKIP|TEST_IGNORE\w*|cr_skip\w*|SKIP)\(|^\s*skip\(\);"
        r"|\bDISABLED_|\.disabled = true",
        call=r"^\s*(?:\w+ [+|]= )?(test\w+)\(\);|\w\((?:\w+, )?(test\w+)\)",
    ),
)
_EXPECTED_FAILURE = re.compile(
    r"\b(?:mark|pytest)\.xfail\b|@(?:\w+\.)*(?:xfail|expectedFailure)\b|#\[should_panic"
    r"|\b(?:it|test)(?:\.\w+)*\.(?:failing|fails|fail)\b|@Test\(.*\bexpected\w*\s*="
)
_ONLY = re.compile(
    r"\b(?:it|test|describe|suite|context)(?:\.\w+)*\.only\b|^\s*f(?:it|describe)\(\s*['\"`]"
    r"|['\"`],\s*\{.*\bonly:\s*true"
)
_GROUP = re.compile(
    r"\s*(?:(?:(?:public|final|pub) )*(?:class|mod) (\w+)"
    r"|[xf]?(?:describe|suite|context)\b.*?\(\s*['\"`](.+?)['\"`])"
)
_BARE_RETURN = re.compile(r"\s+return(?: 0| None| Ok\(\(\)\))?;?\s*(?:(?:#|//).*)?$")
_STRING = re.compile(r"\"(?:\\.|[^\"\\])*+\"|'(?:\\.|[^'\\])*+'")
_COMMENT = re.compile(r"(?:^|\s)(?:#(?![\[!])|//(?!go:build| \+build)).*|^\s*\* .*")
_BLOCK_COMMENT = re.compile(
    r"^[ \t]*(?:/\*.*?(?:\*/|\Z)|#if 0\b.*?(?:#endif|\Z)"
    r"|(\"\"\"|''')\n[ \t]*(?:def test|class Test|@).*?(?:\1|\Z))",
    re.MULTILINE | re.DOTALL,
)

SKIPS, EXPECTS_FAILURE, NARROWS = "skips {}", "expects {} to fail", "runs only {}"


@dataclass(frozen=True)
class Test:
    name: str
    path: str
    words: frozenset[str]  # of as much of its body as the diff shows
    touched: bool  # its declaration is among the changed lines


@dataclass(frozen=True)
class Mark:
    effect: str  # SKIPS, EXPECTS_FAILURE or NARROWS
    name: str  # of the test or group; empty if the diff does not show it
    path: str


def language_of(path: str) -> Language | None:
    """The language of a file that can hold tests."""
    suffix = PurePosixPath(path).suffix
    for language in _LANGUAGES:
        if suffix in language.suffixes.split() and (language.anywhere or is_test_path(path)):
            return language
    return None


def is_collected(path: str) -> bool:
    """Whether a runner would look in this file for tests."""
    language = language_of(path)
    return bool(language and re.search(language.found_as, PurePosixPath(path).name))


def passages(files: list[FileDiff], side: Side) -> Iterator["Passage"]:
    for file in files:
        if language := language_of(file.path(side)):
            for hunk in file.hunks:
                yield Passage(language, file.path(side), hunk, side)


class Passage:
    """One side of a hunk, without its commented-out blocks."""

    def __init__(self, language: Language, path: str, hunk: Hunk, side: Side) -> None:
        self._language, self._path, self._heading = language, path, hunk.heading
        shown = hunk.side(side)
        self._changed = [changed for _, changed in shown]
        text = "\n".join(line for line, _ in shown)
        text = _BLOCK_COMMENT.sub(lambda block: "\n" * block[0].count("\n"), text)
        self._lines = text.split("\n")
        self._names: dict[int, str] = {}  # by the line that holds the name
        line = position = 0
        for found in re.finditer(language.test, text, re.MULTILINE):
            line += text.count("\n", position, found.end())
            position = found.end()
            self._names[line] = _name(found)
        self._starts = list(self._names)

    def tests(self) -> Iterator[Test]:
        for start, end in zip(self._starts, [*self._starts[1:], None], strict=False):
            name = self._names[start]
            declaration, *rest = self._lines[start:end]
            body = " ".join(
                _COMMENT.sub("", line) for line in (declaration.partition(name)[2], *rest)
            )
            yield Test(name, self._path, frozenset(re.findall(r"\w+", body)), self._changed[start])

    def calls(self) -> Iterator[tuple[str, str]]:
        """The tests that are listed by hand to be run, each with this file's path."""
        for line in self._lines:
            if found := re.search(self._language.call, _COMMENT.sub("", line)):
                yield _name(found), self._path

    def marks(self) -> Iterator[Mark]:
        """The marks on changed lines."""
        for number, changed in enumerate(self._changed):
            if not changed:
                continue
            code = _COMMENT.sub("", _STRING.sub('""', self._lines[number]))
            above = bool(re.search(self._language.skip_above, code))
            if above or re.search(self._language.skip_within, code) or self._cuts_short(number):
                effect = SKIPS
            elif _EXPECTED_FAILURE.search(code):
                effect, above = EXPECTS_FAILURE, bool(re.match(r"\s*(?:@|#\[)|.*marks=", code))
            elif _ONLY.search(code):
                effect = NARROWS
            else:
                continue
            yield Mark(effect, self._next(number) if above else self._around(number), self._path)

    def _cuts_short(self, number: int) -> bool:
        return number - 1 in self._names and bool(_BARE_RETURN.match(self._lines[number]))

    def _next(self, number: int) -> str:
        index = bisect_left(self._starts, number)
        end = self._starts[index] if index < len(self._starts) else len(self._lines)
        for line in self._lines[number : min(end, number + 20)]:
            # A new attribute may stand further from `#[test]` than the diff reaches.
            if found := _GROUP.match(line) or re.match(r".*\b(?:fn|void) (\w+)\(", line):
                return _name(found)
        return self._names.get(end, "")

    def _around(self, number: int) -> str:
        line = self._lines[number]
        if group := _GROUP.match(line):
            return _name(group)
        if number in self._names:
            return self._names[number]
        if line.endswith("(") and number + 1 in self._names:
            return self._names[number + 1]
        if not line[0].isspace():
            return ""
        if index := bisect_right(self._starts, number):
            return self._names[self._starts[index - 1]]
        heading = re.match(self._language.test, self._heading)
        return _name(heading) if heading else ""


def _name(found: re.Match[str]) -> str:
    return found[found.lastindex or 0]
