"""Applying a saved attempt once its prerequisites are done."""

from dataclasses import replace

from mikado.gates.automation import codemods, referee
from mikado.gates.judge import attempts, briefings, proposals
from mikado.gates.transaction import Transaction
from mikado.history import Author, Conflict, Sha
from mikado.model.messages.automation import FailedReplay, LeafLanded
from mikado.model.pending import OffBranch
from mikado.model.state import SavedAttempt
from mikado.model.verdict import BuildResult, Failed, Inconclusive, Passed


def recurring_errors(
    tx: Transaction, node: str, commit: Sha, result: BuildResult
) -> tuple[str, ...]:
    """The build's errors, if each is one that the node's prerequisites were meant to clear."""
    graph, saved = tx.graph(), tx.refactoring.saved.get(node)
    cleared = [graph.nodes[known] for known in (node, *graph.prerequisites(node))]
    old = [(known.title, known.error or "") for known in cleared if known.error]
    old += [("", error) for error in (saved.errors if saved else ())]
    causes = proposals.diagnose(tx, tx.head, commit, result).causes
    if all(any(cause.matches(*recorded) for recorded in old) for cause in causes):
        return tuple(cause.error for cause in causes)
    return ()


def author_of(tx: Transaction, saved: SavedAttempt) -> Author | None:
    work = tx.history.between(saved.last or saved.after, *tx.upstream)
    people = (c for c in reversed(work) if not c.by_bot and tx.is_work(c))
    last = next(people, None)
    if last is None or tx.history.commit(saved.after).subject.startswith("attempt at "):
        return None
    return replace(last.author, date="")


def apply_saved(tx: Transaction, node: str) -> tuple[SavedAttempt, Sha] | FailedReplay:
    """The node's saved attempt and the code with it applied, or why it does not apply."""
    saved = briefings.saved_attempt(tx, node)
    if saved is None:
        return FailedReplay(node, "unsaved")
    try:
        code = codemods.applied(tx, node, saved)
    except Conflict as conflict:
        return FailedReplay(node, "conflict", saved, conflict.files)
    if code == tx.code:
        return FailedReplay(node, "empty", saved)
    return saved, code


def replay(tx: Transaction, node: str, *, asked_by: str | None = None) -> FailedReplay | None:
    """Land the node's saved attempt, or open gate 2 on its new errors, or say why neither."""
    if isinstance(applied := apply_saved(tx, node), FailedReplay):
        return applied
    saved, code = applied
    commit = referee.candidate(tx, code, node)
    match referee.verdict(tx, commit):
        case Inconclusive(result, cause) if cause != "unseen":
            return FailedReplay(node, "not built", saved, (result.reason,))
        case Failed(result):
            if errors := recurring_errors(tx, node, commit, result):
                return FailedReplay(node, "same error", saved, errors)
            open_gate(tx, OffBranch(tx.head, commit, node, "replay"))
        case Passed(result) | Inconclusive(result):
            found = referee.review(tx, node, code, result)
            found = replace(found, replayed=saved.after, author=author_of(tx, saved))
            if asked_by and result.outcome != "unseen":
                referee.land(tx, found, by=asked_by)
                tx.say(LeafLanded(found, tx.head, tx.graph()))
            else:
                referee.land_or_stop(tx, found)
    return None


def open_gate(tx: Transaction, attempt: OffBranch) -> None:
    """Put the bot's own red attempt before gate 2."""
    tx.save(attempt.built)
    attempts.present(tx, attempt)
