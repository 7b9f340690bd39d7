"""What a test can make go wrong between the bot and GitHub."""

import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Literal

from demo.github.records import now
from demo.github.wire import Answer, Request, error

EffectKind = Literal["push", "comment", "check", "reaction", "pull", "issue"]

_SECONDARY_LIMIT = (
    "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
)


@dataclass(frozen=True)
class Effect:
    """A change that an App is about to make, or has just made."""

    kind: EffectKind
    moment: Literal["before", "after"]
    request: Request
    refs: tuple[str, ...] = ()  # of a push


@dataclass
class Injection:
    answer: Answer
    method: str | None
    path: str
    times: int  # how many more requests get this answer


class Faults:
    def __init__(self) -> None:
        self.latency = 0.0  # seconds added to every request, git's included
        self.token_seconds = 3600
        self.requests_per_hour = 5000
        # Called with no lock held, so it may block or act as a person. An Answer returned
        # "before" takes the place of the effect; one returned "after" only of its answer.
        self.on_effect: Callable[[Effect], Answer | None] | None = None
        self._injections: list[Injection] = []
        self._lock = threading.Lock()

    def inject(
        self,
        answer: int | Answer,
        *,
        method: str | None = None,
        path: str = "",
        times: int = 1,
        retry_after: int | None = None,
        reset_in: int | None = None,
    ) -> Injection:
        """Answers the next requests whose path holds the pattern `path`, without acting on them.

        403 and 429 read as the secondary rate limit, or with `reset_in` as the primary one.
        """
        if isinstance(answer, int):
            message = _SECONDARY_LIMIT if answer in (403, 429) else HTTPStatus(answer).phrase
            answer = error(answer, message if reset_in is None else "API rate limit exceeded")
        headers = dict(answer.headers)
        if retry_after is not None:
            headers["Retry-After"] = str(retry_after)
        if reset_in is not None:
            headers |= {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(now() + reset_in)}
        injection = Injection(replace(answer, headers=headers), method, path, times)
        with self._lock:
            self._injections.append(injection)
        return injection

    def clear(self) -> None:
        with self._lock:
            self._injections.clear()
        self.on_effect = None
        self.latency = 0.0

    def intercept(self, request: Request) -> Answer | None:
        if self.latency:
            time.sleep(self.latency)
        with self._lock:
            for injection in self._injections:
                wanted = injection.times > 0 and injection.method in (None, request.method)
                if wanted and re.search(injection.path, request.path):
                    injection.times -= 1
                    return injection.answer
        return None

    def around(
        self,
        kind: EffectKind,
        request: Request,
        act: Callable[[], Answer],
        refs: tuple[str, ...] = (),
    ) -> tuple[Answer, bool]:
        """Performs an effect between the hook's two calls; says if the hook chose the answer."""
        if instead := self._ask(Effect(kind, "before", request, refs)):
            return instead, True
        answer = act()
        if instead := self._ask(Effect(kind, "after", request, refs)):
            return instead, True
        return answer, False

    def _ask(self, effect: Effect) -> Answer | None:
        hook = self.on_effect
        return hook(effect) if hook else None
