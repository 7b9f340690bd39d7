from hypothesis import given, settings
from hypothesis import strategies as st

from mikado.diagnostics.analysis import analyse
from mikado.diagnostics.paths import is_test_path
from mikado.diagnostics.reading import read_log, without_tests
from tests.mikado.diagnostics.builds import ROOT, places, project, pytest_failure, read, titles
from tests.mikado.diagnostics.test_real_logs import CASES

FAILURES = "=== FAILURES ===\n"
NO_RATES = "NameError: name 'RATES' is not defined"


def test_a_thousand_failures_are_one_diagnostic_and_the_one_among_them_is_found():
    failures = [pytest_failure(f"test_{n}", "app/tax.py:5", NO_RATES) for n in range(1161)]
    failures.insert(700, pytest_failure("test_odd", "app/cart.py:9", "KeyError: 'sku'"))
    reading = read(FAILURES + "".join(failures) + "=== 1162 failed, 8 passed in 3.1s ===")

    assert [(d.place, d.count) for d in reading.diagnostics] == [
        ("app/tax.py:5", 1161),
        ("app/cart.py:9", 1),
    ]
    assert (reading.tests_run, len(reading.failed_tests)) == (1170, 1162)
    assert not reading.may_hide_more


def test_a_flood_of_one_error_is_bounded_and_does_not_crowd_out_the_next():
    flood = "".join(f"a.ts({n},1): error TS2304: Cannot find name 'x'.\n" for n in range(1, 4000))
    reading = read(flood + "b.ts(1,1): error TS2304: Cannot find name 'y'.")

    assert len(reading.diagnostics) == 501
    assert [cause.count for cause in analyse(reading, project()).causes] == [3999, 1]


def test_huge_captured_output_hides_neither_its_own_failure_nor_the_next():
    noise = "--- Captured stdout call ---\n" + "app/x.py:1: error: only printed\n" * 30_000
    log = pytest_failure("a", "app/a.py:1", NO_RATES) + noise
    log += pytest_failure("b", "app/b.py:2", NO_RATES)
    assert places(read(FAILURES + log)) == ["app/a.py:1", "app/b.py:2"]


def test_did_not_warn_is_an_echo_of_the_real_error():
    log = FAILURES + pytest_failure("test_old", "app/tax.py:5", NO_RATES)
    log += "\nDuring handling of the above exception, another exception occurred:\n"
    log += "tests/test_a.py:2: in test_old\n    with pytest.warns():\nE   Failed: DID NOT WARN.\n"
    assert [str(d) for d in read(log).diagnostics] == [f"app/tax.py:5: {NO_RATES}"]


def test_a_run_that_was_killed_still_gives_what_it_printed():
    log = "FAIL a.test.js\n  ● adds\n\n    TypeError: x is not a function\n\n      at f (a.js:2:3)"
    assert places(read(log)) == ["a.js:2"]
    assert read("tests/test_a.py::test_b FAILED [ 50%]\ntests/test_a.py::test_c ").failed_tests == (
        "tests/test_a.py::test_b",
    )


def test_a_compiler_that_stops_the_tests_or_itself_may_hide_more():
    assert read("a.ts(1,1): error TS2304: Cannot find name 'x'.").may_hide_more
    assert read("a.ts(1,1): error TS1005: ';' expected.\n# pass 3\n# fail 0").may_hide_more
    assert not read("# pass 3\n# fail 0").may_hide_more


def test_tests_are_counted_across_tools_and_none_is_not_unknown():
    assert read("# pass 3\n# fail 0\n=== 2 passed, 4 skipped in 0.1s ===").tests_run == 5
    assert read("Ran 5 tests in 0.1s\n\nOK (skipped=2)").tests_run == 3
    assert read("=== no tests ran in 0.01s ===").tests_run == 0
    assert read("ok  \texample.com/shop\t0.1s").tests_run is None


def test_a_traceback_counts_unless_a_passing_test_run_only_logged_it():
    crash = f'Traceback (most recent call last):\n  File "{ROOT}/a.py", line 2, in f\n    x\n'
    crash += NO_RATES + "\n"
    assert places(read(crash)) == ["a.py:2"]
    assert places(read(crash + "Ran 1 test in 0.1s\n\nOK")) == []


