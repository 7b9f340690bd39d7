"""Staying inside GitHub's limits, together with every other worker."""

import time

from worker.faults import TryLater
from worker.hints import Repository
from worker.store import Store

# (how many, in how many seconds). Windows are fixed, so each allows half of GitHub's figure for
# twice its length: no sliding minute holds over 80 writes, and no sliding hour over 500.
CONTENT_LIMITS = ((26, 30), (166, 1800))
PUSH_LIMITS = ((30, 300),)  # GitHub recommends six a minute; a burst is what people wait for


class Pacing:
    def __init__(self, store: Store, *, enabled: bool) -> None:
        self._store, self._enabled = store, enabled

    def hold(self, installation: int, seconds: float) -> None:
        """GitHub has said to wait."""
        self._store.set(f"limited:{installation}", str(time.time() + seconds), seconds)

    def before_request(self, installation: int) -> None:
        if until := self._store.get(f"limited:{installation}"):
            raise TryLater("waiting for GitHub's rate limit", max(0.1, float(until) - time.time()))

    def before_content(self, installation: int) -> None:
        self._spend(f"content:{installation}", CONTENT_LIMITS)

    def before_push(self, repository: Repository) -> None:
        self._spend(f"pushes:{repository.id}", PUSH_LIMITS)

    def _spend(self, what: str, limits: tuple[tuple[int, int], ...]) -> None:
        if not self._enabled:
            return
        now = time.time()
        for allowed, seconds in limits:
            if self._store.count(f"paced:{what}:{seconds}:{now // seconds}", "", seconds) > allowed:
                raise TryLater(f"pacing {what}", seconds - now % seconds + 0.1)
