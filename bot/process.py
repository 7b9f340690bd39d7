"""Starting and ending the two long-running commands."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

import redis
import structlog

from bot import redis_exposure
from bot.doctor import machine
from worker.runtime import data_dir, health, logs, sweep
from worker.runtime.process import Worker
from worker.services import Services
from worker.settings import SettingsError, load_settings
from worker.storage.values import Report

log = structlog.get_logger()


def fail(reason: str) -> NoReturn:
    print(f"mikado-bot: {reason}", file=sys.stderr)
    sys.exit(2)


def start() -> Services:
    try:
        settings = load_settings()
        with suppress(OSError):  # the check below names it
            data_dir.make_private(settings.data_dir)
        for finding in (machine.git(), machine.data_dir(settings), machine.signing(settings)):
            if finding.failed:
                fail(f"{finding.text} {finding.fix}")
        services = Services(settings)
    except SettingsError as error:
        fail(str(error))
    if settings.redis_url:
        _refuse_open_redis(settings.redis_url.get_secret_value())
    logs.configure(settings.log_level)
    return services


def _refuse_open_redis(url: str) -> None:
    """A Redis that is not up yet is judged as soon as it is."""

    def is_judged() -> bool:
        try:
            if exposure := redis_exposure.exposure(url):
                fail(f"{exposure} {redis_exposure.FIX}")
        except redis.RedisError:
            return False
        return True

    def judge_later() -> None:
        try:
            while not is_judged():
                time.sleep(1)
        except SystemExit:  # which would end only this thread
            os._exit(2)

    if not is_judged():
        threading.Thread(target=judge_later, name="redis-exposure", daemon=True).start()


class _Receiver:
    """A `serve` that leaves the work to others reports that it runs, and what it missed."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._thread = threading.Thread(target=self._beat, name="heartbeat", daemon=True)

    def start(self) -> None:
        self._report(Report(time.time()))
        self._thread.start()

    def stop(self) -> None:
        self._thread.join()
        self._report(health.STOPPED)

    def _beat(self) -> None:
        while not self._services.stopping.wait(health.BEAT_SECONDS):
            self._report(Report(time.time()))
            with suppress(redis.RedisError):
                sweep.hasten_after_outage(self._services)

    def _report(self, report: Report) -> None:
        with suppress(redis.RedisError):
            health.publish(self._services.store, self._services.name, report, works=False)


def run_until_signalled(services: Services, worker: Worker | None) -> NoReturn:
    status = 1  # a worker that stops by itself has failed, and a supervisor should restart it

    def stop(*_: object) -> None:
        nonlocal status
        status = 0
        services.stopping.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    role = worker or _Receiver(services)
    role.start()
    services.stopping.wait()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait
    log.info("stopping")
    role.stop()
    sys.stdout.flush()
    os._exit(status)  # Celery's own exit handlers would wait for its consumers, which never end
