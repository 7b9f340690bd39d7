"""Reading the slash commands in a comment, as people really type them."""

import difflib
import itertools
import re
from dataclasses import replace

from mikado import prose
from mikado.gates.verbs import VERB_OF, VERBS
from mikado.graph.wording import MAX_TITLE
from mikado.model.commands import Add, Approve, Command, Level, Link, Prove, Reject, Unlink, Use
from mikado.model.messages.refusals import Malformed

MAX_COMMANDS = 50  # in one comment
MAX_REASON = 2000

_NODE = r"[`{]{0,2}#?([\w-]+)[`}]{0,2}"
_TEXT = r"(?P<text>.+)"
_AND = r"(?:,? (?:and|&) | ?, ?| )"
_LISTED = r"[`{]{0,2}#?(?!(?:and|requires?)(?![\w-]))[\w-]+[`}]{0,2}"
_NODES = f"{_LISTED}(?:{_AND}{_LISTED})*"
_ARGUMENTS = {  # by a verb's syntax. The groups are its command's fields
    "": "",
    **dict.fromkeys(("<goal>", "<text>"), _TEXT),
    **dict.fromkeys(("[why]", "[name]", "[path]"), f"{_TEXT}?"),
    "[1 3]": r"(?:all|(#?\d{1,6}(?:(?:,? and |, ?| )#?\d{1,6})*))?",
    "1|2|3": "([123])",
    "ci|sandbox": "(?:the )?(ci|sandbox)",
    "<node>": _NODE,
    "<node> <text>": f"{_NODE}:? {_TEXT}",
    "<text> [under <node>]": rf"(?P<text>.+?)(?: under (?:the )?{_NODE}[.!]?)?",
    "<node> under <node>": f"{_NODE} under (?:the )?{_NODE}",
    "<node> requires <node>": f"({_NODES}) requires?:? ({_NODES})",
}
_NAMED = {verb.name: verb for verb in VERBS}
_SYNONYMS = {"ok": "approve", "": "help"}

# Four spaces or a tab make a line code in Markdown.
_COMMAND_LINE = re.compile(r"[ \xa0]{0,3}/mikado[:,]?(?:\s(.*))?", re.IGNORECASE)
_IN_PROSE = re.compile(r"(?<![^\s(])/mikado[:,]?\s+(?=(.{0,400}))", re.IGNORECASE)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\ufeff\u200b\u200e\u200f\u2060]")
_IN_CODE = re.compile(r"(`++)((?:(?!\1).)+)\1")
_QUOTED = re.compile(r'"([^"]+)"|“([^“”]+)”')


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
    if isinstance(found[-1], Reject):
        found[-1] = _with_reason(found[-1], remarks)
    return tuple(found)


def _with_reason(reject: Reject, remarks: str) -> Command | Malformed:
    """Quotes stay, since a reason may point at one. Those at the end are a mail's."""
    own = prose.above_the_mail(remarks).split("\n")
    while own and own[-1].lstrip()[:1] in ("", ">"):
        own.pop()
    reason = " ".join(" ".join([reject.why, *own]).split())
    if len(reason) > MAX_REASON:
        return Malformed("reject", limit=f"{MAX_REASON} characters in a reason")
    return Reject(reason)


def _misplaced(text: str) -> tuple[Malformed, ...]:
    """A command on a line below prose, or at the end of a sentence, was most likely meant."""
    lines = prose.own_lines(text, "/mikado") if "/mikado" in text.lower() else ()
    mentions = (match for line in lines for match in _IN_PROSE.finditer(line))
    for match in itertools.islice(mentions, MAX_COMMANDS):
        sentence = re.split(r"[.!?)](?:\s|$)|, (?=\D)", match[1])[0]
        first = _parse(sentence)[0]
        if isinstance(first, Command) and sentence.strip():
            return (Malformed("", meant=VERB_OF[type(first)].name, misplaced=True),)
        if isinstance(first, Malformed) and first.meant and match.start() == 0:
            return (replace(first, misplaced=True),)
    return ()


def _parse(line: str) -> list[Command | Malformed]:
    """One command, or one for each edge that the line names."""
    word, _, rest = " ".join(line.split()).partition(" ")
    name = word.lower().rstrip(".,:;!?")
    verb = _NAMED.get(_SYNONYMS.get(name, name))
    if verb is None:
        close = [_NAMED[one] for one in difflib.get_close_matches(name[:40], _NAMED, n=1)]
        return [
            Malformed(word[:40], close[0].name, close[0].usage) if close else Malformed(word[:40])
        ]
    malformed = Malformed(verb.name, verb.name, verb.usage)
    limit = MAX_REASON if verb.command in (Reject, Prove) else MAX_TITLE
    if len(rest) > limit:
        return [replace(malformed, limit=f"{limit} characters after the command's name")]
    if verb.command is Prove:  # for a shell, spaces and quotes count
        typed = line.replace("\xa0", " ").strip().removeprefix(word).strip()
        typed = code[2].strip() if (code := _IN_CODE.fullmatch(typed)) else typed
        return [Prove(typed) if typed else malformed]
    pattern = _ARGUMENTS[verb.syntax.partition(" ")[2]]
    match = re.fullmatch(
        pattern, rest if "<text>" in pattern else rest.rstrip(".! "), re.IGNORECASE
    )
    if match is None:
        return [malformed]
    fields = list(match.groups(""))
    if (at := match.re.groupindex.get("text")) and (quoted := _QUOTED.fullmatch(fields[at - 1])):
        fields[at - 1] = (quoted[1] or quoted[2]).strip() or quoted[0]
    if verb.command in (Link, Unlink):
        sides = (re.findall(r"[\w-]+", re.sub(f"(?i){_AND}", " ", side)) for side in fields)
        return [verb.command(*edge) for edge in dict.fromkeys(itertools.product(*sides))]
    if verb.command is Use:
        fields = [fields[0].lower()]
    if verb.command is Approve:
        return [Approve(tuple(map(int, re.findall(r"\d+", fields[0]))))]
    if verb.command is Add:
        return [Add(fields[0], fields[1], whole=rest)]
    return [verb.command(int(fields[0])) if verb.command is Level else verb.command(*fields)]
