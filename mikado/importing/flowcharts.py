"""What a flowchart means: which box is the goal, and which way its arrows run."""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Sequence

from mikado.graph.wording import one_line
from mikado.importing.document import Line
from mikado.importing.lists import GOAL_LABEL
from mikado.importing.mermaid import Arrow, Box, Chart
from mikado.importing.values import Item, Outline, PlanRefused, Remark
from mikado.walks import preorder

_NEEDS = re.compile(r"(?:requires?|needs?|depends(?: on)?|blocked by|after)", re.IGNORECASE)
_ENABLES = re.compile(r"(?:enables?|(?:un)?blocks?|unlocks?|before|then|\w+ed by)", re.IGNORECASE)
_DONE_WORD = re.compile(r"\W*+(?:done|completed?|finished|merged)\b|[✓✔✅☑]", re.IGNORECASE)
_TICK = re.compile(
    r"^(?:[✓✔✅☑]\ufe0f?|\[[xX]\])\s*+|\s(?:[✓✔✅☑]\ufe0f?|\(done\))$|^~~(?=.*~~$)|~~$"
)
_OPEN = re.compile(r"^(?:\[ \]|[►☐⬜])\s*+")
_OURS = re.compile(r"^(?:(Goal)|N\d+) · ")  # as the bot draws a node

_Edge = tuple[str, str, int]  # a box, one that it needs, and the line that says so


def named_goal(chart: Chart, title: str) -> str | None:
    """The one box that is called the goal, or drawn as one."""
    boxes = chart.boxes.values()
    for found in (
        [box for box in boxes if GOAL_LABEL.match(_title(box)) or _title(box).lower() == "goal"],
        [box for box in boxes if box.id.lower() == "goal" or "goal" in box.styles],
        [box for box in boxes if _title(box).casefold() == title.casefold()],
    ):
        if len(found) == 1:
            return found[0].id
    return None


def read_chart(chart: Chart, lines: Sequence[Line], goal_title: str) -> tuple[Outline, set[int]]:
    """The plan, and the lines that it accounts for."""
    remarks = [
        Remark.on(line.number, line.text, "left out, as it is not understood")
        for line in chart.unread
    ]
    goal, assumption = named_goal(chart, goal_title), ""
    plain = [arrow for arrow in chart.arrows if arrow.is_directed and _says(arrow) is None]
    said = {_says(arrow) for arrow in chart.arrows} - {None}
    if goal is None and len(said) != 1 and (plain or not said) and chart.arrows:
        goal = _only_end(chart)
        assumption = (
            f"No box is called the goal, so I took “{one_line(_title(chart.boxes[goal]), 80)}”."
        )
    forward = _direction(chart, plain, goal, said)
    steps = _steps_from(goal, chart.arrows)
    edges: list[_Edge] = []
    for arrow in sorted(chart.arrows, key=lambda arrow: arrow.is_dotted):
        needs = _says(arrow) if _says(arrow) is not None else forward
        if not arrow.is_directed:
            if steps.get(arrow.tail) == steps.get(arrow.head):
                remarks.append(_on(chart, arrow.line, "one link left out, as it has no direction"))
                continue
            needs = steps[arrow.tail] < steps[arrow.head]
        edges.append(
            (arrow.tail, arrow.head, arrow.line) if needs else (arrow.head, arrow.tail, arrow.line)
        )
    ticked, rows = _status_table(lines, chart.boxes)
    items, cycles = _items(chart, goal, edges, ticked)
    remarks += (_on(chart, line, "one arrow left out, as it closes a cycle") for line in cycles)
    top = _item(chart.boxes[goal], ticked) if goal else None
    used = rows | {line.number for line in chart.lines}
    return Outline(items, top, tuple(remarks), assumption), used


def _says(arrow: Arrow) -> bool | None:
    """Whether its label says that the tail needs the head."""
    if _NEEDS.fullmatch(arrow.label):
        return True
    return False if _ENABLES.fullmatch(arrow.label) else None


def _only_end(chart: Chart) -> str:
    """A plan has one goal and any number of leaves, so a lone end among several is the goal."""
    tails = {arrow.tail for arrow in chart.arrows if arrow.is_directed}
    heads = {arrow.head for arrow in chart.arrows if arrow.is_directed}
    ends = [side for side in (tails - heads, heads - tails) if len(side) == 1]
    circled = [id for id, box in chart.boxes.items() if box.shape.startswith("((")]
    if len(circled) == 1 and circled[0] in tails ^ heads:
        return circled[0]
    if len(ends) != 1 or not (tails - heads and heads - tails):
        raise _which_way(chart, "Start the label of the goal's box with `Goal:`")
    return ends[0].pop()


