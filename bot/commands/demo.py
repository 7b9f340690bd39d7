"""`mikado-bot demo`: the real bot, against a stand-in for GitHub on this machine."""

import argparse
import io
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

from pydantic import ValidationError

from demo import billing, own_repository, team
from demo.launcher import BotFailed
from demo.screen import Screen
from demo.stage import staged
from worker.builds.builder import Builder
from worker.builds.settings import BuildSettings

# The demo has its own, or none.
_PLACES = {"data_dir", "private_key_file", "signing_key_file", "host_data_dir"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--level",
        type=int,
        choices=(1, 2, 3),
        help="who implements the sample: 1, a person (default); 2, the bot, leaf by leaf; "
        "3, the bot, without stopping",
    )
    choice.add_argument(
        "--team",
        action="store_true",
        help="three people share the sample, with one pull request for each leaf",
    )
    choice.add_argument(
        "--repo",
        type=Path,
        metavar="PATH",
        help="refactor a private clone of this repository yourself, instead of the sample",
    )


def run(arguments: argparse.Namespace) -> int:
    # Ending by an exception stops the bot's process and removes the temporary folder.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        with tempfile.TemporaryDirectory(prefix="mikado-demo-") as name:
            settings = BuildSettings(data_dir=Path(name) / "bot" / "data")
            if arguments.repo:
                _own(Path(name), settings, arguments.repo)
            else:
                _sample(Path(name), settings, arguments.level or 1, arguments.team)
    except ValidationError as problem:
        for fault in problem.errors():
            print(f"MIKADO_{str(fault['loc'][0]).upper()}: {fault['msg']}", file=sys.stderr)
        return 2
    except own_repository.UnusableRepository as problem:
        print(problem, file=sys.stderr)
        return 2
    except BotFailed as problem:
        print(f"The demo stopped. {problem}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _sample(folder: Path, settings: BuildSettings, level: int, as_team: bool) -> None:
    screen, variables, began = Screen(), _build_variables(), time.monotonic()
    screen.note(
        "The bot, git and the builds are real, and GitHub is a stand-in on this machine. "
        "Only your pushes and commands are scripted."
    )
    if fault := _sandbox_fault(settings):
        variables["MIKADO_SANDBOX"] = "none"
        screen.note(f"\nThe bundled sample is built without a sandbox. {fault}")
    if as_team:
        team.run(folder, screen, variables)
    else:
        with staged(folder, screen, billing.create_repository, billing.BRANCH, variables) as talk:
            billing.Person(talk).refactor(level)
    screen.note(f"\nDone in {time.monotonic() - began:.0f} s. Next, try your own project:")
    screen.command_line("mikado-bot demo --repo PATH")


def _own(folder: Path, settings: BuildSettings, path: Path) -> None:
    source = own_repository.inspect(path)
    if fault := _sandbox_fault(settings):
        raise own_repository.UnusableRepository(
            f"Only the bundled sample may be built without a sandbox. {fault}"
        )
    # A real project's setup needs this machine's version managers, proxies and certificates.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(("MIKADO_", "GIT_", "PYTHON"))
    }
    direct = ",".join(filter(None, ["127.0.0.1", os.getenv("no_proxy", os.getenv("NO_PROXY"))]))
    variables = inherited | {"no_proxy": direct, "NO_PROXY": direct} | _build_variables()
    with staged(
        folder,
        Screen(),
        lambda github: own_repository.create_repository(github, source),
        "refactoring",
        variables,
    ) as talk:
        # Unbuffered: a thread left waiting on sys.stdin's buffer would hold up the exit.
        lines = (line.decode("utf-8-sig", "replace") for line in io.FileIO(0, closefd=False))
        own_repository.converse(talk, source, lines, typed=os.isatty(0))


def _sandbox_fault(settings: BuildSettings) -> str | None:
    if settings.sandbox in ("none", "off"):
        return f"MIKADO_SANDBOX is set to {settings.sandbox}; unset it to use one."
    # A fault in setup's network is no reason to do without the sandbox.
    return Builder(settings.model_copy(update={"setup_network": False})).self_test()


def _build_variables() -> dict[str, str]:
    """The user's settings for builds. Those for a real App, queue or model stay out of a demo."""
    names = (f"MIKADO_{field.upper()}" for field in BuildSettings.model_fields.keys() - _PLACES)
    return {name: os.environ[name] for name in names if os.environ.get(name)}
