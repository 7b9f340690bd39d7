"""cargo build, check, clippy and test. The short message format is `file:line:`."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import (
    Event,
    Finding,
    Frame,
    Rule,
    Weight,
    cut_short,
    frame_in,
    ignore,
    number,
    tally,
)
from mikado.diagnostics.log import Log, line

_ERROR = r"error(?:\[(?P<code>\w+)\])?: (?P<message>.*(?:\n {7}.*){0,5})(?=\n *--> )"
_ERROR_START = line(_ERROR)
_PARAGRAPH_END = line(r"$|error|warning")
_PLACE = line(r" *(?:-->|:::) (?P<path>[^\n:]++):(?P<line>\d+):(?P<column>\d+)")
_LABEL = line(r" +\|[ |_-]*+\^[\^-]*+ (?P<label>\w.*)")
_DEFINED = line(r"note: [\w ]+ defined here\n.*\n.*\n *\d+ \|(?P<source>.*)")
_HINT = re.compile(r"help: (?:there is an? |an? [\w ]{1,30} with a similar name|a similar name).*")
_PANIC = (
    r"thread '(?P<thread>[^\n']*)'(?: \(\d+\))? panicked at (?P<old>'.*', )?"
    r"(?P<path>[^\n:]++):(?P<line>\d+):\d+:?"
    r"(?P<message>(?:\n(?!note: |stack backtrace:|test |thread ').+){0,20})"
)
_PANIC_START = line(_PANIC)
_BACKTRACE = line(r" +at (?P<path>[^\n:]++):(?P<line>\d+):\d+")
_UNMET = re.compile(r"did not panic as expected at (?P<path>[^\n:]++):(?P<line>\d+)")
_TEST_END = line(r"---- .* ----$|failures:$|successes:$|test result: ")
_DOCTEST = re.compile(r"(?P<path>\S+) - .*\(line (?P<line>\d+)\)")


def failure(text: str) -> Finding:
    """Reads one test's output."""
    if panic := _PANIC_START.search(text):
        frames = [frame_in(panic)]
        frames += [Frame(path, number(at)) for path, at in _BACKTRACE.findall(text, panic.end())]
        return Finding(panic["old"] or panic["message"], frames)
    unmet = _UNMET.search(text)
    return Finding(text, [frame_in(unmet)] if unmet else [])


def _compiler(start: re.Match[str], log: Log) -> Iterator[Event]:
    yield _error(start, log.block(_PARAGRAPH_END))


def _error(start: re.Match[str], text: str) -> Finding:
    frames = []
    for path, at, column in _PLACE.findall(text):
        excerpt = text.partition(f"{at} | ")[2].partition("\n")[0]
        frames.append(Frame(path, number(at), number(column), excerpt))
    message = f"{start['code']}: {start['message']}" if start["code"] else start["message"]
    label = _LABEL.search(text.partition("\nnote: ")[0])
    if label and not label["label"].startswith("help: "):
        message += f": {label['label']}"
    notes = (*_DEFINED.findall(text), *_HINT.findall(text))
    return Finding(message, frames, notes=notes)


def _test(start: re.Match[str], log: Log) -> Iterator[Event]:
    name, text = start["name"], log.block(_TEST_END)
    doctest = _DOCTEST.match(name)
    if doctest and (errors := list(_ERROR_START.finditer(text))):
        for error in errors[:20]:
            yield _error(error, text[error.end() :].partition("\n\n")[0])
        return
    found = failure(text)
    declared = [frame_in(doctest)] if doctest else []
    yield Finding(found.message, [*found.frames, *declared], name)


def _stray(start: re.Match[str], log: Log) -> Iterator[Event]:
    test = "" if start["thread"] == "main" else start["thread"]
    yield failure(start[0])._replace(test=test, weight=Weight.STRAY)


RULES = (
    Rule(_ERROR, _compiler),
    Rule(r"warning(?:\[[\w-]+\])?: .*(?=\n *--> )", ignore(_PARAGRAPH_END)),
    Rule(r"---- (?P<name>.*) stdout ----$", _test),
    Rule(r"successes:$", ignore(line(r"failures:$|test result: "))),
    Rule(_PANIC, _stray),
    Rule(r"test result: \w+\. (?P<passed>\d{1,9}) passed; (?P<failed>\d{1,9}) failed", tally),
    Rule(r"error: could not compile ", cut_short),
)
