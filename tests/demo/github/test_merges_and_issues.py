import pytest

from demo.github import GitFailed

SHOP = "/repos/acme/shop"


def stack_on(shop, pull, files):
    clone = pull.clone()
    clone.branch("refunds")
    clone.commit("Refund", files)
    clone.push()
    return shop.open_pull_request("refunds", base=pull.branch)


def test_a_rebase_merge_copies_each_commit_but_the_empty_ones(shop, clone, pull):
    clone.commit("Nothing")
    clone.commit("More", {"more.py": ""})
    clone.push()
    pull.merge(rebase=True, by="reviewer")
    assert shop.git("log", "-2", "--format=%s by %an", "main").splitlines() == [
        "More by maintainer",
        "Take payments by maintainer",
    ]
    assert pull.merged and pull.head not in shop.git("rev-list", "main")


@pytest.mark.parametrize("method", [{}, {"squash": True}, {"rebase": True}])
def test_a_conflict_merges_by_no_method(shop, pull, method):
    main = shop.clone()
    main.commit("Otherwise", {"pay.py": "PAY = 2\n"})
    main.push()
    with pytest.raises(GitFailed):
        pull.merge(**method)
    assert (pull.mergeable, pull.state, shop.git("rev-parse", "main")) == (False, "open", main.head)


@pytest.mark.parametrize(("deleted", "base"), [(True, "main"), (False, "payments")])
def test_deleting_a_merged_branch_retargets_what_is_stacked_on_it(shop, pull, deleted, base):
    upper = stack_on(shop, pull, {"refund.py": ""})
    pull.merge(squash=True, delete_branch=deleted)
    assert (upper.state, upper.base, upper.mergeable) == ("open", base, True)


def test_deleting_an_unmerged_branch_closes_what_is_stacked_on_it(shop, pull):
    upper = stack_on(shop, pull, {"refund.py": ""})
    shop.delete_branch(pull.branch)
    assert (pull.state, upper.state) == ("closed", "closed")


def test_a_closing_keyword_closes_its_issue(shop, clone):
    fixed, other = shop.open_issue("Pay"), shop.open_issue("Refund")
    shop.open_pull_request("payments", body="Fixes #1, #2").merge()
    assert (fixed.state, other.state) == ("closed", "open")


def test_issues_are_found_by_label_and_strangers_are_not_assigned(shop, pull, api):
    wanted = {"title": "Pay", "labels": ["Mikado"], "assignees": ["maintainer", "stranger"]}
    api.post(f"{SHOP}/issues", json=wanted)
    [issue] = shop.issues
    assert (issue.labels, issue.assignees) == (["Mikado"], ["maintainer"])
    assert [one["number"] for one in api.get(f"{SHOP}/issues").json()] == [2, 1]
    assert [one["number"] for one in api.get(f"{SHOP}/issues?labels=mikado").json()] == [2]


def test_no_issue_is_opened_where_they_are_disabled(shop, api):
    shop.disable_issues()
    assert api.post(f"{SHOP}/issues", json={"title": "Pay"}).status_code == 410
