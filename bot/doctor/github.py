"""The App as GitHub has it. Nothing here changes it."""

from collections.abc import Iterator, Sequence
from http import HTTPStatus

from bot.doctor import ci
from bot.doctor.finding import Finding
from worker.faults import Denied, TryLater, Unauthorised
from worker.github.app import EVENTS, PERMISSIONS
from worker.github.client import Json
from worker.services import Services


def examine(services: Services) -> Iterator[Finding]:
    if services.credentials is None:
        fix = "Run `mikado-bot serve`, and open the setup link that it prints."
        yield Finding("FAIL", "app", "No GitHub App is configured.", fix)
        return
    api, polls = services.credentials.github_api_url, services.credentials.poll
    try:
        app = services.app.request("GET", "/app").data
        events = () if polls else EVENTS
        yield _app(app, services.credentials.github_url, events)
        yield Finding("ok", "webhook", "not needed: the bot polls") if polls else _webhook(services)
        yield from _installations(services, app, events)
    except Unauthorised as error:
        fix = "Check that the private key is MIKADO_APP_ID's, and that this clock is right."
        yield Finding("FAIL", "app", f"{api} refuses the App: {error}", fix)
    except Denied as error:
        fix = "Check MIKADO_APP_ID, MIKADO_GITHUB_URL and MIKADO_GITHUB_API_URL."
        yield Finding("FAIL", "app", f"{api} said: {error}", fix)
    except TryLater as error:
        fix = "Check MIKADO_GITHUB_API_URL, the network, and REQUESTS_CA_BUNDLE for a private CA."
        yield Finding("FAIL", "app", f"{api} does not answer: {error}", fix)


def _lacking(holder: Json, wanted_events: Sequence[str]) -> str:
    """An App and an installation state their permissions and events alike."""
    granted = {"metadata": "read"} | holder["permissions"]
    permissions = [
        f"the permission {name}: {level}"
        for name, level in PERMISSIONS.items()
        if granted.get(name) not in (level, "write")
    ]
    events = [f"the event {name}" for name in wanted_events if name not in holder["events"]]
    return ", ".join(permissions + events)


def _app(app: Json, github_url: str, events: Sequence[str]) -> Finding:
    if lacking := _lacking(app, events):
        owner = app["owner"]
        place = f"/organizations/{owner['login']}" if owner.get("type") == "Organization" else ""
        fix = f"Add that at {github_url}{place}/settings/apps/{app['slug']}/permissions"
        return Finding("FAIL", "app", f"{app['slug']} lacks {lacking}.", fix)
    workflows = "may" if app["permissions"].get("workflows") == "write" else "may not"
    text = f"{app['slug']} has its permissions and events; it {workflows} push workflow files"
    return Finding("ok", "app", text)


def _webhook(services: Services) -> Finding:
    public_url = services.settings.public_url
    wanted = f"{public_url or 'https://YOUR-SERVER'}/webhook"
    fix = f"In the App's settings, make the webhook active, with the URL {wanted}"
    try:
        url = services.app.request("GET", "/app/hook/config").data.get("url")
    except Denied:  # an App without an active webhook has no such page
        url = None
    if not url:
        fix = f"Set MIKADO_POLL=true to do without. Or: {fix}"
        return Finding("FAIL", "webhook", "The App has none.", fix)
    if public_url and url != wanted:
        return Finding("warn", "webhook", f"It goes to {url}, not to MIKADO_PUBLIC_URL.", fix)
    deliveries = services.app.request("GET", "/app/hook/deliveries?per_page=1").data
    # GitHub pings a new App's webhook before it has handed over the secret.
    if not deliveries or (deliveries[0]["event"], deliveries[0]["status_code"]) == ("ping", 503):
        return Finding("ok", "webhook", f"{url}; nothing has been delivered yet")
    return delivery(deliveries[0], url, "webhook")


def delivery(last: Json, url: str, topic: str) -> Finding:
    status = last["status_code"]
    if 200 <= status < 300:
        return Finding("ok", topic, f"{url} took the last delivery")
    fix = (
        "Give the App's webhook the secret in MIKADO_WEBHOOK_SECRET"
        if status == HTTPStatus.UNAUTHORIZED
        else "Check DNS, the firewall, the proxy and that `serve` and Redis run"
    )
    text = f"The last delivery to {url} failed: {last['status']}."
    return Finding("FAIL", topic, text, f"{fix}, then comment `/mikado help`.")


def _owner(installation: Json) -> str:
    account = installation["account"]
    return str(account.get("login") or account["slug"])  # an enterprise has no login


def _installed(installation: Json, events: Sequence[str]) -> Finding:
    owner, page = _owner(installation), installation["html_url"]
    if installation.get("suspended_at"):
        return Finding("FAIL", "installed", f"On {owner}, but suspended.", f"Lift it at {page}")
    if lacking := _lacking(installation, events):
        fix = f"Once the App asks for that, accept its request at {page}"
        return Finding("FAIL", "installed", f"On {owner}, without {lacking}.", fix)
    return Finding("ok", "installed", f"on {owner}, with every permission that it needs")


def _installations(services: Services, app: Json, events: Sequence[str]) -> Iterator[Finding]:
    served = 0
    for installation in services.app.installations():
        owner, page = _owner(installation), installation["html_url"]
        if not services.serves(owner):
            fix = f"List everyone to serve in MIKADO_ALLOWED_OWNERS, or uninstall the App at {page}"
            yield Finding("warn", "installed", f"On {owner}, which the bot ignores.", fix)
            continue
        served += 1
        yield from ci.permissions(installation, owner, needs_events=bool(events))
        yield _installed(installation, events)
    if not served:
        fix = f"Install it at {app['html_url']}/installations/new"
        yield Finding("FAIL", "installed", "On no account that the bot serves.", fix)
