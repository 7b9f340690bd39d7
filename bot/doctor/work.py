"""Whether anything would take work from the queue and build it."""

import os
from collections.abc import Iterator

import redis

from bot.doctor.finding import Finding
from worker.crew import workers
from worker.services import Services

HEARD_WITHIN = 60  # a worker reports every five seconds, unless a slow GitHub holds up its sweep


def examine(services: Services) -> Iterator[Finding]:
    """Workers speak for their own sandboxes: this may be a receiver's machine, which needs none."""
    reports: dict[str, str | None] = {}
    if services.settings.redis_url is None:
        yield Finding("ok", "redis", "not used: `serve` does the work itself")
    else:
        try:
            reports = workers(services.store, HEARD_WITHIN)
        except redis.RedisError as error:
            yield _redis_fault(error)
        else:
            yield from _queue(services, len(reports))
    for name, fault in sorted(reports.items()):
        if fault:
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


def _queue(services: Services, working: int) -> Iterator[Finding]:
    url = services.settings.redis_url
    if url and "@" in url.get_secret_value():
        yield Finding("ok", "redis", "answers")
    else:
        text = "It has no password, so a build's setup step may be able to write to it."
        yield Finding("warn", "redis", text, "Set requirepass, and add it to MIKADO_REDIS_URL.")
    if working:
        yield Finding("ok", "workers", f"{working} running")
    else:
        fix = "Start `mikado-bot worker` with the same MIKADO_REDIS_URL."
        yield Finding("FAIL", "workers", "None has been heard from for a minute.", fix)


def _own_sandbox(services: Services) -> Finding:
    folder = services.settings.data_dir
    if folder.is_dir() and folder.stat().st_uid != os.geteuid():
        text = "Not tested, as that would leave files that the bot's user cannot remove."
        return Finding("warn", "sandbox", text, f"Run doctor as the owner of {folder}.")
    if fault := services.builder.self_test():
        return Finding("FAIL", "sandbox", fault, "Mend that; docs/builds.md has the details.")
    return Finding("ok", "sandbox", "passed its self-test")
