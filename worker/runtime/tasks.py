"""The Celery tasks. Each is safe to lose and safe to repeat."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import redis
import structlog
from celery import Celery
from kombu.exceptions import OperationalError
from pydantic import TypeAdapter
from structlog.contextvars import bind_contextvars, clear_contextvars

from worker.faults import Denied, TryLater
from worker.hints import Hint, MergeGroup, Repository, SuiteRerun, Target
from worker.jobs import running
from worker.reconcile import dispatch
from worker.runtime import sweep
from worker.services import Services

log = structlog.get_logger()

REDIS_FAULTS = (redis.RedisError, OperationalError)
PASSING_FAULTS = (TryLater, Denied, *REDIS_FAULTS)


def look(services: Services, hint: Hint) -> None:
    target = hint.target
    bind_contextvars(repository=target.repository.name, pull=target.number, delivery=hint.delivery)
    dispatch.hear(services, hint)


def remind(services: Services, target: Target) -> None:
    dispatch.name_in_logs(services.store, target)
    dispatch.attend(services, Hint(target))


def check_group(services: Services, group: MergeGroup) -> None:
    bind_contextvars(repository=group.repository.name, group=group.head)
    dispatch.attend_group(services, group)


def _is_served(services: Services, about: object) -> bool:
    """A receiver asks GitHub nothing, so it cannot know who owns the App, and queues for anyone."""
    repository = getattr(about.target if isinstance(about, Hint) else about, "repository", None)
    return repository is None or services.serves(repository.name)


def register(
    app: Celery, services: Services, working: Callable[[], AbstractContextManager[None]]
) -> None:
    def add(name: str, work: Callable[[Services, Any], None], argument: type[Any]) -> None:
        adapter = TypeAdapter(argument)

        def task(sent: object) -> None:
            clear_contextvars()
            try:
                with working():
                    about = adapter.validate_python(sent)
                    if _is_served(services, about):
                        work(services, about)
            except PASSING_FAULTS as error:  # the next sweep makes up for it
                log.warning("task dropped", task=name, reason=str(error))
                services.metrics.failure("dropped")
                if isinstance(error, REDIS_FAULTS):
                    services.missed_redis.set()

        app.task(name=name, shared=False)(task)

    add("look", look, Hint)
    add("remind", remind, Target)
    add("check_group", check_group, MergeGroup)
    add("rerun_suite", dispatch.rerun_suite, SuiteRerun)
    add("run_jobs", lambda services, _: running.run_jobs(services), type(None))
    add("sweep_installation", sweep.sweep_installation, int)
    add("sweep_repository", sweep.sweep_repository, Repository)
