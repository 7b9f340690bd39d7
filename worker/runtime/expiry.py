"""Deleting the refs of pull requests that were closed without a merge, some time ago."""

import time
from collections.abc import Collection

import structlog

from mikado.history import Sha
from worker.faults import Denied
from worker.git import records, refs
from worker.git.mirror import Moved, PushRefused
from worker.github.client import Client
from worker.reconcile.conversation import seconds
from worker.services import Access, Services
from worker.storage.store import DAY

log = structlog.get_logger()

AT_ONCE = 10  # threads that one sweep asks about


def expire_refs(services: Services, access: Access, open_pulls: Collection[int]) -> None:
    store, client = services.store, access.client
    repository = client.repository.id
    if store.get(f"expired:{repository}") is not None:
        return
    listed = client.installation.polled(
        f"{client.root}/git/matching-refs/mikado/",
        lambda page: [[found["ref"], found["object"]["sha"]] for found in page],
    )
    threads = refs.by_number(dict(listed))
    kept = store.table(f"kept:{repository}")
    due = [n for n in threads if n not in open_pulls and float(kept.get(str(n), 0)) < time.time()]
    for number in due[:AT_ONCE]:
        until = _kept_until(client, number, services.settings.keep_closed_days * DAY)
        if until < time.time() and not _delete(services, access, number, threads[number]):
            until = time.time() + DAY
        store.put(f"kept:{repository}", str(number), str(until), 30 * DAY)
    if len(due) <= AT_ONCE:
        store.set(f"expired:{repository}", "", 30 * services.settings.sweep_seconds)


def _kept_until(client: Client, number: int, seconds_kept: float) -> float:
    try:
        pull = client.pull(number)
    except Denied as denied:
        if denied.status != 404:
            raise
        return float("inf")  # an issue, which has no attempts
    if pull["merged_at"]:
        return float("inf")
    return (seconds(pull["closed_at"]) if pull["closed_at"] else time.time() + DAY) + seconds_kept


def _delete(services: Services, access: Access, number: int, found: dict[str, Sha]) -> bool:
    """Not if another thread's state names one of its saved commits."""
    url = access.client.details()["clone_url"]
    saved = [sha.encode() for ref, sha in found.items() if ref != refs.state(number)]
    states = access.mirror.fetch_states(url) if saved else {}
    for other, commit in states.items():
        text = access.objects.read(commit, records.FILE) if access.objects.resolve(commit) else None
        if other != number and any(sha in (text or b"") for sha in saved):
            return False
    services.pacing.before_push(access.client.repository)
    try:
        access.mirror.delete(url, found)
    except (Moved, PushRefused) as error:
        log.warning("refs not deleted", pull=number, reason=str(error))
        return False
    log.info("refs expired", pull=number, refs=sorted(found))
    return True
