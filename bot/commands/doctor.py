"""`mikado-bot doctor`"""

import argparse
import platform
from collections.abc import Iterator
from importlib.metadata import version

from bot.doctor import github, machine, work
from bot.doctor.finding import Finding
from worker.services import Services
from worker.settings import EVERYONE, SettingsError, load_credentials, load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Run it as the bot's user, with the bot's settings. It exits 1 on a failure."


def run(arguments: argparse.Namespace) -> int:
    failures = 0
    for finding in _examine():
        failures += finding.failed
        print(f"{finding.level:<5} {finding.topic:<10} {finding.text}", flush=True)
        if finding.fix:
            print(f"{'':<16} Fix: {finding.fix}", flush=True)
    print(f"\n{failures} to fix." if failures else "\nNothing failed.")
    return 1 if failures else 0


def _examine() -> Iterator[Finding]:
    python = platform.python_version()
    yield Finding("ok", "version", f"mikado-bot {version('mikado-bot')}, on Python {python}")
    yield machine.git()
    yield machine.ps()
    try:
        settings = load_settings()
        load_credentials(settings)
    except SettingsError as error:
        fix = "Correct it (see docs/configuration.md). The other checks need the settings."
        yield Finding("FAIL", "settings", str(error), fix)
        return
    owners = ", ".join(settings.allowed_owners) or "its App's owner"
    owners = "whoever installs the App" if settings.allowed_owners == EVERYONE else owners
    yield Finding("ok", "settings", f"valid; the bot serves {owners}")
    yield machine.data_dir(settings)
    yield from machine.exposed_secrets(settings)
    yield machine.signing(settings)
    services = Services(settings)
    yield from work.examine(services)
    yield from github.examine(services)
