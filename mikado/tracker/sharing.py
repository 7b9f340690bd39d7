"""What a pull request takes from the shared state before a decision, and gives back after it."""

import hashlib
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace

from mikado.commit_messages import naming_in
from mikado.gates.branch import commits, others
from mikado.gates.transaction import Transaction
from mikado.graph.difference import difference
from mikado.graph.model import GOAL, Graph
from mikado.model.pending import Blocked
from mikado.model.shared import Pull, PullKind, SharedState, Team
from mikado.model.state import Delegation, Refactoring, Spent
from mikado.tracker import combining


def new(
    refactoring: Refactoring, base: str, known: Sequence[SharedState], *pulls: Pull
) -> SharedState:
    """Its key is one that any other thread would choose too, so that only one of them makes it."""
    names = (f"{refactoring.path} {number}".encode() for number in itertools.count())
    keys = (hashlib.sha256(name).hexdigest()[:12] for name in names)
    key = next(key for key in keys if all(key != other.key for other in known))
    spent = Delegation(spent=refactoring.delegation.spent, tokens=refactoring.delegation.tokens)
    common = replace(refactoring, trying=(), saved={}, decisions=(), review_asked=False)
    shared = SharedState(key, replace(common, delegation=spent), base, pulls=pulls)
    return with_attempts(shared, refactoring, pulls[0].number if pulls else None)


def live(team: Team, path: str) -> SharedState | None:
    return next((s for s in team.known if s.is_live and s.refactoring.path == path), None)


def of(tx: Transaction) -> SharedState:
    """The shared state, which a pull request gets when it first has company."""
    if tx.shared is None:
        team = team_of(tx)
        tx.shared = new(tx.refactoring, team.base_branch, team.known, entry(tx, "origin"))
    return tx.shared


def team_of(tx: Transaction) -> Team:
    assert tx.snapshot.team is not None
    return tx.snapshot.team


def entry(tx: Transaction, kind: PullKind) -> Pull:
    team, thread = team_of(tx), tx.snapshot.thread
    return Pull(kind, thread.branch, team.base_branch, thread.number, by=team.author)


def with_pull(shared: SharedState, old: Pull | None, pull: Pull) -> SharedState:
    pulls = [pull if other is old else other for other in shared.pulls]
    return replace(shared, pulls=tuple(pulls if old else [*pulls, pull]))


def with_attempts(shared: SharedState, source: Refactoring, thread: int | None) -> SharedState:
    common = shared.refactoring
    saved = {node: replace(one, thread=one.thread or thread) for node, one in source.saved.items()}
    tried = tuple(dict.fromkeys((*common.tried, *source.tried)))
    return replace(
        shared, refactoring=replace(common, saved={**common.saved, **saved}, tried=tried)
    )


def with_late_attempts(shared: SharedState, own: Refactoring, thread: int) -> SharedState:
    """Whoever made the shared state may have read this one a moment before it last changed."""
    known = shared.refactoring.saved
    late = {node: one for node, one in own.saved.items() if not one.thread and node not in known}
    return with_attempts(shared, replace(own, saved=late), thread)


def taken_in(own: Refactoring, shared: SharedState, graph: Graph | None) -> Refactoring:
    """With everyone's attempts at the nodes that this branch knows, and the common budget."""
    common, nodes = shared.refactoring, graph.nodes if graph else {}
    budget = common.delegation
    return replace(
        own,
        saved={node: saved for node, saved in common.saved.items() if node in nodes},
        tried=tuple(node for node in common.tried if node in nodes),
        delegation=replace(own.delegation, spent=budget.spent, tokens=budget.tokens),
    )


def given_back(tx: Transaction, shared: SharedState, before: Refactoring | None) -> SharedState:
    """`before` is what was taken in, so that only this decision's changes are passed on."""
    number, after, graph = tx.snapshot.thread.number, tx.refactoring, tx.graph_at(tx.head)
    own = shared.pull(number)
    assert own is not None
    before = before or replace(after, saved={})
    changed = {node: one for node, one in after.saved.items() if before.saved.get(node) != one}
    shared = with_attempts(shared, replace(after, saved=changed), number)
    common = shared.refactoring
    if tx.forgets:
        gone = {node for node, saved in common.saved.items() if saved.thread == number}
    else:
        gone = (before.saved.keys() - after.saved.keys()) & (graph.nodes.keys() if graph else set())
    common = replace(common, saved={n: one for n, one in common.saved.items() if n not in gone})
    leads = own.kind == "origin" and shared.home is None
    if leads or (after.level or 1) > 1 or after.delegation.tokens != before.delegation.tokens:
        spent, tokens = after.delegation.spent, after.delegation.tokens
        common = replace(common, delegation=Delegation(spent=spent, tokens=tokens))
    shared = replace(shared, refactoring=common, highest=max(shared.highest, others.highest(graph)))
    shared = with_summary(tx, shared)
    return _as_led(tx, shared) if leads else shared


def with_summary(tx: Transaction, shared: SharedState) -> SharedState:
    own = shared.pull(tx.snapshot.thread.number)
    if own is None:
        return shared
    pull, default = _summary(tx, shared, own), tx.snapshot.thread.default_branch
    if pull != own and pull.state == "merged" and pull.ticks and pull.base == default:
        shared = replace(shared, base=default)  # the branch that it was stacked on has merged too
    return with_pull(shared, own, pull)


