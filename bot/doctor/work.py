"""Whether anything would take work from the queue and build it."""

import os
import time
from collections.abc import Iterator

import redis

from bot import redis_exposure
from bot.doctor.finding import Finding
from worker.runtime import health
from worker.services import Services
from worker.storage.values import Report

Reports = dict[str, Report]


def examine(services: Services) -> Iterator[Finding]:
    """Workers speak for their own sandboxes: this may be a receiver's machine, which needs none."""
    reports: Reports = {}
    if (url := services.settings.redis_url) is None:
        yield Finding("ok", "redis", "not used: `serve` does the work itself")
        finding, reports = _lone_process(services)
        yield finding
    else:
        try:
            if exposure := redis_exposure.exposure(url.get_secret_value()):
                yield Finding("FAIL", "redis", exposure, redis_exposure.FIX)
                return
            heard = services.store.workers().all()
            receivers = health.living(services.store.receivers().all())
        except redis.RedisError as error:
            yield _redis_fault(error)
        else:
            reports = {name: report for name, report in heard.items() if report.is_alive}
            yield _redis(url.get_secret_value())
            yield _receivers(services, receivers)
            yield from _workers(heard)
    for name, report in sorted(reports.items()):
        if report.stalled:
            text = f"{name} takes no work, though {report.stalled} wait."
            yield Finding("FAIL", "workers", text, "Read its log, and restart it.")
    reports = {name: report for name, report in reports.items() if not report.is_testing}
    if services.settings.sandbox == "off":
        yield Finding("ok", "sandbox", "off: nobody's code runs here, and CI gives the verdicts")
        return
    for name, report in sorted(reports.items()):
        if fault := report.sandbox_fault:
            yield Finding("FAIL", "sandbox", f"{name}: {fault}", "Mend that, and restart it.")
        else:
            yield Finding("ok", "sandbox", f"{name} passed its self-test")
    if services.settings.sandbox == "none":
        text = "There is none, so pull request code can read the App's key."
        yield Finding("warn", "sandbox", text, "Unset MIKADO_SANDBOX.")
    elif not reports:
        yield _own_sandbox(services)


def _redis_fault(error: redis.RedisError) -> Finding:
    if isinstance(error, redis.AuthenticationError):
        fix = "Put its password in MIKADO_REDIS_URL: redis://:password@host:6379/0"
        return Finding("FAIL", "redis", "It refuses the bot's login.", fix)
    return Finding("FAIL", "redis", str(error), "Start Redis, or correct MIKADO_REDIS_URL.")


def _redis(url: str) -> Finding:
    if "@" in url or "password=" in url or "ssl_certfile=" in url:
        return Finding("ok", "redis", "answers")
    text = "It has no password, so any user of this machine can write to it."
    return Finding("warn", "redis", text, redis_exposure.FIX)


def _lone_process(services: Services) -> tuple[Finding, Reports]:
    folder = services.settings.data_dir
    try:
        report = health.ReportFile(folder).read()
    except OSError as error:
        text = f"Whether `serve` runs cannot be read: {error.strerror}."
        return Finding("FAIL", "running", text, f"Run doctor as the owner of {folder}."), {}
    if report.is_alive:
        return Finding("ok", "running", "`serve` is running"), {"serve": report}
    if not report.at:
        fix = f"Start `mikado-bot serve`. If it runs, its MIKADO_DATA_DIR is not {folder}."
        return Finding("FAIL", "running", "The bot is not running.", fix), {}
    text = f"`serve` has been silent for {time.time() - report.at:.0f} s."
    return Finding("FAIL", "running", text, "Read its log, and restart it."), {}


def _receivers(services: Services, living: Reports) -> Finding:
    if living:
        return Finding("ok", "receivers", f"{len(living)} running")
    if services.credentials and services.credentials.poll:
        return Finding("ok", "receivers", "none, and polling needs none")
    fix = "Start `mikado-bot serve` with the same MIKADO_REDIS_URL."
    return Finding("FAIL", "receivers", "None is running, so no webhook arrives.", fix)


def _workers(heard: Reports) -> Iterator[Finding]:
    if not (running := sum(report.is_alive for report in heard.values())):
        fix = "Start `mikado-bot worker` with the same MIKADO_REDIS_URL."
        yield Finding("FAIL", "workers", "None is running.", fix)
        return
    yield Finding("ok", "workers", f"{running} running")
    for name, report in sorted(heard.items()):
        if report.at and not report.is_alive:
            text = f"{name} has been silent for {time.time() - report.at:.0f} s."
            yield Finding("warn", "workers", text, "It was killed or it hangs. Read its log.")


def _own_sandbox(services: Services) -> Finding:
    folder = services.settings.data_dir
    if folder.is_dir() and folder.stat().st_uid != os.geteuid():
        text = "Not tested, as that would leave files that the bot's user cannot remove."
        return Finding("warn", "sandbox", text, f"Run doctor as the owner of {folder}.")
    if fault := services.builder.self_test():
        return Finding("FAIL", "sandbox", fault, "Mend that; docs/builds.md has the details.")
    return Finding("ok", "sandbox", "passed its self-test")
