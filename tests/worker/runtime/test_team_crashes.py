"""Whatever befalls the bot: one tracking issue, one pull request for a node, no id used twice."""

import random
import threading

import pytest
import redis

from tests.support import shop
from tests.support.scene import marker
from tests.support.stage import staged
from tests.support.team import Team
from tests.worker.runtime.crashes import KILLS, Lane, PatientScene, Saboteur, plain

pytestmark = pytest.mark.slow


def prepare(github, repository):
    team = Team(github, repository=repository, scene=PatientScene).explored("alpha", "beta")
    team.first.say("level 1")
    return team


def from_the_merge_to_the_goal(github, team):
    home = team.merge_first(squash=True, delete_branch=True)
    home.say("/mikado take N1\n/mikado add Notes\n/mikado done N3", by="bob")
    taken, edits = team.bots(2)
    taken.ticked("N1")
    home.say("level 2")
    _, _, leaf = team.bots(3)
    for scene in (taken, edits, leaf):
        scene.pull.merge(squash=True)
    team.wait(lambda: len(team.repository.pull_requests) == 5)
    team.bots(1)[0].pull.merge()
    home.expect("finished")
    team.wait(lambda: home.pull.state == "closed")
    home.status("finished")
    return team


def prepare_on_an_issue(github, repository):
    team = Team(github, repository=repository, scene=PatientScene)
    team.first.pull.close()
    team.home = team.scene(repository.open_issue("Payments"))
    team.home.say(f"start {shop.GOAL}", "goal")
    team.home.say("approve")
    [team.first] = team.bots(1)
    team.first.say("/mikado add Alpha\n/mikado add Beta\n/mikado level 1")
    team.first.push(shop.module("alpha"), "N1: add alpha")
    team.first.ticked("N1")
    return team


def ship_and_a_red_leaf(github, team):
    team.first.say("ship")
    team.bots(2)[1].pull.merge(squash=True)
    main = team.repository.refs["refs/heads/main"]
    team.wait(lambda: main in team.repository.git("rev-list", team.first.head))
    team.home.pull.close()
    team.first.pull.merge(squash=True)
    team.home.status("nobody yet")
    red = team.open("red", shop.needing("ledger"), "N2: try")
    red.expect("nodes")
    red.say("approve")
    team.home.status("N3")
    red.pull.merge(squash=True)
    team.home.status("| Beta | waits for **N3**")
    team.wait(lambda: team.home.pull.title == "Payments (1/3)")
    return team


def outcome(team):
    repository, said = team.repository, team.home.pull.comments
    return {
        "issues": [(one.title, one.state, one.labels, one.assignees) for one in repository.issues],
        "pulls": [(one.title, one.branch, one.assignees) for one in repository.pull_requests],
        "graph": plain(team.graph.text),
        "home": [plain(comment.body) for comment in said if marker(comment)],
    }


def lane(*fate):
    return Lane(from_the_merge_to_the_goal, *fate, prepare=prepare)


def both_stories(*fate):
    return [lane(*fate), Lane(ship_and_a_red_leaf, *fate, prepare=prepare_on_an_issue)]


def test_a_sample_of_crashes_and_every_lost_answer_change_nothing(tmp_path):
    with staged(tmp_path) as stage:
        undisturbed = Saboteur(stage, [calm := lane()]).play(outcome)
        opening = next(at for at, met in enumerate(calm.met, 1) if met[0] == "issue")
        other = random.Random(15).randrange(opening + 1, len(calm.met) // 2)
        saboteur = Saboteur(stage, [struck := lane("lost", {opening: "after", other: "before"})])
        assert saboteur.play(outcome) == undisturbed
        assert saboteur.kills == 2 and {"issue", "pull", "push"} <= set(struck.struck)
        assert "Traceback" not in stage.logs


@pytest.mark.exhaustive
def test_a_crash_before_and_after_every_effect_changes_nothing(tmp_path):
    """The bot has no Redis here, so each kill also takes all that it had stored."""
    with staged(tmp_path) as stage:
        undisturbed = Saboteur(stage, both_stories()).play(outcome)
        lanes = [one for fate in KILLS for one in both_stories(fate)]
        saboteur = Saboteur(stage, lanes)
        assert saboteur.play(outcome) == undisturbed * 2
        print([len(one.struck) for one in lanes], "effects,", saboteur.kills, "kills")
        assert all({"issue", "pull", "push", "check"} <= set(one.struck) for one in lanes)
        assert "Traceback" not in stage.logs


@pytest.mark.exhaustive
def test_wiping_redis_under_a_worker_at_every_effect_changes_nothing(tmp_path):
    with staged(tmp_path, workers=1, sweep_seconds=3) as stage:
        undisturbed = Saboteur(stage, both_stories()).play(outcome)
        for one, expected in zip(both_stories("wiped"), undisturbed, strict=True):
            assert Saboteur(stage, [one]).play(outcome) == [expected]
            print(len(one.struck), "wipes")
            assert {"issue", "pull", "push", "check"} <= set(one.struck)
        assert "Traceback" not in stage.logs


def meet_at(github, is_it, then=lambda: None):
    """Hold the first such effect until a second worker has come as far."""
    both, arrived = threading.Event(), []

    def hook(effect):
        if effect.moment == "before" and is_it(effect) and not both.is_set():
            arrived.append(effect)
            if len(arrived) == 1:
                then()
                both.wait(60)
            both.set()

    github.faults.on_effect = hook
    return arrived


def test_two_workers_that_race_give_out_no_id_twice_and_leave_one_home(tmp_path):
    with staged(tmp_path, workers=2) as stage:
        team, github = Team(stage.github), stage.github
        team.first.with_nodes("alpha", "beta").say("level 1")

        def lose_the_lock():
            redis.Redis.from_url(stage.redis.url).flushall()
            team.first.pull.comment("/mikado help")

        arrived = meet_at(github, lambda effect: effect.kind == "issue", lose_the_lock)
        team.first.pull.merge(squash=True)
        team.wait(lambda: len(arrived) == 2)
        stage.rest(2)
        [home] = [issue for issue in team.repository.issues if issue.state == "open"]
        team.scene(home).status("nobody yet")

        pulls = [
            team.open(name, shop.needing(name, "clock"), f"{node}: try")
            for node, name in (("N1", "ledger"), ("N2", "queue"))
        ]
        for scene in pulls:
            scene.expect("nodes")
        stage.rest()
        arrived = meet_at(github, lambda effect: any("/shared/" in ref for ref in effect.refs))
        for scene in pulls:
            scene.pull.comment("/mikado approve")
        for scene in pulls:
            scene.expect("reply")
        nodes = {(n.id, n.title) for scene in pulls for n in scene.graph.nodes.values()}
        assert len(arrived) == 2
        assert len(nodes) == len(dict(nodes)) == len({title for _, title in nodes}) == 6
        assert "Traceback" not in stage.logs


def test_the_sweep_finds_merges_without_webhooks_and_a_push_to_the_base(tmp_path):
    with staged(tmp_path, sweep_seconds=1) as stage:
        team = Team(stage.github)
        team.first.with_nodes("alpha").say("level 1")
        home = team.merge_first(deliver=False)
        main = team.repository.clone()
        main.commit("Done by hand", {team.first.graph_path: team.graph.text.replace("[ ]", "[x]")})
        main.push()
        home.expect("finished")
