"""Real tools' output on small projects, against model-labelled answers."""

import json
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from mikado.diagnostics.analysis import Analysis, analyse
from mikado.diagnostics.reading import read_log
from mikado.diagnostics.values import Project, Reading

CASES = sorted(path.parent for path in Path(__file__).parent.glob("logs/*/expected.json"))


def is_at(diagnostic, expected):
    return any(
        diagnostic.file == place["file"] and place["line"] in (None, diagnostic.line)
        for place in [expected, *expected.get("or", [])]
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_log_gives_its_errors_and_their_causes(case):
    want = json.loads((case / "expected.json").read_text())
    lines = (case / "build.log").read_text("utf-8").split("\n")
    project = Project(want["root"], None, lambda path: None)

    reading = read_log(lines, project)

    for expected in want["diagnostics"]:
        messages = [d.message for d in reading.diagnostics if is_at(d, expected)]
        assert any(expected["contains"] in message for message in messages), expected
    for found in reading.diagnostics:
        assert not found.file or any(is_at(found, each) for each in want["diagnostics"]), found
    least, most = want["causes"]
    if not most:
        assert reading.diagnostics == ()
        return
    analysis = analyse(reading, project)
    assert least <= len(analysis.causes) <= most

    for cause in analysis.causes:
        assert cause.matches("Reworded by a maintainer", cause.error)
    for kind, value in ((Reading, reading), (Analysis, analysis)):
        adapter = TypeAdapter(kind)
        assert adapter.validate_json(adapter.dump_json(value)) == value
    saved_on_windows = ["\ufeff" + lines[0] + "\r\n", *(line + "\r\n" for line in lines[1:])]
    assert read_log(saved_on_windows, project) == reading
