"""The browser's part of the manifest flow: the pages that register an App and install it."""

import json
import re
import secrets
from html import escape
from typing import Literal
from urllib.parse import parse_qsl, urlencode

from cryptography.hazmat.primitives.asymmetric import rsa
from pydantic import BaseModel, ConfigDict, HttpUrl, ValidationError, model_validator

from demo.github.events import Actor
from demo.github.records import MAINTAINER, Account, App
from demo.github.webhooks import is_loopback
from demo.github.wire import Answer, Request
from demo.github.world import World, slug_of

PAGE_PATH = re.compile(
    r"(?:/organizations/(?P<organization>[^/]+))?/settings/apps/(?P<step>new|create)"
    r"|/(?:github-)?apps/(?P<slug>[^/]+)(?:/installations/new)?"
)
_EVENT_NEEDS = {
    "check_run": "checks",
    "check_suite": "checks",
    "issue_comment": "issues",
    "issues": "issues",
    "merge_group": "merge_queues",
    "pull_request": "pull_requests",
    "pull_request_review": "pull_requests",
    "push": "contents",
    "repository": "metadata",
    "status": "statuses",
}


class _Hook(BaseModel):
    url: HttpUrl
    active: bool = True


class _Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: HttpUrl
    name: str = ""
    description: str = ""
    hook_attributes: _Hook | None = None
    redirect_url: HttpUrl
    callback_urls: list[HttpUrl] = []
    setup_url: HttpUrl | None = None
    setup_on_update: bool = False
    request_oauth_on_install: bool = False
    public: bool = False
    default_permissions: dict[str, Literal["read", "write"]] = {}
    default_events: list[str] = []

    @model_validator(mode="after")
    def _acceptable(self) -> "_Manifest":
        if self.hook_attributes and is_loopback(str(self.hook_attributes.url)):
            raise ValueError(
                "Hook url is not supported because it isn't reachable over the public Internet"
            )
        granted = {"metadata", *self.default_permissions}
        if lacking := [
            name for name in self.default_events if _EVENT_NEEDS.get(name) not in granted
        ]:
            raise ValueError(f"Default events are not supported by permissions: {lacking}")
        return self


def serve(world: World, request: Request, match: re.Match[str]) -> Answer:
    form = dict(parse_qsl(request.body.decode(errors="replace")))
    if match["slug"]:
        app = next((each for each in world.apps.values() if each.slug == match["slug"]), None)
        if app is None:
            return _page(404, "Not Found")
        return _install(world, app, form) if request.method == "POST" else _offer(world, app)
    if match["organization"]:
        owner = world.accounts.get(match["organization"].lower())
        if owner is None or owner.type != "Organization":
            return _page(404, "Not Found")
    else:
        owner = world.account(MAINTAINER)
    try:
        manifest = _Manifest.model_validate_json(form.get("manifest", ""))
    except ValidationError as problem:
        faults = (f"{'.'.join(map(str, e['loc']))} {e['msg']}" for e in problem.errors())
        listed = "".join(f"<li>{escape(fault)}</li>" for fault in faults)
        return _page(422, "Invalid GitHub App configuration", f"<ul>{listed}</ul>")
    if match["step"] == "create":
        return _register(world, owner, manifest, form)
    fields = {"manifest": form["manifest"], "state": request.query.get("state", "")}
    hidden = "".join(
        f'<input type="hidden" name="{name}" value="{escape(value)}">'
        for name, value in fields.items()
    )
    return _page(
        200,
        "Create GitHub App",
        f'<form method="post" action="create">{hidden}<label>GitHub App name '
        f'<input name="name" value="{escape(manifest.name)}"></label> '
        f"<button>Create GitHub App for {escape(owner.login)}</button></form>"
        f"<pre>{escape(json.dumps(manifest.default_permissions, indent=2))}</pre>",
    )


def _register(world: World, owner: Account, manifest: _Manifest, form: dict[str, str]) -> Answer:
    name = form.get("name", manifest.name)
    if not slug_of(name) or len(name) > 34:
        return _page(422, "Name cannot be blank or longer than 34 characters")
    if any(app.slug == slug_of(name) for app in world.apps.values()):
        return _page(422, "Name is already taken")
    key = rsa.generate_private_key(65537, 2048)
    permissions: dict[str, str] = dict(manifest.default_permissions)
    app = world.register_app(name, owner, key, permissions, manifest.default_events)
    app.public, app.setup_url = manifest.public, str(manifest.setup_url or "") or None
    if manifest.hook_attributes and manifest.hook_attributes.active:
        app.webhook_url = str(manifest.hook_attributes.url)
        Actor(world, owner).ping(app)
    code = secrets.token_hex(20)
    world.manifest_codes[code] = app
    state = {"state": form["state"]} if "state" in form else {}
    return _redirect(str(manifest.redirect_url), {"code": code, **state})


def _targets(world: World, app: App) -> list[Account]:
    with world.lock:
        accounts = [each for each in world.accounts.values() if each.type != "Bot"]
    return accounts if app.public else [app.owner]


def _offer(world: World, app: App) -> Answer:
    buttons = "".join(
        f'<button name="account" value="{escape(each.login)}">Install on {escape(each.login)}'
        "</button> "
        for each in _targets(world, app)
    )
    return _page(200, f"Install {app.name}", f'<form method="post">{buttons}</form>')


def _install(world: World, app: App, form: dict[str, str]) -> Answer:
    account = world.accounts.get(form.get("account", app.owner.login).lower())
    if account is None or account not in _targets(world, app):
        return _page(404, "Not Found")
    with world.lock:
        repos = [repo for repo in world.repos.values() if repo.owner is account]
    installation = Actor(world, world.account(MAINTAINER)).install(app, account, repos)
    if app.setup_url:
        query = {"installation_id": str(installation.id), "setup_action": "install"}
        return _redirect(app.setup_url, query)
    return _page(200, f"{app.name} was installed on {account.login}")


def _redirect(url: str, query: dict[str, str]) -> Answer:
    return Answer(302, b"", {"Location": f"{url}{'&' if '?' in url else '?'}{urlencode(query)}"})


def _page(status: int, title: str, content: str = "") -> Answer:
    page = f"<!doctype html><title>{escape(title)}</title><h1>{escape(title)}</h1>{content}"
    return Answer(status, page.encode(), {"Content-Type": "text/html; charset=utf-8"})
