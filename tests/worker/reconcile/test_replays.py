"""Levels 2 and 3 without an agent, and the five outcomes of a replay."""

import pytest

from tests.support import shop

pytestmark = pytest.mark.slow


def explored(pr, leaf=shop.PAYMENTS):
    pr.at_gate_two().say("approve")
    pr.push(leaf)
    pr.expect("green")
    pr.say("approve", "level")
    return pr


def test_level_three_lands_every_green_replay_and_asks_for_one_review(pr):
    explored(pr).say("level 3")
    pr.expect("finished")
    assert pr.log()[-2:] == [pr.graph.nodes["N1"].title, shop.GOAL]
    assert pr.log("%an")[-1] == "maintainer"
    assert pr.graph.done == {"N1", "goal"}
    assert pr.read("shop/orders.py") == shop.USE_PAYMENTS["shop/orders.py"]


def test_level_two_waits_after_a_leaf_and_reject_hands_it_to_a_person(pr):
    explored(pr).say("level 2", "leaf", "Landed **N1**", "replayed")
    leaf = pr.head
    pr.expect_silence()
    assert pr.head == leaf
    pr.say("reject I will do it", "problem", "reverted **N1**", "Over to you")
    assert pr.graph.done == set()
    assert "shop/payments.py" not in pr.files()
    pr.push(shop.PAYMENTS, "N1: by hand")
    pr.expect("finished", "Landed the goal")


def test_an_empty_replay_offers_the_tick(pr):
    pr.at_gate_two().say("approve")
    pr.say("level 3", "problem", "no saved attempt")
    pr.push(shop.PAYMENTS | shop.USE_PAYMENTS, "N1: all of it")
    pr.expect("problem", "changes nothing", "/mikado done goal")
    pr.say("done goal", "finished")


def test_a_conflict_names_the_files_and_a_command_that_works(pr):
    pr.at_gate_two().say("/mikado approve\n/mikado level 1")
    other = shop.ORDERS.replace("return amount", "return amount + 0")
    pr.push(shop.PAYMENTS | {"shop/orders.py": other}, "N1: payments")
    pr.ticked("N1")
    pr.refused("replay goal", "conflicts", "shop/orders.py")
    guide = pr.say("guide goal", "reply", "+from shop.payments import charge", "No module named")
    script = guide.body.split("```sh\n")[1].split("```")[0]
    pr.clone.pull()
    pr.clone.git("-c", f"alias.by-hand=!{script.strip()} || true", "by-hand")
    assert "<<<<<<<" in pr.clone.read("shop/orders.py")


def test_the_same_error_is_told_and_not_retried_until_something_changes(pr):
    pr.at_gate_two().say("/mikado approve\n/mikado level 1")
    pr.push(shop.NOTES, "N1: beside the point")
    pr.ticked("N1")
    pr.say("level 3")
    pr.expect("problem", "did not clear it", "shop.payments")
    pr.expect_silence()
    pr.push(shop.PAYMENTS)
    pr.expect("finished")


def test_a_new_error_goes_to_gate_two_and_level_three_adds_the_node_itself(pr):
    pr.at_gate_two().say("/mikado approve\n/mikado level 1")
    pr.push({"shop/payments.py": "import shop.ledger\n"}, "N1: half of it")
    pr.ticked("N1")
    head = pr.head
    pr.say("replay goal", "nodes", "ledger", "branch is untouched")
    assert pr.head == head
    pr.say("discard")
    pr.say("level 3", "problem", "Over to you", "**N2**")
    assert pr.log()[-1] == "mikado-graph: false leaf - goal blocked by N2, N3"
    assert pr.graph.nodes["N3"].title == "Create charge in shop.payments"
