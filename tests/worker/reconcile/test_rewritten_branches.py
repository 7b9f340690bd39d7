"""Merges from the base, pulls, rebases and squashes."""

import pytest

from tests.support import shop

pytestmark = pytest.mark.slow


def test_a_merge_from_the_base_is_no_attempt_and_survives_a_revert(pr):
    pr.started()
    pr.push_to_main(shop.NOTES)
    pr.clone.pull()
    pr.clone.merge()
    pr.clone.push()
    assert pr.check("build").conclusion == "success"
    pr.expect_silence()

    pr.commit(shop.USE_PAYMENTS)
    pr.push_to_main({"LATER.md": "Later\n"})
    pr.clone.merge()
    path = pr.graph_path
    pr.clone.commit("Add a remark", {path: pr.read(path) + "\nA remark.\n"})
    pr.clone.push()
    pr.expect("nodes")
    pr.say("approve")
    assert {"NOTES.md", "LATER.md"} <= set(pr.files())
    assert pr.read("shop/orders.py") == shop.ORDERS
    assert "A remark." in pr.read(path)
    assert pr.check("build").conclusion == "success"


def test_a_revert_that_conflicts_changes_nothing(pr):
    pr.started().commit({"README.md": "Mine\n"} | shop.USE_PAYMENTS)
    pr.push_to_main({"README.md": "Theirs\n"})
    pr.clone.git("fetch", "origin")
    pr.clone.git("merge", "--no-commit", "--strategy=ours", "origin/main")
    pr.clone.commit("Merge main", {"README.md": "Both\n"})
    pr.clone.push()
    pr.expect("nodes")
    pr.refused("approve", "conflicts", "README.md", "still on the branch")


def test_a_revert_never_turns_a_green_branch_red(pr):
    pr.started().commit(shop.module("alpha"))
    pr.push_to_main(shop.needing("alpha"))
    pr.clone.merge()
    pr.clone.push()
    pr.expect("green")
    head = pr.head
    pr.say("approve", "problem", "turn it red")
    assert pr.head == head


def test_a_red_merge_is_reported_and_its_fix_is_no_attempt(pr):
    pr.started().push_to_main(shop.needing("alpha"))
    pr.clone.pull()
    pr.clone.merge()
    pr.clone.push()
    pr.expect("problem", f"red since the merge in {pr.head[:7]}", "no nodes")
    pr.push(shop.module("alpha"))
    assert pr.check("build").conclusion == "success"
    pr.expect_silence()


def test_work_begun_before_the_bots_push_and_merged_with_it_is_one_attempt(pr):
    pr.at_gate_two()
    pr.say("approve")
    pr.clone.commit("N1: begun early", shop.needing("ledger"))
    pr.clone.merge(pr.pull.branch)
    pr.clone.push()
    pr.expect("nodes", "ledger")
    pr.say("approve")
    assert pr.graph.nodes["N1"].children == ("N2",)
    assert "tests/test_uses_ledger.py" not in pr.files()


def test_after_a_rebase_the_check_stays_green_and_the_next_graph_commit_is_fresh(pr):
    pr.with_nodes("alpha")
    pr.push(shop.module("alpha"))
    pr.expect("green")
    pr.push_to_main(shop.NOTES)
    pr.clone.rebase()
    pr.clone.push(force=True)
    pr.expect("green", "**N1**")
    assert pr.check("graph").conclusion == "success"
    pr.say("/mikado add Clean up\n/mikado approve")
    root = pr.log("%H %s")[1]
    assert "initial graph" in root
    assert root.startswith(pr.graph.nodes["N1"].discovered_by)
    assert "shop/alpha.py" not in pr.files()


def test_after_a_squash_the_refactoring_goes_on(pr):
    pr.with_nodes("alpha")
    pr.clone.pull()
    pr.clone.git("reset", "--soft", "origin/main")
    pr.clone.commit("All of it so far")
    pr.clone.push(force=True)
    assert pr.check("graph").conclusion == "success"
    pr.push(shop.needing("beta"))
    pr.expect("nodes")
    pr.say("approve")
    assert pr.check("graph").conclusion == "success"
    assert pr.graph.nodes["N1"].children == ("N2",)


def test_a_branch_that_loses_its_graph_is_told_once(pr):
    first = pr.head
    pr.started().clone.push_refs(f"+{first}:refs/heads/payments")
    pr.expect("problem", "not on the branch")
    pr.say(f"start {shop.GOAL}", "goal")
