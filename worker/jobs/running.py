"""Running the jobs that wait."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import redis
import structlog

from mikado.agent import Advice, Assignment, Consultation, Delivery
from mikado.builds import BuildResult, Plan
from mikado.commit_messages import compose
from mikado.gates.leaves import confine
from mikado.gates.snapshot import Build
from mikado.history import Sha
from worker.agent import run as agent
from worker.builds import disk
from worker.builds.builder import Cancelled, Source, Unbuildable
from worker.faults import Denied, TryLater, is_disk_full
from worker.git import refs
from worker.git.mirror import Moved, PushRefused, Update
from worker.git.objects import Objects
from worker.hints import Hint
from worker.jobs import queue, results
from worker.jobs.queue import Ticket
from worker.jobs.results import Outcome
from worker.reconcile import dispatch
from worker.runtime import retries
from worker.services import Access, Services
from worker.settings import Settings
from worker.storage.store import DAY
from worker.verifiers import setups

log = structlog.get_logger()


def run_jobs(services: Services) -> None:
    """Keep one slot busy until no job waits."""
    while not services.stopping.is_set():
        with queue.next_turn(services) as ticket:
            if ticket is None:
                return
            dispatch.name_in_logs(services.store, ticket.target)
            try:
                delay = _run(services, ticket)
            except Cancelled:
                if not queue.is_abandoned(services.store, ticket):
                    log.info("job put back", job=type(ticket.job).__name__)
                    continue
                log.info("job cancelled", job=type(ticket.job).__name__)
                delay = None
            queue.end(services, ticket, delay)
    services.queues.call_a_worker()


def _run(services: Services, ticket: Ticket) -> float | None:
    """Run the job and keep its result. If there is none, the seconds until the next try."""
    store, watch = services.store, queue.Watch(services, ticket)
    if results.is_kept(store, ticket.key) or queue.is_abandoned(store, ticket):
        return None
    try:
        outcome = _outcome(services, ticket, watch.is_cancelled)
    except (Cancelled, redis.RedisError):
        raise
    except (TryLater, Denied) as error:
        return retries.record(services, ticket.key, error).delay
    except Exception as error:  # whoever waits must hear of it, whatever it is
        log.exception("job failed")
        services.metrics.failure("job")
        outcome = _failure(ticket, error)
    is_unbuilt = isinstance(outcome, BuildResult) and outcome.outcome == "unavailable"
    if is_unbuilt and store.add(f"unbuilt:{ticket.key}", "", DAY):
        return 1  # a second try, before anyone is troubled with what may have been a moment's fault
    if isinstance(outcome, BuildResult) and outcome.inconclusive and not is_unbuilt:
        seconds = results.keep_inconclusive(store, ticket.key, ticket.target, outcome)
        if seconds < services.settings.sweep_seconds:
            services.queues.send(Hint(ticket.target), seconds + 0.1)
        return None
    results.keep(store, ticket.key, outcome, services.settings.sweep_seconds)
    return None


def _failure(ticket: Ticket, error: Exception) -> Outcome:
    full = is_disk_full(error)
    reason = "The worker's disk is full." if full else "The worker failed; its log says why."
    match ticket.job:
        case Build():
            return BuildResult("unavailable", reason)
        case Assignment():
            return Delivery("unavailable", summary=reason)
        case Consultation():
            return Advice(failure=reason)


def _outcome(services: Services, ticket: Ticket, cancelled: Callable[[], bool]) -> Outcome:
    job, plan, repository = ticket.job, ticket.plan, ticket.target.repository
    if isinstance(job, Consultation):
        return agent.consult(services.settings, job, cancelled)
    commit = job.commit if isinstance(job, Build) else job.base
    with _undisturbed(services.settings), services.access(repository) as access:
        if not access.mirror.git_dir.is_dir() or access.objects.resolve(commit) is None:
            access.mirror.fetch(ticket.location)
        if plan is None or access.objects.resolve(commit) is None:
            raise TryLater(f"{commit} is no longer on the branch")
        source = Source(repository.id, access.mirror.git_dir, commit)
        if isinstance(job, Assignment):
            return _delivery(services, access, ticket, job, source, plan, cancelled)
        # The first build after a `retry` distrusts what setup made, too.
        retry = f"set-up-again:{repository.id}:{job.retried_by}"
        fresh = bool(job.retried_by) and services.store.get(retry) is None
        result = services.builder.build(source, plan, cancelled, fresh=fresh)
        if setups.has_failed(result, plan):
            control = job.control and access.objects.resolve(job.control)
            result = setups.try_again(services.builder, source, control, plan, cancelled)
        if result.outcome == "unavailable":
            services.mend(access.mirror, result.reason)
        elif fresh:
            services.store.set(retry, "", 30 * DAY)
    log.info("built", commit=commit, outcome=result.outcome, seconds=round(result.seconds, 2))
    services.metrics.built("setup" if result.broke_setup else result.outcome, result.seconds)
    return result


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
    ticket: Ticket,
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
        services.mend(access.mirror, unbuildable.result.reason)
        return Delivery("unavailable", summary=unbuildable.result.reason)
    delivery = replace(delivery, ignored=tuple(ignored))
    changed = objects.changed(job.base, tree)
    if not changed:
        return delivery
    added = (_added(objects, job.base, tree, path) for path in changed)
    if any(agent.leaks(services.settings, text) for text in added):
        return replace(
            delivery, outcome="failed", summary="Its change holds a secret of the bot's."
        )
    message = compose(
        f"attempt at {node}", "Made by the bot's agent; not on any branch.", node=node
    )
    commit = objects.new_commit(tree, [job.base], message)
    try:
        update = Update(refs.saved(ticket.target.number, commit), commit, None)
        access.mirror.push(ticket.location.url, [update])
    except (Moved, PushRefused, TryLater) as error:
        return replace(delivery, outcome="unavailable", summary=f"Its work was not saved: {error}")
    return replace(delivery, commit=commit)


def _added(objects: Objects, old: Sha, new: Sha, path: str) -> str:
    """A file's name and the lines that it did not have before."""
    before, after = (set((objects.read(tree, path) or b"").split(b"\n")) for tree in (old, new))
    return b"\n".join(after - before).decode(errors="replace") + f"\n{path}"
