import pytest

from demo.github import GitHub
from tests.support import by_hand, shop
from tests.support.by_hand import PUBLIC_URL
from tests.support.scene import Scene

pytestmark = pytest.mark.deploy


def test_from_the_printed_link_to_the_first_reply(page, photograph, tmp_path):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request))
    page.on("console", lambda message: complaints.append(message.text))
    with (
        GitHub(tmp_path / "github", enterprise=True) as github,
        by_hand.unconfigured(github, tmp_path / "bot") as launcher,
    ):
        repository = github.create_repository("acme/shop", shop.FILES, installed=False)
        bot = launcher.serve()
        github.webhooks.tunnels[f"{PUBLIC_URL}/webhook"] = f"{bot.url}/webhook"
        link = by_hand.printed_link(lambda: bot.log)
        page.goto(link)
        photograph("form")
        page.get_by_label("public address").fill(PUBLIC_URL)
        page.get_by_label("Your GitHub").fill(github.url)
        page.get_by_label("Organisation").fill("acme/shop")
        page.get_by_label("App name").fill('Acme\'s "mikado"')
        page.get_by_label("workflow files").check()
        page.get_by_role("button", name="Review").click()
        assert "login" in page.get_by_role("alert").inner_text()
        page.emulate_media(color_scheme="dark")
        page.set_viewport_size({"width": 360, "height": 600})
        photograph("form-narrow")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.emulate_media(color_scheme="light")
        page.set_viewport_size({"width": 900, "height": 600})

        page.get_by_label("Organisation").fill("acme")
        page.get_by_role("button", name="Review").click()
        photograph("review")
        page.get_by_role("button", name="Continue to GitHub").click()
        page.get_by_role("button", name="Create GitHub App for acme").click()
        photograph("done")
        page.get_by_role("link", name="Choose repositories").click()
        page.get_by_role("button", name="Install on acme").click()

        app = github.apps[-1]
        assert (app.name, app.permissions["workflows"]) == ('Acme\'s "mikado"', "write")
        assert Scene.open(github, repository=repository).say("help").app is app
        assert page.goto(link).status == 404
        photograph("closed")
        referrers = {request.all_headers().get("referer", "") for request in requests}
        assert f"{bot.url}/" in referrers
        assert not [referrer for referrer in referrers if "token" in referrer]
        assert not [text for text in complaints if "Content Security Policy" in text]
