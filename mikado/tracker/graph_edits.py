"""The home's edits to the graph: one small pull request, reused while it is open."""

from collections.abc import Callable
from dataclasses import replace

from mikado.commit_messages import GRAPH_PREFIX
from mikado.gates.transaction import Transaction
from mikado.gates.verbs import VERB_OF
from mikado.model.commands import Command, Prove
from mikado.model.messages.team import EditsDescription, EditsProposed
from mikado.model.shared import Pull
from mikado.model.snapshot import Request
from mikado.tracker import combining, merge_commits, opening, sharing


def run(tx: Transaction, command: Command, request: Request) -> None:
    """The command's own handler, on that pull request's branch."""
    made, pull = edit(tx, lambda made: VERB_OF[type(command)].handler(made, command, request))
    if pull and isinstance(command, Prove):
        proved = replace(pull, proof=made.refactoring.proof)
        tx.shared = sharing.with_pull(sharing.of(tx), pull, proved)
    if pull and tx.said and isinstance(tx.said[-1][1], EditsProposed):
        tx.said = tx.said[:-1]  # several edits in a row get one pointer
    tx.said += made.said
    if pull:
        tx.say(EditsProposed(pull))


def edit(
    tx: Transaction, change: Callable[[Transaction], None], nodes: tuple[str, ...] = ()
) -> tuple[Transaction, Pull | None]:
    """The pull request is None if nothing changed. It holds `nodes` until it has merged."""
    pull, tip = _open(tx)
    made = opening.aside(tx, tip or tx.head, tx.head)
    if tip:
        _catch_up(made)
    start = made.head
    change(made)
    if made.head == start:
        return made, None
    if pull:
        return made, opening.push(tx, pull, made, tip, nodes=nodes)
    return made, _open_new(tx, made, nodes)


def _open_new(tx: Transaction, made: Transaction, nodes: tuple[str, ...]) -> Pull:
    title, base = f"{GRAPH_PREFIX} edit {tx.refactoring.name}", sharing.of(tx).base
    wanted = Pull("edits", "", base, nodes=nodes, title=title)
    return opening.open_pull(tx, made, wanted, EditsDescription())


def _open(tx: Transaction) -> tuple[Pull | None, str | None]:
    remote = sharing.team_of(tx).remote
    for pull in (pull for pull in reversed(sharing.of(tx).open) if pull.kind == "edits"):
        if unpushed := [one.commit for one in tx.pushes if one.branch == pull.branch]:
            return pull, unpushed[0]
        is_open = pull.number is None or remote.is_open(pull.number)
        if is_open and (tip := remote.tips([pull.branch]).get(pull.branch)):
            return pull, tip
    return None, None


def _catch_up(made: Transaction) -> None:
    """An edit is made to the graph as it will be, and so knows what has merged since the last."""
    history, path, theirs = made.history, made.refactoring.path, made.snapshot.base
    ahead = combining.outlook(history, path, made.head, theirs, taken=sharing.of(made).highest)
    is_graph_alone = history.code(made.fork_point()) == made.code
    if ahead and ahead.by_meaning and not ahead.early and is_graph_alone:
        merge_commits.commit(made, theirs, ahead, ahead.by_meaning.graph)


def rescue_late_edits(tx: Transaction) -> None:
    """An edit may reach the branch just as its pull request merges. It gets another."""
    remote, history = sharing.team_of(tx).remote, tx.history
    for pull in sharing.of(tx).pulls:
        if pull.kind == "edits" and pull.state == "merged" and pull.number and not pull.is_reported:
            tx.shared = sharing.with_pull(sharing.of(tx), pull, replace(pull, is_reported=True))
            tip, merged = remote.tips([pull.branch]).get(pull.branch), remote.head_of(pull.number)
            if tip and merged and tip == pull.commit and not history.is_ancestor(tip, merged):
                _open_new(tx, opening.aside(tx, tip, tx.head), ())
