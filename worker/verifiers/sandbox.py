"""Verdicts from the bot's own sandbox. A tree is built once."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import structlog

from mikado.history import History
from mikado.model.jobs import Build
from mikado.model.verdict import BuildResult, Inconclusive, Plan, Verdict, verdict_of
from worker.builds.checkout import Source
from worker.builds.selection import OFF
from worker.hints import Hint, Location, Target
from worker.jobs import queue
from worker.services import Access, Services
from worker.storage.store import DAY
from worker.storage.values import JobRequest, job_key
from worker.verifiers import setups, toolchains
from worker.verifiers.few_tests import FewTests
from worker.verifiers.trials import AS_INFERRED, Trials, wants_trials

log = structlog.get_logger()


@dataclass
class SandboxVerifier:
    """For one reconciliation. It reads each verdict once, so that comments and checks agree."""

    services: Services
    history: History
    target: Target
    location: Location
    plan: Plan | None
    _read: dict[str, BuildResult | None] = field(default_factory=dict)

    def _plan_for(self, build: Build) -> Plan | None:
        return self.plan or (Plan(()) if build.command else None)

    def key(self, build: Build) -> str:
        code = self.history.code(build.commit)
        plan = self._plan_for(build)
        plan = plan and replace(_for_job(plan, build), inferred_from=None)
        control = build.tests and build.control and self.history.code(build.control)
        return job_key(
            self.target.repository.id, code, plan, build.retried_by, build.tests, control
        )

    def verdict(self, build: Build) -> Verdict | None:
        if self.services.settings.sandbox == "off":
            return verdict_of(BuildResult("unavailable", OFF))
        store, key = self.services.store, self.key(build)
        if key not in self._read:
            built, image = store.built(key).get(), self.plan.image if self.plan else None
            if built and not toolchains.is_current(self.services, built, image):
                store.built(key).delete()
                built = None
            self._read[key] = built or store.inconclusive(key, self.target).get()
        return verdict_of(result) if (result := self._read[key]) else None

    def request(self, build: Build) -> None:
        request = JobRequest(
            self.key(build), build, self.target, self.location, self._plan_for(build)
        )
        queue.submit(self.services, request)


def _for_job(plan: Plan, job: Build) -> Plan:
    if not job.command:
        return plan
    return replace(plan, build=(job.command,), reports=(), retry_flaky=False)


def build(
    services: Services,
    access: Access,
    job: Build,
    source: Source,
    plan: Plan,
    cancelled: Callable[[], bool],
) -> BuildResult:
    code = access.objects.code
    is_base = bool(plan.base and not job.command) and code(job.commit) == code(plan.base)
    trials = Trials(services, source, plan, cancelled, is_base)
    tried = trials.known()
    if job.tests:
        plan = plan.as_run(tried or AS_INFERRED)
        return FewTests(services.builder, access.objects, job, source, plan, cancelled).run()
    # The first build after a `retry` distrusts what setup made, and what was found on the base.
    set_up_again = services.store.set_up_again(access.client.repository, job.retried_by)
    fresh = bool(job.retried_by) and not set_up_again.is_set()
    if fresh and is_base:
        tried = None
    elif fresh and tried and tried != AS_INFERRED:
        tried = trials.run()
    first = _for_job(plan.as_run(tried or AS_INFERRED), job)
    result = trials.build(source, first, fresh=fresh)
    if tried is None:
        is_due = wants_trials(result) or (is_base and result.green)  # which needs no more builds
        tried = trials.run() if is_due else AS_INFERRED
    if (plan := _for_job(plan.as_run(tried), job)) != first:
        result = trials.build(source, plan)
    if setups.has_failed(result, plan):
        control = job.control and access.objects.resolve(job.control)
        result = setups.try_again(services.builder, source, control, plan, cancelled)
    if result.outcome == "unavailable":
        services.repair(access.mirror, result.reason)
    elif fresh:
        set_up_again.set()
    log.info("built", commit=job.commit, outcome=result.outcome, seconds=round(result.seconds, 2))
    services.metrics.built("setup" if result.broke_setup else result.outcome, result.seconds)
    return replace(result, passed_over=tried.passed_over, fallbacks=tried.fallbacks)


def keep(services: Services, request: JobRequest, result: BuildResult) -> float | None:
    """If it is not kept, the seconds until the next try. Threads share only verdicts."""
    store, key, target = services.store, request.key, request.target
    if result.outcome == "unavailable":  # says nothing of the code: soon try again
        if store.unbuilt(key).set(if_new=True):
            return 1  # before anyone is troubled with what may have been a moment's fault
        store.inconclusive(key, target).set(result, max(services.settings.sweep_seconds, 2))
    elif isinstance(verdict_of(result), Inconclusive):
        tries = store.inconclusive_tries(key).count(target.key)
        seconds = min(max(2, result.seconds) * 2 ** min(tries, 16), DAY / 4)
        store.inconclusive(key, target).set(result, seconds)
        if seconds < services.settings.sweep_seconds:
            services.queues.send(Hint(target), seconds + 0.1)
    else:
        toolchains.publish(services)
        store.built(key).set(result)
    return None
