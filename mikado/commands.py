"""Slash commands. One table drives both the parser and the help."""

import difflib
import re
from dataclasses import dataclass, field

from mikado.graph.wording import MAX_TITLE

MAX_COMMANDS = 50  # in one comment
MAX_REASON = 2000

_NODE = r"[`{]{0,2}#?([\w-]+)[`}]{0,2}"
_TEXT = r"(?P<text>.+)"


@dataclass(frozen=True)
class Verb:
    name: str
    arguments: str  # as the help shows them
    does: str
    pattern: str = ""  # unnamed groups are nodes
    public: bool = False

    @property
    def usage(self) -> str:
        return f"/mikado {self.name} {self.arguments}".rstrip()


VERBS = {
    verb.name: verb
    for verb in (
        Verb("start", "<goal>", "Opens gate 1", _TEXT),
        Verb("goal", "<text>", "Rewords the goal", _TEXT),
        Verb(
            "approve",
            "[1 3]",
            "Clears the pending gate, for all or some of the proposed nodes",
            r"(?:all|(?P<numbers>#?\d{1,6}(?:(?:,? and |, ?| )#?\d{1,6})*))?",
        ),
        Verb("reject", "[why]", "Declines the proposal; an agent follows your reason", _TEXT + "?"),
        Verb("level", "1|2|3", "Clears gate 3, or changes the level", r"(?P<numbers>[123])"),
        Verb("try", "<node>", "Says which node the pending or next push is for", _NODE),
        Verb("discard", "", "Saves and reverts the attempt, adding no node"),
        Verb("retry", "", "Builds again, ignoring cached results"),
        Verb(
            "add",
            "<text> [under <node>]",
            "Adds a node",
            rf"(?P<text>.+?)(?: under (?:the )?{_NODE}[.!]?)?",
        ),
        Verb("rename", "<node> <text>", "Rewords a node", f"{_NODE}:? {_TEXT}"),
        Verb(
            "move",
            "<node> under <node>",
            "Gives a node another parent",
            f"{_NODE} under (?:the )?{_NODE}",
        ),
        Verb("drop", "<node>", "Removes a node", _NODE),
        Verb("link", "<node> requires <node>", "Adds an edge", f"{_NODE} requires:? {_NODE}"),
        Verb("unlink", "<node> requires <node>", "Removes an edge", f"{_NODE} requires:? {_NODE}"),
        Verb("done", "<node>", "Ticks a true leaf, if the build is green", _NODE),
        Verb("reopen", "<node>", "Unticks a node", _NODE),
        Verb("explore", "", "Has the agent attempt the untried nodes"),
        Verb("guide", "<node>", "Shows a node's errors, its saved attempt and a plan", _NODE),
        Verb("replay", "<node>", "Applies a true leaf's saved attempt", _NODE),
        Verb("tidy", "", "Rewrites the branch to graph commits plus one commit per node"),
        Verb("stop", "", "Stops, a running build included"),
        Verb("resume", "[name]", "Continues, or adopts a graph on the branch", _TEXT + "?"),
        Verb("status", "", "Says where things stand", public=True),
        Verb("help", "", "Lists the commands", public=True),
    )
}
_SYNONYMS = {"ok": "approve", "": "help"}

# Four spaces or a tab make a line code in Markdown.
_COMMAND_LINE = re.compile(r"[ \xa0]{0,3}/mikado[:,]?(?:\s(.*))?", re.IGNORECASE)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\ufeff\u200b\u200e\u200f\u2060]")
_QUOTED = re.compile(r'"([^"]+)"|“([^“”]+)”')


@dataclass(frozen=True)
class Command:
    verb: str
    nodes: tuple[str, ...] = ()
    text: str = ""
    numbers: tuple[int, ...] = ()
    typed: str = field(default="", compare=False)  # all that follows the verb, before parsing


@dataclass(frozen=True)
class Malformed:
    """A `/mikado` line that is no command."""

    typed: str
    meant: Verb | None = None
    limit: str = ""  # the limit that it is past, if that is the fault


def commands_in(body: str) -> tuple[Command | Malformed, ...]:
    """Read the leading `/mikado` lines of a comment. Anything else ends them."""
    found: list[Command | Malformed] = []
    for line in re.split(r"\r\n?|\n", _INVISIBLE.sub("", body)):
        if not line.strip():
            continue
        match = _COMMAND_LINE.fullmatch(line)
        if match is None:
            break
        if len(found) == MAX_COMMANDS:
            return (Malformed("", limit=f"{MAX_COMMANDS} commands in one comment"),)
        found.append(_parse(" ".join((match[1] or "").split())))
    return tuple(found)


def is_public(command: Command | Malformed) -> bool:
    return isinstance(command, Malformed) or VERBS[command.verb].public


def _parse(line: str) -> Command | Malformed:
    word, _, rest = line.partition(" ")
    name = word.lower().rstrip(".,:;!?")
    verb = VERBS.get(_SYNONYMS.get(name, name))
    if verb is None:
        return Malformed(word[:40], _closest(name[:40]))
    limit = MAX_REASON if verb.name == "reject" else MAX_TITLE
    if len(rest) > limit:
        return Malformed(verb.name, verb, f"{limit} characters after the command's name")
    if "<text>" not in verb.pattern:
        rest = rest.rstrip(".! ")
    match = re.fullmatch(verb.pattern, rest, re.IGNORECASE)
    if match is None:
        return Malformed(verb.name, verb)
    named = match.groupdict()
    text = named.get("text") or ""
    if quoted := _QUOTED.fullmatch(text):
        text = (quoted[1] or quoted[2]).strip() or text
    groups = enumerate(match.groups(), start=1)
    return Command(
        verb.name,
        nodes=tuple(node for at, node in groups if node and at not in match.re.groupindex.values()),
        text=text,
        numbers=tuple(map(int, re.findall(r"\d+", named.get("numbers") or ""))),
        typed=rest,
    )


def _closest(name: str) -> Verb | None:
    close = difflib.get_close_matches(name, VERBS, n=1)
    return VERBS[close[0]] if close else None
