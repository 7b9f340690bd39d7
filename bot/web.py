"""The Flask application."""

from http import HTTPStatus

import redis
from flask import Flask, Response, request
from kombu.exceptions import OperationalError
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from bot.webhook import MAX_PAYLOAD, Delivery, Receiver
from worker.jobs import waiting
from worker.metrics import Collector
from worker.queues import BUILDS, LOOKS
from worker.services import Services


def _plain(text: str, status: HTTPStatus = HTTPStatus.OK) -> Response:
    return Response(f"{text}\n", status, mimetype="text/plain")


def create_app(services: Services) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_PAYLOAD
    receiver = Receiver(services)
    collector = Collector(
        services.store,
        lambda: {LOOKS: services.queues.depth(LOOKS), BUILDS: waiting.depth(services.store)},
    )

    @app.post("/webhook")
    def webhook() -> Response:
        body = request.get_data()
        delivery = Delivery(
            event=request.headers.get("X-GitHub-Event", ""),
            id=request.headers.get("X-GitHub-Delivery", ""),
            signature=request.headers.get("X-Hub-Signature-256", ""),
            is_form=body.startswith(b"payload="),
            body=body,
        )
        return _plain(*receiver.receive(delivery))

    @app.get("/healthz")
    def health() -> Response:
        services.store.get("health")
        return _plain("ok")

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(collector), content_type=CONTENT_TYPE_LATEST)

    @app.errorhandler(redis.RedisError)
    @app.errorhandler(OperationalError)
    def redis_is_down(_: Exception) -> Response:
        text = "Redis does not answer. Run `mikado-bot doctor`."
        return _plain(text, HTTPStatus.SERVICE_UNAVAILABLE)

    return app
