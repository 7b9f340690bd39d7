"""Signs and sends webhooks, one at a time and never again unasked, as GitHub does not retry."""

import hashlib
import hmac
import http.client
import ipaddress
import itertools
import json
import queue
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from demo.github.records import App, Json, now

_PATIENCE_SECONDS = 10


@dataclass(eq=False)
class Delivery:
    id: int
    guid: str
    app: App = field(repr=False)
    event: str
    payload: Json = field(repr=False)
    redelivery: bool = False
    status: int | None = None  # None: not sent; 0: sent, and nobody answered
    seconds: float = 0.0
    created_at: int = field(default_factory=now)

    @property
    def action(self) -> str | None:
        return self.payload.get("action")


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Webhooks:
    def __init__(self, announce: Callable[[], None]) -> None:
        self.log: list[Delivery] = []  # lost ones too
        self.held: list[Delivery] = []
        # Nothing is sent off this machine: a public address needs a loopback one here.
        self.tunnels: dict[str, str] = {}
        self._announce = announce
        self._ids = itertools.count(98_000_000_001)
        self._lock = threading.RLock()
        self._holding = False
        self._fates: list[tuple[str | None, str]] = []
        self._outbox: queue.Queue[Delivery | None] = queue.Queue()
        self._sender = threading.Thread(target=self._send_all, name="webhooks", daemon=True)
        self._sender.start()

    def drop(self, event: str | None = None, *, times: int = 1) -> None:
        """Loses the next deliveries, or the next of one event."""
        with self._lock:
            self._fates += [(event, "lost")] * times

    def double(self, event: str | None = None, *, times: int = 1, new_id: bool = False) -> None:
        """Sends the next deliveries twice, under the same delivery id or a new one."""
        with self._lock:
            self._fates += [(event, "twin" if new_id else "repeated")] * times

    def hold(self) -> None:
        with self._lock:
            self._holding = True

    def release(self, arrange: Callable[[list[Delivery]], Sequence[Delivery]] = list) -> None:
        """Sends what was held, in the order that `arrange` gives, and stops holding."""
        with self._lock:
            held, self.held, self._holding = self.held, [], False
            for delivery in arrange(held):
                self._outbox.put(delivery)

    def redeliver(self, delivery: Delivery, *, new_id: bool = False) -> None:
        with self._lock:
            again = replace(delivery, id=next(self._ids), status=None, redelivery=not new_id)
            if new_id:
                again.guid = str(uuid.uuid4())
            self.log.append(again)
            self._post(again)

    def flush(self) -> None:
        """Returns once everything that is not held or lost has been sent."""
        self._outbox.join()

    def emit(self, app: App, event: str, payload: Json, *, deliver: bool = True) -> None:
        with self._lock:
            delivery = Delivery(next(self._ids), str(uuid.uuid4()), app, event, payload)
            self.log.append(delivery)
            fate = self._take_fate(event) if deliver and app.webhook_url else "lost"
            if fate != "lost":
                self._post(delivery)
            if fate in ("twin", "repeated"):
                self.redeliver(delivery, new_id=fate == "twin")

    def close(self) -> None:
        self._outbox.put(None)
        self._sender.join()

    def _take_fate(self, event: str) -> str:
        for index, (wanted, _) in enumerate(self._fates):
            if wanted in (None, event):
                return self._fates.pop(index)[1]
        return "sent"

    def _post(self, delivery: Delivery) -> None:
        if self._holding:
            self.held.append(delivery)
        else:
            self._outbox.put(delivery)

    def _send_all(self) -> None:
        while delivery := self._outbox.get():
            started = time.monotonic()
            status = self._send(delivery)
            delivery.seconds, delivery.status = time.monotonic() - started, status
            self._outbox.task_done()
            self._announce()
        self._outbox.task_done()

    def _send(self, delivery: Delivery) -> int:
        url = delivery.app.webhook_url or ""
        url = self.tunnels.get(url, url)
        if not is_loopback(url):
            return 0
        body = json.dumps(delivery.payload, ensure_ascii=False, separators=(",", ":")).encode()
        secret = delivery.app.webhook_secret.encode()
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/standin",
            "X-GitHub-Delivery": delivery.guid,
            "X-GitHub-Event": delivery.event,
            "X-GitHub-Hook-Installation-Target-ID": str(delivery.app.id),
            "X-GitHub-Hook-Installation-Target-Type": "integration",
            "X-Hub-Signature-256": "sha256=" + hmac.new(secret, body, hashlib.sha256).hexdigest(),
        }
        target = urlsplit(url)
        connection = http.client.HTTPConnection(target.netloc, timeout=_PATIENCE_SECONDS)
        try:
            connection.request("POST", target.path or "/", body, headers)
            response = connection.getresponse()
            response.read()
            return response.status
        except (OSError, http.client.HTTPException):
            return 0
        finally:
            connection.close()
