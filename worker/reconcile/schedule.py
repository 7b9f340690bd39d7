"""Which threads need a look, and how the others were left. A sweep rebuilds all of it."""

import json
from dataclasses import astuple, dataclass

from worker.hints import Repository, Target
from worker.services import Services
from worker.storage.store import DAY, Store

_KEPT = 30 * DAY


@dataclass(frozen=True)
class Seen:
    """A thread as the last look that ran to its end found it."""

    fingerprint: str
    newest_comment: int
    at: float  # when the look began


def note(store: Store, target: Target, how: Seen) -> None:
    store.set(f"seen:{target.key}", json.dumps(astuple(how)), _KEPT)


def seen(store: Store, target: Target) -> Seen | None:
    text = store.get(f"seen:{target.key}")
    return Seen(*json.loads(text)) if text else None


def mark_due(store: Store, target: Target, *, after_jobs: bool = False) -> None:
    """Until the thread is settled, each sweep asks for a look: at once, or once its jobs end."""
    entry = json.dumps([target.is_issue, after_jobs])
    store.put(f"due:{target.repository.id}", str(target.number), entry, _KEPT)


def settle(store: Store, target: Target) -> None:
    store.remove(f"due:{target.repository.id}", str(target.number))


def forget(store: Store, target: Target) -> None:
    """It is out of reach. If a sweep lists it again, it is looked at as a new one is."""
    store.delete(f"seen:{target.key}")
    settle(store, target)


def due(store: Store, repository: Repository) -> dict[Target, bool]:
    """The threads that are not settled, each with whether it waits only for its jobs."""
    found = {}
    for number, entry in store.table(f"due:{repository.id}").items():
        is_issue, after_jobs = json.loads(entry)
        found[Target(repository, int(number), is_issue)] = after_jobs
    return found


def flag(store: Store, target: Target) -> None:
    """Ask for a look that begins after now. Any number of flags are one."""
    store.set(f"flagged:{target.key}", "", DAY)
    mark_due(store, target)


def is_flagged(store: Store, target: Target) -> bool:
    return store.get(f"flagged:{target.key}") is not None


def take_flag(store: Store, target: Target) -> bool:
    return store.delete(f"flagged:{target.key}")


def ask(services: Services, target: Target, delay: float | None = None) -> None:
    flag(services.store, target)
    services.queues.remind(target, delay)
