"""CI builds only what is on a branch, so with its verdicts the agent explores as a person does."""

from dataclasses import replace

from mikado.commit_messages import compose
from mikado.gates.judge import acceptance
from mikado.gates.transaction import Transaction
from mikado.history import Sha
from mikado.model.messages.automation import AttemptPushed
from mikado.model.messages.replies import Approved
from mikado.model.pending import Attempt, AwaitingApproval, OnBranch, is_green
from mikado.model.state import Trying


def push(tx: Transaction, node: str, code: Sha) -> None:
    why = "Made by the bot's agent, for CI to judge."
    tx.commit(tx.with_code(code), compose(f"attempt at {node}", why, node=node))
    trying = (*tx.refactoring.trying, Trying(node, overrules=(tx.head,)))
    tx.refactoring = replace(tx.refactoring, trying=trying)
    tx.delegation = replace(tx.delegation, tries=0, feedback="")
    tx.say(AttemptPushed(node, tx.head))


def is_the_agents(tx: Transaction, attempt: Attempt) -> bool:
    commits = attempt.commits if isinstance(attempt, OnBranch) else ()
    is_pushed = bool(commits) and all(tx.history.commit(sha).by_bot for sha in commits)
    return attempt.basis == "agent" or (is_pushed and tx.refactoring.phase == "exploring")


def put_aside_if_green(tx: Transaction) -> bool:
    """It has found nothing for anyone to approve."""
    gate = tx.pending
    if not (isinstance(gate, AwaitingApproval) and is_green(gate) and not gate.proposal.edits):
        return False
    if not (tx.delegation.explores and is_the_agents(tx, gate.attempt)):
        return False
    tx.say(Approved(gate.attempt, *acceptance.accept(tx, gate, "The agent goes on exploring.")))
    return True
