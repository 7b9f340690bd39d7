import sys

import pytest

from mikado.config_file import parse_config
from mikado.diagnostics.values import Diagnostic, Reading
from tests.worker.builds.bench import Bench
from worker.builds.flakes import only_failed, retried_by_the_runner

UNITTEST = "python3 -S -m unittest"
PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -c pytest.ini"
SUITE = """import os, unittest
leaked = []
def ran(name):
    with open("runs", "a+") as runs:
        runs.write(name + " ")
        runs.seek(0)
        return runs.read().split().count(name)
class T(unittest.TestCase):
    def test_a(self):
        leaked.append(ran("a"))
    def test_b(self):
        times = ran("b")
        {}
"""
FLAKY = "self.assertTrue(times > 1)"


@pytest.fixture(params=[UNITTEST, PYTEST], ids=["unittest", "pytest"])
def build(request, tmp_path):
    bench = Bench(tmp_path, "none")  # which can see this pytest

    def build(body, more=""):
        files = {"test_t.py": SUITE.format(body), "pytest.ini": ""}
        result = bench.build(request.param + more, "cat runs", files=files, retry_flaky=True)
        return result, result.log.rpartition("\n")[2].strip()

    return build


def test_flakes_are_retried_by_default():
    assert parse_config(None).retry_flaky


def test_only_the_failed_test_runs_again(build):
    result, runs = build("self.fail('always')")
    assert (result.outcome, result.flaky, runs) == ("red", (), "a b b")


def test_the_whole_suite_confirms_a_flake_once(build):
    for expected in ("a b b a b", "a b b"):
        result, runs = build(FLAKY)
        assert (result.outcome, result.reading.tests_run, runs) == ("green", 2, expected)
        assert ["test_b" in name for name in result.flaky] == [True]
        assert result.reading.diagnostics == ()


def test_a_test_that_another_one_breaks_is_no_flake(build):
    result, _ = build("self.assertEqual(leaked, [])")
    assert (result.outcome, result.flaky) == ("red", ())


def test_a_test_that_is_skipped_the_second_time_is_no_flake(build):
    result, _ = build("self.skipTest('later') if times > 1 else self.fail('first')")
    assert (result.outcome, result.flaky) == ("red", ())


def test_a_flake_does_not_hide_the_rest_of_its_command(build):
    result, _ = build(FLAKY, " && echo 'test_t.py:1: error: unused' && false")
    assert result.outcome == "red" and len(result.flaky) == 1
    assert [found.message for found in result.reading.diagnostics] == ["unused"]


def test_hundreds_of_failures_are_not_run_again(bench):
    many = "for n in range(200): setattr(T, f'test_{n}', lambda self: self.fail())\n"
    files = {"test_t.py": SUITE.format("pass") + many}
    result = bench.build(UNITTEST, "cat runs", files=files, retry_flaky=True)
    assert result.outcome == "red" and result.log.endswith("\na b ")


def test_an_unknown_runner_gets_a_second_run_but_a_formatter_does_not(bench):
    flaky = "test -e ran || { touch ran; false; }"
    result = bench.build(flaky, retry_flaky=True)
    assert (result.outcome, result.flaky) == ("green", (flaky,))
    formatter = "grep -q tidy README || { echo tidy > README; false; }"
    assert bench.build(formatter, retry_flaky=True).outcome == "red"
    assert bench.build("test -e made", "touch made", retry_flaky=True).outcome == "red"


@pytest.mark.parametrize(
    ("command", "tool", "test", "added"),
    [
        ("go test -v ./...", "go", "TestPay/by_card", "-run '^(TestPay)$'"),
        ("cargo test", "cargo", "pay::works", "-- --exact pay::works"),
        ("cargo test -- -q", "cargo", "pay::works", "--exact pay::works"),
        ("npm test", "jest", "a.js › Pay › by card (1)", r"-- -t 'by card \(1\)'"),
        ("npx vitest run", "vitest", "a.ts > Pay > $5", r"-t '\$5'"),
        ("./manage.py test", "unittest", "test_x (a.T)", "-k '*a.T.test_x'"),
        ("go test ./... | tee log", "go", "TestPay", None),
        ("make test", "go", "TestPay", None),
    ],
)
def test_each_runner_is_asked_in_its_own_way(command, tool, test, added):
    reading = Reading((Diagnostic("a", 1, "no", tool=tool, tests=(test,)),), 2, (test,))
    read = {"package.json": '{"scripts": {"test": "tsc && jest"}}'}.get
    assert only_failed(command, reading, read) == (added and f"{command} {added}")


def test_a_runners_own_second_run_is_noticed():
    log = ["t.py::test_a RERUN  [ 50%]\n", "t.py::test_a PASSED\n", "RERUN t.py::test_b\n"]
    assert retried_by_the_runner(log) == ("t.py::test_a", "t.py::test_b")


@pytest.mark.parametrize("style", ["auto", "native"])
def test_pytests_tests_are_named_by_their_own_file(tmp_path, style):
    wrap = "def wrap():\n    try: 1 / 0\n    except Exception as e: raise KeyError from e\n"
    files = {"shop.py": wrap, "test_t.py": "import shop\ndef test_a(): shop.wrap()\n"}
    result = Bench(tmp_path, "none").build(
        f"{PYTEST} --tb={style}", files=files | {"pytest.ini": ""}
    )
    assert result.reading.failed_tests == ("test_t.py::test_a",)


@pytest.mark.slow
def test_a_flake_that_keeps_python_from_exiting_is_still_only_a_flake(build):
    leak = "__import__('threading').Timer(600, print).start()"
    result, _ = build(f"times > 1 or {leak}; {FLAKY}")
    assert result.green and len(result.flaky) == 1
