import pytest

from demo.github import GitFailed

PULL = "/repos/acme/shop/pulls/1"


def test_a_branch_follows_its_base_by_merge_or_by_rebase(shop, clone, pull):
    trunk, colleague = shop.clone(), pull.clone()
    base = trunk.commit("Elsewhere", {"README.md": None, "docs/a.md": b"A"})
    trunk.push()
    colleague.merge()
    colleague.push()
    assert shop.git("rev-parse", f"{pull.head}^2") == base
    clone.rebase()
    with pytest.raises(GitFailed, match="rejected"):
        clone.push()
    clone.push(force=True)
    assert shop.git("rev-parse", f"{pull.head}^") == base
    colleague.switch("payments")
    colleague.commit("More", {"more.py": "MORE = 1\n"})
    colleague.push()
    clone.pull()
    assert clone.read("more.py") == "MORE = 1\n"


@pytest.mark.parametrize(("squash", "parents"), [(False, 2), (True, 1)])
def test_merging_closes_the_pull_request(shop, pull, api, squash, parents):
    sha = pull.merge(squash=squash)
    shown = api.get(PULL).json()
    assert (shown["state"], shown["merged"], shown["merge_commit_sha"]) == ("closed", True, sha)
    assert len(shop.git("rev-parse", "main^@").split()) == parents
    assert shop.git("show", "main:pay.py") == "PAY = 1"


def test_a_pull_request_closes_with_its_branch_or_its_last_commit(shop, clone, pull):
    shop.delete_branch("payments")
    assert pull.state == "closed"
    clone.push()
    pull.reopen()
    assert pull.state == "open"
    clone.push_refs("+HEAD^:refs/heads/payments")
    assert pull.state == "closed"


def test_a_forks_main_is_not_the_bases_and_the_fork_can_vanish(shop, api, receiver):
    main, fork = shop.refs["refs/heads/main"], shop.fork(by="outsider")
    clone = fork.clone(by="outsider")
    clone.commit("From outside")
    clone.push()
    pull = shop.open_pull_request("main", fork=fork, by="outsider")
    head = clone.commit("And more")
    clone.push()
    assert receiver.events() == ["pull_request.opened", "pull_request.synchronize"]
    assert shop.git("rev-parse", "refs/pull/1/head", "main").split() == [head, main]
    run = api.post("/repos/acme/shop/check-runs", json={"name": "a", "head_sha": head}).json()
    assert run["pull_requests"] == []
    fork.delete()
    assert api.get(PULL).json()["head"]["repo"] is None
    pull.close()


@pytest.mark.parametrize("branch", ["#1-fix", "a$b'(x)", "feat/機能", "+x"])
def test_odd_branch_names_work(shop, branch):
    clone = shop.clone()
    clone.branch(branch)
    head = clone.commit("Odd")
    clone.push()
    second = shop.open_pull_request(branch).clone()
    second.pull()
    assert second.head == head
