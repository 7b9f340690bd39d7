"""Locks and caches, in Redis or in this process. Losing all of it loses only time."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol, cast

import redis

DAY = 86_400.0


class Store(Protocol):
    """Every key expires. A table is a key that holds named values."""

    def get(self, key: str) -> str | None: ...

    def set(self, key: str, value: str, seconds: float) -> None: ...

    def add(self, key: str, value: str, seconds: float) -> bool:
        """Set the key unless it is set, and say whether this did."""

    def renew(self, key: str, value: str, seconds: float) -> bool:
        """Give the key a new lifetime, if it has that value. None at all deletes it."""

    def delete(self, key: str) -> bool: ...

    def table(self, key: str) -> dict[str, str]: ...

    def entry(self, key: str, name: str) -> str | None: ...

    def put(self, key: str, name: str, value: str, seconds: float) -> None: ...

    def count(self, key: str, name: str, seconds: float, by: float = 1) -> float:
        """Add to a number in a table, and give the sum."""

    def remove(self, key: str, name: str) -> None: ...


class RedisStore:
    _RENEW = """
        if redis.call('get', KEYS[1]) ~= ARGV[1] then return 0 end
        return redis.call('pexpire', KEYS[1], ARGV[2])
    """

    def __init__(self, url: str) -> None:
        self.client = redis.Redis.from_url(
            url, decode_responses=True, socket_timeout=2, socket_connect_timeout=1
        )
        self._renew = self.client.register_script(self._RENEW)

    def get(self, key: str) -> str | None:
        return cast(str | None, self.client.get(f"mikado:{key}"))

    def set(self, key: str, value: str, seconds: float) -> None:
        self.client.set(f"mikado:{key}", value, px=_ms(seconds))

    def add(self, key: str, value: str, seconds: float) -> bool:
        return bool(self.client.set(f"mikado:{key}", value, px=_ms(seconds), nx=True))

    def renew(self, key: str, value: str, seconds: float) -> bool:
        return bool(self._renew([f"mikado:{key}"], [value, int(seconds * 1000)]))

    def delete(self, key: str) -> bool:
        return bool(self.client.delete(f"mikado:{key}"))

    def table(self, key: str) -> dict[str, str]:
        return cast(dict[str, str], self.client.hgetall(f"mikado:{key}"))

    def entry(self, key: str, name: str) -> str | None:
        return cast(str | None, self.client.hget(f"mikado:{key}", name))

    def put(self, key: str, name: str, value: str, seconds: float) -> None:
        both = self.client.pipeline()
        both.hset(f"mikado:{key}", name, value)
        both.pexpire(f"mikado:{key}", _ms(seconds))
        both.execute()

    def count(self, key: str, name: str, seconds: float, by: float = 1) -> float:
        both = self.client.pipeline()
        both.hincrbyfloat(f"mikado:{key}", name, by)
        both.pexpire(f"mikado:{key}", _ms(seconds))
        return float(both.execute()[0])

    def remove(self, key: str, name: str) -> None:
        self.client.hdel(f"mikado:{key}", name)


def _ms(seconds: float) -> int:
    return max(1, int(seconds * 1000))


class MemoryStore:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._entries: dict[str, tuple[float, dict[str, str]]] = {}
        self._next_purge = 0.0

    def _live(self, key: str) -> dict[str, str]:
        now = time.monotonic()
        if now > self._next_purge:
            self._entries = {k: entry for k, entry in self._entries.items() if entry[0] > now}
            self._next_purge = now + 60
        expires, values = self._entries.get(key, (0, {}))
        return values if expires > now else {}

    def get(self, key: str) -> str | None:
        return self.entry(key, "")

    def set(self, key: str, value: str, seconds: float) -> None:
        self.put(key, "", value, seconds)

    def add(self, key: str, value: str, seconds: float) -> bool:
        with self._lock:
            free = not self._live(key)
            if free:
                self.set(key, value, seconds)
            return free

    def renew(self, key: str, value: str, seconds: float) -> bool:
        with self._lock:
            held = self.get(key) == value
            if held:
                self.set(key, value, seconds)
            return held

    def delete(self, key: str) -> bool:
        with self._lock:
            was_set = bool(self._live(key))
            self._entries.pop(key, None)
            return was_set

    def table(self, key: str) -> dict[str, str]:
        with self._lock:
            return dict(self._live(key))

    def entry(self, key: str, name: str) -> str | None:
        with self._lock:
            return self._live(key).get(name)

    def put(self, key: str, name: str, value: str, seconds: float) -> None:
        with self._lock:
            values = self._live(key)
            values[name] = value
            self._entries[key] = (time.monotonic() + seconds, values)

    def count(self, key: str, name: str, seconds: float, by: float = 1) -> float:
        with self._lock:
            total = float(self._live(key).get(name, 0)) + by
            self.put(key, name, str(total), seconds)
            return total

    def remove(self, key: str, name: str) -> None:
        with self._lock:
            self._live(key).pop(name, None)


class Lease:
    """A lock that its holder keeps renewing, so that a dead holder's soon ends."""

    def __init__(self, store: Store, key: str, seconds: float) -> None:
        self._store, self._key, self._seconds = store, key, seconds
        self._owner = uuid.uuid4().hex

    def keep(self) -> bool:
        """Whether it is ours. If the store lost it and nobody else took it, it is again."""
        arguments = self._key, self._owner, self._seconds
        return self._store.renew(*arguments) or self._store.add(*arguments)

    @contextmanager
    def held(self) -> Iterator[bool]:
        if not self._store.add(self._key, self._owner, self._seconds):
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
                self._store.renew(self._key, self._owner, 0)

    def _beat(self, ended: threading.Event) -> None:
        while not ended.wait(self._seconds / 4):
            with suppress(redis.RedisError):
                self.keep()
