"""The commit messages that the bot writes, and what it reads in other people's."""

import re
from collections.abc import Sequence

from mikado.graph import Graph
from mikado.graph.wording import one_line
from mikado.history import Commit

GRAPH_PREFIX = "mikado-graph:"

_TRAILER = re.compile(r"^Mikado-Node:[ \t]*\{?([\w-]+)\}?[ \t\r]*$", re.IGNORECASE | re.MULTILINE)
_ANY_TRAILER = re.compile(r"[\w-]+: ")
_CREDIT = re.compile(r"[\w-]+-by: ", re.IGNORECASE)
_PREFIX = re.compile(r"\{?([\w-]+)\}?:")
_TICK = re.compile(rf"{GRAPH_PREFIX} [\w-]+ done")

# GitHub acts on these in a commit message: it notifies people, closes issues and skips CI.
_LIVE = re.compile(
    r"@(?=\w)|#(?=\d)|\bGH-(?=\d)|/(?:issues|pull)/(?=\d)"
    r"|\[(?=(?:skip|no|ci|actions) )|\bskip-(?=checks)",
    re.IGNORECASE,
)


def compose(subject: str, *paragraphs: str | Sequence[str], node: str | None = None) -> str:
    """A message in which users' text stays text. A sequence of strings becomes a list."""
    blocks = [
        inert(block) if isinstance(block, str) else "\n".join(f"- {inert(row)}" for row in block)
        for block in (subject, *paragraphs)
        if block
    ]
    if node:
        blocks.append(f"Mikado-Node: {node}")
    return "\n\n".join(blocks) + "\n"


def inert(text: str) -> str:
    return _LIVE.sub("\\g<0>\u200b", one_line(text))


def trailer(commit: Commit) -> str | None:
    found: list[str] = _TRAILER.findall(commit.message)
    return found[-1] if found else None


def without_trailers(commit: Commit) -> tuple[str, list[str]]:
    """Its text, and the trailers of its last paragraph other than `Mikado-Node`."""
    text, _, last = commit.message.replace("\r\n", "\n").strip().rpartition("\n\n")
    if not text:
        return last, []
    lines = re.split(r"\n(?![ \t])", last)  # an indented line continues the one above
    trailers = list(filter(_ANY_TRAILER.match, lines))
    if trailers != lines:  # beside other lines, only a credit is sure to be no prose
        trailers = list(filter(_CREDIT.match, lines))
    rest = "\n".join(line for line in lines if line not in trailers)
    return f"{text}\n\n{rest}".strip(), [line for line in trailers if not _TRAILER.match(line)]


def named_node(commit: Commit, graph: Graph) -> str | None:
    """The node that a commit says it is for, by its trailer or else its subject's prefix."""
    if reference := trailer(commit):
        return graph.find(reference)
    prefix = _PREFIX.match(commit.subject)
    return graph.find(prefix[1]) if prefix else None


def is_graph_commit(commit: Commit) -> bool:
    return commit.subject.startswith(GRAPH_PREFIX)


def is_bots_tick(message: str) -> bool:
    """The bot ticks after the commit that did the work, once it has built it."""
    return bool(_TICK.fullmatch(message.partition("\n")[0]) and _TRAILER.search(message))


def is_tick_commit(commit: Commit) -> bool:
    return _TICK.fullmatch(commit.subject) is not None
