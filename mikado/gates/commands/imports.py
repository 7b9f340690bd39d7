"""`import`: a plan that people already have becomes nodes of the graph."""

import posixpath

from mikado.gates.branch import graph_commits, others
from mikado.gates.transaction import Refused, Transaction, refusing_bad_edits
from mikado.graph.model import GOAL
from mikado.graph.wording import counted
from mikado.importing.merging import extend
from mikado.importing.reading import holds_plan, read_plan
from mikado.importing.values import Outline, PlanRefused
from mikado.model.commands import Import
from mikado.model.messages import refusals
from mikado.model.messages.replies import Imported
from mikado.model.pending import AwaitingApproval
from mikado.model.snapshot import Request


def import_plan(tx: Transaction, command: Import, request: Request) -> None:
    if isinstance(tx.pending, AwaitingApproval):  # its proposal has taken the next ids
        raise Refused(refusals.AttemptPending("import"))
    graph = tx.graph()
    path = command.path and posixpath.normpath(command.path.strip("`")).lstrip("/")
    try:
        outline = _read(tx, path, graph.nodes[GOAL].title)
    except PlanRefused as refused:
        raise Refused(refusals.NotImported(path, str(refused))) from refused
    source = path or "the description"
    with refusing_bad_edits():
        reason = f"anticipated by {request.author}, in {source}"
        merged = extend(graph, outline, reason, others.fresh_ids(tx, graph))
    if merged.added:
        subject = f"import {counted(len(merged.added), 'node')}"
        asked = f"From {source}. Asked for by {request.author}."
        graph_commits.commit_graph(tx, merged.graph, subject, asked)
    tx.say(Imported(path, merged, outline.assumption))


def _read(tx: Transaction, path: str, goal: str) -> Outline:
    if not path:
        description, of_issue = tx.snapshot.thread.description, tx.refactoring.issue_plan
        return read_plan(description if holds_plan(description) else of_issue or description, goal)
    # The branch of a home's edits is the bot's, and may be older than the plan.
    text = tx.history.text(tx.snapshot.base if tx.snapshot.thread.is_issue else tx.head, path)
    if text is None:
        raise PlanRefused("The branch has no such file. Give its path from the repository's root.")
    return read_plan(text, goal)
