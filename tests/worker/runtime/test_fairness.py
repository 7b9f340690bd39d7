import time

import pytest

from tests.support import shop
from tests.support.scene import marker
from tests.support.stage import staged
from tests.support.waiting import eventually
from tests.worker.runtime.rig import rigged

pytestmark = pytest.mark.slow


def answers(pr):
    """Takes the answers that have come, and gives the commands that they answer."""
    return [marker(pr.expect(marker(comment)["kind"])).get("command") for comment in pr.unheard]


def ask(pr, command):
    """A maintainer's command, and whatever was answered up to its answer."""
    comment = pr.pull.comment(f"/mikado {command}")
    pr.github.wait(lambda: any(marker(c).get("command") == comment.id for c in pr.unheard), 120)
    return answers(pr)


def test_one_repositorys_long_builds_hold_up_no_reply_and_no_other_repository(embedded):
    greedy, holds = embedded.repository(), [embedded.hold() for _ in range(3)]
    slow, processes = [], []
    for hold in holds[:2]:
        slow.append(embedded.starting(greedy, hold))
        processes.append(hold.wait_until_running())
    slow.append(embedded.starting(greedy, holds[2]))
    embedded.open(greedy).say("help")

    embedded.starting().expect("goal")

    assert holds[0].process == processes[0]
    eventually(lambda: holds[1].process not in (None, processes[1]))
    assert holds[2].process is None
    for hold, pr in zip(holds, slow, strict=True):
        hold.release()
        pr.expect("goal")


@pytest.mark.exhaustive
def test_a_build_that_two_share_runs_until_both_have_stopped(embedded):
    repository = embedded.repository()
    for both_stop in (False, True):
        hold = embedded.hold()
        first = embedded.starting(repository, hold)
        process = hold.wait_until_running()
        second = embedded.starting(repository, hold)
        second.status()
        first.say("stop")
        embedded.sweeps(2)
        assert hold.process == process
        if both_stop:
            second.say("stop")
            hold.wait_until_ended()
        else:
            hold.release()
            second.expect("goal")


def test_floods_of_strangers_are_cut_off_and_cost_no_maintainer_a_command(tmp_path):
    with rigged(tmp_path, stranger_answers_per_hour=2) as rig:
        pr, own, github = rig.open(), rig.open(), rig.github
        own.repository.set_role("visitor", "write")

        for _ in range(5):
            pr.pull.comment("/mikado help", by="visitor")
        assert len(ask(pr, "status")) == 2 + 1
        rig.stage.rest()
        before = len(github.requests)
        for _ in range(50):
            pr.pull.comment("/mikado approve", by="visitor")
        assert len(ask(pr, "status")) == 1
        assert len(github.requests) - before < 20
        own.say(f"start {shop.GOAL}", "goal", by="visitor")

        for number in range(15):
            pr.pull.comment("/mikado help", by=f"visitor-{number}")
        assert len(ask(pr, "status")) == 6 * 2 - 2 + 1


@pytest.mark.exhaustive
def test_pacing_keeps_within_githubs_limit_and_loses_no_command(tmp_path):
    with rigged(tmp_path, pace="true") as rig:
        pr = rig.open()
        strangers = {pr.pull.comment("/mikado help", by=f"visitor-{n}").id for n in range(20)}
        commands = [pr.pull.comment("/mikado help").id for _ in range(45)]
        answered = ask(pr, "status")[:-1]

        assert [command for command in answered if command not in strangers] == commands
        assert 0 < len(strangers.intersection(answered)) < len(strangers)
        made = [comment.created_at for comment in pr.pull.comments if comment.app]
        made += [one.created_at for comment in pr.pull.comments for one in comment.reactions]
        assert max(sum(start <= at < start + 60 for at in made) for start in made) <= 80
        assert "pacing content" in rig.stage.logs


@pytest.mark.exhaustive
def test_pacing_puts_off_a_repositorys_pushes_and_loses_none(tmp_path):
    with rigged(tmp_path, pace="true") as rig:
        pr = rig.open().started()
        added = 0
        while "pacing pushes" not in rig.stage.logs:
            added += 1
            assert added < 62
            pr.pull.comment(f"/mikado add Node {added}")
            eventually(lambda: pr.unheard or "pacing pushes" in rig.stage.logs)
            answers(pr)
        rig.open().say("help")
        rig.github.wait(lambda: f"Node {added}" in pr.pull.comments[-1].body and pr.unheard, 400)
        answers(pr)
        assert len(pr.graph.nodes) == added + 1


def test_sweeps_keep_to_the_secondary_limits_however_short_their_interval(tmp_path):
    with staged(tmp_path, pace="true", sweep_seconds=0.5) as stage:
        for number in range(12):
            stage.github.create_repository(f"acme/idle-{number}", {"a": ""})

        def listings():
            return [each.path for each in stage.github.requests if each.path.endswith("/pulls")]

        stage.github.wait(lambda: len(set(listings())) == 12)
        before, began = len(listings()), time.monotonic()
        stage.github.wait(lambda: len(listings()) >= before + 16)
        assert 3 * 12 / (time.monotonic() - began) < 450 / 60 * 1.1  # the first four come at once
