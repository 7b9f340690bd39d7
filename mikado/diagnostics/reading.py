"""One pass over a log, in which each tool's reader takes the parts that it knows."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache
from itertools import groupby
from operator import itemgetter

from mikado.diagnostics.collector import MOST_TESTS, Collector
from mikado.diagnostics.faults import classify
from mikado.diagnostics.log import Log, blocks, line
from mikado.diagnostics.packages import Packages
from mikado.diagnostics.paths import Places
from mikado.diagnostics.phrases import Kind
from mikado.diagnostics.readers import READERS, go, unknown
from mikado.diagnostics.reports import Unreadable, read_report
from mikado.diagnostics.tasks import by_task
from mikado.diagnostics.values import Diagnostic, Project, Reading, Report, UnreadReport

_RULES = [(tool, rule) for tool, rules in READERS.items() for rule in rules]
_MOST_UNREAD = 5
_compiled = cache(line)


def read_log(
    lines: Iterable[str], project: Project, reports: Iterable[Report | UnreadReport] = ()
) -> Reading:
    """Reads a log of any size, and the JUnit XML or SARIF files that the build wrote."""
    places = Places(project)
    logged, reported = Collector(places), Collector(places)
    pieces = by_task(blocks(map(go.unwrap, lines)), Packages(project))
    for task, own in groupby(pieces, key=itemgetter(0)):
        logged.enter(task.folder)
        _scan(Log(go.unwrap_all(text) for _, text in own), logged)
    unread = [fault for report in reports if (fault := _add_report(report, places, reported))]
    diagnostics = _merge(logged.diagnostics(), reported.diagnostics(), complete=not unread)
    tests_run = logged.tests_run if unread or reported.tests_run is None else reported.tests_run
    tests = dict.fromkeys(name for diagnostic in diagnostics for name in diagnostic.tests)
    return Reading(
        diagnostics=tuple(diagnostics),
        tests_run=tests_run,
        failed_tests=tuple(tests),
        may_hide_more=bool(diagnostics)
        and (logged.cut_short or not (tests_run or tests) or any(map(_blocks, diagnostics))),
        unread_reports=_first_few(unread),
        failed_counts=tuple(logged.failed_counts or reported.failed_counts),
        cut_short=logged.cut_short,
    )


def without_tests(reading: Reading, names: Collection[str]) -> Reading:
    """The reading as if these tests had passed."""
    passed = frozenset(names)
    kept = []
    for diagnostic in reading.diagnostics:
        tests = tuple(name for name in diagnostic.tests if name not in passed)
        if tests or len(diagnostic.tests) in (0, MOST_TESTS):
            count = max(1, diagnostic.count - len(diagnostic.tests) + len(tests))
            kept.append(replace(diagnostic, tests=tests, count=count))
    failed = tuple(name for name in reading.failed_tests if name not in passed)
    return replace(reading, diagnostics=tuple(kept), failed_tests=failed)


def _add_report(
    report: Report | UnreadReport, places: Places, collector: Collector
) -> UnreadReport | None:
    if isinstance(report, UnreadReport):
        return report
    collector.enter(places.package_of(report.name))
    try:
        for event in read_report(report.content):
            collector.add("report", event)
    except Unreadable as fault:
        return UnreadReport(report.name, str(fault))
    return None


def _first_few(unread: list[UnreadReport]) -> tuple[UnreadReport, ...]:
    if len(unread) <= _MOST_UNREAD:
        return tuple(unread)
    *named, last = unread[:_MOST_UNREAD]
    reason = f"{last.reason}, and {len(unread) - _MOST_UNREAD} more were not read either"
    return (*named, replace(last, reason=reason))


def _scan(log: Log, collector: Collector) -> None:
    any_start = _any_start()
    while not log.exhausted:
        unclaimed, found = log.advance(any_start)
        if unclaimed and collector.needs_guesses:
            for guess in unknown.guesses(unclaimed):
                collector.add("unknown", guess)
        if found and found.lastindex:
            tool, rule = _RULES[found.lastindex - 1]
            if start := log.take(_compiled(rule.start)):
                for event in rule.read(start, log):
                    collector.add(tool, event)


@cache
def _any_start() -> re.Pattern[str]:
    """All rules as one pattern, with an empty group after each to tell which one matched."""
    starts = (re.sub(r"\(\?P<\w+>", "(?:", rule.start) for _, rule in _RULES)
    return line("(?=.)(?:" + "|".join(f"(?:{start})()" for start in starts) + ")")


def _merge(
    logged: list[Diagnostic], reported: list[Diagnostic], *, complete: bool
) -> list[Diagnostic]:
    """A report repeats the log in other words, so it only adds the places that the log lacks."""
    if not reported:
        return logged
    precise = [d for d in logged if d.line or (d.file and not d.tests) or not complete]
    known = {(d.file, d.line) for d in precise if d.file}
    return precise + [d for d in reported if (d.file, d.line) not in known]


def _blocks(diagnostic: Diagnostic) -> bool:
    """Whether the error keeps a file from being checked or loaded."""
    return classify(diagnostic.message).kind in (Kind.SYNTAX, Kind.MODULE)
