"""How GitHub's answers are sorted, for those that the stand-in has no reason to give."""

import pytest
import requests
import responses

from worker.faults import Denied, TryLater
from worker.github.transport import Transport

API = "http://127.0.0.1:9"


def post():
    return Transport(API).request("ghs_secret", "POST", "/comments", body={"body": "Hi"})


@responses.activate
@pytest.mark.parametrize(
    ("answer", "seconds"),
    [
        ({"status": 502, "body": "<html>Bad gateway</html>"}, None),
        ({"status": 201, "body": '{"cut": '}, None),
        ({"body": requests.ReadTimeout()}, None),
        ({"status": 403, "json": {"message": "Slow down"}, "headers": {"Retry-After": "7"}}, 7),
        ({"status": 403, "json": {"message": "You have exceeded a secondary rate limit"}}, 60),
        ({"status": 429, "body": "Too many requests"}, 60),
    ],
)
def test_a_passing_failure_is_sent_once_and_says_how_long_to_wait(answer, seconds):
    responses.post(f"{API}/comments", **answer)
    with pytest.raises(TryLater) as failure:
        post()
    assert failure.value.seconds == seconds
    assert len(responses.calls) == 1
    assert responses.calls[0].request.headers["X-GitHub-Api-Version"] == "2022-11-28"


@responses.activate
def test_a_denial_is_final_and_quotes_no_token():
    responses.post(f"{API}/comments", status=403, json={"message": "Not for ghs_secret"})
    with pytest.raises(Denied, match=r"403 Not for \[redacted\]"):
        post()


@responses.activate
def test_a_validation_failure_gives_its_reasons():
    errors = [{"message": "No commits between a and b"}, {"field": "base", "code": "invalid"}, "No"]
    body = {"message": "Validation Failed", "errors": errors}
    responses.post(f"{API}/comments", status=422, json=body)
    with pytest.raises(Denied, match="Failed: No commits between a and b; base is invalid; No"):
        post()
