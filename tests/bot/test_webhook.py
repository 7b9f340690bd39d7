import hashlib
import hmac
import json
import socket
from contextlib import ExitStack
from urllib.parse import urlencode, urlsplit

import pytest
import requests

from bot import server
from bot.webhook import MAX_PAYLOAD, is_signed
from tests.support.stage import staged


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with staged(tmp_path_factory.mktemp("receiver")) as stage:
        yield stage


def send(stage, body, event="issue_comment", **headers):
    app = stage.github.app
    signature = hmac.new(app.webhook_secret.encode(), body, hashlib.sha256).hexdigest()
    signed = {"X-GitHub-Event": event, "X-Hub-Signature-256": f"sha256={signature}"}
    return requests.post(app.webhook_url, data=body, headers=signed | headers, timeout=30)


def lost_command(pr):
    pr.pull.comment("/mikado help", deliver=False)
    return json.dumps(pr.github.webhooks.log[-1].payload)


def test_githubs_own_example_of_a_signature():
    digest = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    assert is_signed("It's a Secret to Everybody", b"Hello, World!", digest)
    assert not is_signed("It's a Secret to Everybody", b"Hello, World?", digest)


def test_a_wrong_signature_queues_nothing_and_a_form_is_read_as_json_is(stage):
    pr = stage.open()
    pr.check("graph")
    stage.rest()  # or the first sweep could find the command
    payload = lost_command(pr)
    for signature in ("", "sha256=00", "sha256=é"):
        answer = send(stage, payload.encode(), **{"X-Hub-Signature-256": signature})
        assert answer.status_code == 401
        assert "MIKADO_WEBHOOK_SECRET" in answer.text
    assert pr.unheard == []
    assert send(stage, urlencode({"payload": payload}).encode()).status_code == 202
    pr.expect("reply", "Commands")


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"null", b"\xff", b"[" * 100_000, b'{"action": "created", "comment": 1}'],
    ids=lambda body: repr(body[:8]),
)
def test_a_broken_payload_is_named(stage, body):
    answer = send(stage, body)
    assert answer.status_code == 400
    assert "issue_comment payload" in answer.text


def test_other_events_are_accepted_and_oversized_ones_are_not(stage):
    assert send(stage, b'{"zen": "Hello"}', "ping").status_code == 202
    assert send(stage, b'{"action": "labeled"}', "pull_request").status_code == 202
    too_long = {"Content-Length": str(MAX_PAYLOAD + 2)}
    request = requests.Request("POST", stage.github.app.webhook_url, data=b"{}").prepare()
    request.headers.update(too_long)
    with requests.Session() as session:
        assert session.send(request, timeout=30).status_code == 413


def test_a_body_of_unstated_length_has_the_same_limit(stage):
    chunks = (b" " * (MAX_PAYLOAD // 2 + 1) for _ in range(2))
    answer = requests.post(stage.github.app.webhook_url, data=chunks, timeout=30)
    assert answer.status_code == 413


def connect(stage):
    return socket.create_connection(("127.0.0.1", urlsplit(stage.github.app.webhook_url).port), 30)


def test_endless_headers_are_cut_off(stage):
    with connect(stage) as connection:
        connection.sendall(b"POST /webhook HTTP/1.1\r\nHost: ")
        with pytest.raises(ConnectionError):
            connection.sendall(b"a" * 200 * server.MAX_HEADERS)


def test_stalled_requests_keep_no_webhook_out_and_do_not_pile_up(stage):
    with ExitStack() as stack:
        for _ in range(server.MAX_CONNECTIONS + 1):
            last = stack.enter_context(connect(stage))
            last.sendall(b"POST /webhook HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{")
        assert send(stage, b"{}", "ping").status_code == 202
        assert last.recv(1) == b""
