import copy
import json
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

import pytest

from demo.github import Answer, GitHub
from demo.github.rest.api import ROUTES
from tests.demo.github.client import Client, installed, signed
from tests.standin.conformance import assert_conforms, event_faults, exchange_faults

SHOP = "/repos/acme/shop"


def call_every_route(github, shop, pull):
    as_app, api = Client(github, signed(github.app)), installed(github, shop.installation_id)
    for path in ("", "/installations", "/hook/config"):
        as_app.get(f"/app{path}")
    as_app.get(f"{SHOP}/installation")
    github.webhooks.flush()
    as_app.get("/app/hook/deliveries")
    as_app.patch("/app/hook/config", json={"secret": github.app.webhook_secret})
    manifest = {"name": "Second", "url": github.url, "redirect_url": github.url}
    form = {"manifest": json.dumps(manifest)}
    back = Client(github).post("/settings/apps/create", data=form, allow_redirects=False)
    code = dict(parse_qsl(urlsplit(back.headers["Location"]).query))["code"]
    Client(github).post(f"/app-manifests/{code}/conversions")

    comment = api.post(f"{SHOP}/issues/1/comments", json={"body": "Hi"}).json()["url"]
    api.get(f"{SHOP}/commits/{pull.head}")
    api.patch(comment, json={"body": "Hello"})
    api.post(f"{comment}/reactions", json={"content": "eyes"})
    api.post(
        f"{SHOP}/check-runs", json={"name": "a", "head_sha": pull.head, "conclusion": "success"}
    )
    made = api.post(f"{SHOP}/pulls", json={"title": "Pay", "head": "other", "base": "main"})
    mutation = (
        f'markPullRequestReadyForReview(input: {{pullRequestId: "{made.json()["node_id"]}"}})'
    )
    api.post("/graphql", json={"query": f"mutation {{ {mutation} {{ clientMutationId }} }}"})
    issue = api.post(f"{SHOP}/issues", json={"title": "Pay", "labels": ["a"]}).json()["url"]
    api.patch(issue, json={"title": "Pay (1/2)", "state": "closed"})
    for url in (issue, f"{SHOP}/issues/1"):
        api.post(f"{url}/labels", json={"labels": ["mikado"]})
        api.post(f"{url}/assignees", json={"assignees": ["maintainer"]})
    for url in (comment, "/users/maintainer", "/installation/repositories", SHOP):
        api.get(url)
    for path in (
        "collaborators",
        "collaborators/maintainer/permission",
        "git/matching-refs/heads/",
        "pulls?state=all&per_page=100",
        "pulls/1",
        "pulls/1/reviews",
        "issues?state=all&labels=mikado&since=2020-01-01T00:00:00Z",
        "issues/1",
        "issues/1/comments",
        "issues/comments?since=2020-01-01T00:00:00Z",
        "commits/payments/check-runs",
    ):
        api.get(f"{SHOP}/{path}")
    job = shop.ci.jobs(pull.head)[0]
    for path in (
        f"actions/runs?head_sha={pull.head}",
        f"actions/jobs/{job.id}",
        f"actions/jobs/{job.id}/logs",
        f"check-runs/{job.id}/annotations",
        f"commits/{pull.head}/status",
        "rules/branches/main",
        "branches/main",
    ):
        api.get(f"{SHOP}/{path}")
    api.delete(comment)
    api.patch(made.json()["url"], json={"state": "closed"})


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    with GitHub(tmp_path_factory.mktemp("github")) as github:
        github.app.webhook_url = f"{github.url}/apps/nobody"  # any loopback answer will do
        github.ping()
        shop = github.create_repository("acme/shop", {"README.md": "Shop\n"})
        github.create_repository("acme/other", {"a": ""}).uninstall()
        clone = shop.clone()
        clone.branch("payments")
        clone.commit("Take payments")
        clone.push_refs("HEAD:refs/heads/payments", "HEAD:refs/heads/other")
        pull = shop.open_pull_request("payments")
        clone.commit("More", {"pay.py": ""})
        clone.push()
        note = shop.open_issue("Refunds").comment("On an issue")
        pull.edit_comment(pull.comment("On a pull request"), "Edited")
        pull.delete_comment(note)
        pull.edit_review(pull.review("Fine"), "Finer")
        shop.ci.hold()
        shop.ci.add_workflow("CI", {"test": ["false"]})
        shop.ci.run(shop.ci.jobs(pull.head)[0])
        shop.ci.set_status(pull.head, "lint", "success")
        shop.ci.require("test")
        shop.ci.require("lint", by_ruleset=False)
        call_every_route(github, shop, pull)
        shop.rerun(pull.checks("a")[0])
        shop.rerun_all(pull.checks("a")[0])
        pull.set_draft(True)
        pull.set_draft(False)
        pull.change_base("other")
        pull.close()
        pull.reopen()
        pull.enqueue()
        pull.dequeue()
        pull.lock()
        pull.lock(False)
        pull.merge()
        shop.uninstall()
    return github


