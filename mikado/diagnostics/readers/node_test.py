"""node --test, with the spec, dot and TAP reporters."""

import re
from collections.abc import Iterator

from mikado.diagnostics.findings import Event, Finding, Frame, Rule, Tally, Weight, number
from mikado.diagnostics.log import Log, line
from mikado.diagnostics.readers import javascript

_YAML_END = line(r" *\.\.\.$|\S")
_FIELD = re.compile(r"\n(?P<key>\w+): ?(?P<value>.*(?:\n(?: .*|$))*)", re.MULTILINE)
_SPEC_END = line(r"\S| *[✖✔▶﹣⚠ℹ] ")
_INHERITED = ("subtestsFailed", "cancelledByParent")
_ECHO = re.compile(r"\s*(?:'?\d+ subtests? failed|'test did not finish before its parent|$)")


def _tap(start: re.Match[str], log: Log) -> Iterator[Event]:
    text = log.block(_YAML_END).replace(f"\n{start['indent']}  ", "\n")
    fields = {found["key"]: _scalar(found["value"]) for found in _FIELD.finditer(text)}
    if fields.get("failureType") in _INHERITED or re.search(r" # TODO\b", start["name"]):
        return
    stack = "".join(f"\n at {frame.strip()}" for frame in fields.get("stack", "").splitlines())
    message = ": ".join(filter(None, (fields.get("name"), fields.get("error", "test failed"))))
    error = javascript.failure(f"\n{message}{stack}", start["name"])
    yield _located(error, fields.get("location"))


def _scalar(value: str) -> str:
    if value.startswith(("|", ">")):
        return value.partition("\n")[2]
    return value[1:-1] if value.startswith(("'", '"', "`")) else value


def _spec(start: re.Match[str], log: Log) -> Iterator[Event]:
    text = log.block(_SPEC_END)
    if not _ECHO.match(text) and not start["todo"]:
        error = _located(javascript.failure(text, start["name"]), start["location"])
        # Older versions print each error twice, and only the second time with its test's place.
        placeless = not error.frames and error.weight is Weight.FIRM
        yield error._replace(weight=Weight.SUMMARY) if placeless else error


def _located(error: Finding, location: str | None) -> Finding:
    """Adds where the test is declared, for an error whose stack never enters the project."""
    if error.message.strip().strip("'") == "test failed":  # a whole file, which said why itself
        return Finding(f"{error.test} failed", test=error.test, weight=Weight.VERDICT)
    if place := re.fullmatch(r"(.+):(\d+):\d+", location or ""):
        return error._replace(frames=[*error.frames, Frame(place[1], number(place[2]))])
    return error


def _tally(start: re.Match[str], log: Log) -> Iterator[Event]:
    failed = int(start["failed"]) + int(start["cancelled"] or 0)
    yield Tally(int(start["passed"]) + failed, failed)


RULES = (
    Rule(r"(?P<indent> *+)not ok \d+ - (?P<name>.*)\n +---$", _tap),
    Rule(r"(?:test at (?P<location>.*)\n)? *+✖ (?P<name>.*) \([\d.]+ms\)(?P<todo> # .*)?$", _spec),
    Rule(
        r"[#ℹ] pass (?P<passed>\d{1,9})\n[#ℹ] fail (?P<failed>\d{1,9})"
        r"(?:\n[#ℹ] cancelled (?P<cancelled>\d{1,9}))?",
        _tally,
    ),
)
