"""`state-v1.json` is frozen. If a test here fails, write a migration: never edit the sample."""

import json
from pathlib import Path

import pytest

from worker.storage import records

SAMPLE = Path(__file__).with_name("format-1").joinpath("every-key.json").read_bytes()


def test_the_first_format_opens_whole():
    record = records.parse(SAMPLE)
    stored = json.loads(SAMPLE)
    stored["refactoring"]["trying"] = list(filter(None, [stored["refactoring"]["trying"]]))
    assert record.model_dump(mode="json", exclude_unset=True) == stored
    assert record.refactoring.attempt.node == "N2"


def test_the_manual_names_every_key():
    manual = (Path(__file__).parents[3] / "docs/state.md").read_text()
    stored = json.loads(SAMPLE)
    assert [key for key in (*stored, *stored["refactoring"]) if f"`{key}`" not in manual] == []


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("path", "../outside.mikado.md"),
        ("path", ".github/workflows/ci.yml"),
        ("head", "--upload-pack=x"),
        ("level", 4),
        ("tried", ["N1\n"]),
        ("unheard_of", 1),
    ],
)
def test_state_that_the_bot_cannot_have_written_is_corrupt(key, value):
    stored = json.loads(SAMPLE)
    stored["refactoring"][key] = value
    with pytest.raises(records.Unreadable, match=f"corrupt .refactoring.{key}"):
        records.parse(json.dumps(stored).encode())
