"""JUnit XML and SARIF files."""

import json
import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from mikado.diagnostics.findings import Event, Finding, Frame, Tally, number
from mikado.diagnostics.log import LONGEST_LINE, plain
from mikado.diagnostics.readers import cargo, go, javascript, jvm, pytest

# A report that was redirected from `npm run` comes after npm's own lines.
_BANNER = re.compile(rb"(?:\xef\xbb\xbf)?(?:[ \t]*+(?:[^<{\n\0][^\n\0]*+)?\n){0,50}+[ \t]*+")
_OPENING = re.compile(rb"[\0\xfe\xff\s]*+([<{])")
# XML has no way to hold a control character. Writers put it in anyway, or spell it as they like.
_COLOUR = re.compile(
    rb"(?:\x1b|(?:&amp;amp|&amp;|&amp|&)#(?:27|x0*1[bB]);|#x1B|\\u001[bB])\[[\d;]*+[A-Za-z]"
)
_CONTROL = bytes(set(range(32)) - set(b"\t\n\r"))
_CONTROL_REFERENCE = re.compile(
    rb"&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01]|6553[45])|x0*(?:[0-8BCEFbcef]|1[\dA-Fa-f]|(?i:fff[ef])));"
)
_ROOTS = ("testsuites", "testsuite", "testcase", "testrun")


class Unreadable(Exception):
    """Its text follows the report's name."""


class _InLargePieces(BytesIO):
    """Expat scans an unfinished attribute anew with each piece that it is given."""

    def read(self, size: int | None = None, /) -> bytes:
        return super().read(1 << 20)


def read_report(report: bytes) -> Iterator[Event]:
    """Gives what comes before a fault, then raises `Unreadable`."""
    if not report.strip():
        raise Unreadable("is empty")
    banner = _BANNER.match(report)
    report = report[banner.end() if banner else 0 :]
    opening = _OPENING.match(report)
    if not opening:
        raise Unreadable("is neither JUnit XML nor SARIF")
    yield from _read_sarif(report) if opening[1] == b"{" else _read_junit(report)


def _read_junit(report: bytes) -> Iterator[Event]:
    if b"\0" not in report[:4]:  # in UTF-16, such bytes are halves of characters
        report = _CONTROL_REFERENCE.sub(b"", _COLOUR.sub(b"", report)).translate(None, _CONTROL)
    try:
        yield from _junit(report)
    except ParseError as error:
        raise Unreadable(f"is cut off or is not well-formed XML ({error})") from error
    except DefusedXmlException as error:
        raise Unreadable("declares XML entities, which are not read") from error
    except (ValueError, LookupError) as error:
        raise Unreadable("is in an encoding that cannot be read (write it as UTF-8)") from error


def _read_sarif(report: bytes) -> Iterator[Event]:
    try:
        document = json.loads(report)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"is cut off or is not valid JSON ({error})") from error
    try:
        yield from _sarif(document)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise Unreadable("is JSON, but not SARIF 2.1") from error


def _junit(report: bytes) -> Iterator[Event]:
    ran = failed = 0
    tag = ""
    for _, case in iterparse(_InLargePieces(report)):
        tag = case.tag
        if tag != "testcase":
            continue
        ran += case.find("skipped") is None
        for outcome in case:
            if outcome.tag in ("failure", "error"):
                failed += 1
                yield _failure(case, outcome)
        case.clear()
    if ran:
        yield Tally(ran, failed)
    elif tag not in _ROOTS:  # the root ends last
        raise Unreadable("is XML, but not JUnit's")


def _failure(case: Element, outcome: Element) -> Finding:
    lines = plain(outcome.text or "").strip("\n").split("\n")
    text = "".join(f"\n{each[:LONGEST_LINE]}" for each in lines)
    if "failureType: 'testCodeFailure'" in text:  # Node wraps the test's own error
        text = "\n" + (text.partition("cause: ")[2] or text)
    parsers = (pytest.failure, jvm.failure, javascript.failure, cargo.failure, go.failure)
    parsed = next((found for parse in parsers if (found := parse(text)).frames), None)
    frames = list(parsed.frames) if parsed else []
    if path := case.get("file"):
        at = case.get("line", "")
        frames.append(Frame(path, number(at) if at.isdecimal() else None))
    message = parsed.message if parsed else plain(outcome.get("message", "")) or text
    name = ".".join(filter(None, (case.get("classname"), case.get("name"))))
    return Finding(message, frames, name)


def _sarif(document: Any) -> Iterator[Event]:
    for run in document["runs"]:
        rules = run.get("tool", {}).get("driver", {}).get("rules") or ()
        levels = {rule["id"]: rule.get("defaultConfiguration", {}).get("level") for rule in rules}
        for result in run.get("results") or ():
            rule = result.get("ruleId", "")
            if (result.get("level") or levels.get(rule)) != "error" or result.get("suppressions"):
                continue
            places = (each.get("physicalLocation") for each in result.get("locations") or ())
            frames = [_sarif_frame(run, place) for place in places if place]
            text = result["message"].get("text", "")
            yield Finding(f"{text} [{rule}]" if rule else str(text), frames)
    calls = (call for run in document["runs"] for call in run.get("invocations") or ())
    found = any(run.get("results") for run in document["runs"])
    if not found and any(call.get("executionSuccessful") is False for call in calls):
        raise Unreadable("says that its tool did not finish")


def _sarif_frame(run: Any, place: Any) -> Frame:
    artifact = place.get("artifactLocation", {})
    if "uri" not in artifact and "index" in artifact:
        artifact = run["artifacts"][artifact["index"]]["location"]
    path = unquote(artifact.get("uri", "")).removeprefix("file://").removeprefix("file:")
    return Frame(path, int(place.get("region", {}).get("startLine", 0)) or None)
