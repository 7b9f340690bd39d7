"""Turns anybody's text into text that is safe on a line of the file or in a message."""

import re
from collections.abc import Sequence

from mikado.graph.model import GOAL

MAX_TITLE = 300
MAX_ERROR = 500

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# Controls, lone surrogates, and the invisible marks that hide or reorder text.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
_KEYWORD = re.compile(r"(requires|discovered[-_ ]?by|parent[-_ ]?error) ?:[ :]*", re.IGNORECASE)


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(_UNPRINTABLE.sub(" ", _COLOUR.sub("", text)).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def inert(text: str, limit: int) -> str:
    """One line in which no reader, not even a line matcher, finds an annotation."""
    return _KEYWORD.sub(r"\1 ", one_line(text, limit)).rstrip()


def named(id: str) -> str:
    return "the goal" if id == GOAL else f"{{{one_line(id, 60)}}}"


def listed(ids: Sequence[str]) -> str:
    names = ", ".join(named(id) for id in ids[:5])
    return names if len(ids) <= 5 else f"{names} and {len(ids) - 5} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
