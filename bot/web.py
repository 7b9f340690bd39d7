"""The Flask application: every route but the webhook's."""

import time
from http import HTTPStatus

import redis
from flask import Flask, Response, request
from kombu.exceptions import OperationalError
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from bot import metrics_access
from worker.jobs import queue
from worker.metrics import Collector
from worker.runtime.queues import BUILDS, RECONCILE
from worker.services import Services
from worker.storage.values import SILENT_AFTER


def _plain(text: str, status: HTTPStatus = HTTPStatus.OK) -> Response:
    return Response(f"{text}\n", status, mimetype="text/plain")


def _unavailable(why: str) -> Response:
    return _plain(f"{why} Run `mikado-bot doctor`.", HTTPStatus.SERVICE_UNAVAILABLE)


def create_app(services: Services) -> Flask:
    app = Flask(__name__, static_folder=None)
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
