"""Turns the readers' findings into a bounded list of distinct diagnostics."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

from mikado.diagnostics.findings import Directory, Event, Finding, Frame, Tally, Weight
from mikado.diagnostics.paths import Places, is_test_path
from mikado.diagnostics.values import Diagnostic

LONGEST_MESSAGE = 500
MOST_ALIKE = 500  # places for one message; further ones only add to the count
MOST_PLACES = 1500  # past this, each new message keeps one place
MOST_DIAGNOSTICS = 2500
MOST_TESTS = 5000  # names for one diagnostic

_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_EXCUSABLE = (Weight.STRAY, Weight.GUESS, Weight.VERDICT)
_NOWHERE = Frame("")
_in_tests = lru_cache(maxsize=20_000)(is_test_path)


def _without_digits(message: str) -> bytes:
    return message.encode(errors="replace").translate(None, b"0123456789")


@dataclass(slots=True)
class _Entry:
    tool: str
    place: Frame
    message: str
    notes: tuple[str, ...]
    count: int = 0
    tests: dict[str, None] = field(default_factory=dict)

    def diagnostic(self) -> Diagnostic:
        path, line, column, source, _ = self.place
        return Diagnostic(
            file=path or None,
            line=line,
            message=self.message,
            count=self.count,
            tool=self.tool,
            source=source[:LONGEST_MESSAGE],
            column=column,
            notes=self.notes,
            tests=tuple(self.tests),
        )


class _Pile:
    """The findings of one weight."""

    def __init__(self) -> None:
        self.entries: dict[tuple[str, int | None, str], _Entry] = {}
        self.overflowed = False
        self._latest: dict[tuple[bytes, bool], _Entry] = {}
        self._alike: Counter[tuple[bytes, bool]] = Counter()
        self._seen: set[int] = set()

    def add(self, tool: str, place: Frame, message: str, finding: Finding) -> None:
        key = (place.path, place.line, message)
        occurrence = hash((key, place.column, finding.test))
        if occurrence in self._seen:  # many tools print an error again in their summary
            return
        if len(self._seen) < 100 * MOST_DIAGNOSTICS:
            self._seen.add(occurrence)
        entry = self.entries.get(key)
        if entry is None:
            shape = (_without_digits(message), _in_tests(place.path))
            room = MOST_ALIKE if len(self.entries) < MOST_PLACES else 1
            if self._alike.get(shape, 0) >= room:
                entry = self._latest[shape]
            elif len(self.entries) >= MOST_DIAGNOSTICS:
                self.overflowed = True
                return
            else:
                notes = tuple(note.strip()[:LONGEST_MESSAGE] for note in finding.notes[:3])
                entry = self.entries[key] = _Entry(tool, place, message, notes)
                self._latest[shape] = entry
                self._alike[shape] += 1
        entry.count += 1
        if finding.test and len(entry.tests) < MOST_TESTS:
            entry.tests[finding.test[:200]] = None


class Collector:
    def __init__(self, places: Places) -> None:
        self.tests_run: int | None = None
        self.failed_counts: list[int] = []
        self._cut_short = False
        self._places = places
        self._piles = {weight: _Pile() for weight in Weight}
        self._earlier: dict[Weight, list[_Entry]] = {weight: [] for weight in Weight}
        self._directories = [""]
        self._explained = False  # whether the current test run has reported a failure itself

    @property
    def cut_short(self) -> bool:
        return self._cut_short or self._piles[Weight.FIRM].overflowed

    @property
    def needs_guesses(self) -> bool:
        return not (self._piles[Weight.FIRM].entries or self._piles[Weight.GUESS].overflowed)

    def enter(self, folder: str) -> None:
        """Another task's output follows. Its passing tests excuse nothing in another package."""
        if folder == self._directories[0]:
            return
        for weight in _EXCUSABLE:
            earlier = self._earlier[weight]
            earlier += list(self._piles[weight].entries.values())[: MOST_PLACES - len(earlier)]
            self._piles[weight] = _Pile()
        self._directories = [folder]

    def add(self, tool: str, event: Event) -> None:
        if isinstance(event, Finding):
            self._file(tool, event)
        elif isinstance(event, Tally):
            self.tests_run = (self.tests_run or 0) + event.ran
            self.failed_counts += [event.failed] if event.failed else []
            if self._explained or not event.failed:  # the rest was the tests' own output
                for weight in _EXCUSABLE:
                    self._piles[weight] = _Pile()
            self._explained = False
        elif isinstance(event, Directory):
            if event.path is not None:
                self._directories.append(event.path)
            elif len(self._directories) > 1:
                self._directories.pop()
        else:
            self._cut_short = True

    def diagnostics(self) -> list[Diagnostic]:
        firm, summaries, strays, guesses, verdicts = (
            [*self._earlier[weight], *self._piles[weight].entries.values()] for weight in Weight
        )
        detailed = {entry.tool for entry in firm + strays}
        known = firm + strays + [entry for entry in summaries if entry.tool not in detailed]
        return [entry.diagnostic() for entry in known or guesses or verdicts[:1]]

    def _file(self, tool: str, finding: Finding) -> None:
        message = " ".join(finding.message[: 4 * LONGEST_MESSAGE].split()) or "failed"
        directory = self._directories[-1]
        for frame in finding.frames:
            if place := self._places.locate(frame, directory):
                break
        else:
            if finding.weight is Weight.GUESS:
                return
            place = _NOWHERE
            if len(finding.frames) == 1:  # a generated or foreign file is still worth naming
                path, line, *_ = finding.frames[0]
                message += f" (at {path}:{line})" if line else f" (in {path})"
        if " at 0x" in message:
            message = _ADDRESS.sub("", message)
        message = self._places.relative(message)[:LONGEST_MESSAGE]
        if finding.test.startswith("/"):
            finding = finding._replace(test=self._places.relative(finding.test))
        self._piles[finding.weight].add(tool, place, message, finding)
        if finding.test and finding.weight is Weight.FIRM:
            self._explained = True
