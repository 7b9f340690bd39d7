"""Whether a build's error is the one that a node records."""

import pytest

from mikado.diagnostics.analysis import analyse
from mikado.diagnostics.values import Diagnostic, Project, Reading

LACKS = {
    "py": "ImportError: cannot import name 'now' from '{}'",
    "ts": "TS2305: Module '\"./{}\"' has no exported member 'now'.",
    "js": "SyntaxError: The requested module './{}.js' does not provide an export named 'now'",
    "go": "undefined: {}.Now",
    "rs": "E0425: cannot find function `now` in module `{}`",
    "java": "cannot find symbol symbol: class Now location: package shop.{}",
}


def cause(file, line, message):
    reading = Reading((Diagnostic(file, line, message),))
    return analyse(reading, Project("/", None, lambda path: None)).causes[0]


@pytest.mark.parametrize(("suffix", "message"), LACKS.items())
def test_a_name_is_the_same_error_only_if_the_same_module_lacks_it(suffix, message):
    node = cause(f"scheduler.{suffix}", 1, message.format("clock"))
    assert cause(f"job.{suffix}", 7, message.format("clock")).matches("Reworded", node.error)
    assert not cause(f"job.{suffix}", 7, message.format("utils")).matches(node.title, node.error)


def test_a_name_that_another_file_lost_is_not_the_one_that_a_module_lacks():
    node = cause("scheduler.py", 1, LACKS["py"].format("clock"))
    lost = cause("utils.py", 9, "NameError: name 'now' is not defined")
    assert not lost.matches("Move now to clock", node.error)


@pytest.mark.parametrize(
    ("line", "message", "same"),
    [
        (4, "AssertionError: assert 'b' == 'c'", True),
        (9, "AssertionError: assert 'a' == 'c'", True),
        (9, "AssertionError: assert [] == ['x']", False),
    ],
)
def test_another_assertion_in_the_same_file_is_another_error(line, message, same):
    recorded = "test_a.py:4: AssertionError: assert 'a' == 'c'"
    assert cause("test_a.py", line, message).matches("Keep the order", recorded) is same
