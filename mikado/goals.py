"""Telling a goal that names an outcome from one that names a technique."""

import re

_OPENS_WITH_A_TECHNIQUE = re.compile(
    r"(?:abstract|add|bump|change|clean|convert|create|decouple|delete|extract|implement|inject"
    r"|inline|introduce|merge|migrate|move|port|refactor|remove|rename|replace|rewrite|split"
    r"|swap|switch|update|upgrade|use|wrap)\s",
    re.IGNORECASE,
)
_GIVES_A_PURPOSE = re.compile(r"\b(?:so|without|in order to|can|no longer)\b", re.IGNORECASE)


def reads_as_technique(goal: str) -> bool:
    """A guess from English wording. It only ever earns a remark: the maintainer decides."""
    return bool(_OPENS_WITH_A_TECHNIQUE.match(goal)) and not _GIVES_A_PURPOSE.search(goal)
