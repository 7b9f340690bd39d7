import json

import pytest

from tests.diagnostics.builds import ROOT, places, pytest_failure, read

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


def test_a_report_that_was_cut_off_gives_what_it_holds():
    assert places(read("", reports=[JUNIT[: JUNIT.index(b"java.lang")]])) == ["app/tax.py:5"]


@pytest.mark.parametrize(
    "report",
    [
        b"",
        b"\xff\xfe",
        b'{"runs": 3}',
        b'{"runs": [{"results": [{"level": "error"}]}]}',
        b'<!DOCTYPE a [<!ENTITY e "x">]><testcase><failure>&e;</failure></testcase>',
    ],
)
def test_an_unusable_report_leaves_the_log_to_speak(report):
    assert places(read("a.c:1:1: error: boom", reports=[report])) == ["a.c:1"]
