import pytest

from mikado.diagnostics.reading import read_log
from mikado.diagnostics.values import Project

ERROR = "\n     TypeError: no tax\n      at exports.price (shop.js:1:31)\n"


@pytest.mark.parametrize(
    ("log", "ran", "failed"),
    [
        ("  49 passing (53ms)\n", 49, []),
        ("  1 passing (2s)\n  1 pending\n  2 failing\n" + ERROR, 3, [2]),
        ("  ─\n\n  21 tests passed\n  1 test skipped\n", 21, []),
        (ERROR + "1..2\n# tests 2\n# pass  1\n# fail  1\n", 2, [1]),
        ("  Total:     32\x1b[32m\n  Passed:    32\x1b[39m\n  Skipped:   0\n", 32, []),
        (ERROR + "3 specs, 1 failure, 1 pending spec\n", 2, [1]),
        ("# { total: 19, pass: 19 }\n", 19, []),
        ("1 spec, 0 failures\n", 1, []),
    ],
)
def test_the_tests_are_counted_and_their_errors_kept(log, ran, failed):
    reading = read_log(log.splitlines(), Project("/workspace", {"shop.js"}, lambda _: ""), ())
    assert (reading.tests_run, list(reading.failed_counts)) == (ran, failed)
    assert [found.file for found in reading.diagnostics] == ["shop.js"] * bool(failed)
