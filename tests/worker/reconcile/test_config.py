"""A pull request's own `.github/mikado.yml`."""

from mikado.config import CONFIG_PATH
from tests.support import shop
from tests.support.scene import Scene

WRONG = {CONFIG_PATH: "build: exit 3\n"}
RIGHT = {CONFIG_PATH: shop.CONFIG}


def test_commands_are_tried_on_the_branch_and_each_edit_needs_the_word(stage):
    pr = stage.open(WRONG)
    pr.refused("config", "`/mikado start <goal>`, then")
    pr.say(f"start {shop.GOAL}", "problem", "to this branch and say `/mikado config`")
    pr.refused("config", "has no `.github/mikado.yml` of its own")
    pr.push(RIGHT)
    pr.expect("reply", "has its own", shop.CONFIG)
    pr.refused("config", "permission", by="stranger")
    pr.say("config", "goal", "I now use the branch's", "1 test ran")
    pr.say("approve")
    pr.push({CONFIG_PATH: "build: exit 4\n"})
    pr.expect("reply", "changed since it was accepted")
    assert pr.check("build").conclusion == "success"
    pr.push(shop.USE_PAYMENTS)
    pr.expect("nodes", "payments")
    pr.say("approve")
    assert pr.read(CONFIG_PATH) == "build: exit 4\n"
    pr.say("config", "problem", "red since its commands changed")
    pr.push(WRONG)
    pr.expect("problem", "changed since it was accepted", "`exit 4` failed")
    pr.say("config", "problem", "the default branch's settings again", "`exit 3` failed")


def test_a_push_that_overtakes_the_word_is_not_accepted(stage):
    pr = stage.open(WRONG, first=RIGHT)
    pr.say(f"start {shop.GOAL}", "problem", "has its own", "red before any attempt")
    pr.pull.comment("/mikado config", deliver=False)
    pr.push({CONFIG_PATH: "build: echo other\n"})
    pr.expect("problem", "I accepted nothing", "echo other")
    pr.expect("reply", "has its own")
    pr.say("config", "goal", "echo other", "I saw no test run")


def test_a_project_without_any_commands_can_begin(stage):
    nothing = dict.fromkeys(shop.FILES) | {"README.md": "A shop\n"}
    pr = stage.open(nothing, first={CONFIG_PATH: "build: cat README.md\ngraph_dir: plans\n"})
    pr.say(f"start {shop.GOAL}", "reply", "has its own")
    pr.say("config", "goal", "cat README.md", "plans/payments")


def test_the_branch_does_not_say_who_approves(stage):
    pr = stage.open(first={CONFIG_PATH: "build: 'true'\napprovers: admin\n"})
    pr.say(f"/mikado start {shop.GOAL}\n/mikado config", "goal", "I now use")
    pr.say("approve")


def test_a_file_that_cannot_be_used_is_never_accepted(stage):
    pr = stage.open(first={CONFIG_PATH: "biuld: make\n"})
    pr.say(f"start {shop.GOAL}", "goal", "could not use this one", "Did you mean")
    pr.refused("config", "Did you mean")


def test_a_branch_that_is_only_behind_proposes_nothing(stage):
    pr = stage.open()
    pr.push_to_main({CONFIG_PATH: shop.CONFIG + "timeout_minutes: 5\n"})
    assert "has its own" not in pr.say(f"start {shop.GOAL}", "goal").body


def test_a_pull_request_that_joins_with_the_accepted_file_needs_no_word(stage):
    pr = stage.open(WRONG, first=RIGHT)
    pr.say(f"/mikado start {shop.GOAL}\n/mikado config", "goal")
    pr.say("approve")
    pr.push(shop.needing("alpha"))
    pr.expect("nodes")
    pr.say("approve")
    pr.say("level 1")
    clone = pr.pull.clone()
    clone.branch("leaf")
    clone.commit("N1: add alpha", shop.module("alpha"))
    clone.push()
    leaf = Scene(
        stage.github, pr.repository, pr.repository.open_pull_request("leaf", base="payments")
    )
    leaf.ticked("N1")
    assert not [comment for comment in leaf.unheard if "mikado.yml" in comment.body]


def test_gate_one_shows_services_and_one_that_does_not_start_shows_its_log(stage):
    config = shop.CONFIG + "env: {{A: b}}\nservices: [{{port: 6379, run: 'redis-server {}'}}]\n"
    pr = stage.open({CONFIG_PATH: config.format("--wrong 1")})
    pr.say(
        f"start {shop.GOAL}", "problem", "gave no verdict", "ended with status 1", "Bad directive"
    )
    pr.push({CONFIG_PATH: config.format("--port 6379")})
    pr.expect("problem", "has its own")
    pr.say("config", "goal", "- Port 6379: `redis-server --port 6379`", "A=b")
