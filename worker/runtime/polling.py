"""Standing in for webhooks: reading the sweep's listings every few seconds.

One worker polls, one repository after another, so the load on GitHub is bounded however many
workers and repositories there are.
"""

import time
from dataclasses import dataclass, field, replace

import structlog

from worker.faults import Denied, TryLater
from worker.github.client import Client
from worker.github.transport import Answer
from worker.hints import Repository
from worker.runtime import sweep
from worker.services import Services

log = structlog.get_logger()

ACTIVE_SECONDS = 2  # between polls of a repository in which something happened lately
QUIET_SECONDS = 6
LATELY = 900
LISTING_SECONDS = 15  # between searches for new installations and repositories
# 240 requests a minute, of GitHub's secondary limit of 900. "Not modified" counts there too.
SECONDS_PER_REQUEST = 0.25
BUSY_SHARE = 0.5  # 30 seconds of response time a minute, of GitHub's 90
# (share of the hourly quota that is left, seconds between polls): the rest is for the answers.
THRIFT = ((0.25, 120), (0.5, 20))
_AFTER_FAILURE = 20


@dataclass
class _Watched:
    repository: Repository
    due: float = 0
    active_until: float = 0


@dataclass
class Schedule:
    """Whose turn it is. Active and quiet repositories alternate, so neither starves the other."""

    _watched: dict[int, _Watched] = field(default_factory=dict)
    _was_active: bool = False

    def watch(self, repositories: list[Repository]) -> None:
        self._watched = {
            each.id: replace(self._watched.get(each.id, _Watched(each)), repository=each)
            for each in repositories
        }

    def next(self, now: float) -> Repository | None:
        def rank(watched: _Watched) -> tuple[bool, float]:
            return (now < watched.active_until) == self._was_active, watched.due

        chosen = min((w for w in self._watched.values() if w.due <= now), key=rank, default=None)
        if chosen is None:
            return None
        self._was_active = now < chosen.active_until
        return chosen.repository

    def polled(self, repository: Repository, now: float, *, has_news: bool, rest: float) -> None:
        watched = self._watched[repository.id]
        if has_news:
            watched.active_until = now + LATELY
        usual = ACTIVE_SECONDS if now < watched.active_until else QUIET_SECONDS
        watched.due = now + max(usual, rest)


def thrift(answer: Answer) -> float:
    """The rest that the installation's remaining quota calls for."""
    remaining, limit = (answer.headers.get(f"x-ratelimit-{key}") for key in ("remaining", "limit"))
    if not (remaining and limit):  # an Enterprise Server may have no limit
        return 0
    return next((rest for share, rest in THRIFT if int(remaining) < share * int(limit)), 0)


class Poller:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._schedule = Schedule()
        self._list_at = 0.0
        self._listed: list[Repository] = []
        self._answers: list[Answer] = []

    def run(self) -> None:
        """Poll until the process stops, unless another worker does."""
        services = self._services
        lock = services.store.polling()
        with lock.held(services.settings.lease_seconds) as ours:
            while ours and not services.stopping.is_set() and lock.keep():
                began, self._answers = time.monotonic(), []
                if began >= self._list_at:
                    self._list()
                elif repository := self._schedule.next(began):
                    self._poll(repository)
                took = time.monotonic() - began
                turn = max(max(1, len(self._answers)) * SECONDS_PER_REQUEST, took / BUSY_SHARE)
                services.stopping.wait(turn - took)

    def _list(self) -> None:
        services, found = self._services, []
        self._list_at = time.monotonic() + LISTING_SECONDS
        installations = sweep.installations(services)
        for number in installations:
            installation = replace(services.installation(number), on_answer=self._answers.append)
            try:
                found += sweep.repositories(services, installation)
            except (TryLater, Denied) as error:
                log.warning("poll put off", installation=number, reason=str(error))
                found += [each for each in self._listed if each.installation == number]
        self._listed = found
        self._schedule.watch(found)
        # Someone who has just installed the App is waiting. A long list must leave time to poll.
        rest = max(LISTING_SECONDS, len(self._answers) * SECONDS_PER_REQUEST * 10)
        self._list_at = time.monotonic() + (rest if found else QUIET_SECONDS)

    def _poll(self, repository: Repository) -> None:
        has_news, rest = False, float(_AFTER_FAILURE)
        try:
            with self._services.access(repository) as access:
                counting = replace(access.client.installation, on_answer=self._answers.append)
                access = replace(access, client=Client(counting, repository))
                has_news = sweep.poll_repository(self._services, access)
            rest = thrift(self._answers[-1])
        except (TryLater, Denied) as error:
            log.warning("poll put off", repository=repository.name, reason=str(error))
            if isinstance(error, TryLater):
                rest = error.seconds or QUIET_SECONDS
        finally:
            self._schedule.polled(repository, time.monotonic(), has_news=has_news, rest=rest)
