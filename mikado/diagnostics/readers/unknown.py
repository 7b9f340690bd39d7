"""Tools without a reader: `file:line: message`, and guesses where there is nothing better."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from mikado.diagnostics.findings import Event, Finding, Frame, Rule, Weight, number
from mikado.diagnostics.log import Log, line

# These read lower-case text, and find a word by the character before it:
# IGNORECASE and a leading \b are both slow.
_HARMLESS = re.compile(
    r"\W*+(?:\w*warning|warn|note|info|information|hint|help|debug|remark|notice|ok|pass(?:ed)?"
    r"|skip(?:ped)?|required (?:from|by)|recursively required|in (?:\S+$|expansion|instantiation"
    r"|function|constexpr))\b"
)
_WARNING_TAG = re.compile(r"\[warning\b")
_ALARM_WORD = re.compile(
    r"\W(?:err|fail\w*|fatal|reject\w*|invalid|illegal|missing|unknown|undefined|unresolved"
    r"|unexpected|expected|cannot|can't|no such|not|violat\w+|broken|bad|denied|forbidden|mismatch"
    r"|wrong|must|unused|duplicate|dangling|(?:problem|issue|finding)s?)\b"
)
_ALARM_SIGN = re.compile(r"error\b|exception\b|!!|✗|✘|✖|×|❌")
_ROUTINE = re.compile(r"\W(?:info|debug|trace|warn\w*|note|ok|pass\w*|skip\w*|checked)\b|[✓✔]")
_CONTEXT = re.compile(r" *+(?:at |from |In file included|inlined from|File \"|\d* *\| |--> )")
_FILE = r"(?P<path>[\w./@+-]++)"
_LINE_NUMBER = (
    r"""['"`>\]]?(?:[:(#@|]L?|:?\["""
    r"""|[,:]? ?[(\[]?(?:(?:at|on) )?(?:[Ll]ine|LINE|ln|row|L)[ :=#.]{0,2})"""
    r"(?P<line>\d+)(?:[:,]\d+)?[)\]]?"
)
_PLACES = (
    re.compile(rf"(?<![\w./@+-]){_FILE}{_LINE_NUMBER}"),
    re.compile(rf"""\b[Ll]ine (?P<line>\d+),? (?:of|in) (?:file )?['"`]?{_FILE}"""),
)
# These start with a literal, so that a log without any place costs next to nothing.
_CLUES = (re.compile(rf"\.[A-Za-z]\w*+{_LINE_NUMBER}"), re.compile(r"ine \d+,? (?:of|in) "))
_LEAD_IN = re.compile(r"""(?:\b(?:at|in|file=?)|[@(\['"])$""")
_SEVERITY = re.compile(r"error(?:: |\[(?P<code>\w+)\]: )")
_BLANK_LINES = re.compile(r"\n\n+")
_FILE_NAME = re.compile(r"(?:\.[A-Za-z][\w-]{0,15}|(?:Make|Docker|Just|Gem|Rake)file)$")
_HOST = re.compile(r"^//|\.(?:com|org|net|io|dev|local|internal)$")
_ITEM = r"[ \t]++[^\w\n]{0,3}(?:[Ll]ine |L)?(?P<line>\d+)(?::\d+)?[:) ](?P<message>.*)"
_ITEMS = line(_ITEM)
_LISTING = line(rf"(?:[^\w\n./]++|\w++:? ){{0,2}}{_FILE}:?(?P<items>(?:\n{_ITEM})+)")
_VERDICT = line(
    r"[^\w\n]{0,8}+(?i:error\b|fatal\b|fail(?:ed|ure)?\b|npm err|build fail|segmentation fault"
    r"|aborted|killed).*|.*+(?:(?<=: not found)|(?<=command not found)|(?<=such file or directory))"
    r"|[^\s:]++: No module named .*"
)


def guesses(text: str) -> Iterator[Finding]:
    """Reads lines that no rule claimed, for a place next to a word of complaint."""
    text = _BLANK_LINES.sub("\n", text)
    starts = {text.rfind("\n", 0, at.start()) + 1 for clue in _CLUES for at in clue.finditer(text)}
    troubled = bool(starts and _alarms(text[-2000:]))  # the verdict comes last
    for start in sorted(starts):
        each = text[start : start + 500].partition("\n")[0]
        if _CONTEXT.match(each):
            continue
        if _alarms(each) or (troubled and "/" in each and not _ROUTINE.search(f" {each.lower()}")):
            yield from _placed(each)
    for listing in _LISTING.finditer(text):
        if _is_file(listing["path"]):
            for at, message in _ITEMS.findall(listing["items"]):
                yield from _guess(listing["path"], at, message)
    if verdict := _VERDICT.search(text):
        yield Finding(verdict[0], weight=Weight.VERDICT)


def _alarms(text: str) -> bool:
    text = f" {text.lower()}"
    return bool(_ALARM_SIGN.search(text) or _ALARM_WORD.search(text))


def _is_harmless(message: str) -> bool:
    message = message.lower()
    return bool(_HARMLESS.match(message) or _WARNING_TAG.search(message))


def _placed(text: str) -> Iterator[Finding]:
    for pattern in _PLACES:
        for found in pattern.finditer(text):
            if _is_file(path := found["path"].rstrip(".")):
                before = _LEAD_IN.sub("", text[: found.start()].rstrip())
                message = f"{before} {text[found.end() :].lstrip(':)] ')}".strip(" :-!")
                yield from _guess(path, found["line"], message)
                return


def _guess(path: str, at: str, message: str) -> Iterator[Finding]:
    if not _is_harmless(message):
        yield Finding(message, (Frame(path, number(at)),), weight=Weight.GUESS)


@lru_cache(maxsize=20_000)
def _is_file(path: str) -> bool:
    return bool(_FILE_NAME.search(path)) and not _HOST.search(path)


def _conventional(start: re.Match[str], log: Log) -> Iterator[Event]:
    path, at, column, message = start.groups()
    if _is_file(path) and not _is_harmless(message):
        if severity := _SEVERITY.match(message):
            code, message = severity["code"], message[severity.end() :]
            message = f"{code}: {message}" if code else message
        yield Finding(message.replace(" [*] ", " "), (Frame(path, number(at), number(column)),))


def _annotation(start: re.Match[str], log: Log) -> Iterator[Event]:
    """The workflow commands that many tools print when they are told that they run on GitHub."""
    fields = dict(field.partition("=")[::2] for field in start["fields"].split(","))
    if start["severity"] == "error" and (path := fields.get("file")):
        at = fields.get("line", "")
        message = re.sub(r"^[^\s:]+:\d+:\d+: ", "", unquote(start["message"]))
        frame = Frame(unquote(path), number(at) if at.isdecimal() else None)
        yield Finding(message, (frame,), weight=Weight.GUESS)  # they may repeat a tool's report


def _unformatted(start: re.Match[str], log: Log) -> Iterator[Event]:
    """Black and `ruff format`."""
    yield Finding("The formatter would change this file", (Frame(start["path"]),))


RULES = (
    Rule(r"[Ww]ould reformat:? (?P<path>.+)", _unformatted),
    Rule(
        r"::(?P<severity>error|warning|notice) (?P<fields>[^\n:]*+)::(?P<message>.*)", _annotation
    ),
    Rule(
        r"(?P<path>[^\s:(\[]++):(?P<line>\d+)(?:[:.](?P<column>\d+))?: (?P<message>.+)",
        _conventional,
    ),
)
