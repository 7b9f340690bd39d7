"""A title reaches the graph and the commit as its author typed it."""

import pytest


@pytest.mark.parametrize(
    "title",
    [
        "Keep retries Under Control!",
        "Move the helpers under `billing`",
        "می\u200cخواهم",
        "Greet the 👩\u200d💻 by name",
    ],
)
def test_a_title_is_kept_as_typed(desk, title):
    desk.say(f"add {title}")
    assert desk.graph.nodes["N3"].title == title
    assert title in desk.world.git.commit(desk.world.head).message


def test_a_title_that_seems_to_name_a_parent_gets_advice_that_works(desk):
    advice = "add Keep latency under 100 under goal"
    assert desk.say("add Keep latency under 100") == ["no_such_parent"]
    assert f"`/mikado {advice}`" in desk.said[-1]
    desk.say(advice)
    assert desk.graph.nodes["N3"].title == "Keep latency under 100"
