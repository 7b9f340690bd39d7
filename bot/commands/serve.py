"""`mikado-bot serve`"""

import argparse

import structlog

from bot import process, server
from bot.setup.pages import Setup
from bot.web import create_app
from bot.webhook import Receiver
from worker.runtime.process import Worker

log = structlog.get_logger()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")


def run(arguments: argparse.Namespace) -> int:
    services = process.start()
    app, setup = create_app(services), Setup(services)
    app.register_blueprint(setup.pages)
    try:
        server.start(arguments.host, arguments.port, Receiver(services), app)
    except (OSError, ValueError, OverflowError) as error:
        process.fail(f"cannot listen on --host {arguments.host} --port {arguments.port}: {error}")
    embedded = services.settings.redis_url is None
    log.info("listening", host=arguments.host, port=arguments.port, embedded_worker=embedded)
    setup.invite(arguments.host, arguments.port)
    process.run_until_signalled(services, Worker(services) if embedded else None)
