"""One reconciliation at a time per thread, for as long as hints come, and again after a failure."""

import time
from dataclasses import replace

from structlog.contextvars import bind_contextvars

from worker.faults import Denied
from worker.hints import Hint, SuiteRerun, Target
from worker.jobs import queue
from worker.reconcile import checks, failures, schedule
from worker.reconcile.pull_request import Reconciliation
from worker.services import Services
from worker.storage.locks import Lock
from worker.storage.store import Store
from worker.storage.values import Seen

_GONE = (404, 410, 422)  # the thread or the repository is deleted, or no longer ours


def on_hint(services: Services, hint: Hint) -> None:
    target = hint.target
    bind_contextvars(repository=target.repository.name, pull=target.number, delivery=hint.delivery)
    if _is_news(services.store, hint):
        if hint.delivery:
            services.store.webhook(target).set(hint.delivery)
        schedule.flag(services.store, target)
        _while_flagged(services, hint)


def on_flag(services: Services, target: Target) -> None:
    """Unlike a hint, this costs nothing if a reconciliation has begun since the flag was set."""
    name_in_logs(services.store, target)
    _while_flagged(services, Hint(target))


def on_suite_rerun(services: Services, suite: SuiteRerun) -> None:
    with services.access(suite.repository) as access:
        runs = access.client.check_runs(suite.head)
    for number in sorted(set(filter(None, map(checks.number_of, runs)))):
        target, names = Target(suite.repository, number), (checks.GRAPH, checks.BUILD)
        services.queues.send(Hint(target, suite.delivery, rerun=names, rerun_by=suite.by))


def name_in_logs(store: Store, target: Target) -> None:
    """Work that no webhook began is logged under the thread's latest delivery."""
    delivery = store.webhook(target).get() or ""
    bind_contextvars(repository=target.repository.name, pull=target.number, delivery=delivery)


def _is_news(store: Store, hint: Hint) -> bool:
    """Note what only the webhook tells, and spare the reconciliations that can find nothing."""
    target = hint.target
    if key := hint.edited or hint.answer_deleted:
        store.closed_commands(target).put(key, True)
    if hint.commenter:
        store.commanded(target).set()
    if hint.digest:
        store.unedited(target).put(str(hint.comment), hint.digest)
    if checks.BUILD in hint.rerun:
        store.rebuild(target).set((f"rerun-{hint.delivery}", hint.rerun_by))
    if checks.GRAPH in hint.rerun:
        store.graph_rerun(target).set(hint.delivery)
    if hint.edited or (hint.commenter and store.muted(target.repository, hint.commenter).is_set()):
        return False
    # Whoever made the bot's push has seen to its checks, or has left the thread due.
    own = hint.pushed
    return not (
        own
        and (store.pushed(target, own).delete() or store.opening(target.repository, own).delete())
    )


def _while_flagged(services: Services, hint: Hint) -> None:
    """Nobody waits for the lock: its holder sees the flag after letting go."""
    store, target, lease = services.store, hint.target, services.settings.lease_seconds
    lock, flag = store.reconciling(target), store.flagged(target)
    while flag.is_set():
        with lock.held(lease) as ours:
            if not ours:
                if store.awaiting_lock(target).set(lease * 0.9, if_new=True):  # it may be dead
                    services.queues.send(target, lease)
                return
            if not flag.delete():
                continue
            delay = _reconcile(services, hint, lock)
        if delay is not None:
            _retry(services, target, delay)
            return
        hint = Hint(target, hint.delivery)


def _reconcile(services: Services, hint: Hint, lock: Lock) -> float | None:
    """If it fails, the seconds until another try is worth it."""
    store, target, run, began = services.store, hint.target, None, time.time()
    schedule.mark_due(store, target)
    try:
        with services.access(target.repository) as access:
            run = Reconciliation(services, access, hint, lock)
            is_settled = run.run()
    except Exception as error:
        if run is None and isinstance(error, Denied) and error.status in _GONE:
            moved = _follow(services, target)
            return _reconcile(services, replace(hint, target=moved), lock) if moved else None
        reached = (run.answering, run.loaded.conversation.newest_comment) if run else (None, 0)
        return failures.handle(services, target, error, *reached)
    store.failures(target).delete()
    loaded = run.loaded
    store.seen(target).set(
        Seen(loaded.listing.fingerprint, loaded.conversation.newest_comment, began)
    )
    if is_settled:
        schedule.settle(store, target)
    else:
        schedule.mark_due(store, target, after_jobs=queue.is_waiting(store, target))
    return None


def _follow(services: Services, target: Target) -> Target | None:
    """A transfer or a new installation of the App outdates every hint and job that is under way."""
    repository = target.repository
    found = services.app.installation_of(repository)
    if found is None:
        return None  # it stays due, for the first sweep after the App is let in again
    installation, owner = found
    if installation == repository.installation or not services.serves(owner):
        services.store.seen(target).delete()  # if a sweep lists it again, it counts as new
        services.store.followed(repository).remove(str(target.number))
        schedule.settle(services.store, target)
        return None
    return replace(target, repository=replace(repository, installation=installation))


def _retry(services: Services, target: Target, delay: float) -> None:
    """One retry in waiting is enough, however many hints fail meanwhile, unless it comes later."""
    planned, at = services.store.retry_at(target), time.time() + delay
    schedule.flag(services.store, target)
    if delay < services.settings.sweep_seconds and at < (planned.get() or float("inf")):
        planned.set(at, delay * 0.9)
        services.queues.send(target, delay)
