"""A worker: a consumer for each queue, the sweep's clock and the poller, as threads."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

import redis
import structlog
from celery.worker import state as celery_state

from worker.jobs import queue
from worker.runtime import data_dir, health, sweep, tasks
from worker.runtime.consumer import Consumer
from worker.runtime.polling import Poller
from worker.runtime.queues import BUILDS, RECONCILE
from worker.services import Services
from worker.storage.values import SILENT_AFTER, Report
from worker.verifiers import toolchains

log = structlog.get_logger()

GRACE_SECONDS = 20
GIVE_UP_AFTER = 4 * SILENT_AFTER


class Worker:
    def __init__(self, services: Services) -> None:
        self._services, settings = services, services.settings
        self._consumers = [
            Consumer(services, RECONCILE, settings.look_threads),
            Consumer(services, BUILDS, settings.build_slots),
        ]
        self._poller = Poller(services)
        self._file = None if settings.redis_url else health.ReportFile(settings.data_dir)
        self._sandbox_fault: str | None = None
        self._is_testing = True
        self._stalled: str | None = None
        self._reporting = threading.Lock()

    def start(self) -> None:
        threading.Thread(target=self._evict, name="eviction", daemon=True).start()
        for consumer in self._consumers:
            consumer.start()
        threading.Thread(target=self._test_then_sweep, name="sweep", daemon=True).start()
        chores = {"heartbeat": self._beat, "poll": self._poll, "toolchains": self._name_toolchains}
        for name, work in chores.items():
            threading.Thread(target=self._repeat, args=[name, work], name=name, daemon=True).start()

    def _repeat(self, name: str, work: Callable[[], None]) -> None:
        services = self._services
        while not services.stopping.is_set():
            try:
                work()
            except tasks.PASSING_FAULTS as error:
                log.warning(f"{name} put off", reason=str(error))
            except Exception:
                log.exception(f"{name} failed")
            services.stopping.wait(min(services.settings.sweep_seconds / 5, health.BEAT_SECONDS))

    def _test_then_sweep(self) -> None:
        fault = self._sandbox_fault = self._services.builder.self_test()
        self._is_testing = False
        if fault:
            log.error("the sandbox fails its self-test", fault=fault)
        with suppress(redis.RedisError):  # the next heartbeat tells it
            self._report()
        self._repeat("sweep", self._sweep)

    def _sweep(self) -> None:
        services = self._services
        queue.call_for_forgotten(services)
        if services.credentials:
            sweep.sweep_if_due(services)

    def _poll(self) -> None:
        credentials = self._services.credentials
        if credentials and credentials.poll:
            self._poller.run()

    def _name_toolchains(self) -> None:
        """Apart from the heartbeat, which must not wait for a container engine."""
        toolchains.publish(self._services)

    def _beat(self) -> None:
        with suppress(OSError):  # in case it was wiped, and has been made anew
            data_dir.make_private(self._services.settings.data_dir)
        try:
            stalled = [each.queue for each in self._consumers if self._is_stalled(each)]
            self._stalled = " and ".join(stalled) or None
            self._report()
        except tasks.REDIS_FAULTS:
            self._services.missed_redis.set()
            for consumer in self._consumers:  # nobody can take work while Redis is away
                consumer.reset_stall()
            raise

    def _is_stalled(self, consumer: Consumer) -> bool:
        """A consumer with room that takes nothing is cut off, as by a connection gone dead."""
        seconds = consumer.stalled_for()
        if seconds > GIVE_UP_AFTER and consumer.has_room:
            log.error("stopping, as tasks wait and none arrives", queue=consumer.queue)
            self._services.stopping.set()
        return seconds > SILENT_AFTER

    def _report(self) -> None:
        services = self._services
        with self._reporting:
            at = health.STOPPED.at if services.stopping.is_set() else time.time()
            report = Report(at, self._sandbox_fault, self._is_testing, self._stalled)
            if self._file:
                self._file.write(report)
            health.publish(services.store, services.name, report)

    def _evict(self) -> None:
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
        """Cancel builds, and let reconciliations finish. What was cut short is found by a sweep."""
        self._services.stopping.set()
        # An exit status, with which the consumers leave new tasks to other workers.
        celery_state.should_stop = 0  # type: ignore[assignment]
        deadline = time.monotonic() + GRACE_SECONDS
        while celery_state.active_requests and time.monotonic() < deadline:
            time.sleep(0.05)
        with suppress(redis.RedisError):
            self._report()
