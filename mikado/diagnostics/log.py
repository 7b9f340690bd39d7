"""A cursor over a log of any size.

The log is searched as text, a window at a time, so that the regular expression engine and not
Python walks over the lines. The cursor always rests on the line break before the next line, and
every block of text starts with one: a pattern that starts with a literal is found far faster
than one that starts with `^`.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

LONGEST_LINE = 2000
_LINES_AT_ONCE = 1000
_LOOKAHEAD = 16_000  # characters that a pattern of several lines can count on
_LONGEST_BLOCK = 200_000
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\(B)")
_RESPELLED = {"\r\n": "\n", "\r": "\n", "\xa0": " ", "\ufeff": "", "\0": ""}


def line(pattern: str) -> re.Pattern[str]:
    """Compiles a pattern that matches from the start of a line."""
    return re.compile(rf"\n(?:{pattern})", re.MULTILINE)


def plain(text: str) -> str:
    """The text without colour codes, and with one kind of line break."""
    text = _ESCAPES.sub("", text)
    for odd, usual in _RESPELLED.items():
        text = text.replace(odd, usual)
    return text


def blocks(lines: Iterable[str]) -> Iterator[str]:
    """The log as plain text, many whole lines at a time."""
    lines = iter(lines)
    while some := [each[:LONGEST_LINE].rstrip("\r\n") for each in islice(lines, _LINES_AT_ONCE)]:
        yield plain("\n" + "\n".join(some))


class Log:
    def __init__(self, blocks: Iterable[str]) -> None:
        self._blocks = iter(blocks)
        self._text = ""
        self._at = 0
        self._safe = -1  # a match that starts later may be cut short by the window's end
        self._ended = False

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Consumes the next line, or lines, if the pattern matches there."""
        if self._at > self._safe:
            self._refill()
        match = pattern.match(self._text, self._at)
        if match:
            end = self._text.find("\n", match.end())
            self._at = end if end >= 0 else len(self._text)
        return match

    def advance(self, end: re.Pattern[str]) -> tuple[str, re.Match[str] | None]:
        """Moves towards the next `end`: the text passed, and the match if it was reached."""
        if self._at >= self._safe:
            self._refill()
        start = self._at
        match = end.search(self._text, start)
        if match and (stop := match.start()) <= self._safe:
            self._at = stop
            return self._text[start:stop], match
        self._at = self._safe
        return self._text[start : self._safe], None

    def pieces(self, end: re.Pattern[str]) -> Iterator[str]:
        """Consumes everything before the next `end`, in pieces of whole lines."""
        while not self.exhausted:
            text, reached = self.advance(end)
            yield text
            if reached:
                return

    def block(self, end: re.Pattern[str]) -> str:
        """Consumes everything before the next `end`. A huge block loses its middle."""
        head = tail = ""
        for piece in self.pieces(end):
            if len(head) < _LONGEST_BLOCK:
                head += piece
            else:
                tail = tail[-_LONGEST_BLOCK:] + piece
        return head + tail[tail.find("\n") :]

    @property
    def exhausted(self) -> bool:
        return self._ended and self._at >= len(self._text)

    def _refill(self) -> None:
        text = self._text[self._at :]
        while not self._ended and len(text) < 4 * _LOOKAHEAD:
            block = next(self._blocks, None)
            text += block or ""
            self._ended = block is None
        self._text, self._at = text, 0
        self._safe = len(text) if self._ended else text.rfind("\n", 0, len(text) - _LOOKAHEAD)
