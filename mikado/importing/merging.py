"""A plan's items as nodes of a graph that stays valid."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mikado.graph import edit
from mikado.graph.model import GOAL, UNDISCOVERED, Graph, Node
from mikado.graph.wording import MAX_TITLE, inert, one_line
from mikado.importing.values import Item, Outline, Remark
from mikado.walks import preorder


@dataclass(frozen=True)
class Merged:
    graph: Graph
    added: tuple[str, ...]
    known: int  # items that the graph had already
    remarks: tuple[Remark, ...]


def as_graph(outline: Outline, name: str, goal: str, reason: str) -> Merged:
    """A graph of its own. `goal` may be empty if the plan has one, or one item on top."""
    tops = [item for item in outline.items if item.parent is None]
    top = outline.goal or (tops[0] if len(tops) == 1 < len(outline.items) and not goal else None)
    graph = edit.new(name, goal or (top.title if top else "Finish the plan"))
    merged = extend(graph, outline, reason)
    if top and top.done and not merged.graph.open_prerequisites(GOAL):
        return replace(merged, graph=edit.tick(merged.graph, GOAL))
    return merged


def extend(
    graph: Graph, outline: Outline, reason: str, fresh: Iterator[str] | None = None
) -> Merged:
    """Nodes that the graph has keep their place, edges and ticks, so a second import adds none."""
    remarks, fresh = list(outline.remarks), fresh or graph.fresh_ids()
    if outline.goal and _key(outline.goal.title) != _key(graph.nodes[GOAL].title):
        remarks.append(_on(outline.goal, "taken to be the graph's goal, which keeps its wording"))
    by_title = defaultdict(list)
    for node in graph.nodes.values():
        by_title[_key(node.title)].append(node)
    ids: list[str | None] = []
    new: dict[str, Item] = {}
    for item in outline.items:
        parent = GOAL if item.parent is None else ids[item.parent]
        alike = by_title[_key(item.title)]
        twin = next((n for n in alike if n.parent == parent), None)
        if twin is None and parent == GOAL:  # the goal itself, or a node that people have moved
            twin = next((n for n in alike if n.id == GOAL or len(alike) == 1), None)
        id = twin.id if twin else None
        if twin:
            alike.remove(twin)
        elif not _key(item.title):
            remarks.append(_on(item, "left out, as it has no title"))
        elif parent is None or parent in graph.done:
            remarks.append(_on(item, "left out, as the node above it is done or left out"))
        else:
            new[id := next(fresh)] = item
        ids.append(id)
    nodes = {}
    for id, item in new.items():
        requires = tuple(other for at in item.requires if (other := ids[at]) and other != GOAL)
        parent = GOAL if item.parent is None else ids[item.parent]
        nodes[id] = Node(id, item.title, item.done, parent, (), requires, UNDISCOVERED, reason)
        if len(one_line(item.title)) > MAX_TITLE:
            remarks.append(_on(item, f"shortened to {MAX_TITLE} characters"))
    for id in _ticked_early(graph, nodes):
        nodes[id] = replace(nodes[id], done=False)
        remarks.append(_on(new[id], "not ticked, as it needs an open node"))
    extended = edit.add_all(graph, list(nodes.values()))
    for id, item in zip(ids, outline.items, strict=True):
        if id and id != GOAL and id not in new:
            missing = [at for at in item.requires if not extended.depends_on(id, ids[at] or id)]
            if missing or (item.done and id not in graph.done):
                remarks.append(_on(item, f"already {id}, which keeps its own tick and edges"))
    known = sum(id in graph.nodes and id != GOAL for id in ids)
    return Merged(extended, tuple(nodes), known, tuple(sorted(remarks)))


def _ticked_early(graph: Graph, nodes: dict[str, Node]) -> list[str]:
    needed_by = defaultdict(list)
    for node in nodes.values():
        needed_by[node.id].append(node.parent or GOAL)
        for required in node.requires:
            needed_by[required].append(node.id)
    still_open = (node.id for node in (*graph.nodes.values(), *nodes.values()) if not node.done)
    waiting = preorder(still_open, lambda id: filter(nodes.__contains__, needed_by[id]))
    return [id for id in waiting if id in nodes and nodes[id].done]


def _key(title: str) -> str:
    return inert(title, MAX_TITLE).casefold()


def _on(item: Item, reason: str) -> Remark:
    return Remark.on(item.line, item.title, reason)
