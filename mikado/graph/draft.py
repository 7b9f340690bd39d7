"""Changes to the lines of a graph file, which leave every other byte as it was."""

from collections import defaultdict
from collections.abc import Iterable

from mikado.graph.entry import Entry, Span
from mikado.graph.layout import PREFIX, Layout, below
from mikado.graph.model import Graph
from mikado.graph.reader import parse
from mikado.graph.scanner import LINE_END, Unreadable, scan


class Draft:
    """Lines keep the numbers that they have in `graph`, whatever is inserted or deleted."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        try:
            entries, _ = scan(graph.text)
        except Unreadable:
            entries = []
        self.entries = {entry.id: entry for entry in reversed(entries) if entry.id}
        self._layout = Layout(entries)
        self.step = self._layout.step
        parts = LINE_END.split(graph.text)
        self._lines = dict(enumerate(parts[::2], start=1))
        self._ends = parts[1::2]
        self._replaced: defaultdict[int, list[tuple[Span, str]]] = defaultdict(list)
        self._inserted: defaultdict[int, list[str]] = defaultdict(list)
        self._deleted: set[int] = set()

    def replace(self, span: Span, text: str) -> None:
        self._replaced[span.line].append((span, text))

    def cut(self, span: Span) -> None:
        """Removes a span, and its line if nothing else is on it."""
        line = self._lines[span.line]
        before, after = line[: span.start], line[span.end :]
        if PREFIX.fullmatch(before.rstrip("-*+• ")):
            if after.strip():
                self.replace(span._replace(end=len(line) - len(after.lstrip())), "")
            else:
                self.delete([span.line])
        else:
            self.replace(span._replace(start=len(before.rstrip())), "")

    def delete(self, lines: Iterable[int]) -> None:
        self._deleted.update(lines)

    def annotate(self, entry: Entry, annotation: str) -> None:
        self._inserted[entry.title[-1].span.line].append(f"{below(entry.prefix)}  {annotation}")

    def append_child(self, parent: str, lines: Iterable[str]) -> None:
        last = self.graph.subtree(parent)[-1]
        self._inserted[self.entries[last].lines[-1]] += lines

    def child_prefix(self, parent: str) -> str:
        children = self.graph.nodes[parent].children
        if not self._layout.by_rails:
            if children:
                return self.entries[children[-1]].prefix
            return below(self.entries[parent].prefix) + self.step
        depth = 0
        ancestor: str | None = parent
        while ancestor:
            depth, ancestor = depth + 1, self.graph.nodes[ancestor].parent
        return self._layout.margin + self.step * depth

    def redraw(self, id: str, prefix: str) -> list[int]:
        """Draws a subtree at another depth, and returns its lines."""
        prefixes: dict[str | None, str] = {self.graph.nodes[id].parent: prefix}
        lines = []
        for member in self.graph.subtree(id):
            own = prefixes[self.graph.nodes[member].parent]
            prefixes[member] = below(own) + self.step
            entry = self.entries[member]
            for number in entry.lines:
                old = PREFIX.match(self._lines[number])
                assert old  # the pattern also matches nothing
                new = own if number == entry.line else f"{below(own)}  "
                self.replace(Span(number, 0, old.end()), new)
            lines += entry.lines
        return lines

    def line(self, number: int) -> str:
        line = self._lines[number]
        for span, text in sorted(self._replaced.get(number, ()), reverse=True):
            line = line[: span.start] + text + line[span.end :]
        return line

    def finish(self) -> Graph:
        if not (self._replaced or self._inserted or self._deleted):
            return self.graph
        # The last line gets an end too: without one, the skill's validator never reads it.
        ends = [*self._ends, self._ends[-1] if self._ends else "\n"]
        text = []
        for (number, old), end in zip(self._lines.items(), ends, strict=True):
            if number not in self._deleted and (old or number < len(ends)):
                text.append(self.line(number) + end)
            text += (line + end for line in self._inserted.get(number, ()))
        return parse("".join(text))
