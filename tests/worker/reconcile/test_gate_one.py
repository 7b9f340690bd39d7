import pytest

from tests.support import shop


def test_gate_one_shows_goal_commands_and_path_and_approval_commits_the_root(pr):
    before = pr.head
    pr.say(
        f"start {shop.GOAL}",
        "goal",
        shop.GOAL,
        "python3 -B -S -m unittest -q",
        "docs/mikado/payments.mikado.md",
    )
    assert pr.head == before
    assert [reaction.content for reaction in pr.pull.comments[0].reactions] == ["eyes"]
    pr.refused("level 1", "not approved yet")
    pr.refused("start Another", "running here already")

    pr.say("approve", "reply", "naive attempt")
    assert pr.log()[1:] == ["mikado-graph: initial graph for payments (root only)"]
    assert list(pr.graph.nodes) == ["goal"]
    assert "Approved by maintainer" in "\n".join(pr.log("%b"))
    assert pr.check("graph").conclusion == pr.check("build").conclusion == "success"
    pr.status("exploring", "```mermaid", "The graph as text")
    pr.refused("approve", "Nothing is waiting")


def test_a_technique_gets_a_push_back_and_the_maintainer_has_the_last_word(pr):
    pr.say("start Inject a PaymentPort interface", "goal", "How will you know that it is done?")
    pr.say("reject", "reply", "/mikado goal")
    assert "technique" not in pr.say(f"goal {shop.GOAL}", "goal", shop.GOAL).body
    pr.say("/mikado goal Extract an interface\n/mikado approve")
    assert pr.graph.nodes["goal"].title == "Extract an interface"


def test_red_code_on_the_branch_is_the_first_attempt(stage):
    pr = stage.open(first=shop.NOTES)
    attempt = pr.push(shop.USE_PAYMENTS, "Charge through a port")
    pr.say(f"start {shop.GOAL}", "goal", "save and revert", "Charge through a port")
    pr.say("approve", "nodes", "payments")
    assert pr.is_saved(attempt)
    assert pr.read("shop/orders.py") == shop.ORDERS
    pr.say("approve")
    assert pr.log()[2:] == [
        "revert: attempt at goal",
        "mikado-graph: initial graph for payments (root only)",
        "mikado-graph: goal requires N1 in shop/orders.py:1",
    ]
    assert "NOTES.md" in pr.files()


def test_a_push_at_gate_one_opens_it_again(pr):
    pr.say(f"start {shop.GOAL}", "goal")
    pr.push(shop.USE_PAYMENTS, deliver=False)
    pr.say("approve", "problem", "pushed since")
    pr.expect("goal", "save and revert")


def test_a_build_that_is_red_from_the_start_proposes_nothing_until_a_push(stage):
    pr = stage.open(shop.USE_PAYMENTS)
    before = pr.head
    pr.say(f"start {shop.GOAL}", "problem", "red before any attempt", "No module named", "retry")
    pr.refused("approve", "Nothing is waiting")
    pr.say("retry", "problem", "red before any attempt")
    assert pr.head == before
    pr.push(shop.PAYMENTS)
    pr.expect("goal", pr.head[:7])


def test_a_build_that_hangs_is_ended_and_explained(stage):
    pr = stage.open(
        {".github/mikado.yml": "build: echo wait$(echo ing); sleep 600\ntimeout_minutes: 0.05\n"}
    )
    pr.say(f"start {shop.GOAL}", "problem", "no verdict", "timeout_minutes", "\nwaiting")
    assert pr.check("build").conclusion == "failure"
    pr.say("stop")  # or it would be tried again beside the other tests


def test_a_bad_configuration_names_its_key_and_is_read_from_the_default_branch(stage):
    pr = stage.open(
        {".github/mikado.yml": "biuld: make\n"}, first={".github/mikado.yml": shop.CONFIG}
    )
    pr.refused(f"start {shop.GOAL}", "biuld", "default branch")
    pr.push_to_main({".github/mikado.yml": shop.CONFIG})
    pr.say(f"start {shop.GOAL}", "goal")


def test_commands_are_inferred_or_asked_for(stage):
    bare = stage.open(
        {".github/mikado.yml": None, "tests/__init__.py": None, "tests/test_orders.py": None}
    )
    bare.refused(f"start {shop.GOAL}", "cannot tell how to build")
    made = stage.open({".github/mikado.yml": None, "Makefile": "test:\n\ttrue\n"})
    made.say(f"start {shop.GOAL}", "goal", "make", "inferred from")


def test_start_on_an_issue_opens_a_branch_and_a_draft(stage):
    scene = stage.open()
    repository = scene.repository
    issue = type(scene)(stage.github, repository, repository.open_issue("Payments"))
    issue.say(f"start {shop.GOAL}", "goal", "draft pull request")
    assert len(repository.pull_requests) == 1
    scene.push_to_main(shop.NOTES)
    main = repository.refs["refs/heads/main"]
    issue.say("approve", "reply", "I opened #3")
    pull = repository.pull_requests[-1]
    assert (pull.draft, pull.title) == (True, shop.GOAL)
    assert repository.refs["refs/heads/main"] == main
    issue.refused("approve", "moved to #3")

    pr = type(scene)(stage.github, repository, pull)
    pr.status("exploring")
    pr.push(shop.USE_PAYMENTS)
    pr.expect("nodes", "payments")
    issue.close()
    pr.close()


@pytest.mark.parametrize(
    ("config", "kind", "is_said"),
    [
        ("build: 'true'\nimage: node:22\n", "goal", True),
        ("build: 'false'\nimage: node:22\n", "problem", True),
        ("build: 'true'\n", "goal", False),
    ],
)
def test_an_image_that_the_sandbox_ignores_is_pointed_out(stage, config, kind, is_said):
    pr = stage.open({".github/mikado.yml": config})
    answer = pr.say(f"start {shop.GOAL}", kind).body
    assert ("`node:22`" in answer) == ("MIKADO_SANDBOX=container" in answer) == is_said
