"""Commands that change the graph, or the pending proposal."""

import re
from dataclasses import replace
from typing import assert_never

from mikado.gates.branch import baseline, graph_commits, others, reverts
from mikado.gates.commands import lifecycle
from mikado.gates.commands.references import any_node, find, open_node, require_true_leaf, unknown
from mikado.gates.judge import drafts, goal, proof, pushes, questions
from mikado.gates.transaction import Refused, Transaction, refusing_bad_edits
from mikado.graph import edit
from mikado.graph.difference import difference
from mikado.graph.model import GOAL, Graph
from mikado.model.commands import (
    Add,
    Done,
    Drop,
    GraphEdit,
    Link,
    Move,
    Rename,
    Reopen,
    Reword,
    Unlink,
)
from mikado.model.messages import refusals
from mikado.model.messages.gates import Evidence
from mikado.model.messages.replies import Edited, GoalNoted, Reopened, Ticked
from mikado.model.pending import AwaitingApproval, Blocked, Edit, Idle, Judged, OnBranch, is_green
from mikado.model.snapshot import Request

REST = "rest"
_LOOKS_LIKE_AN_ID = re.compile(r"[A-Za-z]{0,2}\d+")


def change(tx: Transaction, command: GraphEdit, request: Request) -> None:
    if isinstance(gate := tx.pending, AwaitingApproval):
        if isinstance(gate.attempt, OnBranch) and gate.attempt.code != tx.code:
            raise Refused(refusals.ProposalOutdated(type(command).__name__.lower()))
        pushes.settle(tx)
    if not isinstance(gate := tx.pending, AwaitingApproval):
        graph = tx.graph()
        if isinstance(command, Drop) and command.node.lower() == REST and not graph.find(REST):
            return _drop_rest(tx, graph, request)
        fresh_id = next(others.fresh_ids(tx, graph))
        return _commit(tx, _edit(graph, command, request, fresh_id, GOAL), request)
    edits, node = gate.proposal.edits, gate.proposal.node
    draft = drafts.apply(questions.graph_to_edit(tx, gate.attempt), edits)
    new = _edit(draft, command, request, drafts.next_id(edits), node)
    if (new.verb, new.node) == ("drop", node):
        raise Refused(refusals.DropAttempted(node))
    proposal = replace(gate.proposal, edits=(*edits, replace(new, by_hand=True)))
    return questions.show(tx, replace(gate, proposal=proposal), Evidence())


def _edit(graph: Graph, command: GraphEdit, request: Request, fresh_id: str, parent: str) -> Edit:
    match command:
        case Add(title, reference, whole):
            if reference and (named := find(graph, reference)):
                parent = named
            elif _LOOKS_LIKE_AN_ID.fullmatch(reference):
                raise Refused(refusals.NoSuchParent(unknown(graph, reference), whole, parent))
            elif reference:
                title = whole  # "Keep retries under control"
            return Edit("add", fresh_id, parent, title, f"anticipated by {request.author}")
        case Rename(node, title):
            return Edit("rename", any_node(graph, node), title=title)
        case Drop(node):
            return Edit("drop", any_node(graph, node))
        case Move(node, other):
            return Edit("move", any_node(graph, node), any_node(graph, other))
        case Link(node, other):
            return Edit("link", any_node(graph, node), any_node(graph, other))
        case Unlink(node, other):
            return Edit("unlink", any_node(graph, node), any_node(graph, other))
    assert_never(command)


def _commit(tx: Transaction, change: Edit, request: Request) -> None:
    old = tx.graph()
    new = others.without_twins(tx, old, drafts.apply(old, [change]))
    if change.verb == "add" and change.node not in new.nodes:
        change = replace(change, node=difference(old, new).added[-1])
    joint = "under" if change.verb in ("add", "move") else "requires"
    subject = f"{change.verb} {change.node}" + (f" {joint} {change.other}" if change.other else "")
    if difference(old, new):
        asked = f"Asked for by {request.author}."
        graph_commits.commit_graph(tx, new, subject, change.title, asked, node=change.node)
    tx.refactoring = replace(tx.refactoring, goal=new.nodes[GOAL].title)
    if tx.said and isinstance(earlier := tx.said[-1][1], Edited):
        tx.said, old = tx.said[:-1], earlier.change.old  # several edits in a row get one account
    tx.say(Edited(difference(old, new)))


def _drop_rest(tx: Transaction, old: Graph, request: Request) -> None:
    """Every open node. Those that are done stay, in their parents' places."""
    new, rest = old, old.open_nodes()
    with refusing_bad_edits():
        for node in rest:
            new = edit.drop(new, node, force=True)
    if rest:
        graph_commits.commit_graph(
            tx, new, "drop the open nodes", f"Asked for by {request.author}."
        )
    tx.say(Edited(difference(old, new)))


def reword(tx: Transaction, command: Reword, request: Request) -> None:
    if tx.refactoring.phase != "goal":
        return _commit(tx, Edit("rename", GOAL, title=command.goal), request)
    tx.refactoring = replace(tx.refactoring, goal=lifecycle.as_written(command.goal))
    if tx.pending.question and goal.is_current(tx):
        return goal.ask(tx, tx.pending.question)
    return tx.say(GoalNoted(tx.refactoring.goal))


def done(tx: Transaction, command: Done, request: Request) -> None:
    open_node(tx.graph(), command.node)
    pushes.settle(tx)
    graph, gate, stamps = tx.graph(), tx.pending, tx.branch.last_push
    node = any_node(graph, command.node)
    require_true_leaf(graph, node)
    if isinstance(gate, Judged) and isinstance(attempt := gate.attempt, OnBranch):
        if isinstance(gate, Blocked) and gate.build == "inconclusive":
            raise Refused(refusals.AttemptPending("done"))
        # An approver may decide that tests are meant to go.
        if not (is_green(gate) or tx.verdict(tx.head).result.tests_lost):
            raise Refused(refusals.HeadIsRed(node))
        if attempt.node in (None, node) and not attempt.kept:  # it is this node's work, and stays
            stamps = tuple(commit.stamp for commit in reverts.commits_of(tx, attempt))
            baseline.move(tx, tx.head, tx.conclusive(tx.head).result)
            tx.move_to(Idle())
        elif tx.refactoring.phase == "exploring":
            raise Refused(refusals.AttemptPending("done"))
    if node not in graph.done:  # unless its own commit has landed meanwhile
        if node == GOAL and (why := proof.objection(tx, tx.head)):
            raise Refused(why)
        tx.branch = replace(tx.branch, credits={**tx.branch.credits, **dict.fromkeys(stamps, node)})
        graph_commits.tick(tx, node, f"The build is green. Ticked by {request.author}.")
    tx.branch = replace(tx.branch, last_push=())
    tx.say(Ticked(graph.nodes[node]))


def reopen(tx: Transaction, command: Reopen, request: Request) -> None:
    graph = tx.any_graph()
    node = any_node(graph, command.node)
    if node not in graph.done:
        raise Refused(refusals.OpenAlready(node))
    if resting := graph.done - reverts.unticked(graph, [node]).done - {node}:
        in_order = [other for other in reversed(graph.order()) if other in resting]
        raise Refused(refusals.OthersRestOnIt(node, in_order))
    new, asked = tx.checked(edit.mark(graph, [node], done=False)), f"Asked for by {request.author}."
    graph_commits.commit_graph(tx, new, f"reopen {node}", asked, node=node)
    baseline.forget_saved(tx, [node])
    goal.follow_graph(tx)
    tx.say(Reopened(new.nodes[node]))
