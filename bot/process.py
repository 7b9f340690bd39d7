"""Starting and ending the two long-running commands."""

import os
import signal
import sys
from typing import NoReturn

import structlog

from bot.doctor import machine
from worker import logs
from worker.crew import Crew
from worker.services import Services
from worker.settings import SettingsError, load_settings

log = structlog.get_logger()


def fail(reason: str) -> NoReturn:
    print(f"mikado-bot: {reason}", file=sys.stderr)
    sys.exit(2)


def start() -> Services:
    try:
        settings = load_settings()
        for finding in (machine.git(), machine.data_dir(settings), machine.signing(settings)):
            if finding.failed:
                fail(f"{finding.text} {finding.fix}")
        services = Services(settings)
    except SettingsError as error:
        fail(str(error))
    logs.configure(settings.log_level)
    return services


def run_until_signalled(services: Services, crew: Crew | None) -> NoReturn:
    status = 1  # a crew that stops by itself has failed, and a supervisor should restart it

    def stop(*_: object) -> None:
        nonlocal status
        status = 0
        services.stopping.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    if crew:
        crew.start()
    services.stopping.wait()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait
    log.info("stopping")
    if crew:
        crew.stop()
    sys.stdout.flush()
    os._exit(status)  # Celery's own exit handlers would wait for its consumers, which never end
