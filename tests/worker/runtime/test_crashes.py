import random

import pytest

from tests.support import shop
from tests.support.stage import staged
from tests.worker.runtime.crashes import KILLS, Lane, PatientScene, Saboteur

pytestmark = pytest.mark.slow

EFFECTS = {"push", "comment", "check", "reaction", "pull"}


def whole_refactoring(github, repository):
    pr = PatientScene.open(github, repository=repository, draft=True)
    pr.check("graph")
    pr.say(f"start {shop.GOAL}", "goal")
    pr.rest()
    pr.say("approve")
    pr.rest()
    pr.push(shop.USE_PAYMENTS)
    pr.expect("nodes")
    pr.rest()
    pr.say("/mikado approve\n/mikado level 1")
    pr.rest()
    pr.commit(shop.PAYMENTS, "N1: add payments")
    pr.clone.commit("Charge\n\nMikado-Node: goal", shop.USE_PAYMENTS)
    pr.clone.push()
    pr.expect("finished")
    pr.rest("finished")
    pr.wait(lambda: not pr.pull.draft)
    pr.expect_silence()
    return [pr]


def start_on_an_issue(github, repository):
    issue = PatientScene(github, repository, repository.open_issue("Payments"))
    issue.say(f"start {shop.GOAL}", "goal")
    issue.status()
    issue.say("approve")
    pr = PatientScene(github, repository, issue.wait(lambda: repository.pull_requests)[0])
    pr.rest()
    issue.status(f"#{pr.pull.number}")
    pr.expect_silence()
    return [issue, pr]


def test_a_sample_of_crashes_and_every_lost_answer_change_nothing(tmp_path):
    with staged(tmp_path) as stage:
        calm = Lane(whole_refactoring)
        undisturbed = Saboteur(stage, [calm]).play()
        sample = random.Random(6).sample(range(1, len(calm.met) - 4), 2)
        lane = Lane(whole_refactoring, "lost", dict(zip(sample, KILLS, strict=True)))
        saboteur = Saboteur(stage, [lane])
        assert saboteur.play() == undisturbed
        assert (saboteur.kills, set(lane.struck)) == (2, EFFECTS)
        assert "Traceback" not in stage.logs


@pytest.mark.exhaustive
def test_a_crash_before_and_after_every_effect_changes_nothing(tmp_path):
    scripts = whole_refactoring, start_on_an_issue
    with staged(tmp_path) as stage:
        calm = [Lane(script) for script in scripts]
        undisturbed = dict(zip(scripts, Saboteur(stage, calm).play(), strict=True))
        for fates in (KILLS, ["lost"]):
            lanes = [Lane(script, fate) for script in scripts for fate in fates]
            saboteur = Saboteur(stage, lanes)
            for lane, found in zip(lanes, saboteur.play(), strict=True):
                print(lane.script.__name__, lane.fate, len(lane.struck), "of", saboteur.kills)
                assert found == undisturbed[lane.script], lane.fate
                assert set(lane.struck) == EFFECTS
        assert "Traceback" not in stage.logs
