"""Gate 1, and whether the goal is still reached."""

from dataclasses import replace

from mikado import conventions, proofs
from mikado.gates.branch import baseline, commits, graph_commits, reverts, sources
from mikado.gates.judge import briefings, retractions
from mikado.gates.transaction import Outage, Refused, Transaction
from mikado.goals import reads_as_technique
from mikado.graph import edit, proof
from mikado.graph.model import GOAL
from mikado.history import Sha
from mikado.importing.reading import holds_plan
from mikado.model.jobs import Advice, Consultation
from mikado.model.messages import refusals
from mikado.model.messages.gates import GateOne
from mikado.model.messages.replies import GoalApproved
from mikado.model.pending import AwaitingBuild, AwaitingGoal, Idle, OffBranch, OnBranch, Question

MAX_COMMANDS = 40_000  # bytes: gate 1 shows them whole, in one comment


def open_gate(tx: Transaction) -> None:
    if not is_current(tx):
        tx.branch = replace(tx.branch, baseline=None)
        sources.choose(tx)
        baseline.establish(tx)
        ask(tx, tx.new_question())


def is_current(tx: Transaction) -> bool:
    """Whether gate 1 showed this code, these commands, and the commits that it would revert."""
    gate = tx.pending
    return (
        isinstance(gate, AwaitingGoal)
        and gate.question.code == tx.code
        and sources.is_chosen(tx)
        and baseline.holds(tx.branch.baseline, tx.plan())
        and tx.history.is_ancestor(tx.baseline().commit, tx.head)
        and gate.commits in (None, _first_attempt(tx))
    )


def _first_attempt(tx: Transaction) -> tuple[Sha, ...]:
    return tuple(c.sha for c in commits.unjudged(tx)) if tx.code != tx.baseline().code else ()


def ask(tx: Transaction, question: Question) -> None:
    goal, plan, first = tx.refactoring.goal, tx.plan(), _first_attempt(tx)
    if len("".join((*plan.setup, *plan.build)).encode()) > MAX_COMMANDS:
        raise Outage(refusals.CommandsTooLong(MAX_COMMANDS))
    technique, consultation = reads_as_technique(goal), Consultation("goal", briefings.briefing(tx))
    asking = GateOne(
        goal=goal,
        path=tx.refactoring.path,
        plan=plan,
        technique=technique,
        advice=briefings.consult(tx, consultation) if technique else Advice(),
        baseline=tx.baseline().commit,
        first_attempt=[tx.history.commit(sha) for sha in first],
        suggested_proof=_suggested_proof(tx) if first else "",
        commitlint=conventions.commitlint(tx.history, tx.head),
        ignored_image=_ignored_image(tx),
        result=tx.verdict(tx.baseline().commit).result,
        accept_at=tx.snapshot.ci.accept_at() if plan.checks else "",
    )
    tx.move_to(AwaitingGoal(question, first), asking)


def _ignored_image(tx: Transaction) -> str:
    """Nobody asked for an image that was only inferred."""
    return tx.verdict(tx.baseline().commit).result.ignored_image if tx.snapshot.config.image else ""


def _suggested_proof(tx: Transaction) -> str:
    before = tx.baseline().commit
    is_wanted = tx.snapshot.may_build and not tx.refactoring.proof
    return proofs.suggestion(tx.history, before, tx.head) if is_wanted else ""


def accept(tx: Transaction, approval: str) -> None:
    """Revert the first attempt, if there is one, and commit a graph with only the goal."""
    name, path, goal, head = tx.refactoring.name, tx.refactoring.path, tx.refactoring.goal, tx.head
    if not tx.history.is_free(head, path):
        raise Refused(refusals.PathTaken(path))
    if not is_current(tx):
        raise Refused(refusals.OtherCommits("approve"))
    tx.move_to(Idle())
    if first := _first_attempt(tx):
        why = f"The first attempt is red; its errors will become nodes. {approval}"
        before = reverts.revert(tx, OnBranch(head, tx.code, head, first, node=GOAL), why)
        tx.move_to(AwaitingBuild(OffBranch(before, head, GOAL, "first")))
    graph = edit.new(name, goal, orphan=conventions.is_sphinx_source(tx.history, head, path))
    graph = proof.write(graph, tx.refactoring.proof)
    subject = f"initial graph for {name} (root only)"
    graph_commits.commit_graph(tx, graph, subject, f"Goal: {goal}", approval, node=GOAL)
    tx.refactoring = replace(tx.refactoring, phase="exploring")
    if not (thread := tx.snapshot.thread).is_issue:
        tx.say(GoalApproved(path, head if first else None))
    elif holds_plan(thread.description):  # for `import`, on the pull request that goes on
        tx.refactoring = replace(tx.refactoring, issue_plan=thread.description)


def follow_graph(tx: Transaction) -> None:
    """The graph says whether the goal is reached, and a push or a command may have opened it."""
    graph = tx.graph_at(tx.head) if tx.refactoring.phase == "finished" else None
    if graph and (GOAL not in graph.done or _is_leaf_reverted(tx)):
        tx.refactoring = replace(tx.refactoring, phase="executing", level=tx.refactoring.level or 1)


def _is_leaf_reverted(tx: Transaction) -> bool:
    old = tx.branch.baseline
    if old is None or not tx.history.is_ancestor(old.commit, tx.head):
        return False
    return any(retractions.undone_by(tx, commit) for commit in commits.pending(tx, old.commit))
