"""After a failure: when to try again."""

import random
from typing import NamedTuple

import redis
import structlog

from worker.faults import Denied, TryLater
from worker.git.pushes import Moved
from worker.hints import MergeGroup, Target
from worker.services import Services
from worker.storage.store import DAY

log = structlog.get_logger()


class Retry(NamedTuple):
    failures: int  # of this kind in a row
    delay: float


def after_failure(
    services: Services, of: Target | MergeGroup | str, error: Exception, progress: int = 0
) -> Retry:
    if isinstance(error, Moved):
        log.info("the branch or its state moved", reason=str(error))
    elif isinstance(error, TryLater | Denied | redis.RedisError):
        log.warning("put off", reason=str(error))
        services.metrics.failure("redis" if isinstance(error, redis.RedisError) else "github")
    else:
        log.error("failed", exc_info=error)
        services.metrics.failure("look")
    if isinstance(error, TryLater) and error.seconds is not None:  # waiting is no failure
        return Retry(0, error.seconds + random.uniform(0, 0.5))
    kind = type(error).__name__
    if isinstance(error, TryLater | Moved):  # work that gets further each time is not slowed down
        kind = f"{str(error).partition(':')[0][:100]} {progress}"
    count = int(services.store.failures(of).count(kind))
    backoff = 0.1 * 2 ** min(count - 1, 16) * random.uniform(1, 1.5)
    return Retry(count, min(backoff, services.settings.sweep_seconds, DAY / 48))
