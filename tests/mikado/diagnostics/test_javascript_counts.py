import pytest

from mikado.diagnostics.reading import read_log
from mikado.diagnostics.values import Project

ERROR = "\n     TypeError: no tax\n      at exports.price (shop.js:1:31)\n"


@pytest.mark.parametrize(
    ("log", "ran", "failed"),
    [
        ("  49 passing (53ms)\n", 49, []),
        ("  1 passing (2s)\n  1 pending\n  2 failing\n\n  1) Shop\n       sells:" + ERROR, 3, [2]),
        ("  ─\n\n  21 tests passed\n  1 test skipped\n", 21, []),
        (ERROR + "1..2\n# tests 2\n# pass  1\n# fail  1\n", 2, [1]),
        ("  Total:     32\x1b[32m\n  Passed:    32\x1b[39m\n  Skipped:   0\n", 32, []),
        (ERROR + "3 specs, 1 failure, 1 pending spec\n", 2, [1]),
        ("# { total: 19, pass: 19 }\n", 19, []),
        ("ok 1 - a.js # time=4ms\n\n1..1\n# time=63ms\n", 1, []),
        (ERROR + "1..3\n# failed 1 of 3 tests\n# time=63ms\n", 3, [1]),
        ("Asserts:  \u200b\u200b3 passed\u200b, \u200bof 3\u200b\n", 3, []),
        ("1..2\n# pass 2\n# skip 0\n# todo 0\n# fail 0\n", 2, []),
        ("2 tests complete\nTest duration: 8 ms\n", 2, []),
        (" 2 pass\n 1 skip\n 0 fail\n", 2, []),
        ("Results (12.76s):\n       720 passed\n         5 skipped\n", 720, []),
        ("===== 7 passed, 1 pytest-warnings in 0.12 seconds =====\n", 7, []),
        ("1 spec, 0 failures\n", 1, []),
    ],
)
def test_the_tests_are_counted_and_their_errors_kept(log, ran, failed):
    reading = read_log(log.splitlines(), Project("/workspace", {"shop.js"}, lambda _: ""), ())
    assert (reading.tests_run, list(reading.failed_counts)) == (ran, failed)
    assert [found.file for found in reading.diagnostics] == ["shop.js"] * bool(failed)


def test_mocha_names_its_failed_tests_and_a_failed_hook_cuts_the_run_short():
    log = "  5 passing (2ms)\n  2 failing\n\n  1) Shop\n       till\n         sells:" + ERROR
    log += "\n  2) adds:\n     Error: one\ntwo\n      at add (shop.js:2:1)\n\n\n\nnpm error\n"
    project = Project("/workspace", {"shop.js"}, lambda _: "")
    reading = read_log(log.splitlines(), project, ())
    assert sorted(reading.failed_tests) == ["Shop till sells", "adds"]
    assert [found.line for found in reading.diagnostics] == [1, 2]
    assert not reading.cut_short
    assert read_log(log.replace("sells", '"before all" hook').splitlines(), project, ()).cut_short
