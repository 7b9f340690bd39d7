import time

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.demo.github.client import Client, installed, signed


def test_only_a_current_jwt_signed_with_the_apps_key_is_accepted(github):
    now, app = int(time.time()), github.app
    claims = {"iat": now - 60, "exp": now + 60, "iss": str(app.id)}
    cases = [
        (signed(app), 200, "mikado"),
        (signed(app, iss=app.client_id), 200, "mikado"),
        (signed(app, iss="7"), 404, "Integration not found"),
        (signed(app, iat=now + 60), 401, "'iat'"),
        (signed(app, exp=now - 1), 401, "future time"),
        (signed(app, exp=now + 700), 401, "too far"),
        (signed(app, exp=now + 60.5), 401, "numeric"),
        (jwt.encode(claims, rsa.generate_private_key(65537, 2048), "RS256"), 401, "decoded"),
        (jwt.encode(claims, app.webhook_secret, "HS256"), 401, "decoded"),
        ("nonsense", 401, "decoded"),
        (None, 401, "decoded"),
    ]
    for credential, status, text in cases:
        answer = Client(github, credential).get("/app")
        assert (answer.status_code, text in answer.text) == (status, True), answer.text


def test_jwts_and_tokens_do_not_stand_in_for_each_other(as_app, api):
    assert as_app.get("/repos/acme/shop").status_code == 401
    assert as_app.get("/users/mikado[bot]").status_code == 401
    assert api.get("/app/installations").status_code == 401


def test_a_token_reaches_only_the_repositories_that_it_names(github, shop, as_app):
    github.create_repository("acme/vault", {"a": ""})
    foreign = github.create_repository("rival/shop", {"a": ""})
    api = installed(github, shop.installation_id, repository_ids=[shop.id])
    assert api.get("/repos/ACME/Shop").json()["id"] == shop.id
    assert api.get("/repos/acme/vault").status_code == 404
    listed = api.get("/installation/repositories").json()
    assert [each["full_name"] for each in listed["repositories"]] == ["acme/shop"]
    tokens = f"/app/installations/{shop.installation_id}/access_tokens"
    assert as_app.post(tokens, json={"repository_ids": [foreign.id]}).status_code == 422
    assert as_app.post(tokens, json={"repositories": ["vault"]}).status_code == 201
    assert as_app.post(tokens, json={"permissions": {"workflows": "write"}}).status_code == 422
    assert len(as_app.get("/app/installations").json()) == 2
    found = as_app.get("/repos/rival/shop/installation").json()
    assert found["id"] == foreign.installation_id


def test_issues_and_pull_requests_need_their_own_permissions(github, shop, pull):
    issue = shop.open_issue("Payments")
    permissions = {"pull_requests": "write", "issues": "read"}
    api = installed(github, shop.installation_id, permissions=permissions)
    comments, body = "/repos/acme/shop/issues/{}/comments", {"body": "Hello"}
    assert api.post(comments.format(pull.number), json=body).status_code == 201
    assert api.post(comments.format(issue.number), json=body).status_code == 403
    assert api.get(comments.format(issue.number)).status_code == 200
    assert api.get(f"/repos/acme/shop/commits/{pull.head}/check-runs").status_code == 403


def test_a_token_ends_with_its_hour_or_its_installation(github, shop, api):
    github.expire_tokens()
    assert api.get("/repos/acme/shop").json()["message"] == "Bad credentials"
    fresh = installed(github, shop.installation_id)
    assert fresh.get("/repos/acme/shop").ok
    shop.uninstall()
    assert fresh.get("/repos/acme/shop").status_code == 401


def test_the_bots_id_is_not_the_apps(github, api):
    user = api.get("/users/mikado[bot]").json()
    assert (user["type"], user["id"]) == ("Bot", github.app.bot.id)
    assert user["id"] != github.app.id


def test_roles_are_reported_in_githubs_two_vocabularies(github, shop, api):
    def permission(login, repository="shop"):
        answer = api.get(f"/repos/acme/{repository}/collaborators/{login}/permission").json()
        return answer.get("permission"), answer.get("role_name")

    shop.set_role("keeper", "maintain")
    shop.set_role("sorter", "triage", association="MEMBER")
    shop.set_role("releaser", "write", custom_name="release manager")
    shop.set_role("stranger", None)
    github.create_repository("acme/open", {"a": ""}, private=False)
    assert permission("keeper") == ("write", "maintain")
    assert permission("sorter") == ("read", "triage")
    assert permission("releaser") == ("write", "release manager")
    assert permission("stranger") == ("none", "")
    assert permission("stranger", "open") == ("read", "read")
    assert permission("nobody") == (None, None)
    comment = shop.open_issue("Payments").comment("Hello", by="sorter")
    shown = api.get(f"/repos/acme/shop/issues/comments/{comment.id}").json()
    assert shown["author_association"] == "MEMBER"
