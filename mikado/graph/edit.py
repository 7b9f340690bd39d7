"""Edits. Each returns a new graph in which only the lines concerned differ."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from mikado.graph.draft import Draft
from mikado.graph.entry import SHA
from mikado.graph.layout import below
from mikado.graph.model import GOAL, Graph, Node
from mikado.graph.reader import parse
from mikado.graph.wording import MAX_ERROR, MAX_TITLE, inert, listed, named, sentence

# Narrower than what is read: the skill's validator takes `-n` for an option of `echo`, and has
# its own use for `__ROOT__`.
_NEW_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}")


class EditRefused(Exception):
    """Says why, and what to do instead."""

    def __init__(self, message: str) -> None:
        super().__init__(sentence(message))


def new(name: str, goal: str, *, orphan: bool = False) -> Graph:
    """`orphan` tells Sphinx that the file belongs in no table of contents."""
    heading = f"# Mikado graph: {inert(name, MAX_TITLE)}".rstrip()
    heading = f"---\norphan: true\n---\n\n{heading}" if orphan else heading
    return parse(f"{heading}\n\n```text\n[ ] Goal: {_title(goal)}\n```\n")


def add(graph: Graph, id: str, title: str, *, parent: str, discovered_by: str, error: str) -> Graph:
    draft = _draft(graph)
    parent = _existing(graph, parent)
    if taken := graph.find(id):
        raise EditRefused(f"{named(taken)} already exists. Use {next(graph.fresh_ids())} instead.")
    if not _NEW_ID.fullmatch(id):
        raise EditRefused(f"{named(id)} cannot be an id. Use {next(graph.fresh_ids())} instead.")
    if not SHA.fullmatch(discovered_by):
        raise EditRefused("A node needs the commit at which it was found. Give that commit's id.")
    if not (error := inert(error, MAX_ERROR)):
        raise EditRefused("A node needs a reason. Give the error or the debt behind it.")
    _refuse_if_done(graph, parent)
    prefix = draft.child_prefix(parent)
    node = Node(id, title, discovered_by=discovered_by, error=error)
    draft.append_child(parent, _lines(graph, node, prefix))
    return _checked(draft)


def add_all(graph: Graph, nodes: Sequence[Node]) -> Graph:
    """Adds many nodes with fresh ids in one pass, each under a node of the graph or of these."""
    draft = _draft(graph)
    children = defaultdict(list)
    for node in nodes:
        children[node.parent].append(node)
    for parent in reversed(graph.nodes):  # a node's last descendant may end on the same line
        if parent not in children:
            continue
        waiting = [(node, draft.child_prefix(parent)) for node in reversed(children[parent])]
        lines = []
        while waiting:
            node, prefix = waiting.pop()
            lines += _lines(graph, node, prefix)
            waiting += (
                (child, below(prefix) + draft.step) for child in reversed(children[node.id])
            )
        draft.append_child(parent, lines)
    return _checked(draft)


def rename(graph: Graph, id: str, title: str) -> Graph:
    draft = _draft(graph)
    first, *wrapped = draft.entries[_existing(graph, id)].title
    line = draft.line(first.span.line)
    before = "" if line[first.span.start - 1].isspace() else " "
    after = " " if line[first.span.end : first.span.end + 1].strip() else ""
    draft.replace(first.span, before + _title(title) + after)
    for part in wrapped:
        draft.cut(part.span)
    return _checked(draft)


def move(graph: Graph, id: str, parent: str) -> Graph:
    """Moves a node with its subtree.

    If the new parent was discovered later, the history rules want `rediscover` for the subtree.
    """
    draft = _draft(graph)
    id, parent = _existing(graph, id), _existing(graph, parent)
    if id == GOAL:
        raise EditRefused("The goal stays at the top. Move the nodes under it instead.")
    if graph.nodes[id].parent == parent:
        raise EditRefused(f"{named(id)} is already under {named(parent)}. Name another parent.")
    _refuse_unless_it_can_need(graph, parent, id)
    lines = draft.redraw(id, draft.child_prefix(parent))
    draft.append_child(parent, [draft.line(number) for number in lines])
    draft.delete(lines)
    return _checked(draft)


def link(graph: Graph, id: str, required: str) -> Graph:
    draft = _draft(graph)
    id, required = _existing(graph, id), _existing(graph, required)
    if required in graph.nodes[id].requires or (id == GOAL and required != GOAL):
        raise EditRefused(f"{named(id)} already requires {named(required)}. Name another node.")
    _refuse_unless_it_can_need(graph, id, required)
    entry = draft.entries[id]
    # The skill's validator overlooks a list on the node's own line.
    clauses = [clause for clause in entry.clauses if clause.span.line != entry.line]
    if clauses:
        draft.replace(clauses[-1].span, _clause(graph, [*clauses[-1].ids, required]))
    else:
        draft.annotate(entry, _clause(graph, [required]))
    return _checked(draft)


def unlink(graph: Graph, id: str, required: str) -> Graph:
    draft = _draft(graph)
    id, required = _existing(graph, id), _existing(graph, required)
    node = graph.nodes[id]
    if required not in node.requires:
        if required in node.children:
            raise EditRefused(
                f"{named(required)} is a child of {named(id)}, not a link. Move or drop it instead."
            )
        links = f"Its links are to {listed(node.requires)}." if node.requires else "It has none."
        raise EditRefused(f"{named(id)} has no link to {named(required)}. {links}")
    _remove_edge(draft, id, required)
    return _checked(draft)


def drop(graph: Graph, id: str, *, force: bool = False) -> Graph:
    """With `force`, its children take its place and the edges that lead to it go."""
    draft = _draft(graph)
    id = _existing(graph, id)
    if id == GOAL:
        raise EditRefused("The goal cannot be dropped. Reword it instead.")
    children = graph.nodes[id].children
    dependants = [node.id for node in graph.nodes.values() if id in node.requires]
    if children and not force:
        raise EditRefused(f"{named(id)} has {listed(children)} under it. Move or drop those first.")
    if dependants and not force:
        raise EditRefused(f"{named(id)} is required by {listed(dependants)}. Unlink those first.")
    for dependant in dependants:
        _remove_edge(draft, dependant, id)
    for child in children:
        draft.redraw(child, draft.entries[id].prefix)
    draft.delete(draft.entries[id].lines)
    return _checked(draft)


def tick(graph: Graph, *ids: str) -> Graph:
    """Unlike other edits, it leaves faults elsewhere in the graph to whoever made them."""
    nodes = [_existing(graph, id) for id in ids]
    ticked = mark(graph, nodes, done=True)
    for id in nodes:
        if waiting := ticked.open_prerequisites(id):
            raise EditRefused(f"{named(id)} still needs {listed(waiting)}. Finish that first.")
    return ticked


def mark(graph: Graph, ids: Iterable[str], *, done: bool) -> Graph:
    """Ticks or unticks those of `ids` that the graph has. The result may be invalid."""
    draft = Draft(graph)
    for id in set(ids) & draft.entries.keys():
        if graph.nodes[id].done != done:
            draft.replace(draft.entries[id].mark.span, "x" if done else " ")
    return draft.finish()


def rediscover(graph: Graph, commits: Mapping[str, str]) -> Graph:
    """Sets `discovered-by`, passing over unknown nodes and anything that is no commit id."""
    draft = Draft(graph)
    for id, sha in commits.items():
        entry = draft.entries.get(id)
        if entry is None or id == GOAL or not SHA.fullmatch(sha):
            continue
        if not entry.shas:
            draft.annotate(entry, f"[discovered-by: {_written(sha)}]")
        for old in entry.shas:
            if old.text != _written(sha):
                draft.replace(old.span, _written(sha))
    return draft.finish()


def _lines(graph: Graph, node: Node, prefix: str) -> list[str]:
    annotations = [
        *([_clause(graph, node.requires)] if node.requires else []),
        f"[discovered-by: {_written(node.discovered_by or '')}]",
        f"[parent-error: {inert(node.error or '', MAX_ERROR)}]",
    ]
    first = f"{prefix}[{'x' if node.done else ' '}] {{{node.id}}} {_title(node.title)}"
    return [first, *(f"{below(prefix)}  {annotation}" for annotation in annotations)]


def _draft(graph: Graph) -> Draft:
    draft = Draft(graph)
    if GOAL not in draft.entries:
        raise _already_invalid(graph)
    return draft


def _checked(draft: Draft) -> Graph:
    """An invalid graph takes only an edit that mends something."""
    before, after = draft.graph, draft.finish()
    if after.valid or len(after.errors) < len(before.errors):
        return after
    if not before.valid:
        raise _already_invalid(before)
    raise EditRefused(f"That would make the graph invalid. {after.errors[0].message}")


def _already_invalid(graph: Graph) -> EditRefused:
    first = graph.errors[0]
    return EditRefused(f"The graph is invalid, so fix line {first.line} first. {first.message}")


def _existing(graph: Graph, reference: str) -> str:
    if id := graph.find(reference):
        return id
    raise EditRefused(
        f"The graph has no node {named(reference.strip('{}'))}. Name {listed(list(graph.nodes))}."
    )


def _refuse_if_done(graph: Graph, id: str) -> None:
    if graph.nodes[id].done:
        raise EditRefused(
            f"{named(id)} is done, so it cannot gain an open prerequisite. Reopen it first."
        )


def _refuse_unless_it_can_need(graph: Graph, id: str, prerequisite: str) -> None:
    if id == prerequisite:
        raise EditRefused(f"{named(id)} cannot be its own prerequisite. Name another node.")
    if graph.depends_on(prerequisite, id):
        raise EditRefused(
            f"{named(prerequisite)} already needs {named(id)}, so that would make a cycle. "
            "Undo that dependency first, or split one of the two nodes."
        )
    if not graph.nodes[prerequisite].done:
        _refuse_if_done(graph, id)


def _remove_edge(draft: Draft, id: str, required: str) -> None:
    for clause in draft.entries[id].clauses:
        kept = [other for other in clause.ids if draft.graph.find(other) != required]
        if len(kept) == len(clause.ids) and not clause.wrapped:
            continue
        if kept:
            draft.replace(clause.span, _clause(draft.graph, kept))
        else:
            draft.cut(clause.with_remark)


def _clause(graph: Graph, ids: Iterable[str]) -> str:
    return "requires: " + ", ".join(f"{{{graph.find(id) or id}}}" for id in ids)


def _title(text: str) -> str:
    if title := inert(text, MAX_TITLE):
        return title
    raise EditRefused("The title is empty. Say in a few words what is to be achieved.")


def _written(sha: str) -> str:
    return sha.lower()[:40]  # all that the skill's validator reads, also in a SHA-256 repository
