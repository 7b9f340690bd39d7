"""Running a few tests ahead of a long build, for an early word that it will be red."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import dropwhile

from mikado.history import History
from mikado.model.failures import Test, passed_in, tests_in
from mikado.model.jobs import Build
from mikado.model.verdict import BuildResult, Plan
from worker.builds import picking
from worker.builds.builder import Builder
from worker.builds.checkout import Source
from worker.builds.doubts import runs_tests

NOTHING_FOUND = BuildResult("green", is_partial=True)


@dataclass(frozen=True)
class FewTests:
    builder: Builder
    history: History
    job: Build
    source: Source
    plan: Plan
    cancelled: Callable[[], bool]

    def run(self) -> BuildResult:
        """Red only if a test of each error fails twice, and passes alone on the control."""
        result = self._only(self.job.tests, self.job.commit)
        errors = tuple(found for found in result.reading.diagnostics if found.tests)
        if result.outcome != "red" or not errors or self.job.control is None:
            return NOTHING_FOUND
        firsts = tests_in(errors)[: len(errors)]
        if self.plan.retry_flaky:
            again = self._only(firsts, self.job.commit).reading
            if passed_in(again, [test.name for test in firsts]):
                return NOTHING_FOUND
        control = self._only(firsts, self.job.control)
        if control.limit or control.reading.failed_tests or not control.reading.tests_run:
            return NOTHING_FOUND
        # What else failed, such as a coverage threshold, may be for the tests that were left out.
        return replace(result, reading=replace(result.reading, diagnostics=errors), is_partial=True)

    def _only(self, tests: Sequence[Test], commit: str) -> BuildResult:
        """Commands before the tests may prepare for them. Those after them are left out."""
        read = partial(self.history.text, commit)
        needed = [*dropwhile(lambda one: not runs_tests(one, read), reversed(self.plan.build))]
        build = tuple(picking.only(one, tests, read) or one for one in reversed(needed))
        if set(build) <= set(self.plan.build):
            return NOTHING_FOUND
        minutes = min(self.job.seconds / 60, self.plan.timeout_minutes)
        plan = replace(self.plan, build=build, timeout_minutes=minutes, retry_flaky=False)
        source = replace(self.source, commit=commit)
        return self.builder.build(source, replace(plan, versions=()), self.cancelled)
