"""Telling a false leaf before a long build ends, from the tests that have failed for its node."""

from collections.abc import Iterable, Sequence

from mikado.gates.transaction import Transaction, Waiting
from mikado.graph.model import Graph
from mikado.history import Sha
from mikado.model.failures import Test, names, tests_in
from mikado.model.jobs import Build, Checks
from mikado.model.pending import TestsByPlace
from mikado.model.verdict import Failed, Verdict
from mikado.planning.node import Node

LONG_BUILD = 10  # seconds
SHARE = 0.2  # of the build's time, after which those tests are given up
MOST_TESTS = 10


def _place(error: str | None) -> str:
    return (error or "").partition(": ")[0]


def tests_by_place(nodes: Iterable[Node]) -> TestsByPlace:
    found = ((_place(node.error), tests_in(node.diagnostics)[:MOST_TESTS]) for node in nodes)
    return {place: tests for place, tests in found if tests}


def verdict(tx: Transaction, commit: Sha, nodes: Sequence[str]) -> Verdict:
    """The whole build's, or until then the failure of those tests. Green is never early."""
    try:
        return tx.verdict(commit)
    except Waiting as whole:
        if (few := _few_tests(tx, commit, nodes)) is None:
            raise
        if (found := tx.snapshot.verifier.verdict(few)) is None:
            raise Waiting(few, *whole.jobs) from whole
        if not isinstance(found, Failed):
            raise
        go_on_building(tx, whole)
        return found


def go_on_building(tx: Transaction, whole: Waiting) -> None:
    tx.jobs += tuple(job for job in whole.jobs if not isinstance(job, Checks))


def _few_tests(tx: Transaction, commit: Sha, nodes: Sequence[str]) -> Build | None:
    """An attempt while exploring is there to show all that it breaks, so it gets the whole."""
    if tx.refactoring.phase != "executing" or tx.refactoring.ci or commit != tx.head:
        return None
    graph, baseline, retried_by = tx.any_graph(), tx.baseline(), tx.branch.retried_by
    green = tx.snapshot.verifier.verdict(Build(baseline.commit, retried_by))
    if green is None or green.result.command_seconds < LONG_BUILD:
        return None
    if not nodes and len(leaves := graph.true_leaves()) == 1:
        nodes = leaves
    unsteady = {*names(baseline.known), *baseline.flaky}
    failed = (test for node in nodes if node in graph.nodes for test in _failed(tx, graph, node))
    tests = tuple(dict.fromkeys(test for test in failed if test.name not in unsteady))[:MOST_TESTS]
    seconds = SHARE * green.result.command_seconds
    return Build(commit, retried_by, baseline.commit, "", tests, seconds) if tests else None


def _failed(tx: Transaction, graph: Graph, node: str) -> list[Test]:
    """In the node's own attempt and with its error, or else in the attempt at its parent."""
    saved, place = tx.refactoring.saved, _place(graph.nodes[node].error)

    def in_attempt_at(one: str) -> list[Test]:
        groups = saved[one].tests.values() if one in saved else ()
        return [test for group in groups for test in group]

    with_error = [test for attempt in saved.values() for test in attempt.tests.get(place, ())]
    return [*in_attempt_at(node), *with_error] or in_attempt_at(graph.nodes[node].parent or "")
