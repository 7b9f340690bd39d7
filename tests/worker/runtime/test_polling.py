import time
from collections import Counter

import pytest

from tests.support import shop
from tests.support.stage import staged
from worker.github.transport import Answer
from worker.hints import Repository
from worker.runtime import polling


def turns(repositories, seconds, active=()):
    """How often each is polled, at three requests a poll."""
    schedule, now, polled = polling.Schedule(), 0, Counter()
    schedule.watch([Repository(1, number, f"acme/{number}") for number in range(repositories)])
    while now < seconds:
        if repository := schedule.next(now):
            polled[repository.id] += 1
            schedule.polled(repository, now, has_news=repository.id in active, rest=0)
        now += polling.SECONDS_PER_REQUEST * (3 if repository else 1)
    return polled


def test_a_conversation_is_polled_more_often_than_a_quiet_repository():
    assert turns(1, 60) == {0: 10}
    assert turns(1, 60, active={0}) == {0: 30}


def test_many_quiet_repositories_do_not_slow_a_conversation_nor_starve():
    polled = turns(200, 600, active={0})
    assert polled[0] > 600 / 2.5
    assert len(polled) == 200
    assert len(turns(200, 600, active=range(100))) == 200


@pytest.mark.parametrize(("remaining", "rest"), [("2500", 0), ("2499", 20), ("0", 120), ("", 0)])
def test_polling_leaves_the_quota_to_the_answers(remaining, rest):
    headers = {"x-ratelimit-limit": "5000", "x-ratelimit-remaining": remaining}
    assert polling.thrift(Answer(304, headers, None)) == rest


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("polling")
    with staged(folder, workers=2, poll="true", webhook_secret="") as stage:
        stage.github.app.webhook_url = None
        yield stage


@pytest.mark.slow
def test_a_whole_refactoring_needs_no_webhook_and_idling_costs_no_quota(stage):
    pr = stage.open().at_gate_two()
    pr.pull.review("/mikado approve")
    pr.expect("reply")
    pr.repository.open_issue("Pay later").comment("/mikado help")
    stage.github.wait(lambda: [r for r in stage.github.requests if "/issues/2/comm" in r.path])

    def idle():
        start, began = len(stage.github.requests), time.monotonic()
        time.sleep(5)
        seen = stage.github.requests[start:]
        assert (
            len(seen) / (time.monotonic() - began) < 15
        )  # GitHub's limit, reconciliations included
        return seen and all(one.status == 304 or one.path == "/app/installations" for one in seen)

    assert any(idle() for _ in range(5))
    assert not [delivery for delivery in stage.github.webhooks.log if delivery.status == 202]


@pytest.mark.exhaustive
def test_a_merge_group_and_a_merge_are_noticed(stage):
    pr = stage.open(first=shop.module("extra")).started()
    pr.say("done goal", "finished")
    group = pr.pull.enqueue()
    assert pr.check("graph", group).conclusion == "success"
    time.sleep(5)
    start, path = len(stage.github.requests), f"/pulls/{pr.pull.number}"
    pr.pull.merge()
    pr.wait(lambda: [one for one in stage.github.requests[start:] if one.path.endswith(path)])
