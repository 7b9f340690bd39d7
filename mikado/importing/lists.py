"""Nested task lists, and indented outlines with marks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mikado.graph.layout import PREFIX
from mikado.importing.document import Line
from mikado.importing.values import Item, Outline, Remark

GOAL_LABEL = re.compile(r"[*_]*+(?:main |mikado )?goal[*_]*+\s*+:[*_]*+\s*+", re.IGNORECASE)

_BULLET = re.compile(r"(?:[-*+•◦‣▪]|\d{1,9}(?:\.\d{1,3})*[.)])\s++")
_BOX = re.compile(r"\[(?P<mark>\s*+[^\[\]]?\ufe0f?\s*+)\](?![(:\[])\s*+")
_SIGN = re.compile(r"(?P<mark>[✓✔✅☑☒☐⬜])\ufe0f?\s*+")
_LETTER = re.compile(r"(?P<mark>[xX_/]|\([xX ]\))\s++")
_DONE = ("x", "X", "(x)", "(X)", "✓", "✔", "✅", "☑", "☒")
_PARKED = re.compile(
    r"\W*+(?:parking(?: lot)?|parked|someday|later|out of scope|non-goals?)\W*+", re.IGNORECASE
)
_TEXT = ("", "text", "txt", "plain", "md", "markdown", "mikado")


@dataclass(frozen=True)
class _Row:
    line: Line
    column: int
    title: str
    bullet: bool
    mark: str | None


def read_list(lines: Sequence[Line]) -> tuple[Outline, set[int]]:
    """The plan, and the lines that it accounts for."""
    rows = _rows([line for line in lines if line.language in _TEXT])
    wanted = _wanted(rows)
    items: list[Item] = []
    remarks, used = [], set()
    goal: Item | None = None
    above: list[tuple[int, int]] = []  # the column and index of each open item
    parked_from: int | None = None
    for at, row in enumerate(rows):
        number, is_item = row.line.number, at in wanted
        if parked_from is not None and (row.line.is_heading or row.column <= parked_from):
            parked_from = parked_from if is_item and row.column == parked_from else None
        label = GOAL_LABEL.match(row.title)
        if label and not (goal or above) and (title := row.title[label.end() :].strip("*_ ")):
            goal = Item(number, title, row.mark in _DONE)
        elif not is_item and _PARKED.fullmatch(row.title):
            parked_from = row.column
            continue
        elif is_item and (parked_from is not None or _is_parked(row.line)):
            remarks.append(Remark.on(number, row.title, "left out, as it is parked"))
        elif is_item:
            while above and above[-1][0] > row.column - (2 if row.bullet else 1):
                above.pop()
            items.append(
                Item(number, row.title, row.mark in _DONE, above[-1][1] if above else None)
            )
            above.append((row.column, len(items) - 1))
        elif above and number - 1 in used and _wraps(row, rows[at - 1]):
            items[-1] = replace(items[-1], title=f"{items[-1].title} {row.title}")
            rows[at] = replace(rows[at - 1], line=row.line)
        else:
            while above and (row.line.is_heading or above[-1][0] >= row.column):
                above.pop()
            continue
        used.add(number)
    return Outline(tuple(items), goal, tuple(remarks)), used


def has_marks(lines: Sequence[Line]) -> bool:
    return any(map(_is_task, _rows(lines)))


def _rows(lines: Sequence[Line]) -> list[_Row]:
    rows = [_row(line) for line in lines]
    lettered = {
        at: found
        for at, row in enumerate(rows)
        if row.mark is None and not row.line.is_heading and (found := _LETTER.match(row.title))
    }
    # "X is a letter" may start a sentence, so one such line alone is not an outline.
    marks = [found["mark"] for found in lettered.values()]
    if len(marks) > sum(map(_is_task, rows)) and (marks[1:] or "_" in marks):
        for at, found in lettered.items():
            rows[at] = replace(rows[at], title=rows[at].title[found.end() :], mark=found["mark"])
    return rows


def _row(line: Line) -> _Row:
    if line.is_heading:
        return _Row(line, 0, line.text, False, None)
    prefix = PREFIX.match(line.text)
    assert prefix  # the pattern also matches nothing
    bullet = _BULLET.match(line.text, prefix.end())
    start = (bullet or prefix).end()
    mark = _BOX.match(line.text, start) or _SIGN.match(line.text, start)
    title = line.text[mark.end() if mark else start :]
    return _Row(
        line, prefix.end(), title, bool(bullet), mark["mark"].strip(" \ufe0f") if mark else None
    )


def _wanted(rows: Sequence[_Row]) -> set[int]:
    """Marked lines and the bullets that group them. Only where none is marked, every bullet."""
    titled = [at for at, row in enumerate(rows) if row.title]
    marked = [at for at in titled if _is_task(rows[at])]
    found = marked or [at for at in titled if rows[at].bullet and not rows[at].line.fence]
    # A pull request's template has a checklist of its own, under another heading.
    in_plan = {at for at in found if rows[at].line.closeness} or set(found)
    wanted, column = set(), -1
    for at in reversed(titled):
        row = rows[at]
        if at in in_plan or (row.bullet and row.column < column):
            wanted.add(at)
            column = row.column
        elif row.column < column or row.line.is_heading:
            column = -1
    return wanted


def _is_task(row: _Row) -> bool:
    return row.mark is not None and not GOAL_LABEL.match(row.title)


def _is_parked(line: Line) -> bool:
    return any(_PARKED.fullmatch(heading) for heading in line.headings)


def _wraps(row: _Row, before: _Row) -> bool:
    is_prose = not (row.bullet or row.mark is not None or row.line.is_heading)
    return is_prose and before.bullet and row.column > before.column
