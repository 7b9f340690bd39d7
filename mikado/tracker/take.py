"""`take`: a leaf for the speaker, with its saved attempt, in a draft pull request of its own."""

from dataclasses import replace

from mikado import conventions
from mikado.commit_messages import GRAPH_PREFIX, compose
from mikado.gates.automation import replays
from mikado.gates.branch import graph_commits, others
from mikado.gates.commands.references import open_node, require_true_leaf
from mikado.gates.judge import pushes
from mikado.gates.transaction import Refused, Transaction
from mikado.graph import merging
from mikado.model.commands import Take
from mikado.model.messages.automation import FailedReplay
from mikado.model.messages.team import TakenAlready, TakenDescription, TakenNow
from mikado.model.pending import OnBranch
from mikado.model.snapshot import Request
from mikado.tracker import opening, overview, sharing


def take(tx: Transaction, command: Take, request: Request) -> None:
    start, base = tx.head, sharing.of(tx).base
    if not tx.refactoring.is_home:
        pushes.settle(tx)
        is_pending = isinstance(tx.pending.attempt, OnBranch)
        start, base = tx.baseline().commit if is_pending else tx.head, tx.snapshot.thread.branch
    made, shared = opening.aside(tx, start), sharing.of(tx)
    graph = made.graph()
    view = overview.with_findings(graph, shared)
    node = open_node(view, command.node)
    holders = shared.holders(node)
    if theirs := [p for p in holders if p.kind != "origin" or tx.refactoring.is_home]:
        raise Refused(TakenAlready(node, theirs))
    if trying := [t.by for t in tx.refactoring.trying if t.node == node and t.by != request.author]:
        raise Refused(TakenAlready(node, [replace(sharing.entry(tx, "origin"), by=trying[0])]))
    require_true_leaf(view, node)
    if node not in graph.nodes:
        found = {**others.nodes(made), **view.nodes}
        subject = f"add {node}, found in another pull request"
        graph_commits.commit_graph(made, merging.with_nodes(graph, found, [node]), subject)
    title = view.nodes[node].title
    failure = _commit_saved(made, node, title, request.author)
    if made.head == start:  # GitHub opens no pull request without a commit
        message = compose(f"{GRAPH_PREFIX} take {node}", f"Taken by {request.author}.")
        made.commit(tx.history.commit(start).tree, message)
    description = TakenDescription(view.nodes[node], request.author, failure)
    wanted = opening.for_node("taken", view.nodes[node], base, request.author)
    tx.say(TakenNow(view.nodes[node], opening.open_pull(tx, made, wanted, description), failure))


def _commit_saved(made: Transaction, node: str, title: str, by: str) -> FailedReplay | None:
    if isinstance(applied := replays.apply_saved(made, node), FailedReplay):
        return applied
    saved, code = applied
    if conventions.uses_conventional_commits(made.history, made.fork_point()):
        title = conventions.conventional(title)
    why = f"Applies the saved attempt {saved.after[:7]}. Taken by {by}."
    made.commit(
        made.with_code(code), compose(title, why, node=node), replays.author_of(made, saved)
    )
    return None
