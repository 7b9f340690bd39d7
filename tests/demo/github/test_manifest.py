import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.demo.github.client import Client, installed

HOOK = "https://bot.example/webhook"
MANIFEST = {
    "name": "Mikado <Test>",
    "url": "https://bot.example",
    "hook_attributes": {"url": HOOK},
    "redirect_url": "https://bot.example/setup/callback",
    "default_permissions": {"issues": "write"},
    "default_events": ["issue_comment"],
}


@pytest.mark.parametrize(("page", "owner"), [("", "maintainer"), ("/organizations/acme", "acme")])
def test_an_app_registered_from_a_manifest_works(github, receiver, page, owner):
    repository = github.create_repository(f"{owner}/shop", {"a": ""}, installed=False)
    github.webhooks.tunnels[HOOK] = receiver.url
    browser, form = Client(github), {"manifest": json.dumps(MANIFEST)}
    offer = browser.post(f"{page}/settings/apps/new?state=s3", data=form).text
    assert f"Create GitHub App for {owner}" in offer
    assert 'name="state" value="s3"' in offer
    assert "<Test>" not in offer
    form["state"] = "s3"
    back = browser.post(f"{page}/settings/apps/create", data=form, allow_redirects=False)
    query = dict(parse_qsl(urlsplit(back.headers["Location"]).query))
    assert query["state"] == "s3"
    conversion = f"/app-manifests/{query['code']}/conversions"
    made, app = browser.post(conversion).json(), github.apps[-1]
    assert (made["pem"], made["webhook_secret"]) == (app.private_key, app.webhook_secret)
    assert browser.post(conversion).status_code == 404
    assert "already taken" in browser.post(f"{page}/settings/apps/create", data=form).text

    install = f"{made['html_url']}/installations/new"
    assert f"Install on {owner}" in browser.get(install).text
    browser.post(install, data={"account": owner})
    repository.open_issue("Payments")
    api = installed(github, repository.installation_id, app)
    comment = api.post(f"/repos/{owner}/shop/issues/1/comments", json={"body": "Hi"}).json()
    assert comment["user"]["login"] == "mikado-test[bot]"
    assert receiver.events() == ["ping.", "installation.created", "issue_comment.created"]


def test_a_manifest_that_github_would_refuse_is_refused(github):
    for change, text in [
        ({"hook_attributes": {"url": "http://localhost:8000/webhook"}}, "public Internet"),
        ({"default_events": ["pull_request"]}, "not supported by permissions"),
        ({"default_events": ["installation"]}, "not supported by permissions"),
        ({"url": None}, "url"),
    ]:
        form = {"manifest": json.dumps(MANIFEST | change)}
        answer = Client(github).post("/settings/apps/new", data=form)
        assert (answer.status_code, text in answer.text) == (422, True)
