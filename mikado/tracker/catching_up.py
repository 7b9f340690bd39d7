"""Bringing the base into a pull request: for a conflict in the graph, or for its prerequisites."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace

from mikado.gates.branch import graph_commits, others
from mikado.gates.transaction import Transaction
from mikado.graph import merging
from mikado.graph.model import Graph
from mikado.history import Conflict, Sha
from mikado.model.messages.team import BaseMerged, BaseNotMerged, TickedTooEarly
from mikado.model.pending import Blocked
from mikado.model.shared import Pull, Trouble
from mikado.model.verdict import Failed
from mikado.tracker import combining, joining, merge_commits, sharing
from mikado.tracker.combining import Outlook


def catch_up(tx: Transaction, also: Sequence[str] = ()) -> bool:
    """Whether it has changed the branch. `also` are nodes that someone is about to work on."""
    shared, base, head = sharing.of(tx), tx.snapshot.base, tx.head
    own = shared.pull(tx.snapshot.thread.number)
    assert own is not None
    landed, shipped = _landed(tx)
    path = tx.refactoring.path
    ahead = combining.outlook(tx.history, path, head, base, taken=shared.highest, landed=landed)
    here = tx.graph_at(head)
    merged = ahead.by_meaning.graph if ahead and ahead.by_meaning else here
    if merged is None:
        return False
    known = others.nodes(tx)
    view = merging.with_nodes(merged, known, known)
    nodes = [*joining.wanted(tx, view), *filter(None, map(view.find, also))]
    is_told = isinstance(tx.pending, Blocked) and not also
    is_needed = any(_is_news(_needs(here, n), _needs(merged, n), is_told=is_told) for n in nodes)
    if ahead and ahead.early:
        waits = {needed for needs in ahead.early.values() for needed in needs}
        if not is_needed and not waits.issubset(own.waits):
            tx.say(TickedTooEarly(ahead.early, merged))
            tx.shared = sharing.with_pull(shared, own, replace(own, waits=tuple(sorted(waits))))
        return False
    is_due = ahead and (shipped or not ahead.is_clean or (landed and _conflicts(tx)))
    if ahead and (is_needed or here is None or (is_due and _is_judged(tx))):
        _merge(tx, own, ahead, landed, shipped)
    elif not is_due:
        _note(tx, own, "")
    _bring_in(tx, nodes)
    return tx.head != head


def _needs(graph: Graph | None, node: str) -> set[str] | None:
    return set(graph.open_prerequisites(node)) if graph and node in graph.nodes else None


def _is_news(here: set[str] | None, there: set[str] | None, *, is_told: bool) -> bool:
    """Work that has been told to wait is left alone until the last prerequisite has merged."""
    return here != there and not (is_told and here and there and there < here)


def _is_judged(tx: Transaction) -> bool:
    """A gate is not taken from under those who are deciding it."""
    known = tx.branch.baseline
    return bool(known and known.sure and known.code == tx.code and not tx.pending.attempt)


def _bring_in(tx: Transaction, nodes: Sequence[str]) -> None:
    """A node can be worked on before the pull request that found it has merged."""
    graph = tx.graph_at(tx.head)
    if graph and graph.valid and (missing := [node for node in nodes if node not in graph.nodes]):
        new = merging.with_nodes(graph, others.nodes(tx), missing)
        if new.text != graph.text:
            subject = f"add {', '.join(missing)}, found in another pull request"
            graph_commits.commit_graph(tx, new, subject)


def _landed(tx: Transaction) -> tuple[Sha | None, Pull | None]:
    """A commit whose changes this branch has, and the base has since gained as other commits.

    It is the head of a `ship`, which is given too, or is on a branch that this was stacked on.
    """
    history, base, remote = tx.history, tx.snapshot.base, sharing.team_of(tx).remote
    shared, fork = sharing.of(tx), history.merge_base(tx.head, base)
    merged = [pull for pull in reversed(shared.pulls) if pull.state == "merged" and pull.number]
    had = tx.graph_at(fork) if fork else None
    if shared.origin and shared.origin.number == tx.snapshot.thread.number:
        ships = (pull for pull in merged if pull.kind == "ship")
        if (ship := next(ships, None)) and not (had and had.done.issuperset(ship.ticks)):
            is_here = history.resolve(ship.commit or "") or remote.head_of(ship.number or 0)
            return (history.resolve(ship.commit or "") if is_here else None), ship
    for commit in filter(history.resolve, tx.branch.inherited):
        if fork and history.is_ancestor(fork, commit) and not history.is_ancestor(commit, base):
            own = shared.pull(tx.snapshot.thread.number)
            branches = (own.branch, own.base, *own.former_bases) if own else ()
            below = (p for p in merged if p.branch in branches or p.kind == "origin")
            heads = filter(None, (remote.head_of(pull.number or 0) for pull in below))
            if history.is_ancestor(commit, tx.head) and any(
                history.is_ancestor(commit, head) for head in heads
            ):
                return commit, None
    return None, None


def _conflicts(tx: Transaction) -> bool:
    try:
        _code(tx, None, None)
    except Conflict:
        return True
    return False


def _code(tx: Transaction, landed: Sha | None, shipped: Pull | None) -> Sha:
    """Git takes work that was squashed into the base for someone else's, unless told `landed`."""
    history, base, path, ours = tx.history, tx.snapshot.base, tx.refactoring.path, tx.head
    fork = history.merge_base(ours, base) or base
    if landed is None:
        return combining.merged_code(history, path, fork, ours, base)
    with suppress(Conflict):
        if shipped and shipped.start:
            before = history.merge_base(ours, shipped.start) or fork
            ours = combining.merged_code(history, path, before, ours, shipped.start)
        return combining.merged_code(history, path, landed, ours, base)
    return _code(tx, None, None)


def _merge(
    tx: Transaction, own: Pull, ahead: Outlook, landed: Sha | None, shipped: Pull | None
) -> None:
    merged, base = ahead.by_meaning, sharing.team_of(tx).base_branch
    if merged is None:
        return _note(tx, own, "text")
    try:
        code = _code(tx, landed, shipped)
    except Conflict as conflict:
        return _note(tx, own, "code", conflict.files)
    is_judged, made = _is_judged(tx), copy(tx)
    kept = merge_commits.without_own(tx, own) if is_judged and not ahead.by_lines else None
    if kept and _loses_nothing(kept, code, landed, shipped):
        merge_commits.commit_instead(made := kept, code, merged.graph)
    else:
        merge_commits.commit(made, code, ahead, merged.graph)
    if is_judged and made.code != tx.code and isinstance(tx.verdict(made.head), Failed):
        return _note(tx, own, "red")
    tx.head, tx.branch = made.head, made.branch
    _note(tx, own, "")
    if merged.renamed or merged.overruled:
        tx.say(BaseMerged(base, merged.renamed, merged.overruled))
    return None


def _loses_nothing(kept: Transaction, code: Sha, landed: Sha | None, shipped: Pull | None) -> bool:
    """A commit that a person has amended still names the bot. So its files are what counts."""
    try:
        return _code(kept, landed, shipped) == code
    except Conflict:
        return False


def _note(tx: Transaction, own: Pull, trouble: Trouble, files: Sequence[str] = ()) -> None:
    if trouble != own.trouble:
        tx.shared = sharing.with_pull(sharing.of(tx), own, replace(own, trouble=trouble))
        if trouble:
            tx.say(BaseNotMerged(sharing.team_of(tx).base_branch, trouble, files))
