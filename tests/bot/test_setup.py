import json
import re
import stat
from urllib.parse import parse_qs, urlsplit

import pytest
import requests

from bot.setup.pages import Setup
from bot.web import create_app
from demo.github import Answer
from tests.support import by_hand, shop
from tests.support.by_hand import PUBLIC_URL, create_on_github, form_on
from tests.support.redis_server import RedisServer
from tests.support.scene import Scene
from worker.github.app import EVENTS, PERMISSIONS
from worker.services import Services
from worker.settings import load_credentials, load_settings


class Visit:
    """A receiver without an App, and a browser that has its link."""

    def __init__(self, github, capsys):
        self.github, self.services = github, Services(load_settings())
        app, setup = create_app(self.services), Setup(self.services)
        app.register_blueprint(setup.pages)
        setup.invite("0.0.0.0", 8000)
        self.browser = app.test_client()
        self.link = by_hand.printed_link(lambda: capsys.readouterr().out)
        self.form = self.browser.get(self.link)
        self.fields = form_on(self.form.text)[1]

    def review(self, origin=PUBLIC_URL, **changes):
        usual = {"public_url": PUBLIC_URL, "github_url": self.github.url}
        fields = self.fields | usual | changes
        return self.browser.post("/setup", data=fields, headers={"Origin": origin})

    def register(self, **changes):
        return create_on_github(self.review(**changes).text)


@pytest.fixture
def visit(github, data_dir, capsys):
    return lambda: Visit(github, capsys)


def manifest_on(page):
    return json.loads(form_on(page.text)[1]["manifest"])


def test_a_receiver_and_a_worker_take_up_the_new_app_without_a_restart(github, tmp_path):
    github.create_organization("acme")
    with (
        RedisServer(tmp_path) as redis,
        by_hand.unconfigured(github, tmp_path / "bot", MIKADO_REDIS_URL=redis.url) as launcher,
    ):
        worker, receiver = launcher.worker(), launcher.serve()
        by_hand.eventually(lambda: redis.client.hlen("mikado:workers"))
        github.app.webhook_url = None
        github.webhooks.tunnels[f"{PUBLIC_URL}/webhook"] = f"{receiver.url}/webhook"
        link = by_hand.printed_link(lambda: receiver.log)
        fields = form_on(requests.get(link).text)[1]
        fields |= {"public_url": PUBLIC_URL, "github_url": github.url, "organization": "acme"}
        review = requests.post(f"{receiver.url}/setup", fields, headers={"Origin": receiver.url})
        callback = create_on_github(review.text)
        done = requests.get(callback)
        repository = github.create_repository("acme/shop", shop.FILES, installed=False)
        requests.post(re.search(r'href="(\S+/installations/new)"', done.text)[1])

        app = github.apps[-1]
        assert Scene.open(github, repository=repository).say("help").app is app
        assert (app.owner.login, app.public) == ("acme", False)
        assert requests.get(link).status_code == requests.get(callback).status_code == 404
        logs = receiver.log + worker.log
        assert logs.count(fields["token"]) == 1
        assert fields["token"] not in review.text + callback
        for secret in (app.webhook_secret, app.private_key.splitlines()[1]):
            assert secret not in logs + done.text


@pytest.mark.parametrize("token", ["", "wrong", "é"])
def test_only_the_printed_token_opens_the_form(visit, token):
    visit = visit()
    assert visit.link.startswith("http://127.0.0.1:8000/setup?token=")
    refused = [visit.browser.get("/setup", query_string={"token": token})]
    refused.append(visit.review(token=token))
    assert [page.status_code for page in refused] == [403, 403]
    assert visit.fields["token"] not in refused[0].text + refused[1].text


def test_a_callback_needs_the_state_that_this_server_sent(visit, github, data_dir):
    visit = visit()
    callback = visit.register()
    code = parse_qs(urlsplit(callback).query)["code"][0]
    for state in ("", "wrong", visit.fields["token"]):
        forged = visit.browser.get("/setup/callback", query_string={"code": code, "state": state})
        assert forged.status_code == 403
    assert not (data_dir / ".env").exists()
    assert visit.browser.get(callback).status_code == 200


def test_the_app_asks_for_the_least_and_workflows_is_a_choice(visit):
    visit = visit()
    plain = manifest_on(visit.review())
    asked = PERMISSIONS | {"actions": "read", "statuses": "write"}
    assert (plain["default_permissions"], plain["default_events"]) == (asked, [*EVENTS, "status"])
    wider = manifest_on(visit.review(workflows="on"))
    assert wider["default_permissions"] == asked | {"workflows": "write"}


@pytest.mark.parametrize(
    ("origin", "returns_to"),
    [
        (PUBLIC_URL, f"{PUBLIC_URL}/mikado"),
        ("null", f"{PUBLIC_URL}/mikado"),
        ("http://localhost:9000", "http://localhost:9000"),
    ],
)
def test_the_browser_returns_the_way_it_came(visit, origin, returns_to):
    manifest = manifest_on(visit().review(origin, public_url=" HTTPS://Bot.Example/mikado/ "))
    assert manifest["redirect_url"] == f"{returns_to}/setup/callback"
    assert manifest["hook_attributes"]["url"] == f"{PUBLIC_URL}/mikado/webhook"


def test_a_bare_host_is_taken_as_https(visit):
    page = visit().review(public_url=" Bot.Example:8443/ ", github_url="acme.ghe.com")
    assert manifest_on(page)["hook_attributes"]["url"] == "https://bot.example:8443/webhook"
    assert form_on(page.text)[0].startswith("https://acme.ghe.com/settings/")


