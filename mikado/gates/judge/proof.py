"""The goal's test: running the one that an approver gave, and holding the goal to it."""

from dataclasses import replace

from mikado.gates.branch import graph_commits
from mikado.gates.transaction import Outage, Transaction, Waiting
from mikado.graph import edit, proof
from mikado.graph.model import GOAL
from mikado.history import Sha
from mikado.model.jobs import Build
from mikado.model.messages.proofs import (
    ProofCannotRun,
    ProofFails,
    ProofPassesEarly,
    ProofUnapproved,
)
from mikado.model.state import Proved
from mikado.model.verdict import Failed, Inconclusive, Passed, Verdict


def run(tx: Transaction, command: str, commit: Sha) -> Verdict:
    build = Build(commit, tx.branch.retried_by, command=command)
    verdict = tx.snapshot.verifier.verdict(build)
    if verdict is None:
        raise Waiting(build)
    return verdict


def objection(tx: Transaction, commit: Sha) -> ProofFails | ProofUnapproved | None:
    """Why the goal cannot be ticked with that commit's code."""
    command = _approved(tx)
    if not command:
        written = proof.read(tx.any_graph())
        return ProofUnapproved(written, "") if written else None
    match run(tx, command, commit):
        case Passed():
            return None
        case Failed(result):
            return ProofFails(command, result)
        case Inconclusive(result):
            raise Outage(ProofCannotRun(result))


def _approved(tx: Transaction) -> str:
    """Anyone who can push can edit the file. Like the configuration, a merged test counts."""
    written = "" if tx.refactoring.proof else proof.read(tx.any_graph())
    if written and (merged := tx.graph_at(tx.snapshot.default)) and proof.read(merged) == written:
        tx.refactoring = replace(tx.refactoring, proof=written)
    return tx.refactoring.proof


def follow(tx: Transaction) -> bool:
    """Bring the test's result up to a green head. True if it has just passed with nodes open."""
    graph, command, old = tx.graph(), _approved(tx), tx.branch.proved
    written = proof.read(graph)
    if GOAL in graph.done and (why := objection(tx, tx.head)):  # someone has ticked it by hand
        reopened = edit.mark(graph, [GOAL], done=False)
        graph_commits.commit_graph(tx, reopened, "reopen goal", "It is not proved.", node=GOAL)
        tx.say(why)
    elif written not in (command, old.written if old else command):
        tx.say(ProofUnapproved(written, command))
    passes = old.passes if old and old.code == tx.code else None
    if command and passes is None:
        verdict = run(tx, command, tx.head)
        passes = None if isinstance(verdict, Inconclusive) else isinstance(verdict, Passed)
    new = Proved(tx.code, written, passes) if command or written else None
    tx.branch = replace(tx.branch, proved=new)
    rest = graph.open_nodes() if passes else []
    if is_news := bool(rest and not (old and old.passes)):
        tx.say(ProofPassesEarly(graph, rest))
    return is_news
