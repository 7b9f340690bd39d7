"""How a file draws depth: with rails, or else with indentation or the branches of `tree`."""

import re
from collections.abc import Iterator, Sequence

from mikado.graph.entry import Entry
from mikado.graph.model import GOAL, Problem

RAIL = "│ "
PREFIX = re.compile(r"(?:[│\s]++|[|+`\\]-++|[|¦｜\u2500-\u257f\ufeff\u200b])*+")

_RAILS = re.compile(r"[│|¦｜┃║┆┊╎]")
_BRANCH = re.compile(r"[-├└┣┗╰╠╚]")
_INVISIBLE = re.compile(r"[\ufeff\u200b]")
_UNDER_BRANCH = str.maketrans("├┣╠└┗╰╚─━═-+`\\", "│┃║" + " " * 11)


def count_rails(prefix: str) -> int:
    return len(_RAILS.findall(prefix))


def below(prefix: str) -> str:
    """The prefix of the lines that hang under a node line."""
    return _INVISIBLE.sub("", prefix).translate(_UNDER_BRANCH)


class Layout:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        self.margin = next((below(entry.prefix) for entry in entries if entry.id == GOAL), "")
        self._prefixes = [entry.prefix for entry in entries if entry.id not in (GOAL, None)]
        drawn = "".join(self._prefixes)
        self.by_rails = not drawn or bool(_RAILS.search(drawn) and not _BRANCH.search(drawn))

    @property
    def step(self) -> str:
        """What one more level adds to a prefix.

        A file with no `│ ` rails keeps its own style. The skill's validator skips its nodes, and
        would pin all their annotations on the one node that it could see.
        """
        standard = (prefix and not prefix.replace(RAIL, "") for prefix in self._prefixes)
        if not self._prefixes or (self.by_rails and any(standard)):
            return RAIL
        return self._prefixes[0].removeprefix(self.margin)

    def depths(self, problems: list[Problem]) -> Iterator[int]:
        """Each entry's depth as drawn: 0 for a goal, at least 1 for a node."""
        return self._by_rails(problems) if self.by_rails else self._by_columns(problems)

    def _by_rails(self, problems: list[Problem]) -> Iterator[int]:
        usual_gap = _gap(self._prefixes[0]) if self._prefixes else 1
        for entry in self._entries:
            rails = count_rails(entry.prefix)
            if entry.id == GOAL and rails:
                message = "The goal has no rail. Start this line with its checkbox."
                problems.append(Problem(entry.line, "error", message))
            elif entry.id not in (GOAL, None) and not rails:
                message = "This node has no rail. Start the line with one `│ ` per level."
                problems.append(Problem(entry.line, "error", message))
            elif entry.id and rails and _gap(entry.prefix) >= usual_gap + 2:
                message = (
                    f"This node is read at depth {rails}, as only rails count. Add a rail to make "
                    "it a child, or remove the extra spaces."
                )
                problems.append(Problem(entry.line, "warning", message))
            yield 0 if entry.id == GOAL else max(rails, 1)

    def _by_columns(self, problems: list[Problem]) -> Iterator[int]:
        columns = [_width(self.margin)]  # of the last node at each depth
        step = max(_width(self._prefixes[0]) - columns[0], 1)
        for entry in self._entries:
            if entry.id == GOAL:
                del columns[1:]
                yield 0
                continue
            column = _width(entry.prefix)
            outdented = column < columns[-1]
            lined_up = column > columns[0] and (not outdented or column in columns)
            while len(columns) > 1 and columns[-1] >= column:
                columns.pop()
            skipped = column - columns[-1] >= 2 * step
            columns.append(column)
            if entry.id and (skipped or not lined_up):
                message = (
                    "This node lines up with no level above it. Indent it like its siblings, or "
                    "one step further than its parent."
                )
                problems.append(Problem(entry.line, "error", message))
            yield len(columns) - 1


def _width(prefix: str) -> int:
    return len(_INVISIBLE.sub("", prefix).expandtabs(4))


def _gap(prefix: str) -> int:
    return len(prefix) - len(prefix.rstrip())
