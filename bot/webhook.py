"""`POST /webhook`: verify, filter, enqueue, answer."""

import asyncio
import hashlib
import hmac
import time
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs

import redis
import structlog
from kombu.exceptions import OperationalError
from pydantic_core import from_json

from bot import events
from worker.hints import Event, Hint
from worker.services import Services

log = structlog.get_logger()

MAX_PAYLOAD = 25 * 1024 * 1024  # GitHub sends nothing larger
_REST_SECONDS = 1.0

Answer = tuple[str, HTTPStatus]


@dataclass(frozen=True)
class Delivery:
    event: str
    id: str
    signature: str
    body: bytes

    @property
    def payload(self) -> Any:
        """GitHub sends JSON, or a form with the JSON in one field."""
        is_form = self.body.startswith(b"payload=")
        return from_json(parse_qs(self.body.decode())["payload"][0] if is_form else self.body)


def is_signed(secret: str, body: bytes, signature: str) -> bool:
    digest = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return hmac.compare_digest(f"sha256={digest}".encode(), signature.encode(errors="replace"))


class Receiver:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._queue_rests_until = 0.0

    async def receive(self, delivery: Delivery) -> Answer:
        credentials = self._services.credentials
        if credentials is None:
            advice = "Open the setup link in the bot's log."
            return f"No App is configured. {advice}", HTTPStatus.SERVICE_UNAVAILABLE
        if credentials.webhook_secret is None:
            advice = "To take webhooks, set MIKADO_WEBHOOK_SECRET."
            return f"The bot only polls. {advice}", HTTPStatus.SERVICE_UNAVAILABLE
        secret = credentials.webhook_secret.get_secret_value()
        if not is_signed(secret, delivery.body, delivery.signature):
            advice = "Give the App's webhook the secret that is in MIKADO_WEBHOOK_SECRET."
            return f"The signature is wrong. {advice}", HTTPStatus.UNAUTHORIZED
        if delivery.event not in events.ACTIONS:
            return "Ignored.", HTTPStatus.ACCEPTED
        try:
            hints = events.hints_in(delivery.event, delivery.payload, delivery.id[:64])
        except (LookupError, TypeError, ValueError, AttributeError):
            advice = "Send GitHub's payload as it is, or redeliver it from the App's settings."
            return f"This is no {delivery.event} payload. {advice}", HTTPStatus.BAD_REQUEST
        hints = [hint for hint in hints if self._services.settings.may_serve(_repository(hint))]
        if not hints:
            return "Ignored.", HTTPStatus.ACCEPTED
        return await asyncio.to_thread(self._queue, hints, delivery.id)

    def _queue(self, hints: list[Event], delivery: str) -> Answer:
        # After a failure the queue is left alone for a moment, or a hung Redis would take every
        # thread and the requests behind them would wait too.
        if time.monotonic() >= self._queue_rests_until:
            try:
                for hint in hints:
                    self._services.queues.send(hint)
            except (OperationalError, redis.RedisError) as error:
                log.error("not queued", delivery=delivery, reason=str(error))
                self._queue_rests_until = time.monotonic() + _REST_SECONDS
            else:
                return "Queued.", HTTPStatus.ACCEPTED
        self._services.missed_redis.set()
        advice = "A sweep will find the event once Redis is back."
        return f"The queue is down. {advice}", HTTPStatus.SERVICE_UNAVAILABLE


def _repository(hint: Event) -> str:
    return (hint.target if isinstance(hint, Hint) else hint).repository.name
