"""One look at a time per thread, for as long as hints keep coming, and again after a failure."""

import time
from dataclasses import replace

from structlog.contextvars import bind_contextvars

from worker.faults import Denied
from worker.hints import Hint, MergeGroup, SuiteRerun, Target
from worker.jobs import queue
from worker.reconcile import checks, commands, schedule
from worker.reconcile.pull_request import Look
from worker.runtime import retries
from worker.services import Services
from worker.storage.store import DAY, Lease, Store

_GONE = (404, 410, 422)  # the thread or the repository is deleted, or no longer ours


def hear(services: Services, hint: Hint) -> None:
    if _is_worth_a_look(services.store, hint):
        if hint.delivery:
            services.store.set(f"delivery:{hint.target.key}", hint.delivery, DAY)
        schedule.flag(services.store, hint.target)
        attend(services, hint)


def rerun_suite(services: Services, suite: SuiteRerun) -> None:
    with services.access(suite.repository) as access:
        runs = access.client.check_runs(suite.head)
    for number in sorted(set(filter(None, map(checks.number_of, runs)))):
        target, names = Target(suite.repository, number), (checks.GRAPH, checks.BUILD)
        services.queues.send(Hint(target, suite.delivery, rerun=names, rerun_by=suite.by))


def name_in_logs(store: Store, target: Target) -> None:
    """Work that no webhook began is logged under the thread's latest delivery."""
    delivery = store.get(f"delivery:{target.key}") or ""
    bind_contextvars(repository=target.repository.name, pull=target.number, delivery=delivery)


def _is_worth_a_look(store: Store, hint: Hint) -> bool:
    """Note what only the webhook tells, and spare the looks that can find nothing."""
    target = hint.target
    if hint.edited:
        commands.ignore(store, target, hint.edited)
        return False
    if hint.answer_deleted:
        commands.ignore(store, target, hint.answer_deleted)
    if hint.digest:
        commands.vouch(store, target, str(hint.comment), hint.digest)
    for name in hint.rerun:
        if name == checks.BUILD:
            commands.ask_for_rebuild(store, target, f"rerun-{hint.delivery}", hint.rerun_by)
        else:
            checks.ask_again(store, target.repository.id, target.number, name, hint.delivery)
    if hint.commenter and commands.is_muted(store, target, hint.commenter):
        return False
    # The look that made a push has seen to its checks, or has left the thread due.
    return not (hint.pushed and store.delete(f"pushed:{target.key}:{hint.pushed}"))


def attend(services: Services, hint: Hint) -> None:
    """Nobody waits for the lock: its holder sees the flag after letting go."""
    store, target, seconds = services.store, hint.target, services.settings.lease_seconds
    lease = Lease(store, f"looking:{target.key}", seconds)
    while schedule.is_flagged(store, target):
        with lease.held() as ours:
            if not ours:
                if store.add(f"outliving:{target.key}", "", seconds * 0.9):  # in case it is dead
                    services.queues.remind(target, seconds)
                return
            if not schedule.take_flag(store, target):
                continue
            delay = _look(services, hint, lease)
        if delay is not None:
            _put_off(services, target, delay)
            return
        hint = Hint(target, hint.delivery)


def _look(services: Services, hint: Hint, lease: Lease) -> float | None:
    """If the look failed, the seconds until another is worth trying."""
    store, target, look, began = services.store, hint.target, None, time.time()
    schedule.mark_due(store, target)
    try:
        with services.access(target.repository) as access:
            look = Look(services, access, hint, lease)
            is_settled = look.run()
    except Exception as error:
        if look is None and isinstance(error, Denied) and error.status in _GONE:
            moved = _follow(services, target)
            return _look(services, replace(hint, target=moved), lease) if moved else None
        reached = (look.answering, look.conversation.newest_comment) if look else (None, 0)
        return retries.of_look(services, target, error, *reached)
    retries.forget(store, target.key)
    how = schedule.Seen(look.subject.fingerprint, look.conversation.newest_comment, began)
    schedule.note(store, target, how)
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
        schedule.forget(services.store, target)
        return None
    return replace(target, repository=replace(repository, installation=installation))


def _put_off(services: Services, target: Target, delay: float) -> None:
    """One retry in waiting is enough, however many hints fail meanwhile, unless it comes later."""
    store, key, at = services.store, f"retrying:{target.key}", time.time() + delay
    schedule.flag(store, target)
    if delay < services.settings.sweep_seconds and at < float(store.get(key) or "inf"):
        store.set(key, str(at), delay * 0.9)
        services.queues.remind(target, delay)


def attend_group(services: Services, group: MergeGroup) -> None:
    store, key, settings = services.store, f"{group.repository.id}:{group.head}", services.settings
    with Lease(store, f"looking:{key}", settings.lease_seconds).held() as ours:
        try:
            if ours and checks.check_group(services, group):
                store.set(f"grouped:{key}", "", commands.HORIZON)
            return
        except Exception as error:
            delay = retries.record(services, key, error).delay
    if delay < settings.sweep_seconds:
        services.queues.send(group, delay)


def is_group_checked(store: Store, group: MergeGroup) -> bool:
    return store.get(f"grouped:{group.repository.id}:{group.head}") is not None
