"""Builds whose result is not a plain red or green."""

import pytest

from tests.support import shop

pytestmark = pytest.mark.slow

FLAKY = """\
import os
import unittest


class Timing(unittest.TestCase):
    def test_sometimes(self):
        if not os.path.exists("ran"):
            open("ran", "w").close()
            self.fail("too slow")
"""
LINGERS = """\
import threading

threading.Thread(target=threading.Event().wait).start()
import shop.alpha
"""


def test_a_flaky_test_is_reported_and_is_no_prerequisite(stage):
    pr = stage.open({".github/mikado.yml": shop.CONFIG + "retry_flaky: true\n"}).started()
    pr.push({"tests/test_timing.py": FLAKY} | shop.needing("alpha"))
    pr.expect("nodes", "1 new node", "Flaky", "test_sometimes")
    pr.push(shop.module("alpha"))
    pr.expect("green", "Flaky", "test_sometimes")


def test_an_unrecognised_failure_still_gets_a_node_and_so_does_code_that_breaks_setup(stage):
    config = (
        "setup: test ! -e unmet\nbuild: if [ -e odd ]; then echo Something is off; exit 3; fi\n"
    )
    pr = stage.open({".github/mikado.yml": config}).started()
    pr.push({"odd": ""})
    pr.expect("nodes", "1 new node", "Something is off")
    pr.push({"unmet": ""})
    pr.expect("nodes", "breaks setup, which works without it")
    assert pr.check("build").conclusion == "failure"


def test_an_early_approval_is_told_how_long_the_baseline_has_been_building(stage):
    pr = stage.open({".github/mikado.yml": "build: sleep 600\n"})
    pr.pull.comment(f"/mikado start {shop.GOAL}")
    pr.status("wait for the build")
    pr.say("approve", "problem", "still building the baseline, and have been for")
    pr.say("stop")


def test_a_run_that_never_ends_is_read_as_far_as_it_got(stage):
    pr = stage.open({".github/mikado.yml": shop.CONFIG + "timeout_minutes: 0.1\n"}).started()
    pr.push({"tests/test_server.py": LINGERS})
    pr.expect("nodes", "timeout_minutes", "alpha")
