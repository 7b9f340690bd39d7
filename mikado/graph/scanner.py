"""Tells the lines of a graph from the prose around it."""

import re

from mikado.graph.entry import ID, Entry, Span, Value
from mikado.graph.layout import PREFIX, count_rails
from mikado.graph.model import GOAL, Problem
from mikado.graph.wording import named, one_line

MAX_NODES = 10_000
MAX_LINES = 20 * MAX_NODES  # of the graph itself, without the prose
LINE_END = re.compile(r"(\r\n|\n|\r)")
GOAL_FORM = "`[ ] Goal: <outcome>`"
NODE_FORM = "`│ [ ] {N1} <title>`"

_BULLET = re.compile(r"(?:[-*+•]|[0-9]{1,9}[.)])\s++")
_GOAL = re.compile(r"\**+(?:goal|root)\**+\s*+:(?:\*\*)?", re.IGNORECASE)
_MARKED = re.compile(
    r"\[(?P<mark>[^\[\]]{0,12})\]\s*+"
    rf"(?:\{{(?P<id>[^{{}}]*+)\}}:?|(?P<goal>{_GOAL.pattern}))\s*+",
    re.IGNORECASE,
)
_CHECKBOX = re.compile(r"\[\s*+[^\[\]]?\s*+\](?![(:\[])")
# An id where a node has it, after a broken checkbox or none: "(x) {N1}", "[ {N1}", "{N1} [ ]".
_STRAY_ID = re.compile(r"[^\w{]*+(?:[xX][^\w{]{1,4}+)?\{[\w-]++\}")
# A node behind other signs than rails: any but those of ASCII, which Markdown has uses for.
_FALSE_RAILS = re.compile(r"((?:[^\x00-\x7f]|[? ])++)\[.\]\s*+\{")
_UNKNOWN_EDGE = re.compile(r"\[?[A-Za-z][A-Za-z -]{0,20}:\s*+\{[\w-]++\}")
_FENCE = re.compile(r"(`{3,}+(?!.*`)|~{3,}+)(.*)")
_TABLE_RULE = re.compile(r"\s*+\|(?:\s*+:?-++:?\s*+\|)++")
_OUTLINE_ITEM = re.compile(r"[xX_/✓✔✅☐☑]\ufe0f?\s++\S")
_FLOWCHART = re.compile(r"(?:graph|flowchart)\s++(?:TB|TD|BT|LR|RL)\b")
_IMPORT = "`mikado-bot import FILE` prints the graph for such a plan."
_REMARKS = ("#", "//", "<!--")


