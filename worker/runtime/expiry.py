"""Deleting the refs of pull requests that were closed without a merge, some time ago."""

import sys
import time
from collections.abc import Collection

import structlog

from mikado.history import Sha
from worker.faults import unless_denied
from worker.git import refs
from worker.git.pushes import Moved, PushRefused
from worker.github.client import Client
from worker.reconcile.conversation import seconds
from worker.services import Access, Services
from worker.storage import records, shared_states
from worker.storage.store import DAY

log = structlog.get_logger()

AT_ONCE = 10  # threads that one sweep asks about


def expire_refs(services: Services, access: Access, open_pulls: Collection[int]) -> None:
    store, client = services.store, access.client
    kept_until, expired = store.kept_until(client.repository), store.expired(client.repository)
    if expired.is_set():
        return
    threads = refs.by_number(client.refs("mikado/"))
    kept = kept_until.all()
    due = [n for n in threads if n not in open_pulls and kept.get(str(n), 0) < time.time()]
    for number in due[:AT_ONCE]:
        until = _kept_until(client, number, services.settings.keep_closed_days * DAY)
        if until < time.time() and not _delete(services, access, number, threads[number]):
            until = time.time() + DAY
        kept_until.put(str(number), until)
    if len(due) <= AT_ONCE:
        expired.set(30 * services.settings.sweep_seconds)


def _kept_until(client: Client, number: int, seconds_kept: float) -> float:
    with unless_denied(404):  # an issue, which has no attempts
        if not (pull := client.pull(number))["merged_at"]:
            closed = seconds(pull["closed_at"]) if pull["closed_at"] else time.time() + DAY
            return closed + seconds_kept
    return sys.float_info.max


def _delete(services: Services, access: Access, number: int, found: dict[str, Sha]) -> bool:
    """Not if another thread's state, or an unfinished refactoring's, names a saved commit."""
    url = access.client.details()["clone_url"]
    saved = [sha for ref, sha in found.items() if ref != refs.state(number)]
    states = access.mirror.fetch_states(url) if saved else {}
    for other, commit in states.items():
        if other != number and records.names_any(access.objects, commit, saved):
            return False
    for key, commit in access.mirror.fetch_shared(url).items() if saved else ():
        shared = shared_states.read(access.objects, key, commit)
        attempts = shared.refactoring.saved.values() if shared and shared.is_live else ()
        if any(attempt.thread == number for attempt in attempts):
            return False
    services.pacing.before_push(access.client.repository)
    try:
        access.mirror.delete(url, found)
    except (Moved, PushRefused) as error:
        log.warning("refs not deleted", pull=number, reason=str(error))
        return False
    log.info("refs expired", pull=number, refs=sorted(found))
    return True
