"""The Celery tasks. Each is safe to lose and safe to repeat."""

from collections.abc import Callable
from typing import Any

import redis
import structlog
from celery import Celery
from kombu.exceptions import OperationalError
from pydantic import TypeAdapter
from structlog.contextvars import clear_contextvars

from worker.faults import Denied, TryLater
from worker.hints import CiReport, Hint, MergeGroup, Repository, SuiteRerun, Target
from worker.jobs import running
from worker.reconcile import dispatch, merge_group
from worker.runtime import sweep
from worker.services import Services
from worker.verifiers import ci

log = structlog.get_logger()

REDIS_FAULTS = (redis.RedisError, OperationalError)
PASSING_FAULTS = (TryLater, Denied, *REDIS_FAULTS)


def _is_served(services: Services, about: object) -> bool:
    """A receiver asks GitHub nothing, so it cannot know who owns the App, and queues for anyone."""
    repository = getattr(about.target if isinstance(about, Hint) else about, "repository", None)
    return repository is None or services.serves(repository.name)


def register(app: Celery, services: Services) -> None:
    def add(argument: type[Any], work: Callable[[Services, Any], None], name: str = "") -> None:
        adapter, name = TypeAdapter(argument), name or argument.__name__

        def task(sent: object) -> None:
            clear_contextvars()
            try:
                about = adapter.validate_python(sent)
                if _is_served(services, about):
                    work(services, about)
            except PASSING_FAULTS as error:  # the next sweep makes up for it
                log.warning("task dropped", task=name, reason=str(error))
                services.metrics.failure("dropped")
                if isinstance(error, REDIS_FAULTS):
                    services.missed_redis.set()

        app.task(name=name, shared=False)(task)

    add(Hint, dispatch.on_hint)
    add(Target, dispatch.on_flag)
    add(SuiteRerun, dispatch.on_suite_rerun)
    add(CiReport, ci.on_report)
    add(MergeGroup, merge_group.reconcile)
    add(Repository, sweep.sweep_repository)
    add(int, sweep.sweep_installation, "sweep_installation")
    add(type(None), lambda services, _: running.run_jobs(services), "run_jobs")
