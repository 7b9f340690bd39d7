import json
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer

import pytest

from demo.github import GitHub
from tests.demo.github.client import Client, installed, signed
from tests.standin import conformance


@pytest.fixture
def github(tmp_path):
    """Whatever a test makes the stand-in say must fit GitHub's descriptions.

    So must the requests that it accepted; those that it refused are wrong on purpose.
    """
    with GitHub(tmp_path / "github") as github:
        yield github
    found = [fault for each in github.webhooks.log for fault in conformance.event_faults(each)]
    for exchange in github.requests:
        found += conformance.answer_faults(exchange)
        if exchange.status < 400:
            found += conformance.request_faults(exchange)
    assert found == []


@pytest.fixture
def shop(github):
    return github.create_repository("acme/shop", {"README.md": "Shop\n"})


@pytest.fixture
def clone(shop):
    clone = shop.clone()
    clone.branch("payments")
    clone.commit("Take payments", {"pay.py": "PAY = 1\n"})
    clone.push()
    return clone


@pytest.fixture
def pull(shop, clone):
    return shop.open_pull_request("payments", "Take any payment", draft=True)


@pytest.fixture
def as_app(github):
    with Client(github, signed(github.app)) as client:
        yield client


@pytest.fixture
def api(github, shop):
    with installed(github, shop.installation_id) as client:
        yield client


class Receiver(TCPServer):
    def __init__(self, github):
        super().__init__(("127.0.0.1", 0), Receive)
        self.github, self.received, self.status = github, [], 202
        self.url = f"http://127.0.0.1:{self.server_address[1]}/webhook"

    def take(self):
        """What has come since the last call, as (headers, body)."""
        self.github.webhooks.flush()
        received, self.received = self.received, []
        return received

    def events(self):
        return [
            f"{headers['X-GitHub-Event']}.{json.loads(body).get('action', '')}"
            for headers, body in self.take()
        ]


class Receive(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append((self.headers, body))
        self.send_response_only(self.server.status)
        self.end_headers()


@pytest.fixture
def receiver(github):
    with Receiver(github) as receiver:
        threading.Thread(target=receiver.serve_forever, args=[0.01], daemon=True).start()
        github.app.webhook_url = receiver.url
        yield receiver
        github.webhooks.flush()
        receiver.shutdown()
