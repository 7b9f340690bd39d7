"""Where the bot keeps things under `refs/mikado/`."""

import re
from collections.abc import Iterable

from mikado.history import Sha

ALL_STATES = "refs/mikado/*/state"


def namespace(number: int) -> str:
    return f"refs/mikado/{number}"


def state(number: int) -> str:
    return f"{namespace(number)}/state"


def saved(number: int, commit: Sha) -> str:
    return f"{namespace(number)}/saved/{commit[:12]}"


def numbers_with_state(refs: Iterable[str]) -> set[int]:
    return {
        int(found[1]) for ref in refs if (found := re.fullmatch(r"refs/mikado/(\d+)/state", ref))
    }
