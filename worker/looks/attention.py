"""One look at a time per thread, for as long as hints keep coming, and again after a failure."""

import json
import random
from contextlib import suppress
from dataclasses import dataclass, replace

import redis
import structlog
from git import GitCommandError

from worker.faults import Denied, TryLater
from worker.git.mirror import Moved, PushRefused
from worker.hints import Hint, MergeGroup, Target
from worker.looks import checks, orders
from worker.looks.look import Look
from worker.services import Services
from worker.store import DAY, Lease, Store
from worker.wording import markers

log = structlog.get_logger()

PATIENCE = 4  # failures in a row before the pull request is told of them
GIVE_UP = 8  # and before only the sweep tries again


@dataclass(frozen=True)
class Settled:
    """How a thread looked when nothing was left to do."""

    fingerprint: str
    newest_comment: int = 0


def settle(store: Store, target: Target, how: Settled) -> None:
    store.set(f"settled:{target.key}", json.dumps([how.fingerprint, how.newest_comment]), 30 * DAY)
    store.remove(f"due:{target.repository.id}", str(target.number))


def settled(store: Store, target: Target) -> Settled | None:
    text = store.get(f"settled:{target.key}")
    return Settled(*json.loads(text)) if text else None


def mark_due(store: Store, target: Target) -> None:
    """Until a look settles the thread, each sweep asks for another."""
    kind = "issue" if target.is_issue else "pull"
    store.put(f"due:{target.repository.id}", str(target.number), kind, 30 * DAY)


def attend(services: Services, hint: Hint) -> None:
    store, target = services.store, hint.target
    if not _is_worth_a_look(store, hint):
        return
    lease = Lease(store, f"looking:{target.key}", services.settings.lease_seconds)
    # Whoever holds the lock sees this flag before letting go, so nobody waits for the lock.
    store.set(f"hinted:{target.key}", "", DAY)
    mark_due(store, target)
    while store.get(f"hinted:{target.key}") is not None and not services.stopping.is_set():
        with lease.held() as ours:
            if not ours:
                return
            store.delete(f"hinted:{target.key}")
            if not _look(services, hint, lease):
                return
        hint = Hint(target, hint.delivery)


def _is_worth_a_look(store: Store, hint: Hint) -> bool:
    """Note what only the webhook tells, and spare the looks that can find nothing."""
    target = hint.target
    if hint.edited_review:
        orders.ignore_review(store, target, markers.review_key(hint.edited_review))
        return False
    for name in hint.rerun:
        if name == checks.BUILD:
            orders.ask_for_rebuild(store, target, f"rerun-{hint.delivery}", hint.rerun_by)
        else:
            checks.ask_again(store, target.repository.id, target.number, name, hint.delivery)
    if hint.commenter and orders.is_muted(store, target, hint.commenter):
        return False
    # The look that made a push has seen to its checks, or has left the thread due.
    return not (hint.pushed and store.delete(f"pushed:{target.key}:{hint.pushed}"))


def _look(services: Services, hint: Hint, lease: Lease) -> bool:
    """False if it failed. Another look has then been arranged."""
    target, look = hint.target, None
    mark_due(services.store, target)
    try:
        with services.access(target.repository) as access:
            look = Look(services, access, hint, lease)
            try:
                if look.run():
                    how = Settled(look.subject.fingerprint, look.conversation.newest_comment)
                    settle(services.store, target, how)
            except (TryLater, Moved, redis.RedisError):
                raise
            except Exception as error:
                if hint.failures + 1 >= PATIENCE:
                    with suppress(TryLater, Denied, Moved):
                        _tell_of(look, error)
                raise
    except Denied as denied:
        if look is None and denied.status in (404, 410, 422):  # gone, or no longer ours
            log.info("nothing to look at", reason=str(denied))
            settle(services.store, target, Settled(""))
            return True
        try_again(services, hint, denied)
    except Exception as error:
        try_again(services, hint, error)
    else:
        return True
    return False


def _tell_of(look: Look, error: Exception) -> None:
    if isinstance(error, Denied):
        look.tell(f"denied/{error.status}", "github_denies", said=str(error))
    elif isinstance(error, PushRefused):
        look.tell(f"refused/{error.cause}", "push_refused", refused=error)
    elif isinstance(error, OSError | GitCommandError):
        full = "No space left" in str(error)
        look.tell(f"worker/{'full' if full else 'failing'}", "worker_fails", disk_is_full=full)
    else:  # answering the command keeps it from blocking those after it
        look.tell(f"bug/{look.answering or type(error).__name__}", "bug", look.answering)


def try_again(services: Services, hint: Hint | MergeGroup, error: Exception) -> None:
    if isinstance(error, Moved):
        log.info("the branch or its state moved", reason=str(error))
    elif isinstance(error, TryLater | Denied):
        log.warning("put off", reason=str(error))
        services.metrics.failure("github")
    else:
        log.error("failed", exc_info=error)
        services.metrics.failure("look")
    asked = error.seconds if isinstance(error, TryLater) else None
    backoff = min(0.1 * 3**hint.failures, services.settings.sweep_seconds) * random.uniform(1, 1.5)
    delay = backoff if asked is None else asked
    if isinstance(hint, Hint):
        # One retry in waiting is enough, however many hints fail meanwhile.
        first = services.store.add(f"retrying:{hint.target.key}", "", delay * 0.9)
        if hint.failures < GIVE_UP and first:
            again = Hint(hint.target, hint.delivery, failures=hint.failures + (asked is None))
            services.queues.send(again, min(delay, DAY / 48))
    elif hint.failures < 4 * GIVE_UP:  # no sweep finds a merge group
        services.queues.send(replace(hint, failures=hint.failures + 1), min(delay, DAY / 48))
