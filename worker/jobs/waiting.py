"""Jobs wait in a line per repository, and the repositories take turns.

Celery's queue holds at most one ticket for each repository, so one that has fifty builds waiting
delays another by one build, not by fifty.
"""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import redis
from pydantic import TypeAdapter

from mikado.agent import Assignment, Consultation
from mikado.builds import Plan
from mikado.gates.snapshot import Build
from worker.git.mirror import Location
from worker.hints import Hint, Target
from worker.services import Services
from worker.store import DAY, Store

_HINT = TypeAdapter(Hint)


@dataclass(frozen=True)
class Ticket:
    key: str
    job: Build | Assignment | Consultation
    target: Target
    location: Location
    plan: Plan | None
    since: float = field(default_factory=time.time)


_TICKET = TypeAdapter(Ticket)


def want(store: Store, target: Target, keys: Sequence[str]) -> None:
    """Say which jobs the target waits for. One that nobody waits for is cancelled."""
    store.set(f"wanted:{target.key}", json.dumps(list(keys)), DAY)


def is_under_way(store: Store, repository: int, key: str) -> bool:
    return bool(store.get(f"running:{key}")) or key in store.table(f"line:{repository}")


def request(services: Services, ticket: Ticket) -> None:
    store, repository = services.store, ticket.target.repository.id
    hint = _HINT.dump_json(Hint(ticket.target)).decode()
    store.put(f"waiters:{ticket.key}", ticket.target.key, hint, DAY)
    if not is_under_way(store, repository, ticket.key):
        store.put(f"line:{repository}", ticket.key, _TICKET.dump_json(ticket).decode(), DAY)
        store.put("lines", str(repository), "", DAY)
    call_a_worker(services, repository)


def call_a_worker(services: Services, repository: int) -> None:
    store, seconds = services.store, services.settings.sweep_seconds
    if store.table(f"line:{repository}") and store.add(f"called:{repository}", "", seconds):
        services.queues.run_job(repository)


def line(store: Store, repository: int) -> list[Ticket]:
    """The repository's waiting jobs, oldest first, for a worker that has answered its call."""
    store.delete(f"called:{repository}")
    tickets = map(_TICKET.validate_json, store.table(f"line:{repository}").values())
    return sorted(tickets, key=lambda ticket: ticket.since)


def leave_line(store: Store, ticket: Ticket) -> None:
    store.remove(f"line:{ticket.target.repository.id}", ticket.key)


def depth(store: Store) -> int:
    return sum(len(store.table(f"line:{repository}")) for repository in store.table("lines"))


def is_abandoned(store: Store, ticket: Ticket) -> bool:
    """Whether everyone who waited has moved on. If the store cannot say, they have not."""
    with suppress(redis.RedisError):
        targets = {ticket.target.key, *store.table(f"waiters:{ticket.key}")}
        wanted = (store.get(f"wanted:{target}") for target in targets)
        return all(keys is not None and ticket.key not in keys for keys in wanted)
    return False


def wake(services: Services, ticket: Ticket) -> None:
    """Have everyone look who still waits for the job."""
    store = services.store
    waiters = map(_HINT.validate_json, store.table(f"waiters:{ticket.key}").values())
    for target in {ticket.target, *(hint.target for hint in waiters)}:
        store.remove(f"waiters:{ticket.key}", target.key)
        if ticket.key in (store.get(f"wanted:{target.key}") or ticket.key):
            services.queues.send(Hint(target))
