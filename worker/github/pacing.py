"""Staying inside GitHub's limits, together with every other worker."""

import time

from worker.faults import TryLater
from worker.hints import Repository
from worker.storage.store import Store

Limits = tuple[tuple[int, int], ...]

# (how many, in how many seconds). GitHub allows 80 in any minute and 500 in any hour. Those touch
# three of these fixed windows, so each allows a third.
CONTENT_LIMITS = ((26, 30), (166, 1800))
STRANGER_LIMITS = ((4, 30), (20, 1800))  # commands: each takes an answer and up to two reactions
PUSH_LIMITS = ((30, 300),)  # GitHub recommends six a minute; a burst is what people wait for
# GitHub allows 900 reads and 90 seconds of response time a minute, 304s included. Sweeps get half.
SWEEP_READS, SWEEP_RESPONSE_SECONDS = 450, 45


class Pacing:
    def __init__(self, store: Store, *, enabled: bool) -> None:
        self._store, self._enabled = store, enabled

    def hold(self, installation: int, seconds: float) -> None:
        """GitHub has said to wait."""
        self._store.limited(installation).set(time.time() + seconds, seconds)

    def before_request(self, installation: int) -> None:
        if until := self._store.limited(installation).get():
            raise TryLater("waiting for GitHub's rate limit", max(0.1, until - time.time()))

    def before_content(self, installation: int) -> None:
        self._spend("content", installation, CONTENT_LIMITS)

    def before_push(self, repository: Repository) -> None:
        self._spend("pushes", repository.id, PUSH_LIMITS)

    def sweep_gap(self, response_seconds: float) -> float:
        """The seconds that a sweep must leave between its requests."""
        gap = max(60 / SWEEP_READS, 60 * response_seconds / SWEEP_RESPONSE_SECONDS)
        return gap if self._enabled else 0

    def admits_stranger(self, installation: int) -> bool:
        return not self._wait("strangers", installation, STRANGER_LIMITS)

    def admits_reaction(self, installation: int) -> bool:
        return not self._wait("content", installation, CONTENT_LIMITS)

    def _spend(self, what: str, whose: int, limits: Limits) -> None:
        if seconds := self._wait(what, whose, limits):
            raise TryLater(f"pacing {what}:{whose}", seconds)

    def _wait(self, what: str, whose: int, limits: Limits) -> float:
        """Count one more. If it is too many, the seconds until there is room."""
        now = time.time()
        for allowed, seconds in limits if self._enabled else ():
            if self._store.paced(what, whose, seconds, now // seconds).count() > allowed:
                return seconds - now % seconds + 0.1
        return 0
