"""How tests failed, in a form that can be compared from one build to another."""

import re
from collections.abc import Iterable
from dataclasses import replace

from mikado.diagnostics.values import Diagnostic, Reading
from mikado.model.value import Value

ANY = "…"  # stands for a word that changes from run to run
_VOLATILE = re.compile(
    r"0x[0-9a-f]{6,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|/tmp/[^\s'\",)]+"
    r"|\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*|\b\d+\.\d+ ?[mµn]?s\b|(?<=Mock name=).*? id='\d+'"
    r"|(?<=Mock id=)'\d+'|(?<=127\.0\.0\.1:)[3-6]\d{4}\b|(?<=\.\w\w:)\d+(?::\d+)?"
)
_WORDS = re.compile(r"\w+|\S")
_EXPLAINED = " + where "  # pytest goes on to spell out the calls, which refactorings rename


class Test(Value):
    runner: str
    name: str


def tests_in(diagnostics: Iterable[Diagnostic]) -> tuple[Test, ...]:
    """Each error's first test, then each one's second, and so on."""
    ranked = (
        (rank, Test(found.tool, name))
        for found in diagnostics
        for rank, name in enumerate(found.tests)
    )
    return tuple(dict.fromkeys(test for _, test in sorted(ranked, key=lambda pair: pair[0])))


class Failure(Value):
    """One test, and one error that it failed with."""

    test: str
    message: str
    source: str = ""  # the line of code that raised it
    line: int | None = None

    def is_like(self, other: "Failure") -> bool:
        """A refactoring may move that line or reword it. After both, it may be another line."""
        is_same_place = self.source == other.source or self.line == other.line
        return self.test == other.test and is_same_place and _agree(self.message, other.message)

    def allowing_for(self, again: "Failure") -> "Failure":
        """Without the figures and random names that a second run of the same code changed."""
        words, others = _WORDS.findall(self.message), _WORDS.findall(again.message)
        if self.test != again.test or self.line != again.line or len(words) != len(others):
            return self
        other = iter(others)

        def steady(word: re.Match[str]) -> str:
            one, two = word[0], next(other)
            is_random = (one.isdecimal() and two.isdecimal()) or len(one) == len(two) >= 6
            return ANY if one != two and is_random else one

        return replace(self, message=_WORDS.sub(steady, self.message))


def _agree(one: str, other: str) -> bool:
    words, others = _WORDS.findall(one), _WORDS.findall(other)
    return len(words) == len(others) and all(
        a == b or ANY in (a, b) for a, b in zip(words, others, strict=True)
    )


def failures_in(reading: Reading) -> tuple[Failure, ...]:
    return tuple(
        Failure(test, message, found.source.strip(), found.line)
        for found in reading.diagnostics
        for message in [_VOLATILE.sub(ANY, found.message.partition(_EXPLAINED)[0])]
        for test in found.tests
    )


def unmatched(failures: Iterable[Failure], known: Iterable[Failure]) -> tuple[Failure, ...]:
    """Those that are not among `known`. Tests may share a name, so each of these counts once."""
    unused: dict[str, list[Failure]] = {}
    for one in known:
        unused.setdefault(one.test, []).append(one)
    new = []
    for failure in failures:
        if match := next(filter(failure.is_like, unused.get(failure.test, ())), None):
            unused[failure.test].remove(match)
        else:
            new.append(failure)
    return tuple(new)


def passed_in(again: Reading, tests: Iterable[str]) -> tuple[str, ...]:
    """pytest's name for a test holds the file that raised, and its parameters may be random."""

    def bare(test: str) -> str:
        return test.partition("[")[0].rpartition("::")[2]

    failing = set(map(bare, again.failed_tests))
    return tuple(test for test in tests if bare(test) not in failing)


def names(failures: Iterable[Failure]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(failure.test for failure in failures))


class FailedCommand(Value):
    command: str
    reading: Reading  # of its output alone
    failures: tuple[Failure, ...] = ()
    # Why its failure cannot be put down to those tests alone, as the end of a sentence.
    doubt: str = ""


class Known(Value):
    """The failures that count against nobody, in a build that runs enough tests."""

    failures: tuple[Failure, ...] = ()
    tests: int = 0
