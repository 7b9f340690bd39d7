"""What an operator does by hand."""

import html
import re
import subprocess

import requests

from demo.launcher import Launcher
from tests.support.waiting import eventually

PUBLIC_URL = "https://bot.example"


def unconfigured(github, folder, **variables):
    """Starts bots that know of no App and no GitHub."""
    launcher = Launcher(github, folder, variables=variables)
    app = ("APP_ID", "PRIVATE_KEY_FILE", "WEBHOOK_SECRET")
    for name in (*app, "GITHUB_URL", "GITHUB_API_URL", "ALLOWED_OWNERS"):
        del launcher.environment[f"MIKADO_{name}"]
    return launcher


def printed_link(read_output):
    return eventually(lambda: re.search(r"http\S+/setup\?token=\S+", read_output()))[0]


def form_on(page):
    """A page's form: where it posts, and its fields."""
    fields = re.findall(r'<input [^>]*?name="(\w+)" value="([^"]*)"', page)
    action = re.search(r'action="([^"]*)"', page)[1]
    return html.unescape(action), {name: html.unescape(value) for name, value in fields}


def create_on_github(review_page):
    """Confirms the App, and gives the address to which GitHub sends the browser back."""
    action, fields = form_on(review_page)
    assert action.startswith("http://127.0.0.1:")
    _, fields = form_on(requests.post(action, data=fields).text)
    create = action.partition("/new?")[0] + "/create"
    return requests.post(create, data=fields, allow_redirects=False).headers["Location"]


def new_ssh_key(path, passphrase=""):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", path], check=True)
    return path
