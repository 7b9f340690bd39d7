"""The commit messages that the bot writes, and what it reads in other people's."""

import re
from collections.abc import Sequence

from mikado.graph.model import Graph
from mikado.graph.wording import one_line
from mikado.history import Commit, Sha

GRAPH_PREFIX = "mikado-graph:"

_TRAILER = re.compile(
    r"^Mikado-Node:[ \t]*(?:(?P<graph>\S+)/)?\{?(?P<node>[\w-]+)\}?[ \t\r]*$",
    re.IGNORECASE | re.MULTILINE,
)
_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{7,40})\b", re.MULTILINE)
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


def compose(
    subject: str,
    *paragraphs: str | Sequence[str],
    node: str | None = None,
    reverts: Sequence[Sha] = (),
) -> str:
    """A message in which users' text stays text. A sequence of strings becomes a list."""
    blocks = [
        inert(block) if isinstance(block, str) else "\n".join(f"- {inert(row)}" for row in block)
        for block in (subject, *paragraphs)
        if block
    ]
    if reverts:
        blocks.append("\n".join(f"This reverts commit {sha}." for sha in reverts))
    if node:
        blocks.append(f"Mikado-Node: {node}")
    return "\n\n".join(blocks) + "\n"


def inert(text: str) -> str:
    return _LIVE.sub("\\g<0>\u200b", one_line(text))


def trailer_in(text: str) -> tuple[str, str] | None:
    """The graph's name, which may be empty, and the node."""
    found: list[tuple[str, str]] = _TRAILER.findall(text)
    return found[-1] if found else None


def naming_in(text: str) -> tuple[str, str] | None:
    """As `trailer_in` gives it, or else from the prefix of a title or a subject."""
    prefix = _PREFIX.match(text.strip())
    return trailer_in(text) or (("", prefix[1]) if prefix else None)


def reverted_ids(commit: Commit) -> tuple[str, ...]:
    """The commits that its message says it reverts, perhaps abbreviated."""
    return tuple(_REVERTS.findall(commit.message))


def without_prefix(subject: str, node: str) -> str:
    prefix = _PREFIX.match(subject)
    is_named = prefix and prefix[1].lower() == node.lower()
    return (prefix and is_named and subject[prefix.end() :].strip()) or subject


def without_trailers(commit: Commit) -> tuple[str, list[str]]:
    """Its text, and the trailers of its last paragraph."""
    text, _, last = commit.message.replace("\r\n", "\n").strip().rpartition("\n\n")
    if not text:
        return last, []
    lines = re.split(r"\n(?![ \t])", last)  # an indented line continues the one above
    trailers = list(filter(_ANY_TRAILER.match, lines))
    if trailers != lines:  # beside other lines, only a credit is sure to be no prose
        trailers = list(filter(_CREDIT.match, lines))
    rest = "\n".join(line for line in lines if line not in trailers)
    return f"{text}\n\n{rest}".strip(), trailers


def named_node(commit: Commit, graph: Graph, name: str) -> str | None:
    """The node of the graph `name` that a commit's trailer gives, or else its subject's prefix."""
    if found := trailer_in(commit.message):
        return graph.find(found[1]) if found[0] in ("", name) else None
    prefix = _PREFIX.match(commit.subject)
    return graph.find(prefix[1]) if prefix else None


def is_graph_commit(commit: Commit) -> bool:
    return commit.subject.startswith(GRAPH_PREFIX)


def is_bots_tick(message: str) -> bool:
    """The bot ticks after the commit that did the work, once it has built it."""
    return bool(_TICK.fullmatch(message.partition("\n")[0]) and _TRAILER.search(message))


def is_tick_commit(commit: Commit) -> bool:
    return _TICK.fullmatch(commit.subject) is not None
