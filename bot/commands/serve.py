"""`mikado-bot serve`"""

import argparse
import threading

import structlog
from waitress.server import create_server

from bot import process
from bot.setup.pages import Setup
from bot.web import create_app
from bot.webhook import MAX_PAYLOAD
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
        server = create_server(
            app,
            host=arguments.host,
            port=arguments.port,
            threads=8,
            recv_bytes=65_536,  # most payloads in one read
            max_request_body_size=MAX_PAYLOAD + 1,
            ident="mikado-bot",
            clear_untrusted_proxy_headers=False,  # nothing trusts them, but /metrics looks for them
        )
    except (OSError, ValueError, OverflowError) as error:
        process.fail(f"cannot listen on --host {arguments.host} --port {arguments.port}: {error}")
    threading.Thread(target=server.run, name="web", daemon=True).start()
    embedded = services.settings.redis_url is None
    log.info("listening", host=arguments.host, port=arguments.port, embedded_worker=embedded)
    setup.invite(arguments.host, arguments.port)
    process.run_until_signalled(services, Worker(services) if embedded else None)
