from concurrent.futures import ThreadPoolExecutor

import github as pygithub
import pytest

from tests.demo.github.client import installed

SHOP = "/repos/acme/shop"


def test_comments_come_in_pages_and_since_goes_by_the_last_edit(shop, api):
    issue = shop.open_issue("Payments")
    comments = [issue.comment(f"Note {number}") for number in range(105)]
    assert len(api.get(f"{SHOP}/issues/1/comments").json()) == 30
    first = api.get(f"{SHOP}/issues/1/comments?per_page=500")
    last = api.get(first.links["next"]["url"])
    assert [each["id"] for each in first.json() + last.json()] == [each.id for each in comments]
    assert set(last.links) == {"prev", "first"}
    for comment in comments:
        comment.created_at = comment.updated_at = 1_000_000_000
    issue.edit_comment(comments[3], "Edited")
    for path in ("issues/1/comments", "issues/comments"):
        recent = api.get(f"{SHOP}/{path}?since=2020-01-01T00:00:00Z").json()
        assert [each["body"] for each in recent] == ["Edited"]
    newest = f"{SHOP}/issues/comments?per_page=1&direction=desc"
    assert api.get(newest).json()[0]["body"] == "Note 0"
    assert api.get(f"{newest}&sort=created").json()[0]["body"] == "Note 104"
    assert api.get(f"{newest}&sort=updated").json()[0]["body"] == "Edited"
    assert api.get(f"{SHOP}/issues/comments?since=yesterday").status_code == 422


def test_a_comment_is_written_edited_reacted_to_and_deleted(shop, api):
    issue = shop.open_issue("Payments")
    comments = f"{SHOP}/issues/1/comments"
    for body in ("x" * 65_537, " ", 7, None):
        assert api.post(comments, json={"body": body}).status_code == 422
    assert api.post(comments, data="{").status_code == 400
    url = api.post(comments, json={"body": "é" * 65_536}).json()["url"]
    assert api.patch(url, json={"body": "Short"}).json()["performed_via_github_app"]["slug"]
    reactions = [api.post(f"{url}/reactions", json={"content": c}) for c in ("eyes", "eyes", "ok")]
    assert [answer.status_code for answer in reactions] == [201, 200, 422]
    assert [(each.body, len(each.reactions)) for each in issue.comments] == [("Short", 1)]
    assert api.delete(url).status_code == 204
    assert api.patch(url, json={"body": "Gone"}).status_code == 404
    assert api.get(f"{SHOP}/issues/1").json()["comments"] == 0


def test_an_unchanged_answer_costs_no_quota_and_the_quota_runs_out(github, shop, api):
    issue, path = shop.open_issue("Payments"), f"{SHOP}/issues/1/comments"
    github.faults.requests_per_hour = 2
    known = {"If-None-Match": api.get(path).headers["ETag"]}
    unchanged = api.get(path, headers=known)
    assert (unchanged.status_code, unchanged.headers["X-RateLimit-Remaining"]) == (304, "1")
    issue.comment("News")
    assert api.get(path, headers=known).status_code == 200
    refused = api.get(path)
    assert (refused.status_code, refused.headers["X-RateLimit-Remaining"]) == (403, "0")


def test_pull_requests_are_opened_listed_and_marked_ready(shop, clone, api):
    def create(**fields):
        return api.post(f"{SHOP}/pulls", json={"title": "Pay", "base": "main"} | fields)

    def listed(query=""):
        return [each["number"] for each in api.get(f"{SHOP}/pulls?{query}").json()]

    clone.push_refs("HEAD^:refs/heads/empty", "HEAD:refs/heads/second")
    assert "No commits between" in create(head="empty").text
    assert create(head="missing").status_code == 422
    made = create(head="payments", draft=True).json()
    assert (made["commits"], made["additions"], made["changed_files"]) == (1, 1, 1)
    assert "already exists" in create(head="acme:payments").text
    shop.open_pull_request("second").close()
    assert (listed(), listed("state=closed"), listed("state=all")) == ([1], [2], [2, 1])
    assert listed("state=all&direction=asc") == [1, 2]
    assert listed("state=all&head=acme:second") == [2]
    assert listed("state=all&head=second") == [2, 1]

    def mark_ready(node_id):
        query = "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) {"
        request = {"query": query + "pullRequest { isDraft } } }", "variables": {"id": node_id}}
        return api.post("/graphql", json=request).json()

    assert mark_ready("PR_0")["errors"][0]["type"] == "NOT_FOUND"
    assert "errors" not in mark_ready(made["node_id"])
    assert not shop.pull_requests[0].draft


