"""What an author withdrew does not stay fetchable through the bot's refs."""

import json

import pytest

from tests.support.stage import staged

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
