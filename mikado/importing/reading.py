"""Finding the plan in a document, and accounting for every other line."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from mikado.graph.model import GOAL
from mikado.graph.reader import parse
from mikado.importing.document import Line, lines_of
from mikado.importing.flowcharts import named_goal, read_chart
from mikado.importing.lists import has_marks, read_list
from mikado.importing.mermaid import HEADER, Chart, parse_chart
from mikado.importing.values import Item, Outline, PlanRefused, Remark

MAX_CHARACTERS = 500_000
MAX_ITEMS = 500


def read_plan(text: str, goal: str = "") -> Outline:
    """`goal` is the refactoring's, by which a flowchart's goal may be recognised."""
    if len(text) > MAX_CHARACTERS:
        raise PlanRefused(f"It has more than {MAX_CHARACTERS:,} characters. Import a part of it.")
    if "\0" in text or "\ufffd" in text:
        raise PlanRefused("It is not UTF-8 text. Save it as UTF-8.")
    outline = _read_graph(text) or _read_document(list(lines_of(text)), goal)
    _refuse_many(len(outline.items))
    return outline


def holds_plan(text: str) -> bool:
    """Whether there is anything to import, or to ask about."""
    lines = list(lines_of(text[:MAX_CHARACTERS]))
    return bool(read_list(lines)[0].items or _charts(lines))


def _read_graph(text: str) -> Outline | None:
    graph = parse(text)
    if not graph.valid or len(graph.nodes) == 1:
        return None
    goal, *nodes = (graph.nodes[id] for id in graph.subtree(GOAL))
    index: dict[str | None, int] = {node.id: at for at, node in enumerate(nodes)}
    items = (
        Item(n.line, n.title, n.done, index.get(n.parent), tuple(index[id] for id in n.requires))
        for n in nodes
    )
    return Outline(tuple(items), Item(goal.line, goal.title, goal.done))


def _read_document(lines: list[Line], goal: str) -> Outline:
    charts = _charts(lines)
    drawn = {line.number for chart in charts for line in chart.lines}
    prose = [line for line in lines if line.number not in drawn]
    outline, used = read_list(prose)
    is_task_list = bool(outline.items) and has_marks(prose)

    def rank(chart: Chart) -> tuple[bool, int]:
        return named_goal(chart, goal) is not None, chart.lines[0].closeness

    # Beside a task list, a chart with no goal most likely shows the architecture.
    best = max(map(rank, charts), default=None)
    if best and (best[0] or not is_task_list):
        chart, *others = (chart for chart in charts if rank(chart) == best)
        if others:
            raise PlanRefused(
                f"Which flowchart is the plan, that on line {chart.lines[0].number} or that on "
                f"line {others[0].lines[0].number}? Let only the plan have a box whose label "
                "starts with `Goal:`, or move it to a file of its own."
            )
        _refuse_many(len(chart.boxes) - 1)
        outline, used = read_chart(chart, prose, goal)
    if not outline.items:
        raise PlanRefused(
            "It holds no plan that I can read. Write a nested list (`- [ ] Add a port`), an "
            "indented outline with marks (`X` done, `_` open) or a Mermaid flowchart."
        )
    rest = (line for line in lines if not (line.number in used or line.is_heading))
    unplaced = (Remark.on(line.number, line.text, "left out, as it is no item") for line in rest)
    return replace(outline, remarks=_runs([*outline.remarks, *unplaced], lines))


def _charts(lines: Sequence[Line]) -> list[Chart]:
    charts = []
    for fence, group in groupby(lines, key=lambda line: line.fence):
        own = list(group)
        first = next((at for at, line in enumerate(own) if HEADER.match(line.text)), None)
        if first is not None and own[0].language in ("", "mermaid"):
            charts.append(parse_chart(own if fence else own[first:]))
    return [chart for chart in charts if chart.boxes]


def _runs(remarks: Iterable[Remark], lines: Sequence[Line]) -> tuple[Remark, ...]:
    """Neighbouring lines with one reason are named together."""
    place = {line.number: at for at, line in enumerate(one for one in lines if not one.is_heading)}
    runs: list[Remark] = []
    for remark in sorted(set(remarks)):
        last = runs[-1] if runs else None
        if last and last.reason == remark.reason and place[last.last] + 1 == place[remark.first]:
            runs[-1] = replace(last, last=remark.last)
        else:
            runs.append(remark)
    return tuple(runs)


def _refuse_many(count: int) -> None:
    if count > MAX_ITEMS:
        raise PlanRefused(f"It has more than {MAX_ITEMS} items. Split it into smaller goals.")
