"""Slash commands. One table drives both the parser and the help."""

import difflib
import itertools
import re
from dataclasses import dataclass, field, replace

from mikado import prose
from mikado.graph.wording import MAX_TITLE

MAX_COMMANDS = 50  # in one comment
MAX_REASON = 2000

_NODE = r"[`{]{0,2}#?([\w-]+)[`}]{0,2}"
_TEXT = r"(?P<text>.+)"
_AND = r"(?:,? (?:and|&) | ?, ?| )"
_LISTED = r"[`{]{0,2}#?(?!(?:and|requires?)(?![\w-]))[\w-]+[`}]{0,2}"
_NODES = f"{_LISTED}(?:{_AND}{_LISTED})*"
_EDGES = f"({_NODES}) requires?:? ({_NODES})"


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
        Verb("link", "<node> requires <node>", "Adds an edge", _EDGES),
        Verb("unlink", "<node> requires <node>", "Removes an edge", _EDGES),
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
_IN_PROSE = re.compile(r"(?<![^\s(])/mikado[:,]?\s+(?=(.{0,400}))", re.IGNORECASE)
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
    misplaced: bool = False  # it comes after prose


def commands_in(body: str) -> tuple[Command | Malformed, ...]:
    """Read the leading `/mikado` lines of a comment. Anything else ends them."""
    found: list[Command | Malformed] = []
    lines, remarks = re.split(r"\r\n?|\n", _INVISIBLE.sub("", body)), ""
    for place, line in enumerate(lines):
        if match := _COMMAND_LINE.fullmatch(line):
            found += _parse(match[1] or "")
        elif line.strip():
            remarks = "\n".join(lines[place:])
            break
        if len(found) > MAX_COMMANDS:
            return (Malformed("", limit=f"{MAX_COMMANDS} commands in one comment"),)
    if not found:
        return _misplaced(remarks)
    if isinstance(found[-1], Command) and found[-1].verb == "reject":
        found[-1] = _with_reason(found[-1], remarks)
    return tuple(found)


def _with_reason(reject: Command, remarks: str) -> Command | Malformed:
    """Quotes stay, since a reason may point at one. Those at the end are a mail's."""
    own = prose.above_the_mail(remarks).split("\n")
    while own and own[-1].lstrip()[:1] in ("", ">"):
        own.pop()
    reason = " ".join(" ".join([reject.text, *own]).split())
    if len(reason) > MAX_REASON:
        return Malformed("reject", VERBS["reject"], f"{MAX_REASON} characters in a reason")
    return replace(reject, text=reason)


def _misplaced(text: str) -> tuple[Malformed, ...]:
    """A command on a line below prose, or at the end of a sentence, was most likely meant."""
    lines = prose.own_lines(text, "/mikado") if "/mikado" in text.lower() else ()
    mentions = (match for line in lines for match in _IN_PROSE.finditer(line))
    for match in itertools.islice(mentions, MAX_COMMANDS):
        sentence = re.split(r"[.!?)](?:\s|$)|, (?=\D)", match[1])[0]
        first = _parse(sentence)[0]
        if isinstance(first, Command) and sentence.strip():
            return (Malformed(first.verb, VERBS[first.verb], misplaced=True),)
        if isinstance(first, Malformed) and first.meant and match.start() == 0:
            return (Malformed(first.typed, first.meant, misplaced=True),)
    return ()


def is_public(command: Command | Malformed) -> bool:
    return isinstance(command, Malformed) or VERBS[command.verb].public


def _parse(line: str) -> list[Command | Malformed]:
    """One command, or one for each edge that the line names."""
    word, _, rest = " ".join(line.split()).partition(" ")
    name = word.lower().rstrip(".,:;!?")
    verb = VERBS.get(_SYNONYMS.get(name, name))
    if verb is None:
        return [Malformed(word[:40], _closest(name[:40]))]
    limit = MAX_REASON if verb.name == "reject" else MAX_TITLE
    if len(rest) > limit:
        return [Malformed(verb.name, verb, f"{limit} characters after the command's name")]
    if "<text>" not in verb.pattern:
        rest = rest.rstrip(".! ")
    match = re.fullmatch(verb.pattern, rest, re.IGNORECASE)
    if match is None:
        return [Malformed(verb.name, verb)]
    if verb.pattern == _EDGES:
        sides = (re.findall(r"[\w-]+", re.sub(f"(?i){_AND}", " ", side)) for side in match.groups())
        edges = dict.fromkeys(itertools.product(*sides))
        return [Command(verb.name, edge, typed=rest) for edge in edges]
    named = match.groupdict()
    text = named.get("text") or ""
    if quoted := _QUOTED.fullmatch(text):
        text = (quoted[1] or quoted[2]).strip() or text
    groups = enumerate(match.groups(), start=1)
    command = Command(
        verb.name,
        nodes=tuple(node for at, node in groups if node and at not in match.re.groupindex.values()),
        text=text,
        numbers=tuple(map(int, re.findall(r"\d+", named.get("numbers") or ""))),
        typed=rest,
    )
    return [command]


def _closest(name: str) -> Verb | None:
    close = difflib.get_close_matches(name, VERBS, n=1)
    return VERBS[close[0]] if close else None
