"""`mikado-bot doctor`"""

import argparse
import platform
from collections.abc import Callable, Iterator
from importlib.metadata import version

from bot.doctor import github, machine, model, repository, work
from bot.doctor.finding import Finding
from worker.services import Services
from worker.settings import EVERYONE, Settings, SettingsError, load_credentials, load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--repo",
        metavar="OWNER/NAME",
        type=repository.full_name,
        help="also try pushes, a pull request, a comment and a check there, and clean up",
    )
    parser.epilog = "Run it as the bot's user, with the bot's settings. It exits 1 on a failure."


def run(arguments: argparse.Namespace) -> int:
    failures = 0

    def show(finding: Finding) -> None:
        nonlocal failures
        failures += finding.failed
        print(f"{finding.level:<5} {finding.topic:<10} {finding.text}", flush=True)
        if finding.fix:
            print(f"{'':<16} Fix: {finding.fix}", flush=True)

    try:
        _examine(arguments.repo, show)
    except KeyboardInterrupt:
        print("\nInterrupted.")
        return 130
    print(f"\n{failures} to fix." if failures else "\nNothing failed.")
    return 1 if failures else 0


def _examine(name: str | None, show: Callable[[Finding], None]) -> None:
    python = platform.python_version()
    show(Finding("ok", "version", f"mikado-bot {version('mikado-bot')}, on Python {python}"))
    show(machine.git())
    show(machine.ps())
    try:
        settings = load_settings()
        load_credentials(settings)
    except SettingsError as error:
        fix = "Correct it (see docs/configuration.md). The other checks need the settings."
        show(Finding("FAIL", "settings", str(error), fix))
        return
    for finding in _installation(settings):
        show(finding)
    # With a store of their own, the checks of GitHub go on while Redis is down.
    alone = Services(settings.model_copy(update={"redis_url": None}))
    for finding in github.examine(alone):
        show(finding)
    if name and alone.credentials:
        repository.examine(alone, name, show)


def _installation(settings: Settings) -> Iterator[Finding]:
    owners = ", ".join(settings.allowed_owners) or "its App's owner"
    owners = "whoever installs the App" if settings.allowed_owners == EVERYONE else owners
    yield Finding("ok", "settings", f"valid; the bot serves {owners}")
    yield machine.data_dir(settings)
    yield from machine.exposed_secrets(settings)
    yield machine.signing(settings)
    yield from work.examine(Services(settings))
    yield from model.examine(settings)
