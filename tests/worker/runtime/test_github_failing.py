import base64
import time

import pytest

from demo.github import Answer
from demo.github.wire import error
from tests.support import shop
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.mark.exhaustive
def test_server_errors_anywhere_pass_unremarked(embedded):
    pr, faults = embedded.open(), embedded.github.faults
    injected = [
        faults.inject(status, method=method, path=path, times=2)
        for status, method, path in (
            (500, "GET", r"/pulls/\d+$"),
            (502, "POST", r"/issues/\d+/comments"),
            (503, "POST", "git-upload-pack"),
            (504, "POST", "git-receive-pack"),
            (500, "POST", "/check-runs"),
        )
    ]
    pr.started().check("build")
    assert [injection.times for injection in injected] == [0] * 5
    assert len(pr.log()) == 2


@pytest.mark.parametrize(
    ("status", "advice", "seconds"),
    [
        pytest.param(403, {"retry_after": 2}, 2, marks=pytest.mark.exhaustive),
        (429, {"retry_after": 2}, 2),
        pytest.param(403, {"reset_in": 3}, 2, marks=pytest.mark.exhaustive),
        pytest.param(403, {}, 60, marks=pytest.mark.exhaustive),
        pytest.param(429, {}, 60, marks=pytest.mark.exhaustive),
    ],
)
def test_a_rate_limit_is_waited_out(embedded, status, advice, seconds):
    pr, github = embedded.open(), embedded.github
    github.faults.inject(status, method="POST", path=r"/issues/\d+/comments", **advice)
    asked = time.time()
    pr.pull.comment("/mikado help")
    github.wait(lambda: pr.unheard, seconds + 60)
    pr.expect("reply")
    assert time.time() - asked >= seconds  # a slow machine only makes it later


def test_webhooks_dropped_doubled_and_reordered_have_one_effect_each(embedded):
    pr, webhooks = embedded.open(), embedded.github.webhooks
    pr.pull.comment(f"/mikado start {shop.GOAL}", deliver=False)
    pr.expect("goal")
    pr.pull.review("/mikado approve", deliver=False)
    pr.expect("reply")
    for title, new_id in (("One", False), ("Two", True)):
        webhooks.double("issue_comment", new_id=new_id)
        pr.say(f"add {title}")
    webhooks.hold()
    pr.pull.comment("/mikado add Three")
    pr.pull.comment("/mikado rename N3 Four")
    webhooks.release(lambda held: held[::-1])
    pr.expect("reply", "Three")
    pr.expect("reply", "Four")
    pr.push(shop.USE_PAYMENTS, "N1: try", deliver=False)
    pr.expect("nodes")
    assert [node.title for node in pr.graph.nodes.values()][1:] == ["One", "Two", "Four"]
    assert len(pr.log()) == 7
    pr.expect_silence()


def test_a_merge_group_whose_webhook_is_lost_gets_its_check(embedded):
    pr = embedded.open(first=shop.NOTES)
    group = pr.pull.enqueue(deliver=False)
    assert pr.check("graph", group).conclusion == "success"
    embedded.sweeps(2)
    assert len(pr.pull.checks(sha=group)) == 1


def test_a_token_that_expires_in_a_build_is_replaced(embedded):
    hold = embedded.hold()
    pr = embedded.starting(hold=hold)
    hold.wait_until_running()
    embedded.github.expire_tokens()
    hold.release()
    pr.expect("goal")
    pr.say("approve")


def test_a_token_in_gits_failure_reaches_no_comment_log_or_file(embedded):
    pr, github = embedded.open(), embedded.github
    pr.check("graph")
    tokens = github.tokens
    basic = [base64.b64encode(f"x-access-token:{token}".encode()).decode() for token in tokens]
    echo = f"canary {tokens[-1]} {basic[-1]}".encode()
    refusal = Answer(403, echo, {"Content-Type": "text/plain"})
    github.faults.inject(refusal, path="/info/refs", times=1)
    github.faults.inject(Answer(500, echo, refusal.headers), path="/info/refs", times=2)
    pr.say(f"start {shop.GOAL}", "goal")

    embedded.stage.rest()
    files = (path for path in embedded.launcher.data_dir.rglob("*") if path.is_file())
    written = [embedded.stage.logs, *(comment.body for comment in pr.pull.comments)]
    written += [path.read_bytes().decode(errors="replace") for path in files]
    assert "canary" in embedded.stage.logs
    assert not [secret for secret in (*tokens, *basic) for text in written if secret in text]


@pytest.mark.parametrize(
    "path", [r"/pulls/\d+/reviews", pytest.param("/info/refs", marks=pytest.mark.exhaustive)]
)
def test_a_lasting_denial_is_told_once_and_heals_when_it_ends(embedded, path):
    pr, faults = embedded.open(), embedded.github.faults
    denial = error(403, "Resource not accessible by integration")
    injection = faults.inject(denial, path=path, times=10_000)
    pr.pull.comment("/mikado help")
    pr.expect("problem", "403", "mikado-bot doctor")
    told = injection.times
    eventually(lambda: injection.times < told - 3)
    faults.clear()
    pr.expect("reply", "/mikado approve")


def test_serve_restarted_goes_on_and_answers_what_came_meanwhile(embedded):
    hold = embedded.hold()
    building, new = embedded.starting(hold=hold), embedded.open()
    issue = new.repository.open_issue("Payments")
    hold.wait_until_running()
    embedded.launcher.processes[-1].kill()
    hold.wait_until_ended()
    hold.release()
    new.pull.comment(f"/mikado start {shop.GOAL}")
    issue.comment(f"/mikado start {shop.GOAL}")
    embedded.launcher.serve()
    building.expect("goal")
    new.expect("goal")
    new.wait(lambda: [c for c in issue.comments if '"kind": "goal"' in c.body])
