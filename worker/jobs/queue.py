"""The queue of jobs, in which repositories take turns.

A job keeps its place while it runs, so when its worker dies it is simply waiting again.
"""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import redis

from mikado.model.jobs import Build
from worker.hints import Target
from worker.reconcile import schedule
from worker.runtime.queues import BUILDS
from worker.services import Services
from worker.storage.store import Store
from worker.storage.values import JobRequest, QueuedJob


def submit(services: Services, request: JobRequest) -> None:
    store, key, target = services.store, request.key, request.target
    store.waiters(key).put(target.key, target)
    if not store.jobs().get(key):
        store.job(key).set(request)
        is_extra = key in (store.wanted(target).get() or [])[1:]
        store.jobs().put(key, QueuedJob(target.repository.id, time.time(), is_extra=is_extra))
        services.queues.call_a_worker()


def is_waiting(store: Store, target: Target) -> bool:
    """Whether the target has jobs, and none of them has ended or been lost."""
    keys = store.wanted(target).get() or []
    return bool(keys) and all(map(store.jobs().get, keys))


def building_for(store: Store, keys: Iterable[str]) -> float | None:
    """Seconds since the oldest build among those jobs was asked for."""
    found = ((store.jobs().get(key), store.job(key).get()) for key in keys)
    times = [one.since for one, asked in found if one and asked and isinstance(asked.job, Build)]
    return max(0.0, time.time() - min(times)) if times else None


def _queued(store: Store) -> dict[str, QueuedJob]:
    """Only those that a living worker runs count as started."""
    return {
        key: job if job.started and store.running(key).is_set() else job._replace(started=None)
        for key, job in store.jobs().all().items()
    }


def depth(store: Store) -> int:
    return sum(job.started is None for job in _queued(store).values())


def call_for_forgotten(services: Services) -> None:
    """A dead worker leaves jobs that no call is left for."""
    if waiting := depth(services.store):
        for _ in range(min(waiting, services.settings.build_slots) - services.queues.depth(BUILDS)):
            services.queues.call_a_worker()


def _in_turn(store: Store) -> list[tuple[str, QueuedJob]]:
    """First the repository that holds the fewest slots, then the one served longest ago."""
    jobs, served = _queued(store), store.served().all()
    held = Counter(job.repository for job in jobs.values() if job.started)

    def rank(entry: tuple[str, QueuedJob]) -> tuple[int, float, bool, float]:
        job = entry[1]
        return held[job.repository], served.get(str(job.repository), 0), job.is_extra, job.since

    return sorted(((key, job) for key, job in jobs.items() if not job.started), key=rank)


@contextmanager
def take_next(services: Services) -> Iterator[JobRequest | None]:
    """Hold the next job, if any waits. Unless it is then ended, it keeps its place."""
    store = services.store
    for key, job in _in_turn(store):
        with store.running(key).held(services.settings.lease_seconds) as ours:
            if ours and store.job(key).get() is None:
                store.jobs().remove(key)  # a sweep has its target ask again, unless it just has
            if ours and (request := store.job(key).get()):
                store.jobs().put(key, job._replace(started=time.time()))
                store.served().put(str(job.repository), time.time())
                yield request
                return
    yield None


def _waiters(store: Store, request: JobRequest) -> Iterator[Target]:
    """Those who still want it. If the store has forgotten, they do."""
    for target in {request.target, *store.waiters(request.key).all().values()}:
        if (keys := store.wanted(target).get()) is None or request.key in keys:
            yield target


def is_abandoned(store: Store, request: JobRequest) -> bool:
    return not any(_waiters(store, request))


def end(services: Services, request: JobRequest, delay: float | None) -> None:
    services.store.job(request.key).delete()
    services.store.jobs().remove(request.key)
    for target in _waiters(services.store, request):
        schedule.ask(services, target, delay)


class Cancellation:
    """Tells a running job when to stop."""

    def __init__(self, services: Services, request: JobRequest) -> None:
        self._services, self._request = services, request
        # A short job is not worth interrupting.
        self._next_check = time.monotonic() + services.settings.lease_seconds
        self._is_preempted = False

    def is_due(self) -> bool:
        if self._is_preempted or self._services.stopping.is_set():
            return True
        with suppress(redis.RedisError):  # if the store cannot say, the job goes on
            if time.monotonic() > self._next_check:
                self._next_check = time.monotonic() + 1
                self._is_preempted = self._frees_its_slot()
            return self._is_preempted or is_abandoned(self._services.store, self._request)
        return False

    def _frees_its_slot(self) -> bool:
        """A repository with several slots yields its newest to one that has waited with none."""
        store, lease = self._services.store, self._services.settings.lease_seconds
        jobs, ours = _queued(store), self._request.target.repository.id
        own = [(j.started, key) for key, j in jobs.items() if j.started and j.repository == ours]
        if len(own) < 2 or max(own)[1] != self._request.key:
            return False
        overdue = {job.repository for job in jobs.values() if time.time() - job.since > lease}
        overdue -= {job.repository for job in jobs.values() if job.started}
        return any(store.slot_freed(other).set(lease, if_new=True) for other in overdue)
