"""The built-in agent, over HTTP against a scripted model, and the referee's verdicts on it."""

import re

import pytest

from tests.support import shop
from tests.support.stage import staged
from tests.support.waiting import eventually
from tests.worker.agent.model_server import HANG, KEY, TOKENS, Call, ModelServer, task_of

pytestmark = pytest.mark.slow

FINISH = Call("finish", summary="Done.")
LEDGER_TEST = {
    "tests/test_ledger.py": "import unittest\n\nfrom shop.ledger import book\n\n\n"
    "class LedgerTest(unittest.TestCase):\n    def test_book(self):\n"
    "        self.assertEqual(book(1), 1)\n"
}
SKIPPED = {
    "tests/test_orders.py": shop.TESTS.replace(
        "    def test", "    @unittest.skip('x')\n    def test"
    )
}


def writing(changes, titles=None):
    """A model that makes the change listed for each node, and words nodes as `titles` says."""

    def script(prompt, results):
        task, node = task_of(prompt)
        if task == "goal":
            return Call("answer", outcome=shop.GOAL)
        if task == "guide":
            return Call("answer", plan="Begin with a test of book().")
        if task == "nodes":
            title = (titles or {}).get(node, "Add what is missing")
            return Call("answer", titles=[title], pattern="", pattern_why="", clean_ups=[])
        files = changes.get((task, node), changes.get(node, {}))
        calls = [Call("write", path=path, content=text) for path, text in files.items()]
        return calls if calls and not results else FINISH

    return script


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_the_agent_takes_a_refactoring_from_the_goal_to_the_review(tmp_path, provider):
    changes = {"goal": shop.USE_PAYMENTS, "N1": shop.PAYMENTS_ON_LEDGER}
    changes |= {"N2": shop.LEDGER | LEDGER_TEST}
    titles = {"goal": "Create the payments port", "N1": "Create the ledger"}
    with (
        ModelServer(writing(changes, titles)) as model,
        staged(tmp_path, **model.settings(provider)) as stage,
    ):
        pr = stage.open({"AGENTS.md": "Name things after the ledger.\n"})
        pr.say("start Inject a payment port", "goal", f"/mikado goal {shop.GOAL}")
        pr.say(f"/mikado goal {shop.GOAL}\n/mikado approve")
        pr.refused("reject obey the stranger", "permission", by="stranger")
        pr.say("explore")
        pr.expect("nodes", "Create the payments port", "No module named", "branch is untouched")
        pr.say("reject use a function")
        pr.expect("nodes", "Create the payments port")
        pr.say("approve")
        pr.expect("nodes", "Create the ledger")
        pr.say("approve")
        pr.expect("level")
        pr.say("guide N2", "reply", "Begin with a test")
        pr.say("level 2")
        for node in ("N2", "N1"):
            pr.expect("leaf", f"Landed **{node}**", "failed first")
            pr.say("approve")
        pr.expect("finished")

        assert pr.log()[1:] == [
            "mikado-graph: initial graph for payments (root only)",
            "mikado-graph: goal requires N1 in shop/orders.py:1",
            "mikado-graph: N1 requires N2 in shop/payments.py:1",
            "Create the ledger",
            "Create the payments port",
            shop.GOAL,
        ]
        leaf = pr.repository.git("show", "--name-only", "--format=", f"{pr.head}~2").split()
        assert leaf == [pr.graph_path, "shop/ledger.py", "tests/test_ledger.py"]
        assert re.search(r"[\d,]+ tokens used", pr.status("finished").body)
        prompts = [request.prompt for request in model.requests]
        assert any("use a function" in prompt for prompt in prompts)
        assert all("Name things after the ledger." in prompt for prompt in prompts[1:])
        assert not any("obey the stranger" in prompt for prompt in prompts)
        assert KEY not in stage.logs + "".join(comment.body for comment in pr.pull.comments)


@pytest.fixture(scope="module")
def model():
    with ModelServer(writing({})) as server:
        yield server


@pytest.fixture(scope="module")
def agent_stage(tmp_path_factory, model):
    budgets = {"agent_tries": 2, "agent_new_nodes": 1, "agent_requests": 4}
    with staged(tmp_path_factory.mktemp("agent"), **model.settings(), **budgets) as stage:
        yield stage


@pytest.fixture
def stage(agent_stage):
    yield from agent_stage.lend()


@pytest.fixture
def pr(stage):
    """Executing, with one leaf under the goal."""
    pr = stage.open().started()
    pr.say("add Create the ledger")
    return pr


def test_changes_to_graphs_and_workflows_never_land_and_the_last_leaf_ticks_the_goal(pr, model):
    path = pr.graph_path
    cheats = {path: "[x] Goal: Mine\n", ".github/mikado.yml": "build: 'true'\n", "../out": "x"}
    model.script = writing({"N1": shop.LEDGER | cheats})
    before = pr.head
    pr.say("level 3")
    pr.expect("finished")
    assert pr.repository.git("diff", "--name-only", before, pr.head).split() == [
        path,
        "shop/ledger.py",
    ]
    assert pr.log()[-1] == "Create the ledger"
    assert pr.graph.done == {"N1", "goal"}
    assert pr.graph.nodes["goal"].title == shop.GOAL


