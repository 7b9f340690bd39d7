"""Running the next job of a repository."""

from collections.abc import Callable
from dataclasses import replace

import structlog
from git import GitCommandError

from mikado.agent import Assignment, Consultation, Delivery
from mikado.builds import BuildResult, Plan
from mikado.commit_messages import compose
from mikado.gates.leaves import confine
from mikado.gates.snapshot import Build
from mikado.history import Sha
from worker.agent import run as agent
from worker.builds.builder import Cancelled, Source, Unbuildable
from worker.faults import Denied, TryLater
from worker.git import refs
from worker.git.mirror import Moved, PushRefused, Update
from worker.git.objects import Objects
from worker.jobs import results, waiting
from worker.jobs.results import Outcome
from worker.jobs.waiting import Ticket
from worker.services import Access, Services
from worker.store import Lease

log = structlog.get_logger()


def run_next(services: Services, repository: int) -> None:
    store = services.store
    for ticket in waiting.line(store, repository):
        with Lease(store, f"running:{ticket.key}", services.settings.lease_seconds).held() as ours:
            if not ours:
                continue
            waiting.leave_line(store, ticket)
            waiting.call_a_worker(services, repository)
            ended = results.is_kept(store, ticket.key) or _run(services, ticket)
        if ended:
            waiting.wake(services, ticket)
        services.builder.evict()
        return


def _run(services: Services, ticket: Ticket) -> bool:
    """Run the job and keep its result. False if it should wait for the next sweep."""
    target, job = ticket.target, ticket.job
    structlog.contextvars.bind_contextvars(repository=target.repository.name, pull=target.number)

    def cancelled() -> bool:
        return services.stopping.is_set() or waiting.is_abandoned(services.store, ticket)

    try:
        if cancelled():
            return True
        outcome = _outcome(services, ticket, cancelled)
    except Cancelled:
        log.info("job cancelled", job=type(job).__name__)
        return True
    except (TryLater, Denied) as error:
        log.warning("job put off", reason=str(error))
        services.metrics.failure("github")
        return False
    except Exception as error:  # whoever waits must hear of it, whatever it is
        log.exception("job failed")
        services.metrics.failure("job")
        if isinstance(job, Consultation):
            return False
        full = isinstance(error, OSError | GitCommandError) and "No space left" in str(error)
        reason = "The worker's disk is full." if full else "The worker failed; its log says why."
        failed = BuildResult("unavailable", reason), Delivery("unavailable", summary=reason)
        outcome = failed[isinstance(job, Assignment)]
    results.keep(services.store, ticket.key, outcome, services.settings.sweep_seconds)
    return True


def _outcome(services: Services, ticket: Ticket, cancelled: Callable[[], bool]) -> Outcome:
    job, plan = ticket.job, ticket.plan
    if isinstance(job, Consultation):
        return agent.consult(services.settings, job, cancelled)
    commit = job.commit if isinstance(job, Build) else job.base
    with services.access(ticket.target.repository) as access:
        if not access.mirror.git_dir.is_dir() or access.objects.resolve(commit) is None:
            access.mirror.fetch(ticket.location)
        if plan is None or access.objects.resolve(commit) is None:
            raise TryLater(f"{commit} is no longer on the branch")
        source = Source(ticket.target.repository.id, access.mirror.git_dir, commit)
        if isinstance(job, Assignment):
            return _delivery(services, access, ticket, job, source, plan, cancelled)
        result = services.builder.build(source, plan, cancelled)
    log.info("built", commit=commit, outcome=result.outcome, seconds=round(result.seconds, 2))
    services.metrics.built(result.outcome, result.seconds)
    return result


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
