"""node --test, with the spec, dot and TAP reporters."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import (
    Event,
    Finding,
    Rule,
    Weight,
    frame_in,
    tally,
)
from mikado.diagnostics.log import Log, line
from mikado.diagnostics.readers import javascript

_FIELD = line(r"(failureType|location|error|name|stack): ?(.*(?:\n(?: .*|$))*)")
_LOCATION = re.compile(r"(?P<path>.+):(?P<line>\d+):\d+")
_SPEC_END = line(r"\S| *[✖✔▶﹣⚠ℹ] ")
_INHERITED = ("subtestsFailed", "cancelledByParent")
_ECHO = re.compile(r"\s*(?:'?\d+ subtests? failed|'test did not finish before its parent|$)")


def _tap(start: re.Match[str], log: Log) -> Iterator[Event]:
    margin = f"{start['indent']}  "
    text = log.block(line(rf"{margin}\.\.\.$|\S")).replace(f"\n{margin}", "\n")
    fields = {key: _scalar(value) for key, value in _FIELD.findall(text)}
    if fields.get("failureType") in _INHERITED or " # TODO" in start["name"]:
        return
    stack = fields.get("stack", "").replace("\n  ", "\n at ")
    message = ": ".join(filter(None, (fields.get("name"), fields.get("error", "test failed"))))
    yield _failure(f"\n{message}{stack}", start["name"], fields.get("location"))


def _scalar(value: str) -> str:
    if value.startswith(("|", ">")):
        return value.lstrip("|>-")
    return value[1:-1] if value.startswith(("'", '"', "`")) else value


def _spec(start: re.Match[str], log: Log) -> Iterator[Event]:
    text = log.block(_SPEC_END)
    if not _ECHO.match(text) and not start["todo"]:
        yield _failure(text, start["name"], start["location"])


def _failure(text: str, test: str, location: str | None) -> Finding:
    error = javascript.failure(text)
    # Some versions print a TypeError as "TypeError [Error]".
    message = error.message.replace(" [Error]: ", ": ", 1)
    if message.strip().strip("'") == "test failed":  # a whole file, which said why itself
        return Finding(f"{test} failed", test=test, weight=Weight.VERDICT)
    frames = list(error.frames)
    if declared := _LOCATION.fullmatch(location or ""):
        frames.append(frame_in(declared))
    # An error may be printed twice, and only the second time with its test's place.
    return Finding(message, frames, test, weight=Weight.FIRM if frames else Weight.SUMMARY)


RULES = (
    Rule(r"(?P<indent> {0,80}+)not ok \d+ - (?P<name>.*)\n +---$", _tap),
    Rule(r"(?:test at (?P<location>.*)\n)? *+✖ (?P<name>.*) \([\d.]+ms\)(?P<todo> # .*)?$", _spec),
    Rule(
        r"[#ℹ] pass (?P<passed>\d{1,9})\n[#ℹ] fail (?P<failed>\d{1,9})"
        r"(?:\n[#ℹ] cancelled (?P<cancelled>\d{1,9}))?",
        tally,
    ),
)