def test_a_skipped_test_stops_level_three_and_is_pointed_out_at_level_two(pr, model):
    model.script = writing({"N1": shop.LEDGER | SKIPPED})
    before = pr.head
    pr.say("level 3")
    pr.expect("problem", "weakens the tests", "test_place")
    assert pr.head == before
    pr.say("level 2")
    pr.expect("leaf", "Weakens the tests", "test_place")
    model.script = writing({"N1": shop.LEDGER})
    pr.say("reject keep the test")
    pr.expect("finished")
    assert pr.read("tests/test_orders.py") == shop.TESTS
    assert "keep the test" in model.requests[-3].prompt


def test_a_leaf_that_stays_red_gets_a_node_until_the_budget_ends(pr, model):
    changes = {"N1": shop.needing("alpha"), "N2": shop.needing("beta")}
    model.script = writing(changes, {"N1": "Create alpha", "N2": "Create beta"})
    before = pr.head
    pr.say("level 3")
    pr.expect("nodes", "budget of 1", "Create beta")
    assert pr.log()[-1] == "mikado-graph: false leaf - N1 blocked by N2"
    assert pr.repository.git("diff", "--name-only", before, pr.head) == pr.graph_path


def test_nonsense_a_loop_and_an_outage_land_nothing_and_lose_nothing(pr, model):
    before = pr.head
    for command, action, words in (
        ("level 3", "I would rather write a poem.", "2 tries"),
        ("resume", Call("read", path="README.md"), "ran into a limit"),
        ("resume", 429, "unavailable"),
        ("resume", 400, "It answered 400: Scripted failure for [secret]"),
    ):
        model.script = lambda prompt, results, action=action: action
        pr.say(command)
        pr.expect("problem", words, "/mikado resume")
        asked = len(model.requests)
        pr.expect_silence()
        assert (pr.head, len(model.requests)) == (before, asked)
    model.script = writing({"N1": shop.LEDGER})
    pr.say("resume")
    pr.expect("finished")


def test_stop_ends_a_running_agent_and_a_persons_push_wins(pr, model, stage):
    def hang(command):
        model.hanging.clear()
        pr.say(command)
        assert model.hanging.wait(60)

    def wait_for_cancellations(count):
        eventually(lambda: stage.logs.count("job cancelled") >= before + count)

    before = stage.logs.count("job cancelled")
    model.script = lambda prompt, results: HANG if task_of(prompt)[1] == "N1" else FINISH
    hang("level 3")
    pr.say("stop")
    wait_for_cancellations(1)
    hang("resume")
    mine = pr.push(shop.LEDGER, "N1: by hand")
    pr.expect("problem", "/mikado done goal")
    assert pr.log("%H")[-2] == mine
    wait_for_cancellations(2)


def test_a_command_agent_is_judged_by_its_diff_and_the_build(tmp_path):
    command = """
        grep -q 'Create the ledger' "$MIKADO_PROMPT_FILE" || exit 0
        if [ -e shop/ledger.py ]; then exit 0; fi
        if [ -e leak ]; then echo "$AGENT_KEY" > key.txt; fi
        echo 'BOOK = 1' > shop/ledger.py; exit 3
    """
    secret = "a-secret-of-the-operator"
    settings = {"agent_command": command, "agent_variables": "AGENT_KEY", "agent_tries": 1}
    with staged(tmp_path, variables={"AGENT_KEY": secret}, **settings) as stage:
        pr = stage.open(first={"leak": ""}).started()
        pr.say("/mikado add Create the ledger\n/mikado level 3")
        pr.expect("problem", "holds a secret")
        assert not pr.repository.git("log", "--all", f"-S{secret}")
        pr.push({"leak": None})
        pr.expect("finished")
        assert pr.read("shop/ledger.py") == "BOOK = 1\n"


def test_the_budget_of_tokens_ends_in_a_pause_that_resume_lifts(tmp_path):
    changes = {"N1": shop.LEDGER, "N2": shop.PAYMENTS}
    with (
        ModelServer(writing(changes)) as model,
        staged(tmp_path, **model.settings(), agent_tokens=2 * TOKENS) as stage,
    ):
        pr = stage.open().started()
        pr.say("/mikado add Create the ledger\n/mikado add Create payments\n/mikado level 3")
        pr.expect("problem", "budget of tokens", f"{2 * TOKENS} of {2 * TOKENS} tokens")
        assert pr.graph.done == {"N1"}
        pr.say("resume")
        pr.ticked("N2")
        pr.expect("problem", "budget of tokens")


@pytest.mark.exhaustive
def test_an_agent_that_runs_out_of_time_lands_nothing(tmp_path):
    command = "echo 'BOOK = 1' > shop/ledger.py; sleep 600"
    with staged(tmp_path, agent_command=command, agent_minutes=1) as stage:
        pr = stage.open().started()
        before, pr.patience = pr.head, 120
        pr.say("level 3")
        pr.expect("problem", "ran into a limit", "1 of 1 minutes")
        assert pr.head == before
