import os
import shutil

import pytest


@pytest.fixture
def page():
    """A tab of Debian's Chromium. It accepts the certificates that Caddy signs itself."""
    from playwright.sync_api import sync_playwright  # only these tests need it

    assert shutil.which("chromium"), "chromium is missing; `make test-deploy` installs it"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(ignore_https_errors=True, viewport={"width": 900, "height": 600})
        browser.close()


@pytest.fixture
def photograph(page, tmp_path):
    def photograph(name):
        folder = os.environ.get("SCREENSHOTS", tmp_path)
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)

    return photograph
