"""The line of jobs, in which repositories take turns.

A job keeps its place while it runs, so when its worker dies it is simply waiting again.
"""

import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import redis
from pydantic import TypeAdapter, ValidationError

from mikado.agent import Assignment, Consultation
from mikado.builds import Plan
from mikado.gates.snapshot import Build
from worker.git.mirror import Location
from worker.hints import Target
from worker.reconcile import schedule
from worker.runtime.queues import BUILDS
from worker.services import Services
from worker.storage.store import DAY, Lease, Store


@dataclass(frozen=True)
class Ticket:
    key: str
    job: Build | Assignment | Consultation
    target: Target
    location: Location
    plan: Plan | None


@dataclass(frozen=True)
class _Place:
    key: str
    repository: int
    since: float
    started: float | None  # None unless a living worker runs it


_TICKET, _TARGET = TypeAdapter(Ticket), TypeAdapter(Target)


# For looks


def want(store: Store, target: Target, keys: Sequence[str]) -> None:
    """Say which jobs the target waits for. One that nobody waits for is cancelled."""
    store.set(f"wanted:{target.key}", json.dumps(list(keys)), DAY)


def _wanted(store: Store, target: Target) -> list[str] | None:
    text = store.get(f"wanted:{target.key}")
    return json.loads(text) if text else None


def is_under_way(store: Store, repository: int, key: str) -> bool:
    return store.entry("line", f"{repository}:{key}") is not None


def is_waiting(store: Store, target: Target) -> bool:
    """Whether the target has jobs, and none of them has ended or been lost."""
    keys = _wanted(store, target) or []
    return bool(keys) and all(is_under_way(store, target.repository.id, key) for key in keys)


def building_for(store: Store, target: Target, keys: Sequence[str] | None = None) -> float | None:
    """Seconds since the oldest build among the keys was asked for: by default, those it wants."""
    keys = _wanted(store, target) or [] if keys is None else keys
    ages = []
    for key in keys:
        times, ticket = store.entry("line", f"{target.repository.id}:{key}"), _ticket(store, key)
        if times and ticket and isinstance(ticket.job, Build):
            ages.append(max(0.0, time.time() - json.loads(times)[0]))
    return max(ages, default=None)


def request(services: Services, ticket: Ticket) -> None:
    store, target = services.store, ticket.target
    store.put(f"waiters:{ticket.key}", target.key, _TARGET.dump_json(target).decode(), DAY)
    if not is_under_way(store, target.repository.id, ticket.key):
        store.set(f"ticket:{ticket.key}", _TICKET.dump_json(ticket).decode(), DAY)
        store.put("line", f"{target.repository.id}:{ticket.key}", json.dumps([time.time()]), DAY)
        services.queues.call_a_worker()


# The line


def _places(store: Store) -> list[_Place]:
    places = []
    for name, times in store.table("line").items():
        repository, _, key = name.partition(":")
        since, *started = json.loads(times)
        is_running = started and store.get(f"running:{key}")
        places.append(_Place(key, int(repository), since, started[0] if is_running else None))
    return places


def depth(store: Store) -> int:
    return sum(place.started is None for place in _places(store))


def call_for_forgotten(services: Services) -> None:
    """A dead worker leaves jobs that no call is left for."""
    if waiting := depth(services.store):
        for _ in range(min(waiting, services.settings.build_slots) - services.queues.depth(BUILDS)):
            services.queues.call_a_worker()


def _in_turn(store: Store) -> list[_Place]:
    """First the repository that holds the fewest slots, then the one served longest ago."""
    places, served = _places(store), store.table("served")
    held = Counter(place.repository for place in places if place.started)

    def rank(place: _Place) -> tuple[int, float, float]:
        return held[place.repository], float(served.get(str(place.repository), 0)), place.since

    return sorted((place for place in places if not place.started), key=rank)


def _ticket(store: Store, key: str) -> Ticket | None:
    with suppress(ValidationError):  # it is gone, or another release wrote it
        return _TICKET.validate_json(store.get(f"ticket:{key}") or "")
    return None


@contextmanager
def next_turn(services: Services) -> Iterator[Ticket | None]:
    """Hold the next job, if any waits. Unless it is then ended, it keeps its place."""
    store = services.store
    for place in _in_turn(store):
        name, now = f"{place.repository}:{place.key}", time.time()
        with Lease(store, f"running:{place.key}", services.settings.lease_seconds).held() as ours:
            if not ours:
                continue
            ticket = _ticket(store, place.key)
            if ticket is None:
                store.remove("line", name)  # a sweep has its target ask again
                ticket = _ticket(store, place.key)  # unless a look has just done so
            if ticket:
                store.put("line", name, json.dumps([place.since, now]), DAY)
                store.put("served", str(place.repository), str(now), DAY)
                yield ticket
                return
    yield None


def _waiters(store: Store, ticket: Ticket) -> set[Target]:
    listed = store.table(f"waiters:{ticket.key}").values()
    return {ticket.target, *map(_TARGET.validate_json, listed)}


def _still_wants(store: Store, target: Target, ticket: Ticket) -> bool:
    """If the store has forgotten, it does."""
    keys = _wanted(store, target)
    return keys is None or ticket.key in keys


def is_abandoned(store: Store, ticket: Ticket) -> bool:
    return not any(_still_wants(store, target, ticket) for target in _waiters(store, ticket))


def end(services: Services, ticket: Ticket, delay: float | None) -> None:
    """Leave the line, and have everyone look who still waits for the job."""
    store = services.store
    store.delete(f"ticket:{ticket.key}")
    store.remove("line", f"{ticket.target.repository.id}:{ticket.key}")
    for target in _waiters(store, ticket):
        if _still_wants(store, target, ticket):
            schedule.ask(services, target, delay)


class Watch:
    """Tells a running job when to stop."""

    def __init__(self, services: Services, ticket: Ticket) -> None:
        self._services, self._ticket = services, ticket
        # A short job is not worth interrupting.
        self._next_reckoning = time.monotonic() + services.settings.lease_seconds
        self._gave_way = False

    def is_cancelled(self) -> bool:
        if self._gave_way or self._services.stopping.is_set():
            return True
        with suppress(redis.RedisError):  # if the store cannot say, the job goes on
            if time.monotonic() > self._next_reckoning:
                self._next_reckoning = time.monotonic() + 1
                self._gave_way = self._gives_way()
            return self._gave_way or is_abandoned(self._services.store, self._ticket)
        return False

    def _gives_way(self) -> bool:
        """A repository with several slots yields its newest to one that has waited with none."""
        store, patience = self._services.store, self._services.settings.lease_seconds
        places, repository = _places(store), self._ticket.target.repository.id
        own = [(p.started, p.key) for p in places if p.started and p.repository == repository]
        if len(own) < 2 or max(own)[1] != self._ticket.key:
            return False
        busy = {place.repository for place in places if place.started}
        overdue = (
            p for p in places if p.repository not in busy and time.time() - p.since > patience
        )
        return any(store.add(f"way-made:{place.repository}", "", patience) for place in overdue)
