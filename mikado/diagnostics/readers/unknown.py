"""Tools without a reader: `file:line: message`, and guesses where there is nothing better."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import Event, Finding, Frame, Rule, Weight, number
from mikado.diagnostics.log import Log

_HARMLESS = re.compile(
    r"^\W*(?:\w*warning|warn|note|info|information|hint|help|debug|remark|notice|ok|pass(?:ed)?"
    r"|skip(?:ped)?|required (?:from|by)|recursively required|in (?:\S+$|expansion|instantiation"
    r"|function|constexpr))\b|\[warning\b",
    re.IGNORECASE,
)
_ALARM = re.compile(
    r"\b(?:err(?:or)?|fail\w*|fatal|reject\w*|invalid|illegal|missing|unknown|undefined|unresolved"
    r"|unexpected|expected|cannot|can't|no such|not|violat\w+|broken|bad|denied|forbidden|mismatch"
    r"|wrong|must|unused|duplicate|dangling|problem)\b|Error\b|Exception\b|!!|[✗✘✖×❌]",
    re.IGNORECASE,
)
_FILE = r"(?<![\w./@+-])(?P<path>[\w./@+-]++)(?<=[A-Za-z0-9])"
_PLACES = (
    re.compile(
        rf"""{_FILE}['"`>\]]?(?:[:(#@|]L?|:?\[|[,:]? [(\[]?(?:(?:at|on) )?(?:line|ln|row|L)"""
        r"[ :=#.]{0,2}|,line=)(?P<line>\d+)(?:[:,]\d+)?[)\]]?",
        re.IGNORECASE,
    ),
    re.compile(rf"""\bline (?P<line>\d+),? (?:of|in) (?:file )?['"`]?{_FILE}""", re.IGNORECASE),
)
_FILE_NAME = re.compile(r"(?:\.[A-Za-z][\w-]{0,15}|(?:Make|Docker|Just|Gem|Rake)file)$")
_HOST = re.compile(r"^//|\.(?:com|org|net|io|dev|local|internal)$")
_HEADING = re.compile(rf"\W*(?:\w+:? )?{_FILE}\W*")
_UNDER_HEADING = re.compile(r"\s+\W{0,3}(?:line |L)?(?P<line>\d+)(?::\d+)?[:) ]", re.IGNORECASE)
_VERDICT = re.compile(
    r"\W*(?:error\b|fatal\b|fail(?:ed|ure)?\b|npm (?:error|ERR!)|BUILD FAIL|Segmentation fault"
    r"|Aborted|Killed)|.*(?:: (?:command )?not found$|No such file or directory$|No module named)",
    re.IGNORECASE,
)
# Most of a log is none of these, and a substring is far cheaper to look for than a pattern.
_CLUES = ("err", "fail", "fatal", "not found", "no such", "no module", "fault", "abort", "kill")
_NUMBERED = re.compile(r"[:(#@|\[ L=]\d")


def guesses(text: str) -> Iterator[Finding]:
    """Reads lines that no rule claimed, for a place next to a word of complaint."""
    heading = ""
    for each in text.split("\n"):
        each = each[:500]
        lowered = each.lower()
        if _NUMBERED.search(each) and (found := _place(each, heading)):
            frame, message = found
            if not _HARMLESS.search(message):
                yield Finding(message, (frame,), weight=Weight.GUESS)
        elif any(clue in lowered for clue in _CLUES) and _VERDICT.match(each):
            yield Finding(each, weight=Weight.VERDICT)
        elif "." in each and each.count(" ") < 3 and (named := _HEADING.fullmatch(each)):
            heading = named["path"]


def _place(text: str, heading: str) -> tuple[Frame, str] | None:
    if heading and _is_file(heading) and (under := _UNDER_HEADING.match(text)):
        return Frame(heading, number(under["line"])), text[under.end() :]
    if "." not in text or not _ALARM.search(text):
        return None
    for pattern in _PLACES:
        for found in pattern.finditer(text):
            if _is_file(found["path"]):
                before = re.sub(r"(?:\b(?:at|in)|[@(\[])$", "", text[: found.start()].rstrip())
                message = f"{before} {text[found.end() :].lstrip(':)] ')}".strip(" :-!")
                return Frame(found["path"], number(found["line"])), message
    return None


def _is_file(path: str) -> bool:
    return bool(_FILE_NAME.search(path)) and not _HOST.search(path)


def _conventional(start: re.Match[str], log: Log) -> Iterator[Event]:
    message = start["message"]
    if _is_file(start["path"]) and not _HARMLESS.search(message):
        frame = Frame(start["path"], number(start["line"]), number(start["column"]))
        message = re.sub(r"^error(?:: |\[(\w+)\](: ))", r"\1\2", message).replace(" [*] ", " ")
        yield Finding(message, (frame,))


RULES = (
    Rule(
        r"(?P<path>[^\s:(\[]++):(?P<line>\d+)(?:[:.](?P<column>\d+))?: (?P<message>.+)",
        _conventional,
    ),
)
