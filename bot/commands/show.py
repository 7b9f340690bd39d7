"""`mikado-bot show`: a graph as a tree, with its true leaves and the order of execution."""

import argparse
import sys

from rich.console import Console
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from bot.graph_files import UsageError, read_graph, report
from mikado.graph.drawing import MAX_CHARACTERS, MAX_EDGES, mermaid, outline
from mikado.graph.model import GOAL, Graph, Node
from mikado.graph.wording import MAX_TITLE, one_line

_GUIDE_WIDTH = 4
_NARROWEST_TITLE = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a .mikado.md file")
    parser.add_argument("--mermaid", action="store_true", help="print a Mermaid flowchart")


def run(arguments: argparse.Namespace) -> int:
    try:
        graph = read_graph(arguments.file)
    except UsageError as error:
        print(f"mikado-bot show: {error}", file=sys.stderr)
        return 2
    if graph.problems:
        print(report(arguments.file, graph), file=sys.stderr)
    if not graph.valid:
        return 1
    if not arguments.mermaid:
        _draw(graph)
    elif chart := mermaid(graph):
        print(chart)
    else:
        print(
            f"mikado-bot show: Mermaid draws at most {MAX_EDGES} edges and {MAX_CHARACTERS:,} "
            "characters, and this graph has more. Leave out --mermaid to see it as a tree.",
            file=sys.stderr,
        )
        return 1
    return 0


def _draw(graph: Graph) -> None:
    console = Console()
    leaves = graph.true_leaves()
    ready = set(leaves)
    with console.capture() as captured:
        tree = _tree(graph, ready, console.width)
        console.print(tree, soft_wrap=isinstance(tree, Text))
        console.print(f"\n{len(graph.done - {GOAL})} of {len(graph.nodes) - 1} nodes done.")
        if GOAL in graph.done:
            console.print("The goal is reached.", style="green")
        else:
            console.print(Text.assemble(("True leaves: ", "bold"), (", ".join(leaves), "yellow")))
            console.print("\nOrder of execution", style="bold")
            console.print(_order(graph, ready))
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def _tree(graph: Graph, leaves: set[str], width: int) -> Tree | Text:
    root = Tree(_line(graph.nodes[GOAL], leaves), guide_style="dim")
    branches: dict[str | None, tuple[Tree, int]] = {GOAL: (root, 0)}
    for id in graph.subtree(GOAL)[1:]:
        node = graph.nodes[id]
        parent, indent = branches[node.parent]
        if indent + _GUIDE_WIDTH + _NARROWEST_TITLE > width:
            return Text(outline(graph))  # Rich drops the nodes that it has no room for
        branches[id] = (parent.add(_line(node, leaves)), indent + _GUIDE_WIDTH)
    return root


def _order(graph: Graph, leaves: set[str]) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column(justify="right")
    table.add_column(overflow="fold")
    remaining = (id for id in graph.order() if id not in graph.done)
    for number, id in enumerate(remaining, start=1):
        table.add_row(f"{number}.", _label(graph.nodes[id], leaves))
    return table


def _line(node: Node, leaves: set[str]) -> Text:
    line = Text.assemble(("[x] ", "green") if node.done else "[ ] ", _label(node, leaves))
    if node.requires:
        line.append(f"  requires {', '.join(node.requires)}", "cyan")
    if node.id in leaves:
        line.append("  (true leaf)", "bold yellow")
    return line


def _label(node: Node, leaves: set[str]) -> Text:
    name = "Goal:" if node.id == GOAL else node.id
    style = "green" if node.done else "yellow" if node.id in leaves else ""
    return Text.assemble((name, "bold"), " ", one_line(node.title, MAX_TITLE), style=style)
