"""Where a refactoring's verdicts come from: the bot's own builds, or the repository's CI."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from mikado.ci import counting
from mikado.ci.blame import Blame
from mikado.ci.verifier import never_reported
from mikado.gates.branch import baseline
from mikado.gates.transaction import Outage, Refused, Transaction, Waiting
from mikado.history import Sha
from mikado.model.ci import Check, Counted
from mikado.model.jobs import Checks
from mikado.model.messages import refusals
from mikado.model.messages.replies import Answer
from mikado.model.state import Baseline, Source
from mikado.model.verdict import BuildResult


def wanted(tx: Transaction) -> Literal["auto", "builds", "ci"]:
    asked = tx.refactoring.use or tx.snapshot.config.verdicts
    if asked == "auto":
        return "auto" if tx.snapshot.may_build else "ci"
    return "ci" if asked == "ci" else "builds"


def require(tx: Transaction) -> None:
    """Refuse to begin where there can be no verdict."""
    needs_commands = wanted(tx) == "builds" or (
        wanted(tx) == "auto" and tx.snapshot.plan is None and not has_ci(tx)
    )
    if tx.snapshot.config_fault or needs_commands:
        tx.commands()


def has_ci(tx: Transaction) -> bool:
    seen = (tx.snapshot.ci.runs(commit) for commit in (tx.snapshot.head, tx.fork_point()))
    return any(runs.checks or runs.is_busy for runs in seen)


def is_chosen(tx: Transaction) -> bool:
    """Whether the choice still fits the configuration and what people have asked for."""
    ci, asked, config = tx.refactoring.ci, wanted(tx), tx.snapshot.config
    if tx.snapshot.config_fault or (ci is None and asked == "builds"):
        return True
    if ci is None:
        return asked == "auto" and tx.branch.baseline is not None
    return asked != "builds" and ci.patterns == config.checks


def choose(tx: Transaction) -> None:
    asked = wanted(tx)
    if asked == "ci":
        why: Source = "asked" if tx.refactoring.use else "configured"
        _use(tx, _counted(tx), why if tx.snapshot.may_build else "no builds")
        return
    _use(tx, None, "")
    if asked == "auto":
        built = _built_baseline(tx)
        if (built is None or built.known) and has_ci(tx):
            _try_ci(tx, only_if_all_green=built is not None)


def count_again(tx: Transaction) -> None:
    """The base's deployment never runs for a branch, nor do some of a branch's tests run there."""
    old = tx.refactoring.ci
    if not (old and old.is_from_base and tx.head == tx.snapshot.head):
        return
    if tx.code == tx.history.code(fork := tx.fork_point()):
        return
    new = _counted(tx)
    # A workflow is known from its start, but another service may not have spoken yet.
    others = (
        c.name for c in tx.snapshot.ci.runs(fork).checks if c.name in old.names and not c.event
    )
    new = replace(new, names=tuple(sorted({*new.names, *others} - set(new.red))))
    if set(new.names) == set(old.names):
        tx.refactoring = replace(tx.refactoring, ci=replace(new, names=old.names))
    else:
        _use(tx, new, tx.refactoring.source)
        tx.say(Answer.SOURCE_CHANGED)


def await_own_push(tx: Transaction) -> None:
    """CI can judge the code of the bot's revert, merge or leaf only after this decision's push."""
    counted, is_new = tx.refactoring.ci, tx.code != tx.history.code(tx.snapshot.head)
    is_known = baseline.holds(tx.branch.baseline, None) and tx.baseline().code == tx.code
    if counted and is_new and not is_known and tx.verdict(tx.head).result.outcome == "unseen":
        raise Waiting(Checks(tx.head, counted.names))


def will_not_judge(tx: Transaction, commit: Sha) -> bool:
    """Whether CI has no result for that commit of the base, nor one on the way."""
    counted = tx.refactoring.ci
    checks = counting.counted_in(tx.snapshot.ci.runs(commit), counted) if counted else None
    return checks is not None and all(check.state == "no result" for check in checks)


def _use(tx: Transaction, ci: Counted | None, why: Source) -> None:
    if tx.refactoring.ci != ci and tx.pending.attempt and tx.pending.attempt.on_branch:
        baseline.withdraw(tx)
    tx.refactoring = replace(tx.refactoring, ci=ci, source=why)


def _built_baseline(tx: Transaction) -> Baseline | None:
    try:
        with tx.all_or_nothing():
            baseline.establish(tx)
    except Refused:
        return None
    return tx.baseline()


def _try_ci(tx: Transaction, *, only_if_all_green: bool) -> None:
    """If CI is not green either, the bot's own build has the better account of why."""
    try:
        with tx.all_or_nothing():
            counted = _counted(tx)
            if counted.red and only_if_all_green:
                return
            _use(tx, counted, "fallback" if tx.snapshot.plan else "no commands")
            baseline.establish(tx)
    except Refused:
        if tx.snapshot.plan is None:
            raise


