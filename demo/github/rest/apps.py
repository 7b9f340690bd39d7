"""Apps, their installations, their tokens and their webhook deliveries."""

import secrets
from typing import Literal

from pydantic import BaseModel

from demo.github.records import Installation, Json, Token, now
from demo.github.rest.call import Call
from demo.github.shapes import stamp
from demo.github.webhooks import Delivery
from demo.github.wire import Answer, Refusal, not_found


class _TokenRequest(BaseModel):
    repositories: list[str] = []
    repository_ids: list[int] = []
    permissions: dict[str, Literal["read", "write"]] = {}


class _HookConfig(BaseModel):
    url: str = ""
    secret: str = ""


def get_app(call: Call) -> Answer:
    count = len(_installations(call))
    return Answer(200, call.shapes.app(call.app()) | {"installations_count": count})


def list_installations(call: Call) -> Answer:
    return call.page(_installations(call), call.shapes.installation)


def get_repository_installation(call: Call) -> Answer:
    installations, repo = _installations(call), call.named_repo()
    for installation in installations:
        if repo.id in installation.repository_ids:
            return Answer(200, call.shapes.installation(installation))
    raise not_found()


def create_token(call: Call) -> Answer:
    installation, wanted = _installation(call), call.body(_TokenRequest)
    granted, world = installation.app.permissions, call.world
    if any(granted.get(name) not in (level, "write") for name, level in wanted.permissions.items()):
        raise Refusal(422, "The permissions requested are not granted to this installation.")
    by_name = {world.repos[each].name: each for each in installation.repository_ids}
    ids = {*wanted.repository_ids, *(by_name.get(name, 0) for name in wanted.repositories)}
    if not ids <= installation.repository_ids:
        problem = "There is at least one repository that does not exist or is not accessible"
        raise Refusal(422, f"{problem} to the parent installation.")
    permissions = {"metadata": "read", **(wanted.permissions or granted)}
    expires_at = now() + world.faults.token_seconds
    # The long form, with dots and dashes, which a careless redaction cuts short.
    parts = (secrets.token_urlsafe(size) for size in (30, 60, 60))
    text = f"ghs_{installation.app.id}_{'.'.join(parts)}"
    world.tokens[text] = Token(installation, permissions, frozenset(ids) or None, expires_at)
    body: Json = {
        "token": text,
        "expires_at": stamp(expires_at),
        "permissions": permissions,
        "repository_selection": "selected",
    }
    if ids:
        body["repositories"] = [call.shapes.repository(world.repos[each]) for each in sorted(ids)]
    return Answer(201, body)


def list_repositories(call: Call) -> Answer:
    token = call.token()
    repos = [repo for repo in call.world.repos.values() if token.reaches(repo)]
    return call.page(repos, call.shapes.repository, "repositories")


def convert_manifest(call: Call) -> Answer:
    app = call.world.manifest_codes.pop(call.arguments["code"], None)
    if app is None or app.created_at + 3600 < now():
        raise not_found()
    credentials = {
        "client_secret": secrets.token_hex(20),
        "webhook_secret": app.webhook_secret if app.webhook_url else None,
        "pem": app.private_key,
    }
    return Answer(201, call.shapes.app(app) | credentials)


def get_hook_config(call: Call) -> Answer:
    return Answer(200, call.shapes.hook(call.app())["config"])


def set_hook_config(call: Call) -> Answer:
    app, wanted = call.app(), call.body(_HookConfig)
    app.webhook_url = wanted.url or app.webhook_url
    app.webhook_secret = wanted.secret or app.webhook_secret
    return get_hook_config(call)


def list_deliveries(call: Call) -> Answer:
    size, cursor = min(call.number("per_page", 30), 100), call.number("cursor", 2**63)
    older = [each for each in reversed(_deliveries(call)) if each.id < cursor]
    more = {"Link": call.link("next", cursor=older[size - 1].id)} if older[size:] else {}
    return Answer(200, [_delivery(each) for each in older[:size]], more)


def _installations(call: Call) -> list[Installation]:
    app = call.app()
    return [each for each in call.world.installations.values() if each.app is app]


def _installation(call: Call) -> Installation:
    for installation in _installations(call):
        if installation.id == call.arguments["id"]:
            return installation
    raise not_found()


def _deliveries(call: Call) -> list[Delivery]:
    app = call.app()
    return [each for each in call.world.webhooks.log if each.app is app and each.status is not None]


def _delivery(delivery: Delivery) -> Json:
    status = delivery.status or 0
    failure = f"Invalid HTTP Response: {status}" if status else "failed to connect to host"
    return {
        "id": delivery.id,
        "guid": delivery.guid,
        "delivered_at": stamp(delivery.created_at),
        "redelivery": delivery.redelivery,
        "duration": round(delivery.seconds, 2),
        "status": "OK" if 200 <= status < 300 else failure,
        "status_code": status,
        "event": delivery.event,
        "action": delivery.action,
        "installation_id": delivery.payload.get("installation", {}).get("id"),
        "repository_id": delivery.payload.get("repository", {}).get("id"),
    }
