import hashlib
import hmac
import json


def bodies(receiver):
    return [json.loads(body)["comment"]["body"] for _, body in receiver.take()]


def test_a_webhook_is_signed_over_its_bytes(github, shop, receiver):
    shop.open_issue("Payments").comment("機能")
    [(headers, body)] = receiver.take()
    digest = hmac.new(github.app.webhook_secret.encode(), body, hashlib.sha256).hexdigest()
    assert headers["X-Hub-Signature-256"] == f"sha256={digest}"
    assert json.loads(body)["installation"]["id"] == shop.installation_id


def test_an_app_gets_only_what_it_subscribed_to_where_it_is_installed(github, shop, receiver):
    bare = github.create_repository("acme/bare", {"a": ""}, installed=False)
    bare.open_issue("Elsewhere").comment("Unheard")
    github.app.events.remove("issue_comment")
    shop.open_issue("Payments").comment("Unheard")
    assert receiver.events() == []


def test_webhooks_can_be_lost_doubled_and_reordered(github, shop, receiver):
    issue, webhooks = shop.open_issue("Payments"), github.webhooks
    issue.comment("Silent", deliver=False)
    webhooks.drop("pull_request")
    webhooks.drop("issue_comment")
    issue.comment("Lost")
    issue.comment("Heard")
    assert bodies(receiver) == ["Heard"]
    for new_id in (False, True):
        webhooks.double(new_id=new_id)
        issue.comment("Twice")
        first, second = (headers["X-GitHub-Delivery"] for headers, _ in receiver.take())
        assert (first != second) == new_id
    webhooks.hold()
    issue.comment("First")
    issue.comment("Second")
    assert bodies(receiver) == []
    webhooks.release(reversed)
    assert bodies(receiver) == ["Second", "First"]


def test_a_failed_delivery_is_listed_and_can_be_asked_for_again(github, as_app, receiver):
    receiver.status = 503
    github.ping()
    assert receiver.events() == ["ping."]
    receiver.status = 202
    [failed] = as_app.get("/app/hook/deliveries").json()
    github.webhooks.redeliver(github.webhooks.log[-1])
    assert [headers["X-GitHub-Delivery"] for headers, _ in receiver.take()] == [failed["guid"]]
    newest = as_app.get("/app/hook/deliveries?per_page=1")
    assert newest.json()[0]["status_code"] == 202
    assert as_app.get(newest.links["next"]["url"]).json()[0]["status_code"] == 503
    assert as_app.get("/app/hook/config").json()["url"] == receiver.url
