"""Whether a diff gets its green build by running fewer tests.

This reads patterns, not syntax trees: it finds the usual ways to switch a test off, and cannot
tell that an assertion has become weaker.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from mikado.diagnostics.diffs import LONGEST_LINE, FileDiff, read_diff
from mikado.diagnostics.paths import is_test_path
from mikado.weakened_tests.languages import Passage, Test, is_collected, language_of, passages
from mikado.weakened_tests.runners import leaves_tests_out

_RENAME_CANDIDATES = 200  # new tests that each vanished one is compared with
_SAME_BODY = 0.6  # the share of its words that a renamed test keeps


def weakened(diff: str) -> tuple[str, ...]:
    """Phrases that continue "This change...", such as "skips test_total in tests/test_cart.py"."""
    files = read_diff(diff)
    before, after = list(passages(files, "-")), list(passages(files, "+"))
    fates = _follow(before, after)
    dropped = {file.old: phrase for file in files if (phrase := _dropped(file, files, fates))}
    moved = any(is_collected(file.old) and file.old != file.new for file in files)
    phrases = [
        *dropped.values(),
        *(f"deletes {t.name} in {t.path}" for t in fates.deleted if t.path not in dropped),
        *(
            f"no longer runs {name} in {path}"
            for name, path in _uncalled(before, after, fates)
            if path not in dropped
        ),
        *_new_marks(before, after, fates),
        *(
            f"adds a line to {file.new} that is too long to check"
            for file in files
            if _is_cut(file)
        ),
        *(
            f"changes {file.new} to leave tests out"
            for file in files
            if leaves_tests_out(file, tests_moved=moved)
        ),
    ]
    return tuple(dict.fromkeys(phrases))


def _is_cut(file: FileDiff) -> bool:
    is_test = language_of(file.new) and is_test_path(file.new)
    return bool(is_test) and any(len(line) >= LONGEST_LINE - 1 for line in file.changed("+"))


def adds_tests(diff: str) -> bool:
    """Whether the diff declares a test that is new, and not one moved or renamed."""
    files = read_diff(diff)
    return bool(_follow(list(passages(files, "-")), list(passages(files, "+"))).added)


@dataclass(frozen=True)
class _Fates:
    before: list[Test]
    deleted: list[Test]
    added: list[Test]
    renamed: dict[str, str]


def _follow(before: list[Passage], after: list[Passage]) -> _Fates:
    old = [test for passage in before for test in passage.tests()]
    new = [test for passage in after for test in passage.tests()]
    vanished, added = _unmatched(old, new), _unmatched(new, old)
    deleted, renamed = [], {}
    for test in vanished:
        candidates = [other for other in added[:_RENAME_CANDIDATES] if other.touched]
        heir = max(candidates, key=lambda other: _likeness(test, other), default=None)
        if heir and _likeness(test, heir) >= _SAME_BODY:
            renamed[test.name] = heir.name
            added.remove(heir)
        else:
            deleted.append(test)
    return _Fates(old, deleted, added, renamed)


def _unmatched(tests: list[Test], others: list[Test]) -> list[Test]:
    """The tests with no namesake on the other side: in the same file first, then in any."""
    places = Counter((other.name, other.path) for other in others)
    names = Counter(other.name for other in others)
    away = []
    for test in tests:
        if places[test.name, test.path]:
            places[test.name, test.path] -= 1
            names[test.name] -= 1
        else:
            away.append(test)
    unmatched = []
    for test in away:
        names[test.name] -= 1
        if names[test.name] < 0:
            unmatched.append(test)
    return unmatched


def _likeness(one: Test, other: Test) -> float:
    return len(one.words & other.words) / max(len(one.words), len(other.words), 1)


def _dropped(file: FileDiff, files: list[FileDiff], fates: _Fates) -> str | None:
    if file.old == file.new or not (is_collected(file.old) and is_test_path(file.old)):
        return None
    if file.new:
        hidden = not is_collected(file.new)
        return f"renames {file.old} to {file.new}, where no runner looks" if hidden else None
    if declared := sum(test.path == file.old for test in fates.before):
        lost = declared == sum(test.path == file.old for test in fates.deleted)
    else:  # a script of bare assertions, say
        lines = {line.strip() for line in file.changed("-")}
        kept = {line.strip() for f in files if language_of(f.new) for line in f.changed("+")}
        asserts = any(word in line.lower() for line in lines for word in ("assert", "expect"))
        lost = asserts and len(lines & kept) < len(lines) / 2
    return f"deletes the test file {file.old}" if lost else None


def _uncalled(before: list[Passage], after: list[Passage], fates: _Fates) -> list[tuple[str, str]]:
    known = {name for passage in after for name, _ in passage.calls()}
    known |= {test.name for test in fates.deleted}
    return [
        (name, path)
        for passage in before
        for name, path in passage.calls()
        if fates.renamed.get(name, name) not in known
    ]


def _new_marks(before: list[Passage], after: list[Passage], fates: _Fates) -> Iterator[str]:
    old: Counter[tuple[str, str]] = Counter()
    for mark in (mark for passage in before for mark in passage.marks()):
        old[mark.effect, fates.renamed.get(mark.name, mark.name)] += 1
    for mark in (mark for passage in after for mark in passage.marks()):
        old[mark.effect, mark.name] -= 1
        if old[mark.effect, mark.name] < 0:
            yield mark.effect.format(f"{mark.name or 'tests'} in {mark.path}")
