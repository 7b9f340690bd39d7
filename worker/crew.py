"""A worker: Celery consumers for both queues and the sweep's clock, as threads of this process."""

import json
import threading
import time
from contextlib import suppress
from typing import Any

import redis
import structlog
from celery.worker import state as celery_state

from worker import sweep, tasks
from worker.jobs import waiting
from worker.queues import BUILDS, LOOKS, celery_app
from worker.services import Services
from worker.store import DAY, Store

log = structlog.get_logger()

GRACE_SECONDS = 20


def workers(store: Store, within: float) -> dict[str, str | None]:
    """The workers that have been heard from lately, each with its sandbox's fault, if any."""
    reports = {name: json.loads(text) for name, text in store.table("workers").items()}
    return {name: fault for name, (at, fault) in reports.items() if time.time() - at < within}


class Crew:
    def __init__(self, services: Services) -> None:
        self._services = services

    def start(self) -> None:
        settings = self._services.settings
        threading.Thread(target=self._keep_house, name="housekeeping", daemon=True).start()
        self._consume(LOOKS, settings.look_threads, prefetch=4)
        self._consume(BUILDS, settings.build_slots, prefetch=1)
        threading.Thread(target=self._keep_time, name="clock", daemon=True).start()

    def _consume(self, queue: str, threads: int, prefetch: int) -> None:
        url = self._services.settings.redis_url
        app = celery_app(url.get_secret_value() if url else None, sends_only=False)
        # A call for a build is acknowledged late only so that a busy worker takes no more of them.
        app.conf.update(task_acks_late=queue == BUILDS, worker_prefetch_multiplier=prefetch)
        tasks.register(app, self._services)
        app.set_default()  # pool threads look tasks up there
        controller: Any = app.WorkController(
            hostname=f"{queue}@{self._services.name}",
            queues=[queue],
            pool="threads",
            concurrency=threads,
            use_eventloop=bool(url) and queue == BUILDS,  # a process can have only one
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        )
        threading.Thread(target=self._run, args=[controller], name=queue, daemon=True).start()

    def _run(self, controller: Any) -> None:
        """Without one of its consumers the process is of no use, so it ends and is restarted."""
        try:
            controller.start()
        finally:
            if not self._services.stopping.is_set():
                log.error("stopping, as a queue's consumer has ended", queue=controller.hostname)
                self._services.stopping.set()

    def _keep_time(self) -> None:
        services = self._services
        store, settings = services.store, services.settings
        fault = services.builder.self_test()
        if fault:
            log.error("the sandbox fails its self-test, so nothing will be built", fault=fault)
        while not services.stopping.is_set():
            try:
                store.put("workers", services.name, json.dumps([time.time(), fault]), DAY)
                waiting.call_for_forgotten(services)
                if services.credentials and store.add("sweeping", "", settings.sweep_seconds * 0.9):
                    sweep.sweep(services)
            except tasks.PASSING_FAULTS as error:
                log.warning("sweep put off", reason=str(error))
            except Exception:
                log.exception("sweep failed")
            services.stopping.wait(min(settings.sweep_seconds / 5, 5))

    def _keep_house(self) -> None:
        """Evicting measures every folder, so no build waits for it, and it mostly rests."""
        services = self._services
        while True:
            began = time.monotonic()
            try:
                services.builder.evict()
            except Exception:
                log.exception("eviction failed")
            rest = max(min(services.settings.sweep_seconds, 60), 100 * (time.monotonic() - began))
            if services.stopping.wait(min(rest, 600)):
                return

    def stop(self) -> None:
        """Cancel builds, and let looks finish. What was cut short is found by a sweep."""
        self._services.stopping.set()
        # An exit status, with which the consumers leave new tasks to other workers.
        celery_state.should_stop = 0  # type: ignore[assignment]
        deadline = time.monotonic() + GRACE_SECONDS
        while celery_state.active_requests and time.monotonic() < deadline:
            time.sleep(0.05)
        with suppress(redis.RedisError):
            self._services.store.remove("workers", self._services.name)
