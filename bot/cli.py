"""The `mikado-bot` command. Only the chosen subcommand is imported, so each starts fast."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

SUBCOMMANDS = {
    "serve": "receive webhooks; without Redis, do the work too",
    "worker": "do the work that receivers queue in Redis",
    "demo": "watch a whole refactoring, with no GitHub account",
    "doctor": "check the installation and say how to fix it",
    "validate": "check graph files",
    "show": "draw a graph file",
    "import": "print the graph for a task list, an outline or a flowchart",
    "diagnose": "show what the bot makes of a build log",
}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"mikado-bot {version('mikado-bot')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as on stderr
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="mikado-bot", description="Run the Mikado method inside pull requests."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in SUBCOMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            # Without git, GitPython's import would end in a traceback; we say it better.
            os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")
            module = importlib.import_module(f"bot.commands.{name}")
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run)
    arguments = parser.parse_args(words)
    status: int = arguments.run(arguments)
    return status
