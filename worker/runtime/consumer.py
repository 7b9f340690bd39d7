"""One Celery consumer, as threads of this process, and whether it still takes its tasks."""

import threading
import time
from typing import Any

import structlog
from celery import signals
from celery.worker import state as celery_state

from worker.runtime import health, tasks
from worker.runtime.queues import BUILDS, celery_app
from worker.services import Services

log = structlog.get_logger()


class Consumer:
    def __init__(self, services: Services, queue: str, threads: int) -> None:
        self._services, self.queue, self._threads = services, queue, threads
        self._lock = threading.Lock()
        self._running = 0
        self._stalled, self._counted_at = 0.0, time.monotonic()

    def start(self) -> None:
        url, is_builds = self._services.settings.redis_url, self.queue == BUILDS
        app = celery_app(url.get_secret_value() if url else None, sends_only=False)
        # A call for a build is acknowledged late only so that a busy worker takes no more of them.
        app.conf.update(task_acks_late=is_builds, worker_prefetch_multiplier=1 if is_builds else 4)
        tasks.register(app, self._services)
        signals.task_prerun.connect(self._begun)
        signals.task_postrun.connect(self._ended)
        app.set_default()  # pool threads look tasks up there
        controller: Any = app.WorkController(
            hostname=f"{self.queue}@{self._services.name}",
            queues=[self.queue],
            pool="threads",
            concurrency=self._threads,
            use_eventloop=bool(url) and is_builds,  # a process can have only one
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        )
        threading.Thread(target=self._run, args=[controller], name=self.queue, daemon=True).start()

    def _run(self, controller: Any) -> None:
        """Without one of its consumers the process is of no use, so it ends and is restarted."""
        try:
            controller.start()
        finally:
            if not self._services.stopping.is_set():
                log.error("stopping, as a queue's consumer has ended", queue=controller.hostname)
                self._services.stopping.set()

    def _begun(self, task: Any, **_: object) -> None:
        self._count(task, 1)

    def _ended(self, task: Any, **_: object) -> None:
        self._count(task, -1)

    def _count(self, task: Any, more: int) -> None:
        """Celery's signals tell of the whole process's tasks."""
        if task.request.delivery_info["routing_key"] == self.queue:
            with self._lock:
                self._running += more
            self.reset_stall()

    @property
    def has_room(self) -> bool:
        return self._running < self._threads

    def reset_stall(self) -> None:
        """Whatever has waited until now was not left waiting by this consumer."""
        self._stalled, self._counted_at = 0.0, time.monotonic()

    def stalled_for(self) -> float:
        """The seconds for which tasks have waited while none began or ended here. Ask often."""
        if not self._keeps_tasks_waiting():
            self.reset_stall()
        now = time.monotonic()
        # A longer gap means that the whole process was paused, and has had no chance yet.
        self._stalled += min(now - self._counted_at, 2 * health.BEAT_SECONDS)
        self._counted_at = now
        return self._stalled

    def _keeps_tasks_waiting(self) -> bool:
        if not self.has_room and self.queue == BUILDS:  # a build may take an hour
            return False
        holds_more = len(celery_state.reserved_requests) > len(celery_state.active_requests)
        return (holds_more and not self.has_room) or self._services.queues.depth(self.queue) > 0
