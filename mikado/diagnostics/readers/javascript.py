"""What JavaScript's tools share: errors with their stacks, crashes of Node, and summaries."""

import re
from collections.abc import Iterator
from functools import lru_cache

from mikado.diagnostics.findings import (
    CutShort,
    Event,
    Finding,
    Frame,
    Rule,
    Tally,
    Weight,
    counts,
    frame_in,
    number,
)
from mikado.diagnostics.log import Log, line

_FRAME = line(r" *+(?:at|❯) (?P<where>.*):(?P<line>\d+):(?P<column>\d+)(\)?)(?: \{)?$")
_EXCERPT = r" *+>? *+\d+ ?\|"
_MESSAGE_END = line(rf" ++at \S| *+❯ \S|{_EXCERPT}| *+Require stack:")
_SOURCE = line(r" *+>? *+(?P<line>\d+) ?\| (?P<source>.*)\n *\| *\^")
# Loaders and parsers name the place in their message; their stack is their own.
_NAMED_PLACES = (
    re.compile(r"SyntaxError: (?P<path>/[^\n:]++): .*\((?P<line>\d+):\d+\)"),
    line(r" *(?:File: )?(?P<path>(?:file://)?/[^\n:]++):(?P<line>\d+)(?::\d+)?(?:$|: ERROR)"),
)
_UNRESOLVED = re.compile(r"Cannot find|Failed to|is not supported")
_IMPORTER = re.compile(
    r"""(?:imported from|Require stack:\n *-|' from(?= ')|" from(?= ")|\) in(?= /))"""
    r""" ['"]?(?P<path>[^\s'"]+\w)"""
)
_CRASH_END = line(r"(?:# )?Node\.js v\d|# Subtest|[✖✔▶ℹ] |(?:not )?ok \d|> |npm ")
_STACK_END = line(r"(?! +at )")


@lru_cache(maxsize=64)  # the failures of one cause tend to repeat one text
def failure(text: str) -> Finding:
    """Reads an error's message and the stack below it."""
    end = _MESSAGE_END.search(text)
    message = text[: end.start()] if end else text
    frames = [
        frame_in(named) for pattern in _NAMED_PLACES if (named := pattern.search(message, 0, 5000))
    ]
    excerpt = _SOURCE.search(text) if "^" in text else None
    for where, at, column, bracket in _FRAME.findall(text):
        if "node:" not in where:
            source = excerpt["source"] if excerpt and excerpt["line"] == at else ""
            frames.append(Frame(_path(where, bracket), number(at), number(column), source))
    if _UNRESOLVED.search(message, 0, 500) and (importer := _IMPORTER.search(text)):
        frames.append(Frame(importer["path"]))
    return Finding(message, tuple(frames))


def tally(start: re.Match[str], log: Log) -> Iterator[Event]:
    """Reads the summary line of Jest or Vitest."""
    figures = counts(start[0])
    failed = figures.get("failed", 0)
    yield Tally(figures.get("passed", 0) + failed, failed)


def _path(where: str, bracket: str) -> str:
    if bracket:
        return where.partition(" (")[2]
    where = where.removeprefix("async ")
    return where if where.startswith(("/", "file:")) else where.rpartition(" ")[2]


def _crash(start: re.Match[str], log: Log) -> Iterator[Event]:
    text = log.block(_CRASH_END)
    if start["tap"]:
        text = re.sub(r"\n# ?", "\n", text).replace("\\#", "#")
    error = failure(text)
    thrown = Frame(start["path"], number(start["line"]), len(start["indent"]) + 1, start["source"])
    yield error._replace(frames=[thrown, *error.frames])
    yield CutShort()


def _stray(start: re.Match[str], log: Log) -> Iterator[Event]:
    yield failure(start[0] + log.block(_STACK_END))._replace(weight=Weight.GUESS)


RULES = (
    Rule(
        r"(?P<tap># )?(?P<path>(?:file://|node:)[^\n:]++|/[^\n:]++):(?P<line>\d+)\n"
        r"(?:# )?(?P<source>.*)\n(?:# )?(?P<indent>[ \t]*+)\^*$",
        _crash,
    ),
    Rule(r" *+\w*Error\b.*+(?=(?:\n.*+){0,12}?\n +at .*:\d+\)?$)(?:\n(?! +at ).*+)*+", _stray),
)
