"""`mikado-bot diagnose`: what the bot makes of a build log."""

import argparse
import io
import json
import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import webencodings

from bot.project_folder import ProjectFolder
from mikado.diagnostics.analysis import Analysis, analyse
from mikado.diagnostics.reading import read_log
from mikado.diagnostics.values import Project, Reading, Report
from mikado.planning.plan import Plan, plan
from mikado.planning.tree import Tree
from worker.parser import parse

_CHUNK = 256 * 1024
_LONGEST_LINE = 1_000_000  # so that a log without line breaks is not held whole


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
        "--diff",
        metavar="FILE",
        type=Path,
        help="the attempt's unified diff, to plan by what it changed",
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
    folder = ProjectFolder(arguments.root or Path())
    files = folder.files if arguments.root or arguments.diff else None
    project = Project(str(folder.root), (arguments.root and files) or None, folder.read)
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
    proposal = plan(reading, analysis, Tree(files or (), folder.read, folder.search, parse))
    if arguments.json:
        print(json.dumps(_as_json(reading, analysis, proposal)))
    else:
        for line in _as_text(reading, analysis, proposal):
            print(re.sub(r"[\x00-\x1f\x7f-\x9f]", "", line))
    for report in reading.unread_reports:
        print(f"mikado-bot diagnose: {report}", file=sys.stderr)
    return 2 if reading.unread_reports and not reading.diagnostics else 0


def _lines(name: str | Path) -> Iterator[str]:
    piped = name == "-"
    with open(sys.stdin.fileno() if piped else name, "rb", closefd=not piped) as file:
        texts, _ = webencodings.iter_decode(iter(partial(file.read, _CHUNK), b""), "utf-8")
        rest, newlines = "", io.IncrementalNewlineDecoder(None, translate=True)
        for text in texts:
            *lines, rest = (rest[:_LONGEST_LINE] + newlines.decode(text)).split("\n")
            yield from [f"{line}\n" for line in lines]
        yield rest


def _as_json(reading: Reading, analysis: Analysis, proposal: Plan) -> dict[str, object]:
    pattern = proposal.pattern
    return {
        "diagnostics": [
            {"file": d.file, "line": d.line, "message": d.message, "count": d.count}
            for d in reading.diagnostics
        ],
        "causes": [
            {"title": c.title, "count": c.count, "error": c.error, "requires": c.requires}
            for c in analysis.causes
        ],
        "summary": proposal.summary,
        "nodes": [
            {
                "title": node.title,
                "requires": proposal.requirements(node),
                "error": node.error,
                "places": [{"file": place.path, "line": place.line} for place in node.places],
            }
            for node in proposal.nodes
        ],
        "pattern": pattern and {"name": pattern.name, "why": pattern.why},
        "tests_run": reading.tests_run,
        "may_hide_more": reading.may_hide_more,
        "unread_reports": [{"name": r.name, "reason": r.reason} for r in reading.unread_reports],
    }


def _as_text(reading: Reading, analysis: Analysis, proposal: Plan) -> Iterator[str]:
    if not analysis.causes and not reading.unread_reports:
        yield "No errors recognised in this log."
    if proposal.summary:
        yield from (proposal.summary, "")
    for number, node in enumerate(proposal.nodes, 1):
        errors = f" ({node.count} error{'s' * (node.count != 1)})" if node.count else ""
        yield f"{number}. {node.title}{errors}"
        if node.requires:
            yield f"   after {', '.join(str(index + 1) for index in proposal.requirements(node))}"
        yield from (
            f"   {each}" for each in (*node.diagnostics, *node.places_beside(node.diagnostics))
        )
        yield ""
    if proposal.pattern:
        yield f"Pattern: {proposal.pattern.name}. {proposal.pattern.why}"
    if proposal.unread:
        yield f"{proposal.unread} more files mention the changed names, and were not examined."
    if analysis.syntax_errors:
        yield "The attempt itself does not parse: fix it before adding any node."
    if reading.may_hide_more:
        yield "These errors may hide others: not everything was checked or run."
    if reading.tests_run is not None:
        yield f"Tests run: {reading.tests_run}"
