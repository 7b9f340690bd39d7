"""What CI services and log viewers put before each line of a saved log: times, jobs and marks."""

import re
from collections.abc import Iterable, Iterator

_JOB = r"(?:[^\t\n]{1,200}+\t[^\t\n]{0,200}+\t)?"  # `gh run view --log` names job and step
_ISO = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?"
_CLOCK = r"\d\d:\d\d:\d\d(?:\.\d{1,6})?"
_ACTIONS = re.compile(rf"\n{_JOB}\d{{4}}-\d\d-\d\dT[\d:]{{8}}\.\d{{7}}Z(?: |$)", re.MULTILINE)
_ANY = re.compile(
    rf"\n(?:{_JOB}{_ISO}(?: [0-9a-f]{{2}}[OE](?=[ +]))?[ +]?"  # GitLab adds the stream's number
    rf"|\[(?:{_ISO}|(?:\d{{4}}-\d\d-\d\d )?{_CLOCK})\] ?"
    rf"|{_CLOCK}(?:  ?|$)"
    rf"|[A-Z][a-z]{{2}} [ \d]\d {_CLOCK} ?)",
    re.MULTILINE,
)
_SCRIPT = re.compile(r"\n##\[group\]Run .*(?:(?:\n(?!##\[).*){0,300}+\n##\[endgroup\])?")
_MARK = re.compile(r"\n##\[(?:error\]|(?:warning|notice|debug|command|endgroup)\].*)")


def unstamped(blocks: Iterable[str]) -> Iterator[str]:
    """The log as the tools wrote it.

    A program may log its own times, so one counts as a stamp only if most of the first lines
    have one, or it has the seven decimals of GitHub Actions.
    """
    stamp = None
    for block in blocks:
        if stamp is None and block.strip():
            stamp = _ANY if on_most_lines(_ANY, block) else _ACTIONS
        if stamp is _ANY or (stamp and "Z" in block):
            block = stamp.sub("\n", block)
        if "##[" in block:  # a step's script is echoed, and is no output
            block = _MARK.sub("\n", _SCRIPT.sub(r"\n$ cd .", block))
        yield block


def on_most_lines(start: re.Pattern[str], block: str) -> bool:
    return 3 * len(start.findall(block)) > 2 * len(re.findall(r"\n.", block))
