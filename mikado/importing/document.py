"""A document's lines, each with the heading and the fence that it is under."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_COLOUR = re.compile(r"\x1b\[[0-9;]*+m")
_FENCE = re.compile(r"\s*+(?P<fence>`{3,}+(?!.*`)|~{3,}+)\s*+(?P<language>[\w-]*+)")
_HEADING = re.compile(r" {0,3}(?P<level>#{1,6})\s++(?P<text>.*)")
_RULE = re.compile(r"\s*+(?:[-=*_]\s*+){3,}+")
_PLAN = re.compile(
    r"\b(?:mikado|plan|prerequisites?|steps|tasks|to[- ]?do|goal|dependency graph)\b", re.IGNORECASE
)
_NO_PLAN = re.compile(r"\btest(?:ing)? (?:plan|steps)|steps to reproduce", re.IGNORECASE)
_SPACES = str.maketrans({"\xa0": " ", "\u3000": "  ", "\ufeff": "", "\u200b": ""})


class Line(NamedTuple):
    number: int
    text: str
    headings: tuple[str, ...] = ()  # outermost first
    fence: int = 0  # the line that opened it
    language: str = ""
    is_heading: bool = False

    @property
    def closeness(self) -> int:
        """0 if no heading calls it a plan; the nearer the heading that does, the higher."""
        for distance, heading in enumerate(reversed(self.headings)):
            if _NO_PLAN.search(heading):
                break
            if _PLAN.search(heading):
                return 1 if distance else 2
        return 0


def lines_of(text: str) -> Iterator[Line]:
    """Without those that say nothing: blank ones, rules, fences and HTML comments."""
    text = re.sub(r"\r\n?", "\n", _COLOUR.sub("", text).translate(_SPACES))
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    above: dict[int, str] = {}
    fence, opened, language = "", 0, ""
    for number, raw in enumerate(text.split("\n"), start=1):
        line = raw.rstrip().expandtabs(4)
        if found := _FENCE.match(line):
            if not fence:
                fence, opened, language = found["fence"], number, found["language"].lower()
                continue
            if found["fence"].startswith(fence) and not found["language"]:
                fence, opened, language = "", 0, ""
                continue
        if not fence and (heading := _HEADING.match(line)):
            level = len(heading["level"])
            above = {n: title for n, title in above.items() if n < level} | {level: heading["text"]}
            yield Line(number, heading["text"], tuple(above.values()), is_heading=True)
        elif line and not _RULE.fullmatch(line):
            yield Line(number, line, tuple(above.values()), opened, language)
