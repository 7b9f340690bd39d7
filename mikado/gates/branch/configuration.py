"""The branch's own `.github/mikado.yml`, which counts only as an approver has accepted it."""

import hashlib
from base64 import b64decode
from dataclasses import replace

from mikado.config import CONFIG_PATH
from mikado.config_file import ConfigError, parse_config
from mikado.gates.transaction import Transaction
from mikado.history import Sha
from mikado.model.messages import Message
from mikado.model.messages.configuration import ConfigAccepted, ConfigDiffers
from mikado.model.messages.refusals import Refusal

ACCEPTED = "accepted"  # in place of a digest, until that has been told


def at(tx: Transaction, commit: Sha) -> bytes:
    return tx.history.read(commit, CONFIG_PATH) or b""


def in_force(tx: Transaction) -> bytes:
    accepted = tx.refactoring.config
    return at(tx, tx.snapshot.default) if accepted is None else b64decode(accepted)


def is_proposed(tx: Transaction, commit: Sha) -> bool:
    """A branch that is merely behind the default branch proposes nothing."""
    source = at(tx, commit)
    if source == in_force(tx):
        return False
    start = tx.history.merge_base(commit, tx.snapshot.default)
    return tx.refactoring.config is not None or start is None or source != at(tx, start)


def may_hold_commands(tx: Transaction) -> bool:
    """So a refactoring may begin without any, and wait for `config`."""
    return at(tx, tx.head) not in (b"", at(tx, tx.snapshot.default))


def handed_down(tx: Transaction, accepted: str | None) -> str | None:
    """For a pull request that joins: what was accepted in the first one, if it has just that."""
    is_same = accepted is not None and b64decode(accepted) == at(tx, tx.head)
    return accepted if is_same and may_hold_commands(tx) else None


def shown(tx: Transaction) -> ConfigDiffers:
    source, fault, asks_for_approvers = at(tx, tx.head), "", False
    try:
        config = parse_config(source)
        is_set = "approvers" in config.model_fields_set
        asks_for_approvers = is_set and config.approvers != tx.snapshot.config.approvers
    except ConfigError as error:
        fault = str(error)
    text = tx.history.text(tx.head, CONFIG_PATH)
    return ConfigDiffers(text, fault, tx.refactoring.config is not None, asks_for_approvers)


def point_out(tx: Transaction) -> None:
    """Lead into whatever else is said, once for each content."""
    if not tx.refactoring.running or tx.snapshot.config_fault:
        return
    notes: list[Message] = []
    if tx.branch.config_told == ACCEPTED:
        notes.append(ConfigAccepted(is_default=tx.refactoring.config is None))
    digest = hashlib.sha256(at(tx, tx.head)).hexdigest()[:16] if is_proposed(tx, tx.head) else ""
    if digest not in ("", tx.branch.config_told):
        notes.append(shown(tx))
        tx.said = tuple(said for said in tx.said if said[1] is not Refusal.NO_BUILD)
    tx.branch = replace(tx.branch, config_told=digest)
    tx.said = (*(("reply", note) for note in notes), *tx.said)
