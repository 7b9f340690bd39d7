import threading

import pytest
import requests

from demo.github import BAD_GATEWAY, HANG_UP, GitHub
from tests.demo.github.client import Client

COMMENTS = "/repos/acme/shop/issues/1/comments"


def test_injected_answers_replace_the_requests_that_they_match(github, shop, api):
    issue = shop.open_issue("Payments")
    github.faults.inject(502, method="POST", path="/comments$", times=2)
    github.faults.inject(429, method="POST", retry_after=7)
    github.faults.inject(403, method="POST", reset_in=60)
    assert api.get(COMMENTS).ok
    answers = [api.post(COMMENTS, json={"body": "Hi"}) for _ in range(5)]
    assert [answer.status_code for answer in answers] == [502, 502, 429, 403, 201]
    assert answers[2].headers["Retry-After"] == "7"
    assert answers[3].headers["X-RateLimit-Remaining"] == "0"
    assert len(issue.comments) == 1
    github.faults.inject(500)
    github.faults.clear()
    assert api.get(COMMENTS).ok


def test_the_hook_sees_both_sides_of_every_effect(github, pull, api):
    seen = []
    github.faults.on_effect = lambda effect: seen.append((effect.kind, effect.moment))
    url = api.post(COMMENTS, json={"body": "Hi"}).json()["url"]
    api.get(url)
    api.post(f"{url}/reactions", json={"content": "eyes"})
    api.post("/repos/acme/shop/check-runs", json={"name": "a", "head_sha": pull.head})
    kinds = ("comment", "reaction", "check")
    assert seen == [(kind, moment) for kind in kinds for moment in ("before", "after")]


def test_the_hook_can_stop_an_effect_or_lose_only_its_answer(github, shop, api):
    issue = shop.open_issue("Payments")
    github.faults.on_effect = lambda effect: BAD_GATEWAY
    assert api.post(COMMENTS, json={"body": "Stopped"}).status_code == 502
    github.faults.on_effect = lambda effect: HANG_UP if effect.moment == "after" else None
    with pytest.raises(requests.ConnectionError):
        api.post(COMMENTS, json={"body": "Landed"})
    assert [comment.body for comment in issue.comments] == ["Landed"]


def test_waiting_ends_with_the_change_or_the_timeout(github, shop):
    issue = shop.open_issue("Payments")
    with pytest.raises(TimeoutError):
        github.wait(lambda: issue.comments, timeout=0.01)
    threading.Timer(0.01, issue.comment, ["Late"]).start()
    assert github.wait(lambda: issue.comments)[0].body == "Late"


def test_a_failure_in_the_hook_reaches_the_test(tmp_path):
    with pytest.raises(ZeroDivisionError), GitHub(tmp_path) as github:
        github.faults.on_effect = lambda effect: 1 / 0
        assert Client(github).post(COMMENTS).status_code == 500
