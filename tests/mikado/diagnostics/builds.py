"""Reads a log as the bot would, for a project held in memory."""

from collections.abc import Iterable, Mapping

from mikado.diagnostics.analysis import Analysis, analyse
from mikado.diagnostics.reading import read_log
from mikado.diagnostics.values import Project, Reading, Report

ROOT = "/work-tree"


def project(files: Mapping[str, str] | None = None) -> Project:
    return Project(ROOT, files, (files or {}).get)


def read(
    log: str, files: Mapping[str, str] | None = None, reports: Iterable[bytes] = ()
) -> Reading:
    named = [Report("report", content) for content in reports]
    return read_log(log.splitlines(keepends=True), project(files), named)


def explain(log: str, files: Mapping[str, str] | None = None, diff: str = "") -> Analysis:
    return analyse(read(log, files), project(files), diff=diff)


def titles(log: str, files: Mapping[str, str] | None = None, diff: str = "") -> list[str]:
    return [cause.title for cause in explain(log, files, diff).causes]


def places(reading: Reading) -> list[str]:
    return [diagnostic.place for diagnostic in reading.diagnostics]


def edit(path: str, before: str, after: str, line: int = 1) -> str:
    """The diff that replaces one line."""
    header = f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n"
    return f"{header}@@ -{line} +{line} @@\n-{before}\n+{after}\n"


def pytest_failure(test: str, place: str, error: str) -> str:
    frames = f"tests/test_a.py:3: in {test}\n    run()\n{place}: in run\n    x"
    return f"____ {test} ____\n{frames}\nE   {error}\n"
