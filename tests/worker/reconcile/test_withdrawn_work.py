"""What an author withdrew does not stay fetchable through the bot's refs."""

import json

import pytest

from tests.support import shop
from tests.support.stage import staged
from tests.support.team import Team

DAY = 86_400


def own_refs(pr):
    return [ref for ref in pr.repository.refs if ref.startswith(f"refs/mikado/{pr.pull.number}/")]


@pytest.mark.slow
def test_refs_expire_only_where_a_pull_request_was_closed_unmerged_long_ago(tmp_path):
    with staged(tmp_path) as stage:
        old = stage.open().with_nodes("old")
        recent, merged, needed, going_on = (
            stage.open(repository=old.repository, branch=name).with_nodes(name)
            for name in ("recent", "merged", "needed", "going_on")
        )
        stage.launcher.processes[0].stop()
        [saved] = [old.repository.refs[ref] for ref in own_refs(needed) if "/saved/" in ref]
        state = f"refs/mikado/{going_on.pull.number}/state"
        clone = going_on.clone
        clone.git("fetch", "origin", state)
        clone.git("checkout", "--detach", "FETCH_HEAD")
        stored = json.loads(clone.read("state.json"))
        stored["refactoring"]["saved"]["goal"]["after"] = saved
        clone.commit("Take it over", {"state.json": json.dumps(stored)})
        clone.push_refs(f"HEAD:{state}")
        merged.pull.merge(deliver=False)
        for pr, days in ((old, 31), (recent, 29), (merged, 31), (needed, 31)):
            pr.pull.close(deliver=False)
            pr.pull._topic.closed_at -= days * DAY
        old.repository.limit_refs_per_push(1)
        stage.launcher.serve()
        old.wait(lambda: not own_refs(old))
        stage.rest()
        assert [len(own_refs(pr)) for pr in (recent, merged, needed, going_on)] == [2, 2, 2, 2]


def holders(pr, word):
    refs = [ref for ref in own_refs(pr) if word in pr.repository.git("log", "-p", ref)]
    return [ref.split("/")[3] for ref in refs]


def test_work_that_was_built_apart_from_another_nodes_goes_with_its_force_push(pr):
    pr.with_nodes("alpha", "beta").say("level 1")
    before = pr.head
    pr.commit(shop.needing("gamma"), "N1: alpha")
    pr.commit(shop.module("beta"), "N2: beta")
    pr.push({".env": "hush\n"}, "N1: more")
    pr.expect("nodes")
    assert holders(pr, "hush") == ["scratch"]
    pr.clone.push_refs(f"+{before}:refs/heads/payments")
    pr.wait(lambda: not holders(pr, "hush"))


@pytest.mark.parametrize("where", ["running", "stopped", "closed"])
def test_forget_deletes_the_saved_attempts(pr, where):
    pr.started().push(shop.USE_PAYMENTS | {".env": "hush\n"})
    pr.expect("nodes")
    pr.say("approve")
    pr.refused("forget", "**write**", by="stranger")
    assert holders(pr, "hush") == ["saved"]
    if where == "stopped":
        pr.say("stop")
    elif where == "closed":
        pr.repository.delete_branch("payments")
    head = pr.head
    pr.say("forget", "reply", "deleted the saved attempts")
    assert (own_refs(pr), pr.head) == (["refs/mikado/1/state"], head)
    if where == "running":
        assert "import charge" not in pr.say("guide goal").body
    pr.say("forget", "reply")


def test_forget_ends_a_first_attempt_that_is_pending_off_the_branch(stage):
    pr = stage.open(first=shop.USE_PAYMENTS)
    pr.say(f"start {shop.GOAL}", "goal")
    pr.say("approve", "nodes")
    pr.say("forget")
    pr.refused("approve")
    assert own_refs(pr) == ["refs/mikado/1/state"]


@pytest.mark.slow
def test_a_closed_pull_requests_attempt_lasts_while_its_refactoring_is_unfinished(tmp_path):
    with staged(tmp_path) as stage:
        team = Team(stage.github)
        team.first.with_nodes("alpha").say("level 1")
        home = team.merge_first()
        tried = team.open("one", shop.needing("ledger"), "N1: try")
        tried.expect("nodes")
        tried.say("discard")
        stage.launcher.processes[0].stop()
        tried.pull.close(deliver=False)
        tried.pull._topic.closed_at -= 31 * DAY
        stage.launcher.serve()
        team.wait(lambda: [e for e in stage.github.requests if e.path.endswith("/pulls/2")])
        home.status("nobody yet")
        stage.rest()
        assert [ref for ref in own_refs(tried) if "/saved/" in ref]
