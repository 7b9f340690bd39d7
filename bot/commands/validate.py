"""`mikado-bot validate`: the rules of the `mikado/graph` check, on local files."""

import argparse
import json
import os
import sys
from dataclasses import asdict, replace
from pathlib import Path

from bot.graph_files import UsageError, read_graph, report
from mikado.graph.model import GOAL, Graph, Problem
from worker.git.checkout import NoHistory, UnknownBase, audit_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a .mikado.md file")
    history = parser.add_mutually_exclusive_group()
    history.add_argument("--no-git", action="store_true", help="skip the history rules")
    history.add_argument(
        "--base",
        metavar="REF",
        help="the branch whose nodes the history rules skip (default: the default branch)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object per file")


def run(arguments: argparse.Namespace) -> int:
    status = 0
    said: set[str] = set()
    for file in arguments.files:
        try:
            graph = read_graph(file)
            if not arguments.no_git:
                graph = _with_history(graph, Path(file), arguments.base)
        except UsageError as error:
            print(f"mikado-bot validate: {error}", file=sys.stderr)
            status = 2
            continue
        print(_as_json(file, graph) if arguments.json else report(file, _only_news(graph, said)))
        status = max(status, 0 if graph.valid else 1)
    return status


def _only_news(graph: Graph, said: set[str]) -> Graph:
    """A warning on the goal's line is about the clone, so once is enough for all files."""
    of_clone = {
        problem.message
        for problem in graph.problems
        if problem.severity == "warning" and problem.line == graph.nodes[GOAL].line
    }
    repeated = of_clone & said
    said |= of_clone
    return replace(graph, problems=tuple(p for p in graph.problems if p.message not in repeated))


def _as_json(file: str, graph: Graph) -> str:
    return json.dumps(
        {
            "file": file,
            "valid": graph.valid,
            "nodes": len(graph.nodes) - 1,
            "leaves": [id for id in graph.true_leaves() if id != GOAL],
            "problems": [asdict(problem) for problem in graph.problems],
        }
    )


def _with_history(graph: Graph, file: Path, base: str | None) -> Graph:
    if len(graph.nodes) == 1:
        return graph
    # Hooks run with these set for the top of the work tree, and they mislead git anywhere else.
    for variable in ("GIT_DIR", "GIT_WORK_TREE"):
        os.environ.pop(variable, None)
    try:
        found = audit_file(file, graph, base)
    except NoHistory as reason:
        found = [_unchecked(graph, str(reason))]
    except UnknownBase as error:
        raise UsageError(
            f"--base {base} is not a commit here. Fetch it, or name another branch."
        ) from error
    problems = sorted([*graph.problems, *found], key=lambda problem: problem.line)
    return replace(graph, problems=tuple(problems))


def _unchecked(graph: Graph, reason: str) -> Problem:
    message = f"The history rules were not checked: {reason}. Pass --no-git to skip them."
    return Problem(graph.nodes[GOAL].line, "warning", message)
