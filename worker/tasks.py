"""The Celery tasks. Each is safe to lose and safe to repeat."""

from collections.abc import Callable
from typing import Any

import redis
import structlog
from celery import Celery
from kombu.exceptions import OperationalError
from pydantic import TypeAdapter

from worker import sweep
from worker.faults import Denied, TryLater
from worker.hints import Hint, MergeGroup, Repository
from worker.jobs import running
from worker.looks import attention, checks
from worker.services import Services

log = structlog.get_logger()

PASSING_FAULTS = (TryLater, Denied, redis.RedisError, OperationalError)


def look(services: Services, hint: Hint) -> None:
    target = hint.target
    structlog.contextvars.bind_contextvars(
        repository=target.repository.name, pull=target.number, delivery=hint.delivery
    )
    attention.attend(services, hint)


def check_group(services: Services, group: MergeGroup) -> None:
    structlog.contextvars.bind_contextvars(repository=group.repository.name, group=group.head)
    try:
        checks.check_group(services, group)
    except Exception as error:
        attention.try_again(services, group, error)


def register(app: Celery, services: Services) -> None:
    def add(name: str, work: Callable[[Services, Any], None], argument: type[Any]) -> None:
        adapter = TypeAdapter(argument)

        def task(sent: object) -> None:
            structlog.contextvars.clear_contextvars()
            try:
                work(services, adapter.validate_python(sent))
            except PASSING_FAULTS as error:  # the next sweep makes up for it
                log.warning("task dropped", task=name, reason=str(error))
                services.metrics.failure("dropped")

        app.task(name=name, shared=False)(task)

    add("look", look, Hint)
    add("check_group", check_group, MergeGroup)
    add("run_job", running.run_next, int)
    add("sweep_installation", sweep.sweep_installation, int)
    add("sweep_repository", sweep.sweep_repository, Repository)
