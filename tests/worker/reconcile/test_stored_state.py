import json

import pytest

from tests.support import shop

pytestmark = pytest.mark.slow

STATE = "refs/mikado/1/state"


def overwrite(pr, text):
    clone = pr.repository.clone()
    clone.git("checkout", "--orphan", "state")
    clone.git("rm", "-rf", ".")
    clone.commit("By hand", {"state.json": text})
    clone.push_refs(f"+HEAD:{STATE}")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{ not json", "corrupt"), ('{"version": 99}', "newer release"), (None, "deleted")],
)
def test_state_that_cannot_be_read_is_explained_and_resume_goes_on(stage, pr, text, cause):
    pr.with_nodes("alpha").status("1 node")
    stage.rest()  # or a reconciliation that is under way would be the one to explain it
    if text is None:
        pr.clone.push_refs(f":{STATE}")
    else:
        overwrite(pr, text)
    pr.say("level 1", "problem", cause, "/mikado resume")
    pr.say("resume", "reply", "going on from")
    pr.push(shop.module("alpha"))
    pr.expect("green", "**N1**")


def test_state_has_a_history_of_its_own_and_records_who_decided(pr):
    pr.started()
    git = pr.repository.git
    assert git("ls-tree", "--name-only", STATE) == "state.json"
    assert not set(git("rev-list", STATE).split()) & set(git("rev-list", pr.head).split())
    stored = json.loads(git("show", f"{STATE}:state.json"))
    assert stored["version"] == 2
    assert stored["branch"]["head"] == pr.head
    assert [(d["by"], d["command"]) for d in stored["refactoring"]["decisions"]] == [
        ("maintainer", "approve")
    ]
