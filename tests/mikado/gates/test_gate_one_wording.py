"""Gate 1 shows all that people approve, and fits the repository."""

import pytest

from mikado.model.verdict import Plan
from tests.support.world import PATH


def test_commands_are_shown_whole_and_as_written(unstarted):
    block = 'for f in *.py; do\n  python  -m ast "$f"\ndone'
    commands = (block, "pytest " + "--deselect tests/test_slow.py " * 20, *"abcdefghijkl")
    unstarted.world.plan = Plan(commands, setup=("! grep -r `date` .",))
    unstarted.say("start Anyone can pay")
    assert "\n".join(commands) in unstarted.said[-1]
    assert "\n! grep -r `date` .\n" in unstarted.said[-1]


def test_commands_that_no_comment_can_hold_are_refused(unstarted):
    unstarted.world.plan = Plan(("echo " + "x" * 50_000,))
    assert unstarted.say("start Anyone can pay") == ["commands_too_long"]


@pytest.mark.parametrize("file", [None, ".commitlintrc.yml", "package.json=commitlint"])
def test_commitlint_is_warned_of_before_any_commit(unstarted, file):
    unstarted.work("Configure", file or "notes")
    unstarted.say("start Anyone can pay")
    assert ("commitlint" in unstarted.said[-1]) == bool(file)


@pytest.mark.parametrize(("file", "orphan"), [("docs/conf.py", True), ("docs/src/conf.py", False)])
def test_a_graph_among_sphinxs_sources_is_marked_as_an_orphan(unstarted, file, orphan):
    unstarted.work("Document it", file)
    unstarted.start()
    assert (unstarted.tree / PATH).read_text().startswith("---\norphan: true\n---\n") == orphan
    assert unstarted.graph.problems == ()
