"""Having a push judged again: `try` corrects its node, `retry` its build, `use` its source."""

from dataclasses import replace

from mikado.gates.automation import referee
from mikado.gates.branch import baseline, commits, reverts, sources
from mikado.gates.commands.references import open_node, require_true_leaf
from mikado.gates.judge import attempts, pushes, questions
from mikado.gates.transaction import Refused, Transaction
from mikado.model.commands import Retry, Try, Use
from mikado.model.messages.refusals import Refusal
from mikado.model.messages.replies import Answer, TryNoted
from mikado.model.pending import Judged, OnBranch
from mikado.model.snapshot import Request
from mikado.model.state import Trying


def try_node(tx: Transaction, command: Try, request: Request) -> None:
    if isinstance(tx.pending.attempt, OnBranch) and tx.pending.attempt.code == tx.code:
        pushes.settle(tx)
    gate, attempt = tx.pending, _to_correct(tx, request.author)
    graph = questions.graph_to_edit(tx, attempt) if attempt else tx.graph()
    node = open_node(graph, command.node)
    if tx.refactoring.phase == "executing":
        require_true_leaf(graph, node)
    new = Trying(node, request.author, attempt.commits if attempt else ())
    others = (t for t in tx.refactoring.trying if t.by not in ("", request.author))
    kept = (trying for trying in others if not set(new.overrules) & set(trying.overrules))
    tx.refactoring = replace(tx.refactoring, trying=(*kept, new))
    if attempt and isinstance(gate, Judged):
        baseline.withdraw(tx)
        pushes.settle(tx)
        questions.as_before(tx, gate)
    if tx.asking is None:
        since = tx.branch.baseline.commit if tx.branch.baseline else tx.head
        pushed = tx.own_commits(since) if tx.history.resolve(since) else []
        is_theirs = any(tx.is_work(c) and commits.is_by(tx, c, request.author) for c in pushed)
        tx.say(TryNoted(graph.nodes[node], pending=attempt is not None or is_theirs))


def _to_correct(tx: Transaction, speaker: str) -> OnBranch | None:
    """The pending attempt, unless it is someone else's who has named its node."""
    attempt = tx.pending.attempt
    if not isinstance(attempt, OnBranch) or attempt.code != tx.code:
        return None
    is_theirs = any(commits.is_by(tx, c, speaker) for c in reverts.commits_of(tx, attempt))
    return attempt if is_theirs or attempt.basis in (None, "only leaf") else None


def retry(tx: Transaction, command: Retry, request: Request) -> None:
    sources.require(tx)
    tx.branch = replace(tx.branch, retried_after=tx.branch.retried_by)
    tx.branch = replace(tx.branch, retried_by=request.key, owed=request.key)
    referee.renew(tx)
    if not tx.pending.attempt and tx.branch.baseline and tx.branch.baseline.commit == tx.head:
        baseline.move(tx, tx.head, sure=False)
    attempts.judge_again(tx)


def use(tx: Transaction, command: Use, request: Request) -> None:
    if command.source == "ci" and not sources.has_ci(tx):
        raise Refused(Refusal.NO_CI)
    if command.source != "ci" and not tx.snapshot.may_build:
        raise Refused(Refusal.NO_BUILDS)
    tx.refactoring = replace(tx.refactoring, use=command.source)
    sources.require(tx)
    sources.choose(tx)
    referee.renew(tx)
    tx.say(Answer.SOURCE_CHANGED)
