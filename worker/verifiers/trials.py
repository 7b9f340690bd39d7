"""Trying inferred commands on the base: which to leave out, and what to fall back on.

Only the base decides that, so no attempt can get a command changed by breaking it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from mikado.model.verdict import BuildResult, Extra, Fallback, Plan, why_not_known
from worker.builds.checkout import Source
from worker.services import Services
from worker.storage.values import job_key
from worker.verifiers import setups

AS_INFERRED = BuildResult("green")
# The registry has then answered. What such a script downloads, a browser say, may be gone for good.
_INSTALL_SCRIPT = re.compile(
    r"npm (error|ERR!) command sh -c|ELIFECYCLE|node_modules/\S+: Command fail"
)


class _Undecided(Exception):
    """An outage or a limit, for which nothing is changed."""


def wants_trials(result: BuildResult) -> bool:
    return result.outcome in ("red", "setup") or (result.green and result.reading.tests_run == 0)


@dataclass(frozen=True)
class Trials:
    """What they find is a result's `passed_over` and `fallbacks`, for `Plan.as_run`."""

    services: Services
    source: Source
    plan: Plan
    cancelled: Callable[[], bool]
    is_base: bool = False  # the source has the base's code
    _on_base: dict[Plan, BuildResult] = field(default_factory=dict)

    def known(self) -> BuildResult | None:
        return self.services.store.built(self._key).get() if self._has_choices else AS_INFERRED

    def outcome(self) -> BuildResult:
        return self.known() or self.run()

    def build(self, source: Source, plan: Plan, *, fresh: bool = False) -> BuildResult:
        """The base's code is built once with each plan."""
        built = self._on_base if self.is_base or source.commit == self.plan.base else {}
        if fresh or plan not in built:
            built[plan] = self.services.builder.build(source, plan, self.cancelled, fresh=fresh)
        return built[plan]

    def run(self) -> BuildResult:
        if not self._has_choices:
            return AS_INFERRED
        whole = self._on_base.get(self.plan)
        try:
            found = AS_INFERRED if whole and _works(whole) else self._best()
        except _Undecided:
            return AS_INFERRED
        kept = BuildResult("green", passed_over=found.passed_over, fallbacks=found.fallbacks)
        self.services.store.built(self._key).set(kept)
        return kept

    def _best(self) -> BuildResult:
        """One fallback that gets further is kept while the next are tried. All go if none works."""
        first = best = self._with(())
        for fallback in self.plan.fallbacks:
            if _works(best) or best.outcome == "limit":
                break
            said = "\n".join(
                [best.reason, best.log, *(d.message for d in best.reading.diagnostics)]
            )
            if not re.search(fallback.sign, said) or (fallback.build and best.outcome == "setup"):
                continue
            others = [one for one in best.fallbacks if not _are_rivals(one, fallback)]
            result = self._with((*others, fallback))
            if _ran(result) >= _ran(best) and _progress(result) > _progress(best):
                best = result
        return best if _works(best) else first

    def _with(self, fallbacks: tuple[Fallback, ...]) -> BuildResult:
        plan = self.plan.falling_back(fallbacks)
        failing, result = self._failing(plan)
        if result is None:
            result = self._try(plan.without(failing)) if plan.fallbacks else AS_INFERRED
        return replace(result, passed_over=tuple(failing), fallbacks=fallbacks)

    def _failing(self, whole: Plan) -> tuple[list[Extra], BuildResult | None]:
        """The extras that fail and run no test, or the failure of a setup that is no extra."""
        failing: list[Extra] = []
        passed: list[str] = []  # a later command may need what these make
        waiting = [one for one in whole.extras if set(one.build) <= set(whole.build)]
        while waiting:
            extra, plan = waiting[0], whole.without(failing)
            commands = [command for command in plan.build if command in (*passed, *extra.build)]
            result = self._try(replace(plan, build=(*commands,) or ("true",), retry_flaky=False))
            if result.outcome == "limit":
                raise _Undecided
            if result.outcome == "setup":
                blamed = [one for one in whole.extras if result.command in one.setup][:1]
                if not blamed:
                    return [], result
                failing += blamed
                waiting = [one for one in waiting if one not in blamed]
                continue
            waiting.pop(0)
            if not result.reading.tests_run and not result.reading.failed_tests:
                if result.green:
                    passed += commands
                else:
                    failing.append(replace(extra, setup=()))  # which works, and is cached
        return failing, None

    def _try(self, plan: Plan) -> BuildResult:
        result = self.build(replace(self.source, commit=self.plan.base), plan)
        is_outage = setups.has_failed(result, plan) and setups.is_outage(result)
        if (
            is_outage and not _INSTALL_SCRIPT.search(result.log)
        ) or result.outcome == "unavailable":
            raise _Undecided
        return result

    @property
    def _has_choices(self) -> bool:
        return bool(self.plan.base and (self.plan.extras or self.plan.fallbacks))

    @property
    def _key(self) -> str:
        plan = self.plan
        return job_key("trials", self.source.repository_id, plan.base, plan, plan.fallbacks)


def _works(result: BuildResult) -> bool:
    """Whether it gives a baseline, with its failed tests as known failures."""
    if result.green:
        return result.reading.tests_run != 0
    return result.outcome == "red" and bool(result.failed) and not why_not_known(result)


def _ran(result: BuildResult) -> int:
    return result.reading.tests_run or 0


def _progress(result: BuildResult) -> tuple[bool, bool, int]:
    return _works(result), result.outcome in ("green", "red"), _ran(result)


def _are_rivals(one: Fallback, other: Fallback) -> bool:
    return bool({*one.setup, *one.build} & {*other.setup, *other.build})
