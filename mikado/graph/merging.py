"""Merging two versions of a graph by what their changes mean, whatever lines they are on."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from mikado.graph import edit
from mikado.graph.draft import Draft
from mikado.graph.model import GOAL, Graph, Node
from mikado.graph.reader import parse
from mikado.walks import preorder


class Unmergeable(Exception):
    """Text that is no node's title, mark or edge would be lost."""


@dataclass(frozen=True)
class Merged:
    graph: Graph  # invalid only if a node is ticked before its prerequisites
    renamed: Mapping[str, str]  # our ids that had to change
    overruled: tuple[str, ...]  # nodes for which our change contradicts theirs, and gave way

    @property
    def early(self) -> dict[str, tuple[str, ...]]:
        """The ticked nodes that have open prerequisites, with those."""
        ticked = (node for node in self.graph.nodes if node in self.graph.done)
        return {node: needs for node in ticked if (needs := self.graph.open_prerequisites(node))}


def twins(ours: Collection[Node], theirs: Collection[Node]) -> dict[str, str]:
    """Our nodes that have the cause of one of theirs: its title, or an error that only it has."""
    found: dict[str, str] = {}
    for key in (_title, _error):
        own, other = Counter(map(key, ours)), Counter(map(key, theirs))
        by_key = {key(node): node.id for node in theirs if node.id not in found.values()}
        for node in ours:
            if (cause := key(node)) and own[cause] == other[cause] == 1 and cause in by_key:
                found.setdefault(node.id, by_key[cause])
    return found


def _title(node: Node) -> str:
    return " ".join(node.title.casefold().split())


def _error(node: Node) -> str:
    """Without its line, which other work moves. Only an error that has a place tells a cause."""
    error, places = re.subn(r":\d+:", ":", node.error or "")
    return error if places else ""


def with_nodes(graph: Graph, nodes: Mapping[str, Node], wanted: Iterable[str]) -> Graph:
    """The graph with those of another branch's nodes, open, as they are written there."""
    lacking = {id: node for id, node in nodes.items() if id not in graph.nodes}
    near = {id: (n.parent or GOAL, *n.children, *n.requires) for id, n in lacking.items()}
    needed = set(preorder(wanted, lambda id: near.get(id, ())))
    new = [node for id, node in lacking.items() if id in needed]
    for node in new:
        with suppress(edit.EditRefused):
            graph = _add(graph, node.id, node, _open_above(graph, node.parent, graph.done))
    return with_links(graph, ((node.id, other) for node in new for other in node.requires))


def with_links(graph: Graph, links: Iterable[tuple[str, str]]) -> Graph:
    for node, required in links:
        with suppress(edit.EditRefused):
            graph = edit.link(graph, node, required)
    return graph


def _add(graph: Graph, id: str, node: Node, parent: str) -> Graph:
    found, error = node.discovered_by or "", node.error or ""
    return edit.add(graph, id, node.title, parent=parent, discovered_by=found, error=error)


def _open_above(graph: Graph, node: str | None, done: Collection[str]) -> str:
    """A node that has landed did not need what someone else found for it."""
    while node in graph.nodes and node in done and node != GOAL:
        node = graph.nodes[node].parent
    return node if node and node in graph.nodes else GOAL


def merge(ancestor: Graph | None, ours: Graph, theirs: Graph, fresh: Iterator[str]) -> Merged:
    """Our changes, made to their text. All three are valid; `fresh` gives ids that nobody has."""
    merger = _Merger(ancestor.nodes if ancestor else {}, ours, theirs, fresh)
    graph = _with_our_prose(ancestor, ours, merger.merged())
    renamed = {old: new for old, new in merger.ids.items() if old != new}
    return Merged(graph, renamed, tuple(dict.fromkeys(merger.overruled)))


