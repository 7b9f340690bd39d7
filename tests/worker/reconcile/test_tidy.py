import pytest

from tests.support import shop

pytestmark = pytest.mark.slow


def test_tidy_folds_each_node_and_keeps_authors_and_unrelated_commits(pr):
    pr.with_nodes("alpha", "beta").say("level 1")
    pr.push(shop.needing("alpha"), "N1: its test")
    pr.expect("nodes")
    pr.push(shop.module("alpha"), "Make it pass")
    pr.ticked("N1")
    other = pr.pull.clone(by="colleague")
    other.commit("Write notes", shop.NOTES)
    other.commit("N2: beta", shop.module("beta"))
    other.push()
    pr.ticked("N2")
    pr.push({"shop/alpha.py": "NAME = 'first'\n"}, "N1: a better name")
    pr.say("done goal", "finished")
    old = pr.head

    pr.say("tidy", "reply", "saved")
    assert pr.log("%an: %s") == [
        "maintainer: Begin",
        "mikado[bot]: mikado-graph: initial graph for payments (root only)",
        "mikado[bot]: mikado-graph: goal requires N1, N2 in tests/test_uses_alpha.py:1",
        "maintainer: N1: its test",
        "colleague: Write notes",
        "colleague: N2: beta",
    ]
    assert pr.repository.git("diff", "--name-only", old, pr.head, "--", ":!docs") == ""
    assert pr.is_saved(old)
    assert pr.graph.done == {"N1", "N2", "goal"}
    assert pr.check("graph").conclusion == "success"
    pr.refused("tidy", "tidy already")


def test_tidy_refuses_a_red_commit_a_pending_attempt_and_merges(pr):
    pr.at_gate_two().refused("tidy", "attempt is pending")
    pr.say("/mikado approve\n/mikado level 1")
    pr.commit(shop.needing("alpha"), "Half")
    pr.commit(shop.module("alpha"), "The other half")
    pr.clone.push()
    head = pr.head
    pr.say("tidy", "problem", "`Half` would be red")
    assert pr.head == head
    pr.push_to_main(shop.NOTES)
    pr.clone.merge()
    pr.clone.push()
    pr.say("tidy", "problem", "across merges")


def test_tidy_of_many_commits_is_one_push(pr):
    pr.with_nodes("alpha").say("level 1")
    for step in range(8):
        pr.commit({f"step{step}.py": ""}, f"Step {step}")
    pr.clone.push()
    pr.check("build")
    before = len(pr.github.pushes)
    pr.say("tidy")
    assert len(pr.github.pushes) - before == 1
