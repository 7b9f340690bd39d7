"""The bot's own changes, and many pull requests, on CI alone."""

import itertools

import pytest

from tests.support import shop
from tests.support.ci import TEST, open_with_ci
from tests.support.scene import new_repository
from tests.support.stage import staged
from tests.support.team import Team
from tests.worker.agent.model_server import Call, ModelServer, task_of

pytestmark = pytest.mark.slow


def team_with_ci(stage, *on):
    repository = new_repository(stage.github, {".github/mikado.yml": None})
    repository.ci.add_workflow("CI", {"test": [TEST]}, *on)
    return Team(stage.github, repository=repository)


def drafts(team, count):
    def opened():
        pulls = team.repository.pull_requests
        own = [p for p in pulls if p.branch.startswith("mikado-") and p.state == "open"]
        return len(own) >= count and own

    return [team.scene(pull) for pull in team.wait(opened)]


def test_a_replay_is_a_draft_until_ci_has_passed_it(stage):
    team = team_with_ci(stage).explored("alpha")
    first, ci = team.first, team.repository.ci
    first.say("level 1")
    ci.hold()
    first.say("replay N1", "reply", "a draft against this branch")
    [leaf] = drafts(team, 1)
    leaf.status("wait for CI")
    assert (leaf.pull.draft, leaf.pull.base, leaf.graph.done) == (True, "payments", set())
    first.say("replay N1", "problem", "is taken")
    ci.release()
    team.wait(lambda: not leaf.pull.draft)
    assert leaf.graph.done == {"N1"}
    leaf.pull.merge(squash=True)
    first.ticked("N1")


def test_level_two_opens_one_draft_at_a_time(stage):
    team = team_with_ci(stage, "pull_request").explored("alpha", "beta")
    team.first.say("level 2", "reply", "a draft against this branch")
    [one] = drafts(team, 1)
    team.wait(lambda: not one.pull.draft)
    assert len(team.repository.pull_requests) == 2
    one.pull.merge()
    team.first.expect("reply", "**N2**", "a draft")
    [two] = drafts(team, 1)
    team.wait(lambda: not two.pull.draft)
    two.pull.merge(squash=True)
    team.first.expect("reply", "the goal", "a draft")
    [last] = drafts(team, 1)
    last.expect("finished")
    team.wait(lambda: not last.pull.draft)
    last.pull.merge(rebase=True)
    team.first.expect("finished")


@pytest.mark.parametrize("event", ["push", "pull_request"])
def test_the_home_and_its_pull_requests_need_no_build_of_the_bots(stage, event):
    team = team_with_ci(stage, event).explored("alpha", "beta", "gamma")
    home = team.merge_first(squash=True)
    named = team.open("one", shop.module("alpha") | shop.needing("ledger"), "N1: add alpha")
    named.expect("nodes", "shop.ledger")
    named.pull.close()

    team.repository.ci.hold()
    home.say("level 3")
    leaves = drafts(team, 3)
    assert [leaf.pull.draft for leaf in leaves] == [True] * 3
    [broken] = team.repository.ci.jobs(leaves[2].head)
    team.repository.ci.end(broken, "failure")
    team.repository.ci.release()
    leaves[2].expect("nodes")
    for leaf in leaves[:2]:
        team.wait(lambda: not leaf.pull.draft)  # noqa: B023
        leaf.pull.merge(squash=True)
    assert leaves[2].pull.draft
    team.leaves("N3")


def test_a_revert_to_code_that_ci_has_never_seen_is_judged_after_its_push(stage):
    pr = open_with_ci(stage, first=shop.module("begun")).at_gate_two()
    pr.push_to_main(shop.NOTES)
    pr.clone.git("pull", "--no-rebase", "--no-edit", "origin", "main")
    pr.clone.push()
    pr.expect("nodes", "shop.payments")
    pr.repository.ci.hold()
    pr.say("approve", "reply", "wait for CI")
    assert pr.read("shop/orders.py") == shop.ORDERS
    assert "NOTES.md" in pr.files()
    pr.repository.ci.release()
    assert pr.check("build").conclusion == "success"


def test_a_pull_request_for_one_leaf_gets_the_replay_itself(stage):
    team = team_with_ci(stage).explored("alpha")
    team.merge_first()
    own = team.open("one", shop.NOTES, "Notes")
    own.say("resume")
    own.say("level 1")
    own.say("replay N1", "reply", "if CI passes it")
    own.ticked("N1")
    assert len(team.repository.pull_requests) == 2