def _direction(chart: Chart, plain: list[Arrow], goal: str | None, said: set[bool | None]) -> bool:
    """Whether an arrow without a label points to a prerequisite."""
    at_goal = {arrow.tail == goal for arrow in plain if goal in (arrow.tail, arrow.head)}
    for evidence in (at_goal, said):
        if len(evidence) == 1:
            return True in evidence
    if plain:
        raise _which_way(chart, "Let all of the goal's arrows leave it, or all lead to it")
    return True


def _which_way(chart: Chart, advice: str) -> PlanRefused:
    arrow = chart.arrows[0]
    tail, head = (one_line(_title(chart.boxes[id]), 60) for id in (arrow.tail, arrow.head))
    return PlanRefused(
        f"Which way do the arrows run? On line {arrow.line}, “{tail}” may need “{head}”, or come "
        f"before it. {advice}, or label an arrow `requires` or `enables`. Then import it again."
    )


def _steps_from(goal: str | None, arrows: Sequence[Arrow]) -> dict[str, int]:
    near = defaultdict(list)
    for arrow in arrows:
        near[arrow.tail].append(arrow.head)
        near[arrow.head].append(arrow.tail)
    steps = {goal: 0} if goal else {}
    waiting = deque(steps)
    while waiting:
        box = waiting.popleft()
        for other in near[box]:
            if other not in steps:
                steps[other] = steps[box] + 1
                waiting.append(other)
    return steps


def _items(
    chart: Chart, goal: str | None, edges: Sequence[_Edge], ticked: Collection[str]
) -> tuple[tuple[Item, ...], list[int]]:
    """The first edge to a box makes it a child, and the others require it. Also gives cycles."""
    needs: defaultdict[str, list[str]] = defaultdict(list)
    parents: dict[str, str] = {}
    cycles = []
    for box, needed, line in edges:
        if needed == goal or box in preorder([needed], needs.__getitem__):
            cycles.append(line)
        elif needed not in needs[box]:
            needs[box].append(needed)
            if box != goal:
                parents.setdefault(needed, box)
    children = defaultdict(list)
    for id in chart.boxes:
        if id != goal:
            children[parents.get(id)].append(id)
    order = list(preorder(children[None], children.__getitem__))
    index = {id: at for at, id in enumerate(order)}
    items = []
    for id in order:
        item = _item(chart.boxes[id], ticked)
        requires = tuple(index[other] for other in needs[id] if parents[other] != id)
        items.append(
            Item(item.line, item.title, item.done, index.get(parents.get(id, "")), requires)
        )
    return tuple(items), cycles


def _item(box: Box, ticked: Collection[str]) -> Item:
    done = box.id in ticked or _TICK.search(box.label) or any(map(_DONE_WORD.match, box.styles))
    title = _title(box)
    label = GOAL_LABEL.match(title)
    return Item(box.line, (label and title[label.end() :]) or title, bool(done))


def _title(box: Box) -> str:
    title = _OPEN.sub("", _TICK.sub("", box.label))
    title = _OURS.sub(lambda drawn: "Goal: " if drawn[1] else "", title)
    return title.removeprefix(f"{box.id}: ").strip() or box.id


def _status_table(lines: Sequence[Line], ids: Collection[str]) -> tuple[set[str], set[int]]:
    """The boxes that a table with a Status column calls done, and that table's lines."""
    ticked, used, column = set(), set(), None
    for line in lines:
        cells = [cell.strip(" *`") for cell in re.split(r"(?<!\\)\|", line.text.strip(" |"))]
        if not line.text.lstrip().startswith("|"):
            column = None
        elif column is None:
            column = next((at for at, cell in enumerate(cells) if cell.lower() == "status"), None)
        elif cells[0] in ids and column < len(cells):
            used.add(line.number)
            if _DONE_WORD.match(cells[column]):
                ticked.add(cells[0])
    return ticked, used


def _on(chart: Chart, number: int, reason: str) -> Remark:
    return Remark.on(
        number, next(line.text for line in chart.lines if line.number == number), reason
    )
