"""`prove`: giving the goal a test."""

from dataclasses import replace

from mikado.gates.branch import graph_commits
from mikado.gates.judge import goal, proof, pushes
from mikado.gates.transaction import Refused, Transaction, refusing_bad_edits
from mikado.graph import edit
from mikado.graph import proof as graph_proof
from mikado.graph.model import GOAL
from mikado.model.commands import Prove
from mikado.model.messages.proofs import ProofCannotRun, ProofPassesAlready, ProofSet
from mikado.model.snapshot import Request
from mikado.model.verdict import BuildResult, Failed, Inconclusive, Passed


def prove(tx: Transaction, command: Prove, request: Request) -> None:
    test = "" if command.test.lower() == "none" else command.test
    has_graph = tx.refactoring.phase != "goal"
    if not has_graph:
        goal.open_gate(tx)
    elif test:
        pushes.settle(tx)
    graph = tx.graph() if has_graph else edit.new(tx.refactoring.name, tx.refactoring.goal)
    with refusing_bad_edits():
        new = graph_proof.write(graph, test)
    result = _failure_on_baseline(tx, test) if test else None
    tx.refactoring, tx.branch = replace(tx.refactoring, proof=test), replace(tx.branch, proved=None)
    if has_graph and new.text != graph.text:
        subject = "give the goal a test" if test else "remove the goal's test"
        graph_commits.commit_graph(tx, new, subject, f"Asked for by {request.author}.", node=GOAL)
    tx.say(ProofSet(test, result))


def _failure_on_baseline(tx: Transaction, test: str) -> BuildResult:
    baseline = tx.baseline().commit
    match proof.run(tx, test, baseline):
        case Failed(result):
            return result
        case Passed():
            raise Refused(ProofPassesAlready(test, baseline))
        case Inconclusive(result):
            raise Refused(ProofCannotRun(result))
