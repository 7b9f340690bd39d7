"""Text under keys that expire, in Redis or in this process. A table holds named values."""

import math
import threading
from typing import Any, cast

import redis
from cachetools import TLRUCache

_RENEW = """
    if redis.call('get', KEYS[1]) ~= ARGV[1] then return 0 end
    return redis.call('pexpire', KEYS[1], ARGV[2])
"""


class RedisBackend:
    def __init__(self, url: str) -> None:
        self._client = redis.Redis.from_url(
            url, decode_responses=True, socket_timeout=2, socket_connect_timeout=1
        )
        self._renew = self._client.register_script(_RENEW)

    def get(self, key: str, name: str | None = None) -> str | None:
        found = self._client.get(key) if name is None else self._client.hget(key, name)
        return cast(str | None, found)

    def set(self, key: str, text: str, seconds: float, *, if_new: bool = False) -> bool:
        return bool(self._client.set(key, text, px=max(1, int(seconds * 1000)), nx=if_new))

    def renew(self, key: str, text: str, seconds: float) -> bool:
        """Give the key a new lifetime, if it has that text. None at all deletes it."""
        return bool(self._renew([key], [text, int(seconds * 1000)]))

    def delete(self, key: str, name: str | None = None) -> bool:
        return bool(self._client.delete(key) if name is None else self._client.hdel(key, name))

    def table(self, key: str) -> dict[str, str]:
        return cast(dict[str, str], self._client.hgetall(key))

    def put(self, key: str, name: str, text: str, seconds: float) -> None:
        self._in_table("HSET", key, name, text, seconds)

    def count(self, key: str, name: str, by: float, seconds: float) -> float:
        return float(self._in_table("HINCRBYFLOAT", key, name, by, seconds))

    def _in_table(self, verb: str, key: str, name: str, value: object, seconds: float) -> Any:
        both: Any = self._client.pipeline()
        return both.execute_command(verb, key, name, value).expire(key, int(seconds)).execute()[0]


class MemoryBackend:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._entries: TLRUCache[str, tuple[float, dict[str, str]]]
        self._entries = TLRUCache(math.inf, lambda _, entry, now: now + entry[0])

    def _values(self, key: str) -> dict[str, str]:
        return self._entries.get(key, (0, {}))[1]

    def get(self, key: str, name: str | None = None) -> str | None:
        with self._lock:
            return self._values(key).get(name or "")

    def set(self, key: str, text: str, seconds: float, *, if_new: bool = False) -> bool:
        with self._lock:
            if may := not (if_new and self._values(key)):
                self.put(key, "", text, seconds)
            return may

    def renew(self, key: str, text: str, seconds: float) -> bool:
        with self._lock:
            return self.get(key) == text and self.delete(key) and self.set(key, text, seconds)

    def delete(self, key: str, name: str | None = None) -> bool:
        with self._lock:
            gone = self._entries.pop(key, None) if name is None else self._values(key).pop(name, "")
            return bool(gone)

    def table(self, key: str) -> dict[str, str]:
        with self._lock:
            return dict(self._values(key))

    def put(self, key: str, name: str, text: str, seconds: float) -> None:
        with self._lock:
            values = self._values(key)
            values[name] = text
            self._entries[key] = seconds, values

    def count(self, key: str, name: str, by: float, seconds: float) -> float:
        with self._lock:
            total = float(self._values(key).get(name, 0)) + by
            self.put(key, name, str(total), seconds)
            return total


Backend = RedisBackend | MemoryBackend
