"""A file `t/NAME` is a test. It fails if it holds `fail`, with the rest as its message."""

import pytest

from mikado.diagnostics.values import Diagnostic, Reading
from mikado.model.failures import FailedCommand, Failure, failures_in
from mikado.model.verdict import BuildResult

SUITE = {"t/a": "", "t/b": "", "t/c": "", "t/d": "", "t/old": "fail: it is 1999"}


def result_of(world, job):
    files = world.git.files(job.commit)
    tests = {path[2:]: world.git.text(job.commit, path) for path in files if path[:2] == "t/"}
    tests = {name: text for name, text in tests.items() if "skip" not in text}
    failing = {name: text.partition("fail")[2] for name, text in tests.items() if "fail" in text}
    failing |= {
        name: "once" for name, text in tests.items() if "once" in text and not job.retried_by
    }
    errors = tuple(Diagnostic(f"t/{n}", 1, m.strip(": \n"), tests=(n,)) for n, m in failing.items())
    reading = Reading(errors, len(tests), tuple(failing))
    failed = [FailedCommand("test", reading, failures_in(reading))] if errors else []
    missing = tuple(
        Diagnostic(f"needs/{name}.py", 1, f'Name "{name}" is not defined  [name-defined]')
        for name in world.missing(job.commit)
    )
    failed += [FailedCommand("lint", Reading(missing), doubt="no test's")] if missing else []
    return BuildResult(
        "red" if failed else "green",
        command=failed[0].command if failed else "",
        reading=Reading(errors + missing, len(tests), tuple(failing)),
        failed=tuple(failed) if errors else (),
    )


def on_main(desk, files):
    world = desk.world
    world.base = world.commit(world.base, files, "Elsewhere", by="grace")
    desk.pull()
    desk.git("merge", world.base)
    return desk.push()


@pytest.fixture
def suite(unstarted):
    unstarted.world.result_of = lambda job: result_of(unstarted.world, job)
    on_main(unstarted, SUITE)
    return unstarted


@pytest.fixture
def desk(suite):
    suite.start()
    suite.say("level 1")
    return suite


def test_gate_one_names_them_and_they_give_no_node_and_block_no_leaf(desk):
    assert "5 tests ran" in desk.said[0] and "- `old`: `it is 1999`" in desk.said[0]
    assert desk.work("N1: Alpha", "has/Alpha") == []
    assert desk.graph.done == {"N1"}


@pytest.mark.parametrize(
    ("change", "node"),
    [
        ("t/a=fail: broken", "broken"),
        ("t/old=fail: it is 2000", "2000"),
        ("t/new=fail: it is 1999", "1999"),
        ("needs/Gamma", "Gamma"),
    ],
    ids=["another test", "another way", "another name", "another command"],
)
def test_a_new_failure_is_not_excused(desk, change, node):
    assert desk.work("N1: Alpha", "has/Alpha", change) == ["gate_two"]
    [added] = [edit for edit in desk.world.state.pending.proposal.edits if edit.verb == "add"]
    assert node in added.error


@pytest.mark.parametrize("test", ["a", "old"])
def test_a_test_that_no_longer_runs_needs_an_approvers_word(desk, test):
    assert desk.work("N1: Alpha", "has/Alpha", f"t/{test}=skip") == ["tests_missing"]
    assert "Only 4 of 5 tests ran" in desk.said[-1] and not desk.graph.done
    assert "ticked" in desk.say("done N1")
    assert desk.work("N2: Beta", "has/Beta") == []
    assert desk.graph.done == {"N1", "N2"}


def test_so_does_one_in_a_commit_made_before_a_pull(desk):
    desk.say("rename N2 Another name")
    desk.commit("N1: Alpha", "has/Alpha", "t/a=skip")
    desk.pull()
    assert desk.push() == ["tests_missing"]


def test_one_that_passes_stops_being_known_whatever_the_base_does(desk):
    assert desk.work("N1: Alpha", "has/Alpha", "t/old=") == ["tests_changed"]
    assert "`old` now passes" in desk.said[-1]
    assert on_main(desk, {"news": ""}) == []
    desk.commit("N2: Beta", "has/Beta", "t/old=fail: it is 1999")
    desk.push(seen=False)
    assert on_main(desk, {"more news": ""}) == ["gate_two"]