@pytest.mark.parametrize("origin", ["http://localhost", "null"])
def test_without_an_address_the_app_has_no_webhook_and_the_bot_polls(visit, github, origin):
    visit = visit()
    review = visit.review(origin, public_url="")
    assert not {"hook_attributes", "default_events"} & manifest_on(review).keys()
    callback = create_on_github(review.text)
    assert callback.startswith("http://localhost/setup/callback?")
    assert "MIKADO_WEBHOOK_SECRET" not in visit.browser.get(callback).text
    assert visit.services.credentials.poll
    assert github.apps[-1].webhook_url is None


def test_the_form_posts_to_the_chosen_github(visit):
    page = visit().review(github_url="https://acme.ghe.com/", organization="@acme")
    wanted = "https://acme.ghe.com/organizations/acme/settings/apps/new?state="
    assert form_on(page.text)[0].startswith(wanted)


def test_the_form_cannot_contradict_a_setting(visit, configure, github):
    configure(github_url=github.url, public_url="https://set.example")
    visit = visit()
    assert visit.link.startswith("https://set.example/setup?")
    page = visit.review(github_url="https://other.example")
    assert form_on(page.text)[0].startswith(github.url)
    assert manifest_on(page)["url"] == "https://set.example"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"public_url": "ftp://bot.example"}, "https://example.com"),
        ({"public_url": "bot example"}, "https://example.com"),
        ({"public_url": "http://localhost:8000", "github_url": "https://github.com"}, "reach"),
        ({"public_url": "https://192.168.1.4", "github_url": "https://github.com"}, "reach"),
        ({"github_url": "javascript:alert(1)"}, "https://example.com"),
        ({"github_url": "https://github.com/acme"}, "home page"),
        ({"organization": "acme/shop"}, "login"),
        ({"organization": "other"}, "MIKADO_ALLOWED_OWNERS"),
        ({"name": '"><script>' * 4}, "34 characters"),
    ],
)
def test_a_wrong_choice_is_named_beside_its_field(visit, configure, changes, words):
    configure(allowed_owners="acme")
    page = visit().review(**changes)
    assert page.status_code == 400
    [fault] = re.findall(r'role="alert">(.*?)<', page.text)
    assert words in fault
    assert form_on(page.text)[1].items() >= changes.items()
    assert "<script>" not in page.text


def test_an_existing_env_file_is_kept_and_made_private(visit, github, data_dir, tmp_path):
    file = tmp_path / "kept-elsewhere"
    file.write_bytes(b"\xef\xbb\xbf# Mine\r\nMIKADO_APP_ID=\r\nMIKADO_BUILD_SLOTS=7")
    file.chmod(0o644)
    (data_dir / ".env").symlink_to(file)
    visit = visit()
    assert visit.services.pacing._enabled
    visit.browser.get(visit.register())

    settings = load_settings()
    credentials = load_credentials(settings)
    assert (settings.build_slots, settings.public_url) == (7, PUBLIC_URL)
    assert credentials.key().private_numbers() == github.apps[-1].key.private_numbers()
    assert credentials.github_api_url == f"{github.url}/api/v3"
    assert not visit.services.pacing._enabled
    assert file.read_text().startswith("# Mine\n")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert not list(tmp_path.glob(".setup-*"))


def test_a_folder_that_cannot_be_written_is_found_before_the_app_is_made(visit, data_dir):
    visit = visit()
    data_dir.rmdir()
    assert "Nothing has been registered" in visit.review().text


def test_a_failed_write_does_not_lose_the_key(visit, github, data_dir):
    visit = visit()
    callback = visit.register()
    secret = github.apps[-1].webhook_secret
    data_dir.rmdir()
    first, second = visit.browser.get(callback), visit.browser.get(callback)
    assert (first.status_code, second.status_code) == (500, 500)
    assert secret in first.text
    assert secret not in second.text
    data_dir.mkdir()
    assert visit.browser.get(callback).status_code == 200
    assert visit.services.credentials.webhook_secret.get_secret_value() == secret


@pytest.mark.parametrize(
    ("answer", "advice"), [(502, "reload"), (Answer(201, {}), "reload"), (404, "Delete the App")]
)
def test_a_failed_conversion_says_how_to_go_on(visit, github, answer, advice):
    visit = visit()
    callback = visit.register()
    github.faults.inject(answer, path="/conversions")
    assert advice in visit.browser.get(callback).text
    assert visit.browser.get(callback).status_code == 200


@pytest.mark.parametrize("accepted", [True, False])
def test_without_a_webhook_secret_the_bot_makes_one(visit, github, accepted):
    visit = visit()
    callback = visit.register()
    github.apps[-1].webhook_url = None  # the stand-in then answers with a null secret
    github.faults.inject(500, method="PATCH", path="/hook/", times=0 if accepted else 1)
    page = visit.browser.get(callback)
    secret = visit.services.credentials.webhook_secret.get_secret_value()
    assert len(secret) == 64
    assert (github.apps[-1].webhook_secret == secret) is accepted
    assert ("MIKADO_WEBHOOK_SECRET" in page.text) is not accepted


def test_an_owner_whom_the_bot_does_not_serve_is_pointed_out(visit, configure):
    configure(allowed_owners="acme")
    visit = visit()
    assert "MIKADO_ALLOWED_OWNERS" in visit.browser.get(visit.register()).text
