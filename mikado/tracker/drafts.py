"""CI builds only what is on a branch, so the bot's own leaves reach it as draft pull requests."""

from dataclasses import replace

from mikado.gates.transaction import Refused, Transaction
from mikado.model.messages.team import DraftOpened, LeafDescription, PushedForCi, TakenAlready
from mikado.model.state import Trying
from mikado.tracker import opening, sharing


def send_to_ci(tx: Transaction) -> None:
    """From a pull request, not the home. One that is a leaf's already takes the commit itself."""
    assert tx.unbuilt is not None
    (found, commit), shared, thread = tx.unbuilt, sharing.of(tx), tx.snapshot.thread
    node, tx.unbuilt = tx.graph().nodes[found.node], None
    if shared.lead != thread.number:
        trying = (*tx.refactoring.trying, Trying(node.id, "", (commit,)))
        tx.head, tx.refactoring = commit, replace(tx.refactoring, trying=trying)
        tx.say(PushedForCi(node, commit))
        return
    if theirs := [pull for pull in shared.holders(node.id) if pull.kind != "origin"]:
        raise Refused(TakenAlready(node.id, theirs))
    made, wanted = opening.aside(tx, tx.head), opening.for_node("leaf", node, thread.branch)
    made.head = commit
    tx.say(DraftOpened(node, opening.open_pull(tx, made, wanted, LeafDescription(node, found))))
