import pytest

from tests.standin.conformance import assert_conforms
from tests.support import shop
from tests.support.stage import staged
from tests.support.waiting import eventually


def ticking(pr, *nodes):
    text = pr.read(pr.graph_path)
    for node in nodes:
        label = "Goal:" if node == "goal" else f"{{{node}}}"
        text = text.replace(f"[ ] {label}", f"[x] {label}")
    return {pr.graph_path: text}


@pytest.mark.parametrize(
    "workers", [pytest.param(0, marks=pytest.mark.slow), 2], ids=["embedded", "redis"]
)
def test_a_whole_refactoring_speaks_githubs_protocol_and_builds_each_tree_once(tmp_path, workers):
    with staged(tmp_path, workers=workers) as stage:
        pr = stage.open(draft=True).at_gate_two()
        pr.say("approve")
        pr.push(shop.PAYMENTS_ON_LEDGER)
        pr.expect("nodes", "ledger")
        pr.say("approve")
        pr.push(shop.LEDGER)
        pr.expect("green")
        pr.say("approve", "level")
        pr.say("level 1")
        for node, change in (("N2", shop.LEDGER), ("N1", shop.PAYMENTS_ON_LEDGER)):
            pr.push(change, f"{node}: do it")
            pr.ticked(node)
        pr.push(shop.USE_PAYMENTS, "Charge\n\nMikado-Node: goal")
        pr.expect("finished", "review", "/mikado tidy")
        pr.wait(lambda: not pr.pull.draft)
        pr.status("finished", "2 of 2 nodes")
        pr.say("tidy")

        assert [subject.split(" ")[0] for subject in pr.log()] == [
            "Begin",
            *["mikado-graph:"] * 3,
            *("N2:", "N1:", "Charge"),
        ]
        assert pr.check("graph").conclusion == pr.check("build").conclusion == "success"
        assert stage.logs.count('"event": "built"') == 6
        assert "Traceback" not in stage.logs
        assert_conforms(stage.github)


def test_commits_are_judged_in_order_and_ticks_may_cascade(pr):
    pr.with_nodes("alpha", "beta").say("level 1", "reply", "Never tried")
    pr.commit(shop.NOTES, "Unrelated")
    pr.commit(shop.module("alpha") | ticking(pr, "N1"), "Alpha")
    pr.clone.push()
    pushed = pr.head
    pr.status("1 of 2 nodes")
    assert pr.check("build").conclusion == "success"
    assert pr.head == pushed
    pr.push(shop.module("beta") | ticking(pr, "N2", "goal"), "Beta")
    pr.expect("finished")
    pr.refused("done goal", "reached already")
    pr.refused("reopen N1", "/mikado reopen goal")
    pr.say("reopen goal")
    pr.say("done goal", "reply", "reached again")


def test_a_false_leaf_is_reverted_with_its_tick_and_what_landed_before_it_stays(pr):
    pr.with_nodes("alpha", "beta").say("level 1")
    pr.commit(shop.module("alpha"), "N1: alpha")
    false = pr.commit(shop.module("beta") | shop.needing("gamma") | ticking(pr, "N2"), "Beta")
    pr.clone.push()
    pr.expect("nodes", "False leaf", "**N2**", "gamma")
    pr.refused("done N2", "done already")
    pr.say("approve")
    assert pr.log()[-1] == "mikado-graph: false leaf - N2 blocked by N3"
    assert pr.graph.done == {"N1"}
    assert "shop/alpha.py" in pr.files()
    assert "shop/beta.py" not in pr.files()
    assert pr.is_saved(false)
    assert pr.check("graph").conclusion == "success"


def test_work_on_a_node_with_open_prerequisites_is_refused(pr):
    pr.with_nodes("alpha", "beta").say("/mikado link N2 requires N1\n/mikado level 1")
    pr.refused("try N2", "not a true leaf", "N1")
    pr.refused("done goal", "N1", "N2")
    pr.push(shop.module("beta"), "N2: too early")
    pr.expect("problem", "open prerequisites", "N1", "/mikado discard")
    pr.say("discard")
    pr.push(ticking(pr, "N2"), "Tick it")
    pr.expect("problem", "open prerequisites", "N1")
    pr.say("discard")
    assert pr.graph.done == set()
    assert pr.graph.valid


def test_try_and_done_tick_and_other_green_commits_do_not(pr):
    pr.with_nodes("alpha", "beta").say("level 1")
    pr.say("try N1", "reply", "Your next push")
    pr.push(shop.needing("alpha"))
    pr.expect("nodes")
    pr.refused("done N1", "build is red")
    pr.push(shop.module("alpha"), "Fix it")
    pr.ticked("N1")
    assert pr.log()[-1] == "mikado-graph: N1 done"

    pr.push(shop.module("beta"), deliver=False)
    pr.say("done N2", "reply", "ticked")
    pr.say("done goal", "finished")


def test_stop_ends_a_running_build_and_resume_goes_on(stage):
    build = "build: if [ -e slow ]; then sleep 600; fi\n"
    pr = stage.open({".github/mikado.yml": build}).started()
    before = len(stage.logs)
    pr.push({"slow": ""})
    pr.status("wait for the build")
    pr.pull.comment("/mikado done goal")
    pr.say("status", "reply", "wait for the build")
    pr.pull.comment("/mikado stop")
    pr.expect("problem", "did not run it")
    pr.expect("reply", "Stopped")
    pr.refused("approve", "/mikado resume")
    pr.push({"slow": None} | shop.NOTES)
    pr.say("resume")
    pr.expect("green")
    eventually(lambda: "job cancelled" in stage.logs[before:])


def test_after_a_squash_merge_a_later_pull_request_resumes_from_the_graph(stage):
    first = stage.open().with_nodes("alpha", "beta")
    first.say("level 1")
    first.push(shop.module("alpha"), "N1: alpha")
    first.ticked("N1")
    first.pull.merge(squash=True)
    first.status("merged midway")
    stage.rest()  # its tracking issue gets a state of its own
    first.refused("done N2", "closed")

    later = stage.open(repository=first.repository, branch="payments-2")
    later.refused("resume nothing", "no unfinished graph")
    later.say("resume", "reply", "1 of 2 nodes")
    later.push(shop.needing("gamma"))
    later.expect("nodes", "**N2**")
    later.say("approve")
    assert later.check("graph").conclusion == "success"
    on_branch = later.log("%H")
    assert any(sha.startswith(later.graph.nodes["N3"].discovered_by) for sha in on_branch)
    assert later.graph.nodes["N1"] == first.graph.nodes["N1"]
