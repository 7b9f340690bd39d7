"""Which threads need reconciling. A sweep rebuilds all of it."""

from worker.hints import Repository, Target
from worker.services import Services
from worker.storage.store import Store


def mark_due(store: Store, target: Target, *, after_jobs: bool = False) -> None:
    """Until the thread is settled, each sweep reconciles it: at once, or once its jobs end."""
    store.due(target.repository).put(str(target.number), (target.is_issue, after_jobs))


def settle(store: Store, target: Target) -> None:
    store.due(target.repository).remove(str(target.number))


def due(store: Store, repository: Repository) -> dict[Target, bool]:
    """The threads that are not settled, each with whether it waits only for its jobs."""
    entries = store.due(repository).all().items()
    return {Target(repository, int(number), issue): waits for number, (issue, waits) in entries}


def flag(store: Store, target: Target) -> None:
    """Any number of flags are one."""
    store.flagged(target).set()
    mark_due(store, target)


def ask(services: Services, target: Target, delay: float | None = None) -> None:
    flag(services.store, target)
    services.queues.send(target, delay)
