"""`config`: the branch's configuration, as it is now, counts for this refactoring."""

from base64 import b64encode
from dataclasses import replace

from mikado.config import CONFIG_PATH
from mikado.config_file import misplaced_config, parse_config
from mikado.gates.automation import referee
from mikado.gates.branch import baseline, configuration
from mikado.gates.judge import attempts
from mikado.gates.transaction import Refused, Transaction
from mikado.graph.model import SUFFIX
from mikado.model.commands import Configure
from mikado.model.messages.configuration import ConfigNotSeen, ConfigUnchanged, ConfigUnusable
from mikado.model.pending import Idle
from mikado.model.snapshot import Request


def configure(tx: Transaction, command: Configure, request: Request) -> None:
    history, source = tx.history, configuration.at(tx, tx.head)
    is_missing = history.read(tx.head, CONFIG_PATH) is None
    misplaced = misplaced_config(history.files(tx.head)) if is_missing else ""
    if fault := misplaced or configuration.shown(tx).fault:
        raise Refused(ConfigUnusable(fault))
    if not configuration.is_proposed(tx, tx.head):
        raise Refused(ConfigUnchanged(is_accepted=tx.refactoring.config is not None))
    if not _is_meant(tx, request):
        raise Refused(ConfigNotSeen(configuration.shown(tx)))
    is_default = source == configuration.at(tx, tx.snapshot.default)
    accepted = None if is_default else b64encode(source).decode()
    tx.refactoring = replace(tx.refactoring, config=accepted)
    referee.renew(tx)
    if tx.refactoring.phase == "goal":
        path = f"{parse_config(source).graph_dir}/{tx.refactoring.name}{SUFFIX}"
        tx.refactoring = replace(tx.refactoring, path=path, ci=None, source="")
        tx.branch = replace(tx.branch, baseline=None)  # so the source of verdicts is chosen anew
        tx.move_to(Idle())
    elif tx.pending.attempt:
        attempts.judge_again(tx)
    elif tx.branch.baseline and tx.branch.baseline.commit == tx.head:
        baseline.move(tx, tx.head, sure=False)
    tx.branch = replace(tx.branch, owed=request.key, config_told=configuration.ACCEPTED)
    tx.snapshot = replace(tx.snapshot, is_outdated=True)


def _is_meant(tx: Transaction, request: Request) -> bool:
    """Whether the file is as it was when they spoke. A push can come between."""
    history, at = tx.history, configuration.at
    seen = history.resolve(request.after or "") or tx.fork_point()
    if request.after == seen and at(tx, seen) == at(tx, tx.head):
        return True
    # Nobody need wait for the bot where only one version can be meant, and an approver wrote it.
    new = (c for c in tx.own_commits(seen) if c.parents)
    versions = {at(tx, c.sha) for c in new if at(tx, c.sha) != at(tx, c.parents[0])}
    is_only_one = len(versions) == 1 and not configuration.is_proposed(tx, seen)
    return is_only_one and tx.snapshot.config.approvers == "write"
