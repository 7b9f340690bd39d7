"""The syntax of a Mermaid flowchart: its boxes and arrows, as they are drawn."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from mikado.importing.document import Line

HEADER = re.compile(r"\s*+(?:graph|flowchart)(?:\s++(?:TB|TD|BT|LR|RL))?\s*+(?:;|$)")

_SHAPES = ("((( )))", "(( ))", "([ ])", "[[ ]]", "[( )]", "{{ }}", "[ ]", "( )", "{ }", "> ]")
_LABELS = "|".join(
    rf'{re.escape(start)}(?:\s*+"[^"]*+"\s*+|.*?){re.escape(end)}'
    for start, end in map(str.split, _SHAPES)
)
_BOX = re.compile(
    rf"\s*+(?P<id>\w++(?:[-.]\w++)*+)(?:\s?(?=[\[({{])|)(?P<shape>{_LABELS}|@\{{.*?\}})?"
    r"(?::::(?P<style>\w++(?:-\w++)*+))?\s*+"
)
_ARROW = re.compile(
    r"(?P<back><)?(?:(?:--|==|-\.)\s(?P<inner>.{1,200}?)\s*+(?=--|==|\.-))?"
    r"(?P<stroke>-{2,}+|={2,}+|-?\.++-|~{3,}+)(?P<head>>|[xo](?=\s))?\s*+(?:\|(?P<label>[^|]*+)\|)?"
)
_CLASS = re.compile(r"\s*+class\s++(?P<ids>[\w.,\s-]+)\s(?P<style>[\w-]++)\s*+;?")
_DECORATION = re.compile(
    r"\s*+(?:%%|(?:classDef|style|linkStyle|click|direction|subgraph)\s|acc(?:Title|Descr)|end;?$)"
)
_MOST_ARROWS = 5000  # Mermaid itself draws 500
_LONGEST_LINE = 5000


@dataclass
class Box:
    id: str
    line: int
    label: str = ""
    shape: str = ""  # how it opens, such as "(("
    styles: set[str] = field(default_factory=set)


class Arrow(NamedTuple):
    tail: str
    head: str
    line: int
    label: str
    is_directed: bool
    is_dotted: bool


@dataclass
class Chart:
    lines: Sequence[Line]
    boxes: dict[str, Box] = field(default_factory=dict)
    arrows: list[Arrow] = field(default_factory=list)
    unread: list[Line] = field(default_factory=list)


def parse_chart(lines: Sequence[Line]) -> Chart:
    chart, started = Chart(lines), False
    styles, groups = [], set()
    for line in lines:
        text = line.text
        if not started:  # a title or settings may come first
            if not (header := HEADER.match(text)):
                continue
            started, text = True, text[header.end() :]
        if group := re.match(r"\s*+subgraph\s++([\w-]++)", text):
            groups.add(group[1])
        if len(text) > _LONGEST_LINE:
            chart.unread.append(line)
        elif found := _CLASS.fullmatch(text):
            styles += [(id.strip(), found["style"]) for id in found["ids"].split(",")]
        elif not _DECORATION.match(text) and not _read_line(chart, text, line.number):
            chart.unread.append(line)
    for id, style in styles:
        if id in chart.boxes:
            chart.boxes[id].styles.add(style.lower())
    # An arrow to a subgraph does not say which of its boxes is meant.
    lost = {arrow.line for arrow in chart.arrows if {arrow.tail, arrow.head} & groups}
    chart.unread += [line for line in lines if line.number in lost]
    chart.arrows = [arrow for arrow in chart.arrows if not {arrow.tail, arrow.head} & groups]
    chart.boxes = {id: box for id, box in chart.boxes.items() if id not in groups}
    return chart


def _read_line(chart: Chart, text: str, number: int) -> bool:
    """Adds all of the line or none of it."""
    boxes: list[re.Match[str]] = []
    arrows: list[Arrow] = []
    at, link = 0, None
    before: list[str] = []
    while link or (text[at:].strip("; ") and not text.startswith("%%", at)):
        group = list(_group(text, at))
        if not group:
            return False
        boxes += group
        at, ids = group[-1].end(), [box["id"] for box in group]
        if link and not link["stroke"].startswith("~"):
            label = (link["label"] or link["inner"] or "").strip('" ')
            kind = bool(link["head"]) and not link["back"], "." in link["stroke"]
            arrows += (Arrow(*ends, number, label, *kind) for ends in product(before, ids))
        if len(chart.arrows) + len(arrows) > _MOST_ARROWS:
            return False
        if link := _ARROW.match(text, at):
            at, before = link.end(), ids
        elif text.startswith(";", at):
            at += 1
        elif at < len(text) and not text.startswith("%%", at):
            return False
    for found in boxes:
        box = chart.boxes.setdefault(found["id"], Box(found["id"], number))
        if found["shape"]:
            box.shape, box.label = _label(found["shape"])
            box.line = number
        if found["style"]:
            box.styles.add(found["style"].lower())
    chart.arrows += arrows
    return True


def _group(text: str, at: int) -> Iterator[re.Match[str]]:
    while box := _BOX.match(text, at):
        yield box
        if not text.startswith("&", box.end()):
            return
        at = box.end() + 1


def _label(shape: str) -> tuple[str, str]:
    if shape.startswith("@"):
        found = re.search(r'label:\s*+"([^"]*+)"', shape)
        start, label = "", found[1] if found else ""
    else:
        pairs = map(str.split, _SHAPES)
        start = next(
            start for start, end in pairs if shape.startswith(start) and shape.endswith(end)
        )
        label = shape[len(start) : -len(start)].strip()
        label = re.sub(r"^[/\\](.*)[/\\]$", r"\1", label)
        label = re.sub(r'^"`(.*)`"$|^"(.*)"$', r"\1\2", label)
    label = re.sub(r"<br\s*+/?>|\\n", " ", label)
    label = re.sub(r"</?(?:s|del|strike)>", "~~", re.sub(r"</?(?:b|i|em|strong)>", "", label))
    label = re.sub(r"(?<!&)#(?:(\d{1,7})|([a-z]{2,8}));", _entity, label)
    return start, html.unescape(label).strip()


def _entity(found: re.Match[str]) -> str:
    return f"&#{found[1]};" if found[1] else f"&{found[2]};"
