from tests.support import shop

SUITE = shop.TESTS + (
    "\n    def test_other(self):\n        pass\n"
    "\n    def test_old(self):\n        import random\n"
    "        self.assertEqual(random.randrange(10**9), -1)\n"
)


def test_the_check_agrees_with_the_verdict(stage):
    pr = stage.open({"tests/test_orders.py": SUITE})
    pr.say(f"start {shop.GOAL}", "goal", "3 tests ran", "Known failures", "test_old")
    pr.say("approve")
    assert pr.check("build").title == "Green, 3 tests, 1 known failure"
    pr.push({"shop/orders.py": shop.ORDERS.replace("return amount", "return 0")})
    assert "test_old" not in pr.expect("nodes", "1 new node").body.partition("Build log")[0]
    assert (pr.check("build").conclusion, pr.check("build").title) == ("failure", "Red, 1 error")
    pr.say("discard")
    assert pr.check("build").conclusion == "success"
