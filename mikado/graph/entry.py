"""One node as it stands in the file: its title and annotations, and where each of them is."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

ID = re.compile(r"[A-Za-z0-9_-]+")
SHA = re.compile(r"[0-9a-fA-F]{6,64}")

_KEYS = r"(?:(?P<requires>requires)|(?P<sha>discovered[-_ ]?by)|parent[-_ ]?error)"
# At the start of a line, brackets are optional, and so is the colon before an id in braces.
_LEADING = re.compile(rf"(?P<open>[\[(])?\s*+{_KEYS}\s*+(?::|(?=\{{))\s*+", re.IGNORECASE)
# After other text, an annotation must be unmistakable: "module shop requires: java.sql" is none.
_INLINE = re.compile(
    r"\[(?:discovered-by|parent-error)\s?:|[\[(]?\brequires\s?:\s*+(?:\{|N[0-9]+\b)", re.IGNORECASE
)
_AFTER_ERROR = re.compile(r"\]\s*+(?=\[discovered-by:|\[?requires:\s*+\{)", re.IGNORECASE)
_SHA_VALUE = re.compile(r"`?([0-9a-f]{6,}+\b|[^\])`]*+)`?\s*+[\])]?", re.IGNORECASE)
_ASIDE = re.compile(r"\s*+\([^()]*+\)")
# A list of ids runs up to a bracket or a remark, unless it goes on after a remark in parentheses.
_ID_LIST = re.compile(
    rf"(?:[\s,;&]*+(?!-++\s|//)[^\s,;&\[\]()#<←—–]++(?:{_ASIDE.pattern}(?=[\s,;]*+\{{))?)*+,?"
)
_ID_SEPARATORS = re.compile(r"[\s,;&{}`]+")
_ONLY_IDS = re.compile(r"(?:\{[\w-]++\}[\s,]*+)++")
_BRACED = re.compile(r"\{([\w-]++)\}")
_FILLERS = {"", "and", "none", "-"}


class Span(NamedTuple):
    line: int
    start: int
    end: int


class Value(NamedTuple):
    text: str
    span: Span


class Clause(NamedTuple):
    """One `requires:` list. A wrapped one goes on from the line above, without the keyword."""

    ids: tuple[str, ...]
    span: Span
    with_remark: Span
    wrapped: bool = False


@dataclass(slots=True)
class Entry:
    id: str | None  # None for a line that only looks like a node
    prefix: str
    mark: Value
    lines: list[int]
    title: list[Value] = field(default_factory=list)
    clauses: list[Clause] = field(default_factory=list)
    shas: list[Value] = field(default_factory=list)
    errors: list[Value] = field(default_factory=list)  # like the title, one value per line
    error_is_open: bool = False

    @property
    def line(self) -> int:
        return self.lines[0]

    def read_title(self, number: int, line: str, start: int) -> None:
        inline = _INLINE.search(line, start)
        text = line[start : inline.start() if inline else None].rstrip()
        self.title.append(Value(text, Span(number, start, start + len(text))))
        if inline:
            self.read_annotations(number, line, inline.start())

    def read_annotations(self, number: int, line: str, start: int) -> bool:
        """Reads every annotation from `start` on. False if none starts there."""
        key = _LEADING.match(line, start)
        if not key:
            return False
        while key:
            if key["requires"]:
                end = self._read_clause(number, line, key)
            elif key["sha"]:
                end = self._read_sha(number, line, key)
            else:
                end = self._read_error(number, line, key)
            following = _INLINE.search(line, end)
            key = following and _LEADING.match(line, following.start())
        return True

    def read_wrapped(self, number: int, line: str, start: int) -> bool:
        """Reads the rest of an annotation that the line above left unfinished."""
        if self.error_is_open:
            self.error_is_open = not line.endswith("]")
            rest = line[start:].removesuffix("]")
            self.errors.append(Value(rest, Span(number, start, start + len(rest))))
            return True
        follows_clause = self.clauses and self.clauses[-1].span.line == number - 1
        if follows_clause and _ONLY_IDS.fullmatch(line, start):
            span = Span(number, start, len(line))
            self.clauses.append(Clause(_ids(line[start:]), span, span, wrapped=True))
            return True
        return False

    def _read_clause(self, number: int, line: str, key: re.Match[str]) -> int:
        ids = _ID_LIST.match(line, key.end())
        assert ids  # the pattern also matches nothing
        end = ids.end() + bool(key["open"] and line.startswith(("]", ")"), ids.end()))
        span = Span(number, key.start(), end)
        following = _INLINE.search(line, end)
        remark = line[end : following.start() if following else None].rstrip()
        self.clauses.append(Clause(_ids(ids[0]), span, span._replace(end=end + len(remark))))
        return end

    def _read_sha(self, number: int, line: str, key: re.Match[str]) -> int:
        value = _SHA_VALUE.match(line, key.end())
        assert value  # the pattern also matches nothing
        self.shas.append(Value(value[1], Span(number, *value.span(1))))
        return value.end()

    def _read_error(self, number: int, line: str, key: re.Match[str]) -> int:
        start, end = key.end(), len(line)
        self.error_is_open = False
        if key["open"] == "[":
            # Errors hold brackets of their own, so the last one closes the annotation.
            if following := _AFTER_ERROR.search(line, start):
                end = following.start()
            elif line.endswith("]") or line.count("]", start) > line.count("[", start):
                end = line.rindex("]")
            else:
                self.error_is_open = True
        self.errors.append(Value(line[start:end].strip(), Span(number, start, end)))
        return end


def _ids(text: str) -> tuple[str, ...]:
    words = (
        word.rstrip(".") for word in _ID_SEPARATORS.split(_ASIDE.sub(" ", " ".join(text.split())))
    )
    braced = set(_BRACED.findall(text))
    return tuple(word for word in words if word in braced or word.lower() not in _FILLERS)
