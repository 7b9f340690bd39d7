import re

import pytest

from tests.support import shop

pytestmark = pytest.mark.slow


def test_the_test_that_gate_one_offers_runs_in_the_sandbox_and_holds_the_goal(pr):
    pr.push({"shop/orders.py": shop.ORDERS.replace("Orders", "Basket")}, "Rename it")
    gate = pr.say(f"start {shop.GOAL}", "goal")
    offer = re.search(r"^`(/mikado prove .*)`$", gate.body, re.MULTILINE)[1]
    pr.say(offer, "reply", "fails on the baseline", "shop/orders.py:1:class Orders")
    pr.say("approve", "nodes")
    pr.say("/mikado discard\n/mikado level 1")
    pr.status("The goal's test fails")
    pr.say("done goal", "problem", "still fails")
    sources = ("shop/orders.py", "tests/test_orders.py")
    pr.push({path: pr.read(path).replace("Orders", "Basket") for path in sources}, "goal: rename")
    pr.expect("finished")
    pr.status("The goal's test passes")
