"""pytest, with every --tb style."""

import re
from collections.abc import Iterator, Sequence

from mikado.diagnostics.findings import (
    CutShort,
    Event,
    Finding,
    Frame,
    Rule,
    Tally,
    Weight,
    counts,
    cut_short,
    finding,
    frame_in,
    ignore,
    number,
)
from mikado.diagnostics.log import Log, line
from mikado.diagnostics.readers import python

_TALLY = (
    r"(?:=+ )?(?:no tests ran|\d+ [a-z]+(?: [a-z]+)?(?:, \d+ [a-z ]+)*) in \d[\d.]*s\b.*"
    r"|(?:=+ )?\d+ [a-z]+(?:, \d+ [a-z -]+)* in \d[\d.]* seconds\b.*"  # before version 5
    r"|Results \(\d[^\n]*\):(?:\n +\d+ [a-z]+.*)+"  # pytest-pretty and pytest-sugar
)
_SECTION_END = rf"=+ .* =+$|!!+ | +Summary of Failures *$|{_TALLY}"
_TITLE = r"_+ (?!_ )(?P<name>.*) _+$"
_NEXT_SECTION = line(_SECTION_END)
_NEXT = line(rf"{_TITLE}|{_SECTION_END}")
_HEADING = line(_TITLE)
_CAPTURED = line(r"-+ (?:Captured|generated xml|coverage:) ")
_FRAME = line(
    r"(?P<path>[^\s:>E][^\n:]*+|E[^\s:]++):(?P<line>\d+)"
    r"(?:: in .*(?:\n    (?P<source>.*))?|: ?\w*$|$)"
)
_MARKED = line(r">   (.*)")
_ERROR = line(r"E(?: +(.*)|$)")
_UNPARSED = re.compile(r'File "(?P<path>[^"\n]+)", line (?P<line>\d+)\n')
_REQUESTER = line(r"file (?P<path>.*), line (?P<line>\d+)$")
_ONE_LINE = line(r"(?P<path>[^\s:][^\n:]*+):(?P<line>\d+): (?P<message>.+)")
_INSTALLED = re.compile(r"-packages/|/lib/python\d|^<")
_TEST_FILE = re.compile(r"(?:^|/)(?:test[^/]*|[^/]*_tests?)\.py$")
_CONFTEST_END = line(r"(?![ E]|[^\n:]++:\d+: in )")


def failure(text: str) -> Finding:
    """Reads what pytest prints under one test's name."""
    if '\n  File "' in text or "+ Exception Group Traceback" in text:
        return python.failure(text)
    return python.chain(text, _traceback)


def _traceback(text: str) -> Finding:
    marked = _MARKED.findall(text)
    frames = [
        Frame(path, number(at), None, source or (marked.pop() if marked else ""))
        for path, at, source in reversed(_FRAME.findall(text))
    ]
    errors = _ERROR.findall(text)[:30]
    message = "\n".join(errors)
    if unparsed := _UNPARSED.match(message):
        return Finding(errors[-1], [frame_in(unparsed), *frames])
    if message.startswith("fixture "):
        frames = [Frame(path, number(at)) for path, at in reversed(_REQUESTER.findall(text))]
    return Finding(message or text, frames)


def _failures(start: re.Match[str], log: Log) -> Iterator[Event]:
    for piece in log.pieces(_NEXT):  # only --tb=line prints anything here
        for found in _ONE_LINE.finditer(piece):
            yield Finding(found["message"], (frame_in(found),))
    while heading := log.take(_HEADING):
        text = log.block(_NEXT)
        if captured := _CAPTURED.search(text):
            text = text[: captured.start()]
        error, name = failure(text), heading["name"]
        if name.startswith("ERROR collecting "):
            yield CutShort()
            yield error
        else:
            name = name.partition(" of ")[2] if name.startswith("ERROR at ") else name
            test = f"{_test_file(error.frames)}::{name}" if error.frames else name
            yield Finding(error.message, error.frames, test)


def _test_file(frames: Sequence[Frame]) -> str:
    """A heading names no file. The outermost frame may be pytest's own, or a chained error's."""
    own = [frame.path for frame in reversed(frames) if not _INSTALLED.search(frame.path)]
    return next(filter(_TEST_FILE.search, own), own[0] if own else frames[-1].path)


def _conftest(start: re.Match[str], log: Log) -> Iterator[Event]:
    yield failure(log.block(_CONFTEST_END))


def _recap(start: re.Match[str], log: Log) -> Iterator[Event]:
    test, _, message = start["rest"].partition(" - ")
    frames = (Frame(test.partition("::")[0]),)
    yield Finding(message or f"{test} failed", frames, test, weight=Weight.SUMMARY)


def _tally(start: re.Match[str], log: Log) -> Iterator[Event]:
    figures = counts(start[0])
    ran = sum(figures.get(word, 0) for word in ("passed", "failed", "xfailed", "xpassed"))
    yield Tally(ran, sum(figures.get(word, 0) for word in ("failed", "error", "errors")))


RULES = (
    Rule(r"=+ (?:FAILURES|ERRORS) =+$", _failures),
    Rule(r"=+ (?:warnings summary.*|PASSES|XFAILURES|XPASSES) =+$", ignore(_NEXT_SECTION)),
    Rule(r"ImportError while loading conftest ", _conftest),
    Rule(r"(?:FAILED|ERROR) (?P<rest>[^\s:]++(?<=\.py)(?:::.*| - .*|$))", _recap),
    # All that a run leaves when it is killed before it prints its failures.
    Rule(r"(?P<test>(?P<path>[^\s:]++)::\S++) (?:FAILED|ERROR)\b", finding(Weight.GUESS, "failed")),
    Rule(r"!!+ (?:stopping after|Interrupted|xdist)", cut_short),
    Rule(_TALLY, _tally),
)
