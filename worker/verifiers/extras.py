"""Leaving out inferred commands that do not work for the project, such as a red type checker.

Only the base decides that, so no attempt can get a command left out by breaking it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from mikado.model.verdict import BuildResult, Extra, Plan
from worker.builds.checkout import Source
from worker.services import Services
from worker.storage.values import job_key
from worker.verifiers import setups


@dataclass(frozen=True)
class Trials:
    services: Services
    source: Source
    plan: Plan
    cancelled: Callable[[], bool]

    def known(self) -> tuple[Extra, ...] | None:
        """Those that fail on the base, or None if they have not been tried."""
        if not (self.plan.extras and self.plan.base):
            return ()
        found = self.services.store.built(self._key).get()
        return found.passed_over if found else None

    def failing(self) -> tuple[Extra, ...]:
        known = self.known()
        return self.run() if known is None else known

    def run(self) -> tuple[Extra, ...]:
        """Try each on the base. Nothing is left out for an outage or a limit."""
        base = replace(self.source, commit=self.plan.base)
        failing: list[Extra] = []
        passed: list[str] = []  # a later command may need what these make
        waiting = list(self.plan.extras)
        while waiting:
            extra, plan = waiting[0], self.plan.without(failing)
            commands = _ordered(plan, [*passed, *extra.build, *extra.instead])
            trial = replace(plan, build=commands or ("true",), retry_flaky=False)
            result = self.services.builder.build(base, trial, self.cancelled)
            if setups.has_failed(result, plan) and not setups.is_outage(result):
                blamed = [one for one in self.plan.extras if result.command in one.setup][:1]
                if not blamed:
                    return ()
                failing += blamed
                waiting = [one for one in waiting if one not in blamed]
                continue
            if result.outcome not in ("green", "red"):
                return ()
            waiting.pop(0)
            if not result.reading.tests_run and not result.reading.failed_tests:
                if result.green:
                    passed += commands
                else:
                    failing.append(replace(extra, setup=()))  # which works, and is cached
        self.services.store.built(self._key).set(BuildResult("green", passed_over=tuple(failing)))
        return tuple(failing)

    @property
    def _key(self) -> str:
        return job_key("extras", self.source.repository_id, self.plan.base, self.plan)


def _ordered(plan: Plan, commands: list[str]) -> tuple[str, ...]:
    return tuple(command for command in plan.build if command in commands)
