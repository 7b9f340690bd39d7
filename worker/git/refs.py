"""Where the bot keeps things under `refs/mikado/`."""

import re
from collections.abc import Mapping

from mikado.history import Sha

ALL_STATES = "refs/mikado/*/state"


def namespace(number: int) -> str:
    return f"refs/mikado/{number}"


def state(number: int) -> str:
    return f"{namespace(number)}/state"


def saved(number: int, commit: Sha) -> str:
    return f"{namespace(number)}/saved/{commit[:12]}"


def scratch(number: int, commit: Sha) -> str:
    return f"{namespace(number)}/scratch/{commit[:12]}"


def shared(key: str) -> str:
    return f"refs/mikado/shared/{key}"


def by_number(found: Mapping[str, Sha]) -> dict[int, dict[str, Sha]]:
    """The bot's own refs among those, by their thread."""
    threads: dict[int, dict[str, Sha]] = {}
    for ref, sha in found.items():
        if own := re.fullmatch(r"refs/mikado/([1-9][0-9]*)/(?:state|(?:saved|scratch)/\w+)", ref):
            threads.setdefault(int(own[1]), {})[ref] = sha
    return threads