def test_every_route_and_event_fits_githubs_descriptions(recording):
    assert_conforms(recording)
    served = {(each.method, each.route) for each in recording.requests if each.status < 303}
    assert served == {(route.method, route.path) for route in ROUTES}
    sent = {}
    for delivery in recording.webhooks.log:
        sent.setdefault(delivery.event, set()).add(delivery.action)
    assert sent == {
        "ping": {None},
        "installation": {"created", "deleted"},
        "installation_repositories": {"added", "removed"},
        "issue_comment": {"created", "edited", "deleted"},
        "pull_request": {"opened", "synchronize", "edited", "closed", "reopened"}
        | {"converted_to_draft", "ready_for_review", "locked", "unlocked", "dequeued"},
        "pull_request_review": {"submitted", "edited"},
        "check_run": {"created", "completed", "rerequested"},
        "check_suite": {"requested", "rerequested", "completed"},
        "status": {None},
        "merge_group": {"checks_requested"},
    }


def exchange(recording, method, ending):
    return next(e for e in recording.requests if e.method == method and e.route.endswith(ending))


@pytest.mark.parametrize(
    ("method", "ending", "change", "complaint"),
    [
        ("POST", "/comments", {"body": {}}, "'body' is a required property"),
        ("POST", "/comments", {"body": None}, "not of type 'object'"),
        ("POST", "/comments", {"body": {"body": "Hi", "bdoy": ""}}, "unknown field bdoy"),
        ("POST", "/reactions", {"body": {"content": "wave"}}, "'wave' is not one of"),
        ("POST", "/access_tokens", {"body": {"permissions": {"check": "read"}}}, "field check"),
        ("GET", "/pulls", {"query": {"state": "merged"}}, "'merged' is not one of"),
        ("GET", "/pulls", {"query": {"since": "2020"}}, "unknown parameter since"),
        ("GET", "/issues/comments", {"query": {"since": "Monday"}}, "date-time"),
        ("GET", "/pulls", {"body": {"state": "all"}}, "takes no body"),
        ("GET", "/pulls", {"route": None}, "no such endpoint"),
        ("GET", "/pulls", {"answer": Answer(201, [])}, "status 201 is not described"),
        ("GET", "/pulls", {"answer": Answer(200, [{}])}, "required property"),
        ("GET", "/pulls", {"answer": Answer(404, {"message": 4})}, "not of type 'string'"),
    ],
)
def test_a_wrong_request_or_answer_is_caught(recording, method, ending, change, complaint):
    right = exchange(recording, method, ending)
    assert exchange_faults(right) == []
    assert complaint in "\n".join(exchange_faults(replace(right, **change)))


def test_a_fault_deep_in_a_payload_is_caught_after_its_twin_has_passed(recording):
    right = next(each for each in recording.webhooks.log if each.action == "synchronize")
    assert event_faults(right) == []
    payload = copy.deepcopy(right.payload)
    payload["pull_request"]["head"]["repo"]["owner"]["id"] = "7"
    assert "head.repo.owner.id" in event_faults(replace(right, payload=payload))[0]
    assert "unknown field" in event_faults(replace(right, payload=right.payload | {"x": 1}))[0]
    assert "no such event" in event_faults(replace(right, event="issue_comment"))[0]


def test_a_recording_with_a_wrong_request_fails(tmp_path):
    with GitHub(tmp_path) as github, Client(github, signed(github.app)) as client:
        client.get("/app/installations?perpage=100")
    with pytest.raises(AssertionError, match="unknown parameter perpage"):
        assert_conforms(github)