def _counted(tx: Transaction) -> Counted:
    ci, head, config = tx.snapshot.ci, tx.snapshot.head, tx.snapshot.config
    required = () if config.checks else ci.required()
    # A graph commit need not wait for checks of its own.
    alike = [head, *(c for c in _same_code(tx) if ci.runs(c).checks)]
    has_none = not any(ci.runs(commit).checks for commit in alike)  # as with a path filter
    if has_none and tx.history.code(fork := tx.fork_point()) == tx.history.code(head):
        alike.append(fork)
    at = next((c for c in alike if _has_ended(tx, c, required)), head)
    runs = ci.runs(at)
    found = counting.candidates(runs, config.checks, required)
    checks = counting.counted_in(runs, found)
    if not _has_ended(tx, at, required):
        names = [c.name for c in checks if c.state in ("queued", "running")]
        waiting = Checks(head, (*dict.fromkeys(names), *counting.missing_in(runs, found)))
        if runs.is_busy or any(c.state == "running" for c in checks) or not ci.is_overdue(head):
            raise Waiting(waiting)
        found = found if found.basis != "green" else _without(found, set(names))
        if not found.names:
            result = BuildResult(
                "unjudged", never_reported(waiting.names), accept_at=ci.accept_at()
            )
            raise Outage(refusals.NoVerdict(head, result))
    red = _red_already(tx, at, found, [check for check in checks if check.state == "failed"])
    if found.basis != "required" and tx.history.is_ancestor(at, tx.snapshot.base):
        found = replace(found, is_from_base=True)
    rest = _without(found, red)
    # With nothing left to count, the baseline is simply red.
    return replace(rest, red=tuple(sorted(red))) if rest.names else found


def _red_already(tx: Transaction, at: Sha, found: Counted, failed: Sequence[Check]) -> set[str]:
    """Not those that passed earlier, or that the branch broke: the head is then an attempt."""
    ci, code = tx.snapshot.ci, tx.history.code
    red, seen = {check.name for check in failed}, set[str]()
    for commit in baseline.candidates(tx) if red else ():
        if code(commit) != code(at):
            earlier = [check for check in ci.runs(commit).checks if check.name in red]
            going = tuple(check.name for check in earlier if check.state in ("queued", "running"))
            if going and not ci.is_overdue(commit):
                raise Waiting(Checks(commit, going))
            red -= {check.name for check in earlier if check.state == "passed"}
            seen |= {check.name for check in earlier if check.state == "failed"}
    blame = Blame(ci, tx.history, found, at, tx.snapshot.base, tx.fork_point())
    return red - blame.broken([check for check in failed if check.name in red - seen])


def _same_code(tx: Transaction) -> list[Sha]:
    """The head's nearest ancestors that have its code."""
    found, commit = [], tx.history.commit(tx.snapshot.head)
    own = {one.sha for one in tx.own_commits()}
    while commit.sha in own and len(commit.parents) == 1 and not tx.is_work(commit):
        found.append((commit := tx.history.commit(commit.parents[0])).sha)
    return [sha for sha in found if sha in own][: baseline.LOOK_BACK]


def _has_ended(tx: Transaction, commit: Sha, required: Sequence[str]) -> bool:
    runs = tx.snapshot.ci.runs(commit)
    found = counting.candidates(runs, tx.snapshot.config.checks, required)
    states = {check.state for check in counting.counted_in(runs, found)}
    may_grow = runs.is_busy and found.basis != "required"
    return bool(states) and not (
        may_grow or states & {"queued", "running"} or counting.missing_in(runs, found)
    )


def _without(counted: Counted, names: set[str]) -> Counted:
    return replace(counted, names=tuple(name for name in counted.names if name not in names))
