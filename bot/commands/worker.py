"""`mikado-bot worker`"""

import argparse

import structlog

from bot import process
from worker.runtime.process import Worker

log = structlog.get_logger()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It needs MIKADO_REDIS_URL. MIKADO_BUILD_SLOTS sets its number of builds."


def run(arguments: argparse.Namespace) -> int:
    services = process.start()
    if services.settings.redis_url is None:
        process.fail("MIKADO_REDIS_URL is not set; without Redis, `serve` does the work itself")
    log.info("working", build_slots=services.settings.build_slots)
    process.run_until_signalled(services, Worker(services))
