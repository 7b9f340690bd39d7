"""Running the jobs that wait."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import redis
import structlog

from mikado.commit_messages import compose
from mikado.gates.automation.referee import confine
from mikado.history import Sha
from mikado.model.jobs import Advice, Assignment, Build, Consultation, Delivery
from mikado.model.verdict import BuildResult, Plan
from worker.agent import run as agent
from worker.agent.secrecy import leaks
from worker.builds import disk
from worker.builds.checkout import Source
from worker.builds.errors import Cancelled, Unbuildable
from worker.faults import Denied, TryLater, is_disk_full
from worker.git import refs
from worker.git.objects import Objects
from worker.git.pushes import Moved, PushRefused, Update
from worker.jobs import queue
from worker.reconcile import dispatch
from worker.runtime import retries
from worker.services import Access, Services
from worker.settings import Settings
from worker.storage.values import JobRequest
from worker.supplements.supplier import Supplier
from worker.verifiers import sandbox, trials

log = structlog.get_logger()

Outcome = BuildResult | Delivery | Advice


def run_jobs(services: Services) -> None:
    """Keep one slot busy until no job waits."""
    while not services.stopping.is_set():
        with queue.take_next(services) as request:
            if request is None:
                return
            dispatch.name_in_logs(services.store, request.target)
            try:
                delay = _run(services, request)
            except Cancelled:
                if not queue.is_abandoned(services.store, request):
                    log.info("job put back", job=type(request.job).__name__)
                    continue
                log.info("job cancelled", job=type(request.job).__name__)
                delay = None
            queue.end(services, request, delay)
    services.queues.call_a_worker()


def _run(services: Services, request: JobRequest) -> float | None:
    """Run the job and keep its result. If there is none, the seconds until the next try."""
    store, key = services.store, request.key
    is_done = store.built(key).get() or store.delivered(key).get() or store.advised(key).get()
    if is_done or queue.is_abandoned(store, request):
        return None
    try:
        outcome = _outcome(services, request, queue.Cancellation(services, request).is_due)
    except (Cancelled, redis.RedisError):
        raise
    except (TryLater, Denied) as error:
        return retries.after_failure(services, key, error).delay
    except Exception as error:  # whoever waits must hear of it, whatever it is
        log.exception("job failed")
        services.metrics.failure("job")
        outcome = _failure(request, error)
    match outcome:
        case BuildResult():
            return sandbox.keep(services, request, outcome)
        case Delivery():
            store.delivered(key).set(outcome)
        case Advice():
            store.advised(key).set(outcome, 60 if outcome.failure else None)
    return None


def _failure(request: JobRequest, error: Exception) -> Outcome:
    full = is_disk_full(error)
    reason = "The worker's disk is full." if full else "The worker failed; its log says why."
    match request.job:
        case Build():
            return BuildResult("unavailable", reason)
        case Assignment():
            return Delivery("unavailable", summary=reason)
        case Consultation():
            return Advice(failure=reason)


def _outcome(services: Services, request: JobRequest, cancelled: Callable[[], bool]) -> Outcome:
    job, plan, repository = request.job, request.plan, request.target.repository
    if isinstance(job, Consultation):
        return agent.consult(services.settings, job, cancelled)
    commit = job.commit if isinstance(job, Build) else job.base
    with _undisturbed(services.settings), services.access(repository) as access:
        if not access.mirror.git_dir.is_dir() or access.objects.resolve(commit) is None:
            access.mirror.fetch(request.location)
        if plan is None or access.objects.resolve(commit) is None:
            raise TryLater(f"{commit} is no longer on the branch")
        supplier = Supplier(services, access, request.location.url, cancelled)
        source = Source(repository.id, access.mirror.git_dir, commit, supplier.supplement)
        if isinstance(job, Assignment):
            plan = plan.as_run(trials.Trials(services, source, plan, cancelled).outcome())
            return _delivery(services, access, request, job, source, plan, cancelled)
        return sandbox.build(services, access, job, source, plan, cancelled)


@contextmanager
def _undisturbed(settings: Settings) -> Iterator[None]:
    """Cancel a job whose files were wiped under it: however it ended, the code is not to blame."""
    witness = disk.builds_folder(settings, "witness")
    with witness.open("ab") as held:
        try:
            yield
        finally:
            if not (os.fstat(held.fileno()).st_nlink and witness.exists()):
                raise Cancelled


def _delivery(
    services: Services,
    access: Access,
    request: JobRequest,
    job: Assignment,
    source: Source,
    plan: Plan,
    cancelled: Callable[[], bool],
) -> Delivery:
    """Let the agent work, and put what it may keep under `refs/mikado/` for the referee."""
    objects, node = access.objects, job.briefing.node
    try:
        with services.builder.workspace(source, plan, cancelled) as workspace:
            delivery = agent.carry_out(services.settings, job, plan, workspace, cancelled)
            if delivery.outcome != "finished":
                return delivery
            tree, ignored = confine(objects, job.base, workspace.snapshot())
    except Unbuildable as unbuildable:
        services.repair(access.mirror, unbuildable.result.reason)
        return Delivery("unavailable", summary=unbuildable.result.reason)
    delivery = replace(delivery, ignored=tuple(ignored))
    changed = objects.changed(job.base, tree)
    if not changed:
        return delivery
    added = (_added(objects, job.base, tree, path) for path in changed)
    if any(leaks(services.settings, text) for text in added):
        return replace(
            delivery, outcome="failed", summary="Its change holds a secret of the bot's."
        )
    message = compose(
        f"attempt at {node}", "Made by the bot's agent; not on any branch.", node=node
    )
    commit = objects.new_commit(tree, [job.base], message)
    try:
        update = Update(refs.saved(request.target.number, commit), commit, None)
        access.mirror.push(request.location.url, [update])
    except (Moved, PushRefused, TryLater) as error:
        return replace(delivery, outcome="unavailable", summary=f"Its work was not saved: {error}")
    return replace(delivery, commit=commit)


def _added(objects: Objects, old: Sha, new: Sha, path: str) -> str:
    """A file's name and the lines that it did not have before."""
    before, after = (set((objects.read(tree, path) or b"").split(b"\n")) for tree in (old, new))
    return b"\n".join(after - before).decode(errors="replace") + f"\n{path}"