class _Merger:
    def __init__(
        self, old: Mapping[str, Node], ours: Graph, theirs: Graph, fresh: Iterator[str]
    ) -> None:
        self._old, self._ours, self._theirs = old, ours, theirs
        self._graph = edit.mark(theirs, theirs.done, done=False)  # or it would refuse edits
        self.overruled: list[str] = []
        self.ids = self._match(fresh)
        self._done = set(theirs.done)
        for node in ours.nodes.values():
            if node.done != (node.id in old and old[node.id].done):
                (self._done.add if node.done else self._done.discard)(self.ids[node.id])
        self._landed = self._done & theirs.done

    def _match(self, fresh: Iterator[str]) -> dict[str, str]:
        """What each of our nodes is called in the result."""
        ours, theirs = (
            {id: node for id, node in graph.nodes.items() if id not in self._old and id != GOAL}
            for graph in (self._ours, self._theirs)
        )
        for id in ours.keys() & theirs.keys():
            one, other = ours[id], theirs[id]
            is_renamed = (one.discovered_by, one.error) == (other.discovered_by, other.error)
            if twins([one], [other]) or (is_renamed and not self._old):
                del ours[id], theirs[id]
        same = twins(ours.values(), theirs.values())
        clashing = (id for id in ours if id not in same and self._theirs.find(id))
        unused = (id for id in fresh if not (self._ours.find(id) or self._theirs.find(id)))
        return (
            {id: id for id in self._ours.nodes} | same | dict(zip(clashing, unused, strict=False))
        )

    def _try(self, change: Callable[..., Graph], id: str, *arguments: Any) -> None:
        try:
            self._graph = change(self._graph, id, *arguments)
        except edit.EditRefused:
            self.overruled.append(id)

    def merged(self) -> Graph:
        old, nodes = self._old, self._ours.nodes.values()
        new = [node for node in nodes if node.id not in old and node.id != GOAL]
        kept = [node for node in nodes if node.id in old and node != old[node.id]]
        for node in kept:
            self._unlink(node)
        for node in new:
            self._place(node)
        for node in kept:
            self._change(node)
        for node in nodes:
            known = old[node.id].requires if node.id in old else ()
            for required in (other for other in node.requires if other not in known):
                self._link(self.ids[node.id], self.ids[required])
        for id in reversed(list(old)):
            if id not in self._ours.nodes and id in self._graph.nodes:
                if id in self._landed and not old[id].done:
                    self.overruled.append(id)
                else:
                    self._try(edit.drop, id)
        return edit.mark(self._graph, self._done, done=True)

    def _place(self, node: Node) -> None:
        id, parent = self.ids[node.id], self.ids[node.parent or GOAL]
        if id not in self._graph.nodes:
            landed = () if id in self._done else self._landed
            try:
                self._graph = _add(self._graph, id, node, _open_above(self._graph, parent, landed))
            except edit.EditRefused as refused:
                raise Unmergeable from refused
        elif parent in self._graph.nodes and not self._graph.depends_on(parent, id):
            self._link(parent, id)

    def _is_too_late(self, id: str, required: str) -> bool:
        return id in self._landed and required not in self._done

    def _link(self, id: str, required: str) -> None:
        there = self._graph.nodes.get(id)
        if there and self._is_too_late(id, required):
            self.overruled.append(id)
        elif not (there and required in there.requires):
            self._try(edit.link, id, required)

    def _unlink(self, node: Node) -> None:
        there = self._graph.nodes.get(node.id)
        for required in self._old[node.id].requires:
            if there and required in there.requires and required not in node.requires:
                self._try(edit.unlink, node.id, required)

    def _change(self, node: Node) -> None:
        old, there = self._old[node.id], self._graph.nodes.get(node.id)
        if there is None:
            if (node.title, node.parent, node.done) != (old.title, old.parent, old.done):
                self.overruled.append(node.id)
            return
        if node.error not in (old.error, there.error):
            raise Unmergeable
        if node.title not in (old.title, there.title):
            if there.title == old.title:
                self._try(edit.rename, node.id, node.title)
            else:
                self.overruled.append(node.id)
        parent = self.ids[node.parent or GOAL]
        if node.parent != old.parent and parent != there.parent:
            if there.parent == old.parent and not self._is_too_late(parent, node.id):
                self._try(edit.move, node.id, parent)
            else:
                self.overruled.append(node.id)


def _with_our_prose(ancestor: Graph | None, ours: Graph, merged: Graph) -> Graph:
    """What stands above and below the nodes comes from whichever side has changed it."""
    own, parts = _parts(ours), _parts(merged)
    old = _parts(ancestor) if ancestor else ["", "", ""]
    for place in (0, 2):
        if own[place] not in (old[place], parts[place]):
            is_theirs = parts[place] != old[place]
            if not is_theirs or _lines(parts[place]) <= _lines(own[place]):
                parts[place] = own[place]
            elif not _lines(own[place]) - _lines(old[place]) <= _lines(parts[place]):
                raise Unmergeable
    if _remarks(ours) - (_remarks(ancestor) if ancestor else set()) - _remarks(merged):
        raise Unmergeable
    return parse("".join(parts))


def _parts(graph: Graph) -> list[str]:
    numbers = [number for entry in Draft(graph).entries.values() for number in entry.lines]
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", graph.text)
    first, last = min(numbers) - 1, max(numbers)
    return ["".join(part) for part in (lines[:first], lines[first:last], lines[last:])]


def _lines(text: str) -> set[str]:
    return set(filter(None, (line.strip(" \t│|├└─") for line in text.splitlines())))


def _remarks(graph: Graph) -> set[str]:
    """The lines among the nodes that hold nothing of a node's."""
    draft = Draft(graph)
    entries = draft.entries.values()
    read = {v.span.line for e in entries for v in (*e.title, *e.shas, *e.errors)}
    read |= {clause.span.line for entry in entries for clause in entry.clauses}
    among = set(range(min(read), max(n for entry in entries for n in entry.lines) + 1))
    return _lines("\n".join(map(draft.line, among - read)))
