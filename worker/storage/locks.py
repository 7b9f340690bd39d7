"""A lock that its holder keeps renewing, so that a dead holder's soon ends."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import redis

from worker.storage.keys import Flag


class Lock(Flag):
    @contextmanager
    def held(self, lease: float) -> Iterator[bool]:
        """Whether it was free. Nobody waits for it."""
        self._owner, self._seconds = uuid.uuid4().hex, lease
        if not self._backend.set(self._name, self._owner, lease, if_new=True):
            yield False
            return
        ended = threading.Event()
        heartbeat = threading.Thread(target=self._beat, args=[ended], daemon=True)
        heartbeat.start()
        try:
            yield True
        finally:
            ended.set()
            heartbeat.join()
            with suppress(redis.RedisError):
                self._backend.renew(self._name, self._owner, 0)

    def keep(self) -> bool:
        """Whether it is ours. If the store lost it and nobody else took it, it is again."""
        lease = self._name, self._owner, self._seconds
        return self._backend.renew(*lease) or self._backend.set(*lease, if_new=True)

    def _beat(self, ended: threading.Event) -> None:
        while not ended.wait(self._seconds / 4):
            with suppress(redis.RedisError):
                self.keep()