def _as_led(tx: Transaction, shared: SharedState) -> SharedState:
    """Until there is a home, the first pull request speaks for the whole refactoring."""
    own, common, origin = tx.refactoring, shared.refactoring, shared.origin
    assert origin is not None
    directed = replace(
        new(own, origin.base, ()).refactoring, saved=common.saved, tried=common.tried
    )
    has_merged = any(p.state == "merged" and p.base == origin.base for p in shared.pulls)
    is_abandoned = origin.state == "closed" and not has_merged
    return replace(
        shared, refactoring=directed, base=origin.base, is_abandoned=is_abandoned, is_unsigned=False
    )


def _summary(tx: Transaction, shared: SharedState, own: Pull) -> Pull:
    team, thread = team_of(tx), tx.snapshot.thread
    pull = replace(own, branch=thread.branch, base=team.base_branch, state="open")
    if own.base != pull.base:
        pull = replace(pull, former_bases=(*own.former_bases, own.base))
    if not thread.is_open:
        pull = replace(pull, state="merged" if team.merged else "closed", waits=(), trouble="")
    if not thread.is_open and own.state == pull.state:
        return own
    if pull.state == "merged":
        elsewhere = {n for p in shared.pulls if p.state == "merged" for n in p.ticks}
        ticks = with_changes(tx, pull, team.last_base).ticks
        ticks = tuple(node for node in ticks if node in own.ticks or node not in elsewhere)
        pull = replace(pull, is_rebased=_is_rebased(tx, team.last_base))
        return replace(pull, ticks=ticks or own.ticks, found=(), links=())
    if pull.state == "closed":
        return replace(pull, found=(), links=())
    pull, graph = with_changes(tx, pull), tx.graph_at(tx.head)
    if graph is None:
        return pull
    credits = tx.branch.credits if pull.base != shared.base else {}  # for `ship`
    nodes, waits = _nodes(tx, pull, graph), _waits(tx, graph)
    return replace(pull, nodes=nodes, waits=waits, credits=credits, is_reported=False)


def _is_rebased(tx: Transaction, last_base: str | None) -> bool:
    history, base = tx.history, tx.snapshot.base
    if last_base is None or history.is_ancestor(tx.head, base):
        return False
    stamps = {commit.stamp for commit in history.between(tx.head, last_base)}
    return any(commit.stamp in stamps for commit in history.between(base, last_base))


def with_changes(tx: Transaction, pull: Pull, base: str | None = None) -> Pull:
    """With what the branch does to the graph, as far as its base has not got that already."""
    base = base or tx.snapshot.base
    fork, now = tx.history.merge_base(tx.head, base), tx.graph_at(tx.head)
    if now is None or fork is None:
        return pull
    theirs = list(filter(None, (tx.graph_at(fork), tx.graph_at(base))))
    ticks = [n for n in now.order() if n in now.done and not any(n in g.done for g in theirs)]
    if not now.valid:
        return replace(pull, ticks=tuple(ticks))
    new = [
        n for n in now.nodes.values() if n.id != GOAL and all(n.id not in g.nodes for g in theirs)
    ]
    found = tuple(replace(node, done=False, line=1) for node in new)
    links = difference(theirs[0], now).links if theirs else ()
    return replace(pull, ticks=tuple(ticks), found=found, links=links)


def title_node(tx: Transaction, graph: Graph) -> str | None:
    name, node = naming_in(team_of(tx).title) or ("", "")
    return graph.find(node) if node and name in ("", tx.refactoring.name) else None


def _nodes(tx: Transaction, pull: Pull, graph: Graph) -> tuple[str, ...]:
    if pull.kind in ("edits", "ship"):
        return pull.nodes
    attempt = tx.pending.attempt
    nodes = [*(trying.node for trying in tx.refactoring.trying), attempt.node if attempt else None]
    if pull.kind != "origin":
        nodes += [title_node(tx, graph), *pull.ticks]
        nodes += [commits.naming(tx, commit, graph) for commit in tx.own_commits()]
    kept = pull.nodes if pull.kind in ("taken", "leaf") else ()
    done = graph.done - set(pull.ticks)
    return _unique([*kept, *(node for node in nodes if node not in done)])


def _waits(tx: Transaction, graph: Graph) -> tuple[str, ...]:
    path = tx.refactoring.path
    ahead = combining.outlook(tx.history, path, tx.head, tx.snapshot.base)
    merged = ahead.by_meaning.graph if ahead and ahead.by_meaning else graph
    blocked = tx.pending.attempt.node if isinstance(tx.pending, Blocked) else None
    nodes = (node for node in (*merged.done, blocked) if node and node in merged.nodes)
    return tuple(sorted({needed for node in nodes for needed in merged.open_prerequisites(node)}))


def _unique(nodes: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, nodes)))


def spend(refactoring: Refactoring, before: Delegation, after: Delegation) -> Refactoring:
    """Add what one piece of work has spent to the common budget."""
    old, was, now = refactoring.delegation, before.spent, after.spent
    spent = Spent(
        old.spent.tokens + now.tokens - was.tokens,
        old.spent.seconds + now.seconds - was.seconds,
        old.spent.nodes + now.nodes - was.nodes,
    )
    tokens = old.tokens + after.tokens - before.tokens
    return replace(refactoring, delegation=replace(old, spent=spent, tokens=tokens))
