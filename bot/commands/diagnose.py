"""`mikado-bot diagnose`: what the bot makes of a build log."""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import webencodings

from mikado.diagnostics import Analysis, Project, Reading, Report, analyse, read_log

_CHUNK = 256 * 1024
_LINE_END = re.compile(r"\r\n|\n|\r(?!\Z)")
_LONGEST_LINE = 1_000_000  # so that a log without line breaks is not held whole
_LARGEST_SOURCE = 2_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG", help="the build's output, or - for standard input")
    parser.add_argument(
        "--root",
        metavar="DIR",
        type=Path,
        help="where the build ran (default: here); if it exists, paths and source lines are "
        "looked up in it",
    )
    parser.add_argument(
        "--diff", metavar="FILE", type=Path, help="the attempt's unified diff, for better titles"
    )
    parser.add_argument(
        "--report",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="a JUnit XML or SARIF file that the build wrote; may be repeated",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    project = _project(arguments.root)
    try:
        diff = "".join(_lines(arguments.diff)) if arguments.diff else ""
        reports = [Report(str(path), path.read_bytes()) for path in arguments.report]
        reading = read_log(_lines(arguments.log), project, reports)
    except OSError as error:
        print(
            f"mikado-bot diagnose: cannot read {error.filename}: {error.strerror}. Check the path.",
            file=sys.stderr,
        )
        return 2
    # Without an exit status, a log that shows no error is taken to be green.
    analysis = analyse(reading, project, diff=diff) if reading.diagnostics else Analysis(())
    if arguments.json:
        print(json.dumps(_as_json(reading, analysis)))
    else:
        for line in _as_text(reading, analysis):
            print(re.sub(r"[\x00-\x1f\x7f-\x9f]", "", line))
    for report in reading.unread_reports:
        print(f"mikado-bot diagnose: {report}", file=sys.stderr)
    return 2 if reading.unread_reports and not reading.diagnostics else 0


def _lines(name: str | Path) -> Iterator[str]:
    piped = name == "-"
    with open(sys.stdin.fileno() if piped else name, "rb", closefd=not piped) as file:
        texts, _ = webencodings.iter_decode(iter(partial(file.read, _CHUNK), b""), "utf-8")
        rest = ""
        for text in texts:
            *lines, rest = _LINE_END.split(rest[:_LONGEST_LINE] + text)
            yield from (f"{line}\n" for line in lines)
        yield rest


def _project(given: Path | None) -> Project:
    root = (given or Path()).resolve()

    def read(path: str) -> str | None:
        file = root / path
        try:
            small = file.is_file() and file.stat().st_size <= _LARGEST_SOURCE
            return file.read_text("utf-8-sig", "replace") if small else None
        except OSError:
            return None

    return Project(str(root), _files(root) if given and root.is_dir() else None, read)


def _files(root: Path) -> list[str] | None:
    """What git tracks or would track; outside a repository, every file."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    try:
        listed = subprocess.run(command, cwd=root, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return list(_walk(root, root)) or None
    return listed.decode(errors="replace").split("\0")[:-1] or None


def _walk(folder: Path, root: Path) -> Iterator[str]:
    for path in folder.glob("[!.]*"):
        if path.is_file():
            yield path.relative_to(root).as_posix()
        elif not path.is_symlink() and path.name not in ("node_modules", "site-packages"):
            yield from _walk(path, root)


def _as_json(reading: Reading, analysis: Analysis) -> dict[str, object]:
    pattern = analysis.pattern
    return {
        "diagnostics": [
            {"file": d.file, "line": d.line, "message": d.message, "count": d.count}
            for d in reading.diagnostics
        ],
        "causes": [
            {"title": c.title, "count": c.count, "error": c.error, "requires": c.requires}
            for c in analysis.causes
        ],
        "pattern": pattern and {"name": pattern.name, "why": pattern.why},
        "tests_run": reading.tests_run,
        "may_hide_more": reading.may_hide_more,
        "unread_reports": [{"name": r.name, "reason": r.reason} for r in reading.unread_reports],
    }


def _as_text(reading: Reading, analysis: Analysis) -> Iterator[str]:
    if not analysis.causes and not reading.unread_reports:
        yield "No errors recognised in this log."
    for number, cause in enumerate(analysis.causes, 1):
        yield f"{number}. {cause.title} ({cause.count} error{'s' * (cause.count != 1)})"
        if cause.requires:
            yield f"   after {', '.join(str(index + 1) for index in cause.requires)}"
        yield from (f"   {diagnostic}" for diagnostic in cause.diagnostics)
        if unlisted := cause.count - sum(diagnostic.count for diagnostic in cause.diagnostics):
            yield f"   and {unlisted} more"
        yield ""
    if analysis.pattern:
        yield f"Pattern: {analysis.pattern.name}. {analysis.pattern.why}"
    if analysis.syntax_errors:
        yield "The attempt itself does not parse: fix it before adding any node."
    if reading.may_hide_more:
        yield "These errors may hide others: not everything was checked or run."
    if reading.tests_run is not None:
        yield f"Tests run: {reading.tests_run}"
