"""`format-1/` was written by the first release. If a test fails, mend the migration: never edit it.

`cases.json` has the commands that follow each state, and the end that the release reached.
`history.bundle` has the commits that the states name.
"""

import json
import subprocess
from pathlib import Path

import pytest

from mikado.model.jobs import Delivery
from tests.support.desk import Desk
from worker.storage import records

SAMPLES = Path(__file__).with_name("format-1")
CASES = json.loads((SAMPLES / "cases.json").read_bytes())
EVERY_KEY = (SAMPLES / "every-key.json").read_bytes()
LEAVES = {"N1": "has/Alpha", "N2": "has/Beta", "N3": "has/Gamma"}


@pytest.mark.parametrize("name", CASES)
def test_a_refactoring_that_the_first_release_began_goes_on_to_the_same_end(tmp_path, name):
    desk, case = Desk(tmp_path, started=False), CASES[name]
    world = desk.world
    subprocess.run(["git", "bundle", "unbundle", SAMPLES / "history.bundle"], cwd=desk.tree)

    def agent(job):
        path = LEAVES.get(job.briefing.node)
        return Delivery("finished", path and world.commit(job.base, {path: ""}, "Attempt"))

    world.head, world.base, world.agent = case["head"], case["base"], case["agent"] and agent
    world.state = records.parse((SAMPLES / f"{name}.json").read_bytes()).state
    world.questions = {question.key for question in [world.state.pending.question] if question}
    with world.git:
        desk.look()
        for line in case["commands"]:
            desk.say(line)
        graph, end = desk.graph, world.state.refactoring
        assert case["end"] == {
            "phase": end.phase,
            "level": end.level,
            "done": sorted(graph.done),
            "needs": {node: sorted(graph.prerequisites(node)) for node in graph.nodes},
            "files": sorted(desk.files),
            "saved": sorted(end.saved),
            "tokens": end.delegation.tokens,
        }


def values_in(stored):
    if isinstance(stored, dict | list):
        parts = stored.values() if isinstance(stored, dict) else stored
        return {value for part in parts for value in values_in(part)}
    return {stored} if isinstance(stored, str | int | float) and stored else set()


def test_every_value_of_the_first_format_is_kept():
    record, old = records.parse(EVERY_KEY), json.loads(EVERY_KEY)
    del old["refactoring"]["attempt"]["verdict"]  # the gate tells it
    assert values_in(old) - values_in(record.model_dump(mode="json")) == set()
    assert records.parse(record.model_dump_json().encode()) == record


def test_the_manual_names_every_key():
    manual = (Path(__file__).parents[3] / "docs/state.md").read_text()
    stored = records.parse(EVERY_KEY).model_dump()
    keys = (*stored, *stored["refactoring"], *stored["branch"])
    assert [key for key in keys if f"`{key}`" not in manual] == []


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("path", "../outside.mikado.md"),
        ("path", ".github/workflows/ci.yml"),
        ("head", "--upload-pack=x"),
        ("level", 4),
        ("tried", ["N1\n"]),
        ("unheard_of", 1),
        ("question", 7),
        ("attempt", {"head": 1}),
    ],
)
def test_state_that_the_bot_cannot_have_written_is_corrupt(key, value):
    stored = json.loads(EVERY_KEY)
    stored["refactoring"][key] = value
    with pytest.raises(records.Unreadable, match="corrupt"):
        records.parse(json.dumps(stored).encode())
