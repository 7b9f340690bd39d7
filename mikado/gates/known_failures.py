"""Which failures a commit may have and still be green.

A failure becomes known only by being the base's. The baseline carries those that the branch still
has, so one that has passed since does not come back.
"""

from collections.abc import Callable
from dataclasses import replace

from mikado.commit_messages import reverted_ids
from mikado.history import History, Sha, fork_point
from mikado.model.failures import Failure, Known, passed_in, unmatched
from mikado.model.jobs import Build, Verifier
from mikado.model.state import Baseline, BranchState
from mikado.model.value import Value
from mikado.model.verdict import (
    BuildResult,
    Inconclusive,
    Passed,
    Plan,
    Verdict,
    is_mostly_failing,
    verdict_of,
)


class Policy(Value):
    history: History
    upstream: tuple[Sha, ...]
    branch: BranchState
    plan: Plan
    verifier: Verifier
    built: Callable[[Sha], Verdict]  # as the cache has it; raises until it does

    def verdict(self, commit: Sha) -> Verdict:
        plain, old = self.built(commit), self.branch.baseline
        result, own = self._with_retried(commit, plain.result), old.known if old else ()
        fork = fork_point(self.history, commit, self.upstream)
        if not (result.failed or (own and result.green)) or fork is None:
            return replace(plain, result=result)
        if not (old and old.fork and self._builds_on(old, commit, fork)):
            found = verdict_of(result, Known(own))
            if isinstance(found, Passed):
                return found
            return verdict_of(result, Known(own + unmatched(_failures(self.built(fork)), own)))
        found = verdict_of(result, Known(own, old.tests or 0))
        if isinstance(found, Passed) or self.history.code(fork) == self.history.code(old.fork):
            return found
        now, then = self.built(fork), self.built(old.fork)
        if isinstance(now, Inconclusive):
            return now
        arrived = unmatched(unmatched(_failures(now), _failures(then)), own)
        deleted = max(0, _tests(then) - _tests(now))
        return verdict_of(result, Known(own + arrived, (old.tests or 0) - deleted))

    def _builds_on(self, old: Baseline, commit: Sha, fork: Sha) -> bool:
        """If not, it is earlier work, rewritten or restored, or the baseline is judged anew."""
        history = self.history
        is_there = history.resolve(old.commit) and history.resolve(old.fork or "")
        if old.plan != self.plan.digest or not is_there or (not old.sure and fork == old.fork):
            return False
        lacking = history.between(old.commit, commit)
        if any(not c.parents or history.code(c.sha) != history.code(c.parents[0]) for c in lacking):
            return False
        added = history.between(commit, old.commit, *self.upstream)
        if added and all(c.by_bot for c in added) and added[-1].subject.startswith("revert:"):
            return False
        undone = (history.resolve(sha) for c in added for sha in reverted_ids(c))
        return not any(sha and history.is_ancestor(sha, old.commit) for sha in undone)

    def _with_retried(self, commit: Sha, result: BuildResult) -> BuildResult:
        """What failed before a `retry`, and has now passed, is flaky."""
        before = self.branch.retried_after
        earlier = None if before is None else self.verifier.verdict(Build(commit, before))
        if earlier is None or result.outcome not in ("green", "red") or result.reading.cut_short:
            return result
        then, now = earlier.result.reading, result.reading
        if (now.tests_run or 0) < (then.tests_run or 0) or not (result.green or now.failed_tests):
            return result
        flaky = dict.fromkeys((*result.flaky, *passed_in(now, then.failed_tests)))
        return replace(result, flaky=tuple(flaky))


def _failures(base: Verdict) -> tuple[Failure, ...]:
    failed = () if is_mostly_failing(base.result) else base.result.failed
    return tuple(failure for command in failed for failure in command.failures)


def _tests(base: Verdict) -> int:
    return base.result.reading.tests_run or 0