def test_one_that_arrives_with_a_merge_is_named_and_blocks_nothing(desk):
    assert on_main(desk, {"t/b": "fail: theirs"}) == ["tests_changed"]
    assert "- `b`: `theirs`" in desk.said[-1] and "`old`" not in desk.said[-1]
    desk.work("N1: Alpha", "has/Alpha")
    assert desk.graph.done == {"N1"}


def test_a_merge_may_delete_tests_and_come_on_top_of_a_leaf(desk):
    desk.commit("N1: Alpha", "has/Alpha")
    desk.push(seen=False)
    on_main(desk, {"t/b": "fail: theirs", "t/c": "skip"})
    assert desk.graph.done == {"N1"} and desk.world.state.pending.attempt is None


def test_a_rebase_keeps_them_and_brings_the_bases(desk):
    world = desk.world
    world.base = world.commit(world.base, {"t/b": "fail: theirs"}, "Elsewhere")
    world.rebase()
    assert desk.look() == ["tests_changed"]
    assert {failure.test for failure in world.state.branch.baseline.known} == {"old", "b"}


def test_what_the_pull_request_broke_before_start_is_its_first_attempt(suite):
    suite.work("Try it", "t/a=fail: mine")
    assert suite.say("start Anyone can pay") == ["gate_one"]
    assert "first attempt" in suite.said[-1] and "`mine`" not in suite.said[-1]


@pytest.mark.parametrize(
    ("files", "why"),
    [({"t/a": "fail", "t/b": "fail"}, "most of the tests"), ({"needs/X": ""}, "another command")],
)
def test_a_base_that_is_broken_is_still_red(suite, files, why):
    suite.world.base = suite.world.commit(suite.world.base, files, "Elsewhere")
    suite.world.rebase()
    assert suite.say("start Anyone can pay") == ["red_baseline"]
    assert why in suite.said[-1]


def test_a_landed_leaf_with_tests_and_a_fix_can_be_reverted(desk):
    desk.work("N1: Alpha", "has/Alpha")
    desk.work("N2: Beta", "has/Beta", "t/old=", "t/new=")
    leaf = desk.git("rev-parse", "HEAD")
    desk.pull()
    desk.git("revert", "--no-edit", leaf)
    assert "leaf_taken_back" in desk.push()


def test_a_failure_that_passes_on_retry_is_named_as_flaky(desk):
    assert desk.work("N1: Alpha", "has/Alpha", "t/a=once") == ["gate_two"]
    desk.world.built.clear()
    assert desk.say("retry") == ["tests_changed"]
    assert "Flaky, and so no prerequisite: `a`" in desk.said[-1]
    assert list(desk.graph.nodes) == ["goal", "N1", "N2"] and desk.graph.done == {"N1"}


@pytest.mark.parametrize(("ran", "words"), [(0, "**no test ran**"), (None, "**I saw no test run")])
def test_a_build_without_tests_is_no_proof(unstarted, ran, words):
    unstarted.world.result_of = lambda job: BuildResult("green", reading=Reading(tests_run=ran))
    unstarted.say("start Anyone can pay")
    assert words in unstarted.said[-1]


def failure(message, source="check()", line=1):
    error = Diagnostic("t.py", line, message, source=source, tests=("t",))
    return failures_in(Reading((error,)))[0]


@pytest.mark.parametrize(
    ("one", "other", "is_alike"),
    [
        (failure("assert 3 == 4"), failure("assert 5 == 4"), False),
        (failure("no"), failure("no", line=9), True),
        (failure("no + where 3 = f()", "f()"), failure("no + where 3 = g()", "g()"), True),
        (failure("assert False"), failure("assert False", "other()", 9), False),
        (failure("no /tmp/tmpab/x in 1.5s"), failure("no /tmp/tmpcd/x in 2.25s"), True),
        (failure("pid 17").allowing_for(failure("pid 230")), failure("pid 4"), True),
        (failure("pid 17").allowing_for(failure("pid 230")), failure("uid 4"), False),
        (failure("no").allowing_for(failure("other words")), failure("other words"), False),
    ],
)
def test_what_counts_as_failing_in_the_same_way(one: Failure, other, is_alike):
    assert one.is_like(other) == other.is_like(one) == is_alike