def test_check_runs_keep_to_githubs_limits(pull, api):
    def create(**fields):
        return api.post(f"{SHOP}/check-runs", json={"name": "a", "head_sha": pull.head} | fields)

    note = {"path": "pay.py", "start_line": 1, "end_line": 1, "annotation_level": "failure"}
    note |= {"message": "Wrong"}
    output = {"title": "Red", "summary": "x" * 65_535, "annotations": [note] * 50}
    for wrong in (
        {"head_sha": "1" * 40},
        {"head_sha": "payments"},
        {"status": "completed"},
        {"conclusion": "stale"},
        {"output": output | {"summary": "é" * 40_000}},
        {"output": output | {"annotations": [note] * 51}},
        {"output": output | {"annotations": [note | {"title": "x" * 256}]}},
        {"output": output | {"annotations": [note | {"start_line": 0}]}},
        {"output": output | {"annotations": [note | {"end_line": 2, "start_column": 1}]}},
        {"output": {"title": "No summary"}},
    ):
        assert create(**wrong).status_code == 422, wrong
    run = create(conclusion="failure", output=output).json()
    assert (run["status"], run["output"]["annotations_count"]) == ("completed", 50)
    create(status="completed", conclusion="success")
    create(name="b")

    def listed(query):
        runs = api.get(f"{SHOP}/commits/{pull.head}/check-runs?{query}").json()["check_runs"]
        return [each["conclusion"] for each in runs]

    assert listed("check_name=a") == ["success"]
    assert listed("check_name=a&filter=all") == ["success", "failure"]
    assert listed("app_id=1") == []


def test_former_names_redirect_and_a_transfer_changes_the_installation(github, shop, api):
    issue = shop.open_issue("Payments")
    shop.rename("store")
    moved = api.get(f"{SHOP}/issues/1", allow_redirects=False)
    assert moved.status_code == 301
    assert moved.headers["Location"] == f"{github.api_url}/repositories/{shop.id}/issues/1"
    posted = api.post(f"{SHOP}/issues/1/comments", json={"body": "Still here"})
    assert [each.status_code for each in (*posted.history, posted)] == [307, 201]
    assert len(issue.comments) == 1
    shop.transfer("newco")
    assert api.get("/repos/newco/store").status_code == 401
    assert installed(github, shop.installation_id).get(SHOP).json()["full_name"] == "newco/store"


def test_parallel_writers_lose_nothing(github, shop):
    issue = shop.open_issue("Payments")

    def write(_):
        with installed(github, shop.installation_id) as api:
            path = f"{SHOP}/issues/1/comments"
            return [api.post(path, json={"body": "Hi"}).json()["id"] for _ in range(5)]

    with ThreadPoolExecutor(8) as pool:
        ids = [each for batch in pool.map(write, range(8)) for each in batch]
    assert [comment.id for comment in issue.comments] == sorted(set(ids))
    assert len(ids) == 40


@pytest.mark.parametrize("prefix", ["", "/api/v3"])
def test_pygithub_works_at_both_addresses(github, shop, pull, prefix):
    pull.review("Looks right", state="APPROVED")
    for number in range(3):
        pull.comment(f"Note {number}")
    auth = pygithub.Auth.AppAuth(github.app.id, github.app.private_key)
    with pygithub.Github(
        base_url=github.url + prefix,
        auth=auth.get_installation_auth(shop.installation_id),
        per_page=2,
        retry=None,
        seconds_between_requests=None,
        seconds_between_writes=None,
    ) as client:
        shop.rename("store")
        theirs = client.get_repo("acme/shop").get_pull(1)
        assert len(list(theirs.get_issue_comments())) == 3
        assert [review.state for review in theirs.get_reviews()] == ["APPROVED"]
        theirs.mark_ready_for_review()
    assert not pull.draft
