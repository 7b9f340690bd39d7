"""What a pull request's graph and its base's would come to, by git's lines and by meaning."""

import itertools
from contextlib import suppress

from mikado.gates.branch.others import highest
from mikado.gates.transaction import parse_graph
from mikado.graph import edit, merging
from mikado.graph.difference import difference
from mikado.graph.merging import Merged
from mikado.graph.model import Graph, Problem
from mikado.graph.wording import listed, named
from mikado.history import Conflict, History, Sha
from mikado.model.value import Value


class Outlook(Value):
    by_lines: Graph | None  # None where git sees a conflict
    by_meaning: Merged | None  # None where only a person can tell

    @property
    def is_clean(self) -> bool:
        """Whether git alone merges it as it is meant."""
        lines, meant = self.by_lines, self.by_meaning and self.by_meaning.graph
        if not (lines and meant and _is_sound(lines)):
            return False
        return lines.done == meant.done and not difference(lines, meant)

    @property
    def early(self) -> dict[str, tuple[str, ...]]:
        return self.by_meaning.early if self.by_meaning else {}


def graph_at(history: History, commit: Sha | None, path: str) -> Graph | None:
    source = history.read(commit, path) if commit else None
    return None if source is None else parse_graph(source)


def _is_sound(graph: Graph) -> bool:
    """Valid, but perhaps for the order of its ticks."""
    return graph.valid or edit.mark(graph, graph.done, done=False).valid


def outlook(
    history: History, path: str, head: Sha, base: Sha, *, taken: int = 0, landed: Sha | None = None
) -> Outlook | None:
    """None if the base has no news for the graph.

    `taken` is the highest id in use elsewhere. The base and the head both have the changes of
    `landed`, though not as the same commits.
    """
    fork = history.merge_base(head, base)
    old, ours, theirs = (graph_at(history, commit, path) for commit in (fork, head, base))
    if fork is None or theirs is None or (old and (ours is None or old.text == theirs.text)):
        return None
    if not theirs.valid:  # the home reports that, and no branch is to be given it
        return None
    if ours is None or ours.text in (theirs.text, old and old.text):
        return Outlook(theirs, Merged(theirs, {}, ()))
    by_lines = None
    with suppress(Conflict):
        sides = (history.graft(fork, side, [path]) for side in (head, base))
        by_lines = graph_at(history, history.merge(fork, *sides), path)
    old = graph_at(history, landed, path) or old
    if _is_sound(ours):
        first = max(taken, highest(ours, theirs)) + 1
        fresh = (f"N{number}" for number in itertools.count(first))
        with suppress(merging.Unmergeable):
            ancestor = old if old and _is_sound(old) else None
            return Outlook(by_lines, merging.merge(ancestor, ours, theirs, fresh))
    return Outlook(by_lines, Merged(by_lines, {}, ()) if by_lines and _is_sound(by_lines) else None)


def problems(history: History, path: str, head: Sha, base: Sha) -> list[Problem]:
    """What would be wrong with the base's graph after the merge, though the head's own is valid."""
    found, graph = outlook(history, path, head, base), graph_at(history, head, path)
    if found is None or graph is None or not graph.valid:
        return []

    def error(node: str, message: str) -> Problem:
        return Problem(graph.nodes[node].line if node in graph.nodes else 1, "error", message)

    early = [
        error(node, f"After the merge, {named(node)} would be ticked before {listed(needs)}.")
        for node, needs in found.early.items()
    ]
    faults = found.by_lines.errors[:1] if found.by_lines else ()
    advice = "After the merge, the graph would be invalid. Merge the base into this branch."
    return early or [error("", f"{advice} {fault.message}") for fault in faults]


def merged_code(history: History, path: str, ancestor: Sha, ours: Sha, theirs: Sha) -> Sha:
    """All but that graph, which stays as `theirs` has it. Raises `Conflict`."""
    return history.merge(
        *(history.graft(tree, theirs, [path]) for tree in (ancestor, ours, theirs))
    )
