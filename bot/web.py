"""The Flask application."""

import time
from collections.abc import Iterable
from http import HTTPStatus
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import redis
from flask import Flask, Response, request
from kombu.exceptions import OperationalError
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from werkzeug.wsgi import get_input_stream

from bot import metrics_access
from bot.webhook import MAX_PAYLOAD, Delivery, Receiver
from worker.jobs import queue
from worker.metrics import Collector
from worker.runtime.queues import BUILDS, RECONCILE
from worker.services import Services
from worker.storage.values import SILENT_AFTER


def _plain(text: str, status: HTTPStatus = HTTPStatus.OK) -> Response:
    return Response(f"{text}\n", status, mimetype="text/plain")


def _unavailable(why: str) -> Response:
    return _plain(f"{why} Run `mikado-bot doctor`.", HTTPStatus.SERVICE_UNAVAILABLE)


def _with_webhook(receiver: Receiver, pages: WSGIApplication) -> WSGIApplication:
    """Answer webhooks ahead of Flask's routing and contexts, which cost more than the work does."""

    def route(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if (environ["REQUEST_METHOD"], environ["PATH_INFO"]) != ("POST", "/webhook"):
            return pages(environ, start_response)
        text, status = receiver.receive(
            Delivery(
                event=environ.get("HTTP_X_GITHUB_EVENT", ""),
                id=environ.get("HTTP_X_GITHUB_DELIVERY", ""),
                signature=environ.get("HTTP_X_HUB_SIGNATURE_256", ""),
                body=get_input_stream(environ, max_content_length=MAX_PAYLOAD).read(),
            )
        )
        start_response(f"{status.value} {status.phrase}", [("Content-Type", "text/plain")])
        return [f"{text}\n".encode()]

    return route


def create_app(services: Services) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_PAYLOAD
    app.wsgi_app = _with_webhook(Receiver(services), app.wsgi_app)  # type: ignore[assignment, method-assign]
    collector = Collector(
        services.store,
        lambda: {RECONCILE: services.queues.depth(RECONCILE), BUILDS: queue.depth(services.store)},
    )

    started = time.monotonic()

    @app.get("/healthz")
    def healthz() -> Response:
        reports = services.store.workers().all().values()
        living = [report for report in reports if report.is_alive]
        is_starting = not reports and time.monotonic() - started < SILENT_AFTER
        if not (living or is_starting):
            return _unavailable("No worker is running.")
        if any(report.stalled for report in living):
            return _unavailable("A worker takes no work.")
        return _plain("ok")

    @app.get("/metrics")
    def metrics() -> Response:
        if not metrics_access.may_read(request, services.settings):
            advice = "Ask from the bot's own network and not through a proxy, or"
            text = f"{advice} send MIKADO_METRICS_TOKEN as a bearer token. Once set, it is needed."
            return _plain(text, HTTPStatus.FORBIDDEN)
        return Response(generate_latest(collector), content_type=CONTENT_TYPE_LATEST)

    @app.errorhandler(redis.RedisError)
    @app.errorhandler(OperationalError)
    def redis_is_down(_: Exception) -> Response:
        return _unavailable("Redis does not answer.")

    return app
