"""`ship`: the finished leaves of a pull request, one green commit each, in another one."""

from copy import copy
from dataclasses import replace

from mikado import conventions
from mikado.gates.branch import graph_commits, reverts
from mikado.gates.branch.commits import naming
from mikado.gates.commands import tidy
from mikado.gates.judge import pushes, questions
from mikado.gates.transaction import Refused, Transaction
from mikado.graph import edit
from mikado.graph.model import Graph
from mikado.history import Commit, Conflict
from mikado.model.messages.team import (
    NothingToShip,
    ShipConflicts,
    ShipDescription,
    ShipIsRed,
    Shipped,
    ShippingAlready,
)
from mikado.model.pending import OnBranch
from mikado.model.shared import Pull
from mikado.model.snapshot import Request
from mikado.model.verdict import Failed, Inconclusive, Passed
from mikado.tracker import combining, opening, sharing


def ship(tx: Transaction, request: Request) -> None:
    shared, team = sharing.of(tx), sharing.team_of(tx)
    for pull in (pull for pull in shared.open if pull.kind == "ship"):
        if pull.number is None or team.remote.is_open(pull.number):
            raise Refused(ShippingAlready(pull))
    pushes.settle(tx)
    graph, theirs = _graph(tx), tx.graph_at(tx.snapshot.base)
    leaves = [n for n in graph.order() if n in graph.done and not (theirs and n in theirs.done)]
    if not leaves:
        raise Refused(NothingToShip(team.base_branch))
    units = _units(tx, graph, leaves)
    alone, carried = [unit for unit in units if unit.ticks], []
    try:
        made = _commits(tx, graph, leaves, alone)
    except Refused as refused:
        if len(alone) == len(units) or not isinstance(refused.message, ShipConflicts | ShipIsRed):
            raise
        made = _commits(tx, graph, leaves, units)  # the leaves rest on commits that name no node
        carried = [unit.last for unit in units if not unit.ticks]
    title = f"Ship {', '.join(leaves[:8])}{' and more' * (len(leaves) > 8)}: {tx.refactoring.goal}"
    wanted = Pull("ship", "", team.base_branch, by=request.author, title=title)
    pull = opening.open_pull(tx, made, wanted, ShipDescription(graph, leaves, carried))
    tx.say(Shipped(pull, leaves, carried))


def _graph(tx: Transaction) -> Graph:
    """Without a pending attempt's ticks, and with what the base has gained."""
    attempt = tx.pending.attempt
    graph = questions.graph_to_edit(tx, attempt) if attempt else tx.graph()
    tree = tx.with_graph(tx.head, graph)
    head = tx.history.new_commit(tree, [tx.head], "The graph without the pending attempt\n")
    ahead = combining.outlook(tx.history, tx.refactoring.path, head, tx.snapshot.base)
    if ahead and ahead.by_meaning is None:
        raise Refused(ShipConflicts([tx.refactoring.path]))
    graph = ahead.by_meaning.graph if ahead and ahead.by_meaning else graph
    return tx.checked(reverts.unticked(graph, ahead.early if ahead else ()))


def _units(tx: Transaction, graph: Graph, leaves: list[str]) -> list[tidy.Unit]:
    """Each leaf's work, and the other commits before the last of them."""
    tx, attempt = copy(tx), tx.pending.attempt
    theirs = {stamp: node for pull in sharing.of(tx).pulls for stamp, node in pull.credits.items()}
    tx.branch = replace(tx.branch, credits={**theirs, **tx.branch.credits})
    pending = (*attempt.commits, *attempt.kept) if isinstance(attempt, OnBranch) else ()
    commits = [c for c in tx.own_commits() if len(c.parents) == 1 and c.sha not in pending]
    dropped = tidy.attempts_in(tx, commits) if commits else set()
    dropped |= {c.sha for c in commits if tx.is_work(c) and _is_attempt(tx, c, graph)}
    units = tidy.fold(tx, graph, commits, dropped)
    last = max((at for at, unit in enumerate(units) if set(unit.ticks) & set(leaves)), default=-1)
    wanted = (
        u for u in units[: last + 1] if set(u.ticks) & set(leaves) or (u.work and not u.ticks)
    )
    return [unit for unit in wanted if unit.ticks or not naming(tx, unit.last, graph)]


def _is_attempt(tx: Transaction, commit: Commit, graph: Graph) -> bool:
    """An attempt or its revert, also where a merge has come between the two."""
    if tx.ticks(commit) or commit.stamp in tx.branch.credits:
        return False
    node, then = naming(tx, commit, graph), tx.graph_at(commit.sha)
    if commit.by_bot or (node and not (then and node in then.done)):
        return True
    try:
        return reverts.without(tx, tx.head, [commit]) == tx.code
    except Conflict:
        return False


def _commits(
    tx: Transaction, graph: Graph, leaves: list[str], units: list[tidy.Unit]
) -> Transaction:
    made, history = opening.aside(tx, tx.snapshot.base), tx.history
    before, theirs = edit.mark(graph, leaves, done=False), made.graph_at(made.head)
    if theirs is None or theirs.text != before.text:
        graph_commits.commit_graph(made, before, f"graph for {tx.refactoring.name}")
    is_conventional = conventions.uses_conventional_commits(history, made.head)
    for unit in units:
        with reverts.refusing_conflicts(ShipConflicts):
            code = reverts.with_work(made, unit.work)
        ticked = edit.mark(made.any_graph(), unit.ticks, done=True)
        author = (unit.work[0] if unit.work else unit.last).author
        tree = made.with_graph(made.with_code(code), ticked)
        made.commit(tree, tidy.message_of(unit, is_conventional), author)
        match tx.verdict(made.head):
            case Failed(result):
                raise Refused(ShipIsRed(history.commit(made.head).subject, result))
            case Inconclusive(result, "setup" | "limit"):
                raise tx.no_verdict(made.head, result)
            case Passed() | Inconclusive():
                continue
    for node in (node for node in leaves if node not in made.any_graph().done):
        graph_commits.tick(made, node, "It needed no change of its own.")
    made.graph()
    return made