def test_bare_names_are_resolved_against_the_tracked_files():
    go = "--- FAIL: TestA (0s)\n    a_test.go:7: got 1\nFAIL\nFAIL\texample.com/m/two\t0.1s"
    assert places(read(go, {"one/a_test.go": "", "two/a_test.go": ""})) == ["two/a_test.go:7"]

    java = 'Exception in thread "main" Oops\n\tat com.lib.Util.f(Util.java:1)\n'
    java += "\tat org.app.Main.main(Main.java:4)"
    files = {"src/org/app/Main.java": "", "src/org/app/Util.java": "", "old/x/Main.java": ""}
    assert places(read(java, files)) == ["src/org/app/Main.java:4"]


def test_paths_follow_make_into_directories_and_out_again():
    log = f"make[1]: Entering directory '{ROOT}/lib'\na.c:1:1: error: one\n"
    log += f"make[1]: Leaving directory '{ROOT}/lib'\na.c:2:1: error: two\n"
    assert places(read(log, {"a.c": "", "lib/a.c": ""})) == ["lib/a.c:1", "a.c:2"]


def test_compiled_output_leads_to_its_source_without_a_misleading_line():
    log = f"✖ pays (1ms)\n  TypeError: oops\n      at pay (file://{ROOT}/dist/pay.js:40:3)\n"
    assert places(read(log, {"src/pay.ts": ""})) == ["src/pay.ts"]


def test_a_file_outside_the_project_is_named_but_is_no_place():
    (found,) = read("gen/api.c:3:1: error: boom", {"main.c": ""}).diagnostics
    assert (found.file, found.message) == (None, "boom (at gen/api.c:3)")


def test_unknown_tools_are_read_in_many_notations():
    log = """\
[E102] config/app.yml(14): unknown key 'x'
ERROR in ./db/a.sql line 4: column gone
problem at line 9 of docs/a.md: dead link
WARN docs/b.md:3 old style is not welcome
checked src/fine.x:3
could not reach http://a.example.com:80 or 127.0.0.1:80
db/x.view
  line 3: no such thing
"""
    assert places(read(log)) == ["config/app.yml:14", "db/a.sql:4", "docs/a.md:9", "db/x.view:3"]
    assert places(read("a.proto:3:1: field removed\nb.proto:1: warning: old")) == ["a.proto:3"]
    assert places(read("::error file=a.py,line=3::boom\n::warning file=b.py::hm")) == ["a.py:3"]


def test_go_test_json_is_read_like_its_plain_output():
    event = '{{"Time":"t","Action":"output","Output":"{}\\n"}}\n'.format
    log = event("=== RUN   TestA") + event("    a_test.go:7: got 1") + event("--- FAIL: TestA (0s)")
    assert places(read(log)) == ["a_test.go:7"]


def test_a_bare_verdict_is_better_than_nothing():
    assert titles("> tsc\nsh: 1: tsc: not found\nnpm error code 127") == [
        "Fix “sh: 1: tsc: not found”"
    ]


def test_flaky_tests_take_only_their_own_diagnostics_with_them():
    log = FAILURES + pytest_failure("test_flaky", "app/net.py:1", "TimeoutError")
    log += pytest_failure("test_flaky2", "app/tax.py:5", NO_RATES)
    log += pytest_failure("test_real", "app/tax.py:5", NO_RATES)
    reading = read(log + "=== 3 failed in 1s ===\napp/a.py:1: error: Oops  [misc]")

    left = without_tests(reading, reading.failed_tests[:2])

    assert [(d.place, d.count) for d in left.diagnostics] == [
        ("app/tax.py:5", 1),
        ("app/a.py:1", 1),
    ]
    assert left.failed_tests == ("tests/test_a.py::test_real",)


def test_test_paths():
    tests = ["tests/a.py", "a/b.test.ts", "x_test.go", "src/PenTest.java", "pkg/conftest.py"]
    assert all(map(is_test_path, tests))
    assert not any(map(is_test_path, ["src/latest.py", "contest/a.go", "src/Attest.java"]))


REAL_LINES = sorted({line for c in CASES for line in (c / "build.log").read_text().split("\n")})


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(REAL_LINES) | st.text(), max_size=60), st.text())
def test_any_log_gives_causes_of_one_line_each(lines, diff):
    analysis = analyse(read_log(lines, project()), project(), diff=diff, log="\n".join(lines))

    assert analysis.causes
    for cause in analysis.causes:
        assert len(cause.title.splitlines()) == len(cause.error.splitlines()) == 1