class Unreadable(Exception):
    """The file has a fault that makes every other message noise."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.problem = Problem(line, "error", message)


def scan(text: str) -> tuple[list[Entry], list[Problem]]:
    scanner = _Scanner()
    for number, line in enumerate(LINE_END.split(text)[::2], start=1):
        scanner.read(number, line.rstrip())
    ids = {entry.id for entry in scanner.entries if entry.id}
    # A checklist beside a graph is prose. One that stands in for the graph, or its nodes, is not.
    if scanner.checklist and (GOAL not in ids or (ids == {GOAL} and scanner.has_list_nodes)):
        raise Unreadable(
            scanner.checklist,
            "This is a Markdown checklist (`- [ ]`), which is another tool's format. Write the "
            f"goal as {GOAL_FORM} and each node as {NODE_FORM}, with one rail per level and no "
            "bullets, or give the file a name that does not end in .mikado.md. "
            f"{_IMPORT}",
        )
    if ids == {GOAL} and (line_of_plan := scanner.other_plan or scanner.checklist):
        message = f"The graph has no nodes, as this is not their notation. {_IMPORT}"
        scanner.problems.append(Problem(line_of_plan, "warning", message))
    return scanner.entries, scanner.problems


class _Scanner:
    """A whole node line counts wherever it stands, as it does for the skill's validator.

    Anything less counts only on rails, or in a block: from a node to the end of its fence, or of
    its paragraph if there is no fence. So prose may hold checklists, tables and logs.
    """

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.problems: list[Problem] = []
        self.checklist = 0  # the line of the first checklist item
        self.has_list_nodes = False
        self.other_plan = 0  # the first line of an outline or a flowchart
        self.graph_lines = 0
        self.fence = ""
        self.in_block = False
        self.in_prose = True
        self.in_table = False
        self.in_conflict = False

    def read(self, number: int, line: str) -> None:
        if not line:
            self.in_block = self.in_block and bool(self.fence)
            self.in_table = False
            return
        self.graph_lines += self.in_block or self.in_conflict
        if self.graph_lines > MAX_LINES:
            raise Unreadable(
                number, f"The graph has more than {MAX_LINES:,} lines. Move notes out of its fence."
            )
        prefix = PREFIX.match(line)
        assert prefix  # the pattern also matches nothing
        start = prefix.end()
        if self._is_markup(number, line, start) or start == len(line):
            return
        bullet = _BULLET.match(line, start)
        content = bullet.end() if bullet else start
        if bullet and _CHECKBOX.match(line, content):
            self.checklist = self.checklist or number
            self.has_list_nodes |= self.in_block or bool(_MARKED.match(line, content))
        if len(self.entries) < 2 and not self.other_plan:
            marked = _OUTLINE_ITEM.match(line, content) or _FLOWCHART.match(line, start)
            if marked or (self.in_block and (bullet or self._nests_under_title(number, start))):
                self.other_plan = number
        if not bullet and self._read_node(number, line, start):
            return
        railed = "│" in prefix[0]
        inside = self.in_block or (start > 0 and not self.in_prose and not bullet)
        if self.entries and (inside or railed) and self._read_annotation(number, line, content):
            return
        self._refuse_if_disguised(number, line, start)
        if (inside or railed) and self._read_lookalike(number, line, start, content):
            return
        if self.in_block and (start or self.fence):
            self._read_text(number, line, start)
        else:
            self.in_block, self.in_prose = False, True

    def _is_markup(self, number: int, line: str, start: int) -> bool:
        if line.startswith(("<<<<<<<", ">>>>>>>")) and line[7:8] in ("", " "):
            if line[0] == "<" or not self.in_conflict:
                self._error(number, "Unresolved merge conflict. Resolve it and remove its markers.")
            self.in_conflict = line[0] == "<"
            return True
        if self.in_conflict and line.startswith(("=======", "|||||||")):
            return True
        if fence := _FENCE.match(line, start):
            if not self.fence:
                self.fence = fence[1]
            elif fence[1].startswith(self.fence) and not fence[2]:
                self.fence = ""
            self.in_block, self.in_prose = False, True
            return True
        if not self.in_block and not self.fence and _TABLE_RULE.fullmatch(line):
            self.in_table = True
        return self.in_table

    def _read_node(self, number: int, line: str, start: int) -> bool:
        match = _MARKED.match(line, start)
        if not match:
            return False
        is_box = _CHECKBOX.match(line, start)
        if not (is_box or self.in_block or "│" in line[:start]):
            return False  # a log line, such as "[INFO] {main} started"
        if match["goal"]:
            id: str | None = GOAL
        elif not self.entries and not count_rails(line[:start]) and _GOAL.match(line, match.end()):
            self._error(number, f"The goal takes no id. Write {GOAL_FORM}.")
            id = GOAL
        else:
            id = self._checked_id(number, match["id"].strip())
        mark = Value(match["mark"].strip(), Span(number, *match.span("mark")))
        self._open(Entry(id, line[:start], mark, [number])).read_title(number, line, match.end())
        return True

    def _checked_id(self, number: int, id: str) -> str | None:
        if id.lower() == GOAL:
            self._error(number, f"The id {{{id}}} is kept for the goal. Give this node another.")
        elif not ID.fullmatch(id):
            self._error(
                number, f"{named(id)} is not an id. Use only A-Z, a-z, 0-9, `_` and `-`: {{N1}}."
            )
        else:
            return id
        return None

    def _read_annotation(self, number: int, line: str, start: int) -> bool:
        entry = self.entries[-1]
        if not (
            entry.read_annotations(number, line, start)
            or (entry.lines[-1] == number - 1 and entry.read_wrapped(number, line, start))
        ):
            return False
        entry.lines.append(number)
        self.in_block, self.in_prose = True, False
        if 0 < line.count("│", 0, start) < entry.prefix.count("│"):
            self._warn(
                number,
                f"This annotation has fewer rails than the node above it (line {entry.line}), "
                "but belongs to that node. Add the rails, or move it up to its own node.",
            )
        return True

    def _refuse_if_disguised(self, number: int, line: str, start: int) -> None:
        """Such lines would pass for prose, and the graph for one without those nodes."""
        expects_nodes = self.in_block or len(self.entries) == 1
        if expects_nodes and (false := _FALSE_RAILS.match(line, start)):
            raise Unreadable(
                number,
                f"This node has `{one_line(false[1], 20)}` where its rails belong. Write one `│ ` "
                "per level, and save the file as UTF-8.",
            )
        if "\x1b[" in line and _MARKED.search(one_line(line, 200)):
            raise Unreadable(number, "This line holds a terminal's colour codes. Remove them.")

    def _read_lookalike(self, number: int, line: str, start: int, content: int) -> bool:
        if line.startswith(_REMARKS, start):
            return False
        has_box = _CHECKBOX.match(line, content)
        if has_box and content > start:
            fault = "is a list item, so it is not a node. Remove the bullet and write"
        elif has_box:
            fault = "has no id, so it is not a node. Write"
        elif _STRAY_ID.match(line, content) and not self._wraps_title(number, line, start):
            fault = "has an id but does not start with `[ ]` or `[x]`. Write"
        else:
            return False
        form = NODE_FORM if self.entries or start else GOAL_FORM
        self._error(number, f"This line {fault} {form}.")
        # It keeps its annotations and children, which would otherwise be blamed too.
        self._open(Entry(None, line[:start], Value("", Span(number, start, start)), [number]))
        return True

    def _nests_under_title(self, number: int, start: int) -> bool:
        """The lines of a wrapped title line up, and those of an outline do not."""
        title = self.entries[-1].title
        above = title[-1:] if len(title) > 1 else []
        return any(part.span.line == number - 1 and part.span.start < start for part in above)

    def _wraps_title(self, number: int, line: str, start: int) -> bool:
        """Whether the line follows a title and is indented past that node's checkbox."""
        if not self.entries or not self.entries[-1].title:
            return False
        entry = self.entries[-1]
        return (
            entry.title[-1].span.line == number - 1
            and count_rails(line[:start]) <= count_rails(entry.prefix)
            and start > len(entry.prefix)
        )

    def _read_text(self, number: int, line: str, start: int) -> None:
        entry = self.entries[-1]
        if _UNKNOWN_EDGE.match(line, start):
            self._warn(
                number,
                f"`{one_line(line[start:], 60)}` adds no edge. For one, write `requires: {{N1}}`.",
            )
        elif line.startswith(_REMARKS, start):
            pass
        elif entry.title and entry.title[-1].span.line == number - 1:
            entry.read_title(number, line, start)
        if entry.lines[-1] == number - 1:
            entry.lines.append(number)

    def _open(self, entry: Entry) -> Entry:
        if len(self.entries) > MAX_NODES:
            raise Unreadable(
                entry.line,
                f"The graph has more than {MAX_NODES:,} nodes. Split it into smaller goals.",
            )
        self.entries.append(entry)
        self.in_block, self.in_prose = True, False
        return entry

    def _error(self, number: int, message: str) -> None:
        self.problems.append(Problem(number, "error", message))

    def _warn(self, number: int, message: str) -> None:
        self.problems.append(Problem(number, "warning", message))
