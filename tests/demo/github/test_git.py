import random

import pytest

from demo.github import BAD_GATEWAY, GitFailed
from tests.demo.github.client import installed

STATE = "refs/mikado/1/state"
WORKFLOW = ".github/workflows/ci.yml"


def remote(api, name="acme/shop"):
    return f"{api.github.url.replace('//', f'//x-access-token:{api.credential}@')}/{name}.git"


def refusal(clone, *arguments):
    with pytest.raises(GitFailed) as failure:
        clone.git(*arguments)
    return str(failure.value)


def test_git_asks_for_a_live_token_with_the_right_scope(github, shop, clone, api):
    other = github.create_repository("acme/open", {"a": ""}, private=False)
    reader = installed(github, shop.installation_id, permissions={"contents": "read"})
    elsewhere = installed(github, shop.installation_id, repository_ids=[other.id])
    assert "main" in clone.git("ls-remote", f"{github.url}/acme/open.git")
    assert "Username" in refusal(clone, "ls-remote", f"{github.url}/acme/shop.git")
    assert "not found" in refusal(clone, "ls-remote", remote(elsewhere))
    assert clone.head in clone.git("ls-remote", remote(reader))
    assert "403" in refusal(clone, "push", remote(reader), f"HEAD:{STATE}")
    shop.set_role("reader", "read")
    assert "403" in refusal(clone, "push", shop.remote(by="reader"), f"HEAD:{STATE}")
    github.expire_tokens()
    assert "Authentication failed" in refusal(clone, "ls-remote", remote(api))


def test_an_apps_push_moves_the_pull_request_and_comes_back_as_events(
    github, shop, clone, pull, api, receiver, tmp_path
):
    head = clone.commit("Large", {"blob": random.Random(0).randbytes(1_200_000)})  # sent chunked
    clone.git("push", "--atomic", remote(api), "HEAD:payments", f"HEAD:{STATE}")
    push = github.pushes[-1]
    assert (push.by, push.atomic, len(push.updates)) == ("mikado[bot]", True, 2)
    assert receiver.events() == ["pull_request.synchronize", "check_suite.requested"]
    assert f"{head}\trefs/pull/1/head" in clone.git("ls-remote", remote(api))
    listed = api.get("/repos/acme/shop/git/matching-refs/mikado/").json()
    assert [each["ref"] for each in listed] == [STATE]
    clone.git("push", remote(api), f":{STATE}")
    assert receiver.events() == []
    clone.git("clone", "--branch=payments", remote(api), str(tmp_path / "copy"))
    assert (tmp_path / "copy" / "blob").stat().st_size == 1_200_000


def test_one_refused_ref_fails_all_of_an_atomic_push_and_only_itself_otherwise(shop, clone, api):
    shop.protect("main")
    said = refusal(clone, "push", "--atomic", remote(api), "HEAD:main", f"HEAD:{STATE}")
    assert "GH006: Protected branch update failed for refs/heads/main" in said
    assert "(protected branch hook declined)" in said
    assert "(atomic transaction failed)" in said
    assert STATE not in shop.refs
    said = refusal(clone, "push", remote(api), "HEAD:refs/pull/1/head", f"HEAD:{STATE}")
    assert "(deny updating a hidden ref)" in said
    assert shop.refs[STATE] == clone.head


def test_a_workflow_file_needs_the_permission_unless_a_branch_has_it(github, shop, clone, api):
    clone.commit("Add CI", {WORKFLOW: "on: push\n"})
    said = refusal(clone, "push", remote(api), f"HEAD:{STATE}")
    assert f"update workflow `{WORKFLOW}` without `workflows` permission)" in said
    assert list(github.pushes[-1].refused) == [STATE]
    refusal(shop, "cat-file", "-e", clone.head)
    clone.push()
    clone.git("commit", "--amend", "--message=The same file")
    clone.git("push", remote(api), f"HEAD:{STATE}")
    clone.commit("Change CI", {WORKFLOW: "on: pull_request\n"})
    refusal(clone, "push", remote(api), f"HEAD:{STATE}")
    github.app.permissions["workflows"] = "write"
    clone.git("push", remote(installed(github, shop.installation_id)), f"HEAD:{STATE}")
    assert shop.refs[STATE] == clone.head


def test_required_signatures_bind_branches_only(shop, clone, api):
    shop.require_signatures()
    head = clone.commit("Unsigned")
    said = refusal(clone, "push", remote(api), "HEAD:payments")
    for text in ("GH013", "Commits must have verified signatures.", head, "rule violations)"):
        assert text in said
    clone.git("push", remote(api), f"HEAD:{STATE}")


def test_a_person_can_win_the_race_with_an_apps_push(github, shop, clone, pull, api):
    person = pull.clone()

    def push_first(effect):
        if effect.moment == "before":
            person.commit("First")
            person.push()

    github.faults.on_effect = push_first
    clone.commit("Second")
    said = refusal(clone, "push", "--atomic", remote(api), "HEAD:payments", f"HEAD:{STATE}")
    assert "cannot lock ref" in said
    assert (pull.head, STATE in shop.refs) == (person.head, False)


def test_a_push_can_land_while_its_answer_is_lost(github, shop, clone, api):
    github.faults.on_effect = lambda effect: BAD_GATEWAY if effect.moment == "after" else None
    assert "502" in refusal(clone, "push", remote(api), f"HEAD:{STATE}")
    assert shop.refs[STATE] == clone.head


def test_the_api_and_refs_pull_can_lag_behind_the_branch(shop, clone, pull, api):
    def shown():
        sha = api.get("/repos/acme/shop/pulls/1").json()["head"]["sha"]
        return {sha, shop.git("rev-parse", "refs/pull/1/head")}

    old = pull.head
    with pull.lagging():
        new = clone.commit("Newer")
        clone.push()
        assert (shown(), pull.head) == ({old}, new)
    assert shown() == {new}
