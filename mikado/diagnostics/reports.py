"""JUnit XML and SARIF files. One that is cut off or malformed gives what came before the fault."""

import json
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import iterparse

from mikado.diagnostics.findings import Event, Finding, Frame, Tally, number
from mikado.diagnostics.log import LONGEST_LINE, plain
from mikado.diagnostics.readers import cargo, go, javascript, jvm, pytest


def read_report(report: bytes) -> Iterator[Event]:
    with suppress(ParseError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        yield from _sarif(json.loads(report)) if b"{" in report[:8] else _junit(report)


def _junit(report: bytes) -> Iterator[Event]:
    ran = failed = 0
    for _, case in iterparse(BytesIO(report.lstrip())):
        if case.tag != "testcase":
            continue
        ran += case.find("skipped") is None
        for outcome in case:
            if outcome.tag in ("failure", "error"):
                failed += 1
                yield _failure(case, outcome)
        case.clear()
    if ran:
        yield Tally(ran, failed)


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


def _sarif_frame(run: Any, place: Any) -> Frame:
    artifact = place.get("artifactLocation", {})
    if "uri" not in artifact and "index" in artifact:
        artifact = run["artifacts"][artifact["index"]]["location"]
    path = unquote(artifact.get("uri", "")).removeprefix("file://").removeprefix("file:")
    return Frame(path, int(place.get("region", {}).get("startLine", 0)) or None)
