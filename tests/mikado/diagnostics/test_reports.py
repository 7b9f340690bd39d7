import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mikado.diagnostics.reading import read_log
from mikado.diagnostics.values import Report
from tests.mikado.diagnostics.builds import ROOT, places, project, pytest_failure, read

JUNIT = b"""<?xml version="1.0"?><testsuites><testsuite>
<testcase classname="tests.test_a" name="test_ok"/>
<testcase classname="tests.test_a" name="test_later"><skipped/></testcase>
<testcase classname="tests.test_a" name="test_tax"><failure message="KeyError">def run():
&gt;       rate()
E       KeyError: 'FR'

app/tax.py:5: KeyError</failure></testcase>
<testcase classname="org.PenTest" name="feeds"><error>java.lang.IllegalStateException: empty
\tat org.Pen.feed(Pen.java:9)</error></testcase>
<testcase name="works" file="spec/a_spec.rb" line="4"><failure message="no good"/></testcase>
</testsuite></testsuites>"""


def result(level, uri):
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": 3}}
    locations = [{"physicalLocation": place}]
    return {"ruleId": "R1", "level": level, "message": {"text": "Bad"}, "locations": locations}


def test_junit_gives_places_names_and_the_number_of_tests():
    reading = read("", reports=[JUNIT])
    assert places(reading) == ["app/tax.py:5", "Pen.java:9", "spec/a_spec.rb:4"]
    assert reading.failed_tests == ("tests.test_a.test_tax", "org.PenTest.feeds", "works")
    assert reading.tests_run == 4


def test_a_failure_in_both_the_log_and_a_report_counts_once():
    log = "=== FAILURES ===\n" + pytest_failure("test_tax", "app/tax.py:5", "KeyError: 'FR'")
    reading = read(log + "=== 1 failed, 1 passed in 1s ===", reports=[JUNIT])
    assert places(reading).count("app/tax.py:5") == 1
    assert reading.tests_run == 4


def test_sarif_gives_errors_and_no_warnings():
    results = [result("error", f"file://{ROOT}/a%20b.py"), result("warning", "c.py")]
    report = json.dumps({"runs": [{"results": results}]}).encode("utf-8-sig")
    assert [str(d) for d in read("", reports=[report]).diagnostics] == ["a b.py:3: Bad [R1]"]


def test_a_report_that_was_cut_off_gives_what_it_holds_and_is_named():
    reading = read("", reports=[JUNIT[: JUNIT.index(b"java.lang")]])
    assert places(reading) == ["app/tax.py:5"]
    assert "is cut off" in str(reading.unread_reports[0])


@pytest.mark.parametrize(
    ("report", "reason"),
    [
        (b"", "is empty"),
        (b"\xff\xfe", "neither JUnit XML nor SARIF"),
        (b'{"runs": 3}', "not SARIF"),
        (b'{"runs": [{"results": [{"level": "error"}]}]}', "not SARIF"),
        (b'{"runs": [{"results": [', "cut off"),
        (b'{"runs": [{"invocations": [{"executionSuccessful": false}]}]}', "did not finish"),
        (b"<checkstyle><file/></checkstyle>", "not JUnit's"),
        (b'<?xml version="1.0" encoding="Shift_JIS"?><testsuite/>', "write it as UTF-8"),
        (b'<!DOCTYPE a [<!ENTITY e "x">]><testcase><failure>&e;</failure></testcase>', "entities"),
    ],
)
def test_an_unusable_report_is_named_and_leaves_the_log_to_speak(report, reason):
    reading = read("a.c:1:1: error: boom", reports=[report])
    assert places(reading) == ["a.c:1"]
    assert [reason in unread.reason for unread in reading.unread_reports] == [True]


def test_part_of_the_reports_is_not_taken_for_all_tests():
    reading = read("=== 9 passed in 1s ===", reports=[JUNIT, *[b""] * 7])
    assert reading.tests_run == 9
    assert reading.unread_reports[-1].reason == "is empty, and 2 more were not read either"


@pytest.mark.parametrize(
    "noise", [b"\x1b[32m", b"&#27;[1;32m", b"&#x1B;[0m", b"#x1B[31m", b"&amp#27;[m", b"\0\x08&#0;"]
)
def test_colours_and_control_characters_change_nothing(noise):
    noisy = JUNIT.replace(b"E   ", noise + b"E   ").replace(b"no good", noise + b"no good")
    assert read("", reports=[noisy]) == read("", reports=[JUNIT])


@pytest.mark.parametrize(
    "report", [JUNIT, json.dumps({"runs": [{"results": [result("error", "a.py")]}]}).encode()]
)
def test_a_report_reads_the_same_however_it_was_saved(report):
    banner = b"\r\n> shop@1.0.0 lint\r\n> lint\r\n\r\n"
    for saved in (banner + report, b"\xef\xbb\xbf" + report, report.decode().encode("utf-16")):
        assert read("", reports=[saved]) == read("", reports=[report])


def test_a_report_s_paths_are_relative_to_its_package():
    files = dict.fromkeys(["a/pyproject.toml", "a/app/tax.py", "b/app/tax.py"], "")
    reading = read_log([], project(files), [Report("a/out/junit.xml", JUNIT)])
    assert places(reading)[0] == "a/app/tax.py:5"


@given(st.integers(0, len(JUNIT)), st.binary(max_size=4))
def test_a_damaged_report_is_read_or_named(at, damage):
    reading = read("", reports=[JUNIT[:at] + damage + JUNIT[at + 1 :]])
    assert reading.diagnostics or reading.unread_reports
