"""`mikado-bot import`: the graph for a task list, an outline or a flowchart."""

import argparse
import sys
from pathlib import Path

import webencodings

from mikado.graph.edit import EditRefused
from mikado.importing.merging import as_graph
from mikado.importing.reading import MAX_CHARACTERS, read_plan
from mikado.importing.values import PlanRefused

_MOST_BYTES = 4 * MAX_CHARACTERS + 8  # enough to tell that there are too many characters


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", type=Path, help="a task list, an outline or a Mermaid flowchart"
    )
    parser.add_argument("--goal", default="", help="the goal (default: the plan's own)")


def run(arguments: argparse.Namespace) -> int:
    file, goal = arguments.file, arguments.goal
    try:
        with file.open("rb") as stream:
            text, _ = webencodings.decode(stream.read(_MOST_BYTES), "utf-8")
        outline = read_plan(text, goal)
        merged = as_graph(outline, "imported plan", goal, "anticipated in an imported plan")
    except OSError as error:
        print(f"mikado-bot import: cannot read {file}: {error.strerror}.", file=sys.stderr)
        return 2
    except (PlanRefused, EditRefused) as refused:
        print(f"{file}: {refused}", file=sys.stderr)
        return 1
    if outline.assumption:
        print(f"{file}: {outline.assumption}", file=sys.stderr)
    for remark in merged.remarks:
        print(f"{file}:{remark.lines}: {remark.reason}: {remark.text}", file=sys.stderr)
    sys.stdout.buffer.write(merged.graph.text.encode())  # a graph is UTF-8 in any locale
    return 0
