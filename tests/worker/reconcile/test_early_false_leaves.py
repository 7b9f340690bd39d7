"""A false leaf in a long suite is told from the tests that failed for its node."""

import pytest

from mikado.gates.judge.early import LONG_BUILD
from tests.support import shop
from tests.support.scene import marker

pytestmark = pytest.mark.slow

ORDERS = "def place(amount):\n    return amount\n\n\ndef refund(amount):\n    return -amount\n"
TESTS = f"""\
import time
import unittest

from shop import orders


class OrdersTest(unittest.TestCase):
    def test_a_long_one(self):
        orders.is_warm = True
        time.sleep({LONG_BUILD})

    def test_place(self):
        self.assertEqual(orders.place(3), 3)

    def test_refund(self):
        self.assertEqual(orders.refund(3), -3)
"""
PARTIAL = "So far only the tests that failed for **N1** before have run"


def placing(expression, orders=ORDERS):
    return {"shop/orders.py": orders.replace("return amount", f"return {expression}")}


def with_a_leaf(stage, tests=TESTS):
    pr = stage.open({"shop/orders.py": ORDERS, "tests/test_orders.py": tests}).started()
    pr.push(placing("charge(amount)"))
    assert PARTIAL not in pr.expect("nodes", "charge").body
    pr.say("approve")
    pr.say("level 1")
    return pr


def test_the_gate_opens_before_the_build_ends_and_stands_if_that_finds_the_same(stage):
    pr = with_a_leaf(stage)
    built = stage.logs.count("built")
    pr.push(placing("book(amount)"), "N1: charge")
    pr.expect("nodes", "False leaf", "book", PARTIAL, "Ran 1 test")
    assert pr.check("build").conclusion == "failure"
    pr.wait(lambda: stage.logs.count("built") > built)
    stage.rest()
    pr.say("approve")
    assert "book" in pr.graph.nodes["N2"].title


def test_what_only_the_whole_build_finds_is_proposed_too(stage):
    pr = with_a_leaf(stage)
    pr.push(placing("book(amount)", ORDERS.replace("-amount", "undo(amount)")), "N1: charge")
    first = pr.expect("nodes", "1 new node", PARTIAL)
    second = pr.expect("nodes", "with more errors", "2 new nodes", "book", "undo")
    assert PARTIAL not in second.body
    assert marker(first)["question"] != marker(second)["question"]


def test_a_green_build_takes_the_false_leaf_back(stage):
    pr = with_a_leaf(stage)
    pr.push(placing("is_warm and amount"), "N1: charge")
    pr.expect("nodes", "is_warm", PARTIAL)
    pr.expect("reply", "I take back the false leaf")
    pr.ticked("N1")


def test_passing_those_tests_is_not_green(stage):
    pr = with_a_leaf(stage)
    pr.push({"shop/orders.py": ORDERS.replace("-amount", "undo(amount)")}, "N1: charge")
    assert PARTIAL not in pr.expect("nodes", "undo", "Ran 3 tests").body


def test_a_test_that_never_passes_alone_opens_no_gate(stage):
    pr = with_a_leaf(stage, TESTS.replace("place(3), 3", "place(3), orders.is_warm and 3"))
    pr.push(shop.PAYMENTS, "N1: charge")
    pr.ticked("N1")
    pr.expect_silence()