def test_the_agents_leaf_is_a_draft_too(tmp_path):
    def script(prompt, results):
        if task_of(prompt)[0] == "goal":
            return Call("answer", outcome=shop.GOAL)
        [(path, text)] = shop.PAYMENTS.items()
        return (
            Call("finish", summary="Done.") if results else Call("write", path=path, content=text)
        )

    with ModelServer(script) as model, staged(tmp_path, **model.settings("openai")) as stage:
        files = {".github/mikado.yml": f"verdicts: ci\n{shop.CONFIG}"}
        pr = open_with_ci(stage, files=files).started()
        pr.say("add Create the payments port")
        pr.say("level 2")
        pr.expect("reply", "a draft against this branch")
        leaf = pr.wait(lambda: pr.repository.pull_requests[1:])[0]
        pr.wait(lambda: not leaf.draft)
        assert "left to CI" in leaf.body
        assert pr.read("shop/payments.py", leaf.head) == shop.PAYMENTS["shop/payments.py"]


def test_the_agent_explores_on_the_branch(tmp_path):
    tries = itertools.count()

    def script(prompt, results):
        [(path, text)] = (
            shop.USE_PAYMENTS if task_of(prompt)[1] == "goal" else shop.PAYMENTS
        ).items()
        text += f"# Try {next(tries)}\n"
        return (
            Call("finish", summary="Done.") if results else Call("write", path=path, content=text)
        )

    with ModelServer(script) as model, staged(tmp_path, **model.settings("openai")) as stage:
        files = {".github/mikado.yml": f"verdicts: ci\n{shop.CONFIG}"}
        pr = open_with_ci(stage, files=files).started()
        pr.say("explore", "reply", "for CI to judge")
        pr.expect("reply", "attempt at the goal is pushed")
        pr.expect("nodes", "shop.payments", "**CI:**")
        pr.say("discard")
        assert pr.read("shop/orders.py") == shop.ORDERS
        pr.expect_silence()
        pr.say("explore")
        pr.expect("reply", "is pushed")
        pr.expect("nodes")
        pr.say("reject Keep it smaller", "reply", "again")
        pr.expect("reply", "is pushed")
        pr.expect("nodes")
        pr.say("approve")
        pr.expect("reply", "attempt at **N1** is pushed")
        pr.expect("level", "saved", "as a draft until CI has passed it")
        assert "shop/payments.py" not in pr.files()
        assert pr.check("build").conclusion == "success"
        pr.say("level 1")
        pr.say("replay N1", "reply", "a draft against this branch")


def test_ship_and_take_wait_for_ci(stage):
    team = team_with_ci(stage, "pull_request").explored("alpha", "beta")
    first, ci = team.first, team.repository.ci
    first.say("level 1")
    first.push(shop.module("alpha"), "N1: Alpha")
    first.ticked("N1")
    ci.hold()
    first.say("ship", "reply", "CI judges them there")
    first.say("take N2", by="ada")
    shipped, taken = drafts(team, 2)
    taken.status("wait for CI")
    assert not shipped.pull.checks("mikado/build") and "N2" not in taken.graph.done
    ci.release()
    assert shipped.check("build").conclusion == "success"
    taken.ticked("N2")
    shipped.pull.merge(squash=True)
    taken.pull.merge()
    first.ticked("N1", "N2")
    assert team.graph.done == {"N1"}


def test_a_taken_leaf_that_ci_fails_is_a_false_leaf(stage):
    team = team_with_ci(stage).explored("alpha")
    home = team.merge_first()
    test = "import os\nif os.path.exists('shop/alpha.py'):\n    import shop.ledger\n"
    team.first.push_to_main({"tests/test_a.py": test})
    home.say("take N1", by="ada")
    [taken] = drafts(team, 1)
    taken.expect("nodes", "False leaf", "shop.ledger")
    assert taken.pull.draft and not taken.graph.done


def test_people_finish_it_in_pull_requests_of_their_own(stage):
    team = team_with_ci(stage, "pull_request").explored("alpha", "beta")
    home = team.merge_first(rebase=True)
    one = team.open("one", shop.module("alpha"), "N1: Alpha")
    two = team.open("two", shop.module("beta"), "N2: Beta", by="bob")
    for node, leaf in (("N1", one), ("N2", two)):
        leaf.ticked(node)
        assert leaf.check("build").conclusion == "success"
        leaf.pull.merge(squash=True)
    team.leaves("goal")
    home.say("take goal", by="cy")
    [last] = drafts(team, 1)
    last.ticked("goal")
    last.pull.merge()
    home.expect("finished")
