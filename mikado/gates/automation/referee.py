"""The referee for the bot's own leaves, whether replayed or written by its agent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from mikado import conventions
from mikado.commit_messages import compose
from mikado.diagnostics import is_test_path
from mikado.gates.branch import baseline, graph_commits, reverts
from mikado.gates.judge import pushes as judging
from mikado.gates.transaction import Refusal, Turn, refusing_bad_edits
from mikado.graph import GOAL, SUFFIX, edit
from mikado.history import Author, History, Sha
from mikado.model.state import Leaf
from mikado.model.verdict import BuildResult
from mikado.weakened_tests import adds_tests, weakened

MAX_DIFF = 20_000_000  # bytes


@dataclass(frozen=True)
class Review:
    """What the bot found in a green change, whatever its maker says of it."""

    node: str
    code: Sha
    result: BuildResult
    files: Sequence[str]
    weakened: Sequence[str]
    test_first: Literal["failed", "passed", "not built", "untested", "only tests", "inline"]
    replayed: Sha | None = None
    summary: str = ""
    ignored: Sequence[str] = ()


def confine(history: History, base: Sha, tree: Sha) -> tuple[Sha, list[str]]:
    """An agent's tree without its changes to graphs or `.github/`, and the paths left out."""
    forbidden = [
        path
        for path in history.changed(base, tree)
        if path.lower().endswith(SUFFIX) or path.lower().partition("/")[0] == ".github"
    ]
    return history.graft(tree, base, forbidden), forbidden


def candidate(turn: Turn, code: Sha, node: str) -> Sha:
    """A commit of that code on top of the branch, to be built before it may land."""
    message = compose(f"attempt at {node}", "Made by the bot; not on any branch.", node=node)
    return turn.history.new_commit(turn.with_code(code), [turn.head], message)


def review(turn: Turn, node: str, code: Sha, result: BuildResult, *, by_agent: bool) -> Review:
    history = turn.history
    files, diff = history.changed(turn.code, code), history.whole_diff(turn.code, code, MAX_DIFF)
    too_large = f"is over {MAX_DIFF // 10**6} MB as a diff, too large to check for weakened tests"
    faults = [too_large] if diff is None else list(weakened(diff))
    if lost := baseline.tests_lost(turn, result):
        faults.append(f"{lost[1]} tests ran, where {lost[0]} ran before")
    found = Review(node, code, result, files, faults, "untested")
    tests = [path for path in files if is_test_path(path)]
    if not by_agent or not adds_tests(diff or ""):
        return found
    if not tests:
        return replace(found, test_first="inline")
    if len(tests) == len(files):
        return replace(found, test_first="only tests")
    without_code = turn.result(candidate(turn, history.graft(turn.code, code, tests), node))
    if without_code.inconclusive:
        return replace(found, test_first="not built")
    return replace(found, test_first="passed" if without_code.green else "failed")


def land(
    turn: Turn, found: Review, why: str, *, with_goal: bool = False, author: Author | None = None
) -> None:
    """Commit a green leaf with its tick."""
    with refusing_bad_edits():
        graph = edit.tick(turn.graph, found.node, *([GOAL] if with_goal else []))
    tree = turn.with_graph(turn.with_code(found.code), graph_commits.rediscovered(turn, graph))
    subject = graph.nodes[found.node].title
    if conventions.uses_conventional_commits(turn.history, turn.fork_point):
        subject = conventions.conventional(subject)
    failed_first = "Its new tests fail without it." if found.test_first == "failed" else ""
    turn.commit(tree, compose(subject, why, failed_first, node=found.node), author)
    baseline.move(turn, turn.head, found.result)
    turn.state.delegation.end_tries(succeeded=True)


def land_or_stop(
    turn: Turn, found: Review, why: str, *, with_goal: bool = False, author: Author | None = None
) -> None:
    """Land a leaf as the level says: level 2 then waits, and level 3 stops at weakened tests."""
    state = turn.state
    if state.level == 3 and found.weakened:
        saved = candidate(turn, found.code, found.node)
        turn.save(saved)
        pause(turn)
        turn.say("tests_weakened", kind="problem", review=found, saved=saved)
        return
    land(turn, found, why, with_goal=with_goal, author=author)
    facts = {"review": found, "commit": turn.head, "graph": turn.graph}
    if state.level == 2 and GOAL in turn.graph.done:
        turn.say("leaf_landed", kind="finished", **facts)
    elif state.level == 2:
        state.delegation.leaf = Leaf(node=found.node, commit=turn.head)
        turn.ask("leaf", "leaf_landed", **facts)


def pause(turn: Turn) -> None:
    """Do nothing unasked until the branch changes."""
    delegation = turn.state.delegation
    delegation.paused_at = turn.history.commit(turn.head).tree
    delegation.end_tries()


def take_back(turn: Turn, by: str, why: str) -> None:
    """Revert the leaf that waits at the level 2 pause."""
    judging.settle(turn)
    state, leaf = turn.state, turn.state.delegation.leaf
    if leaf is None or turn.history.resolve(leaf.commit) is None:
        raise Refusal("nothing_to_reject")
    code = reverts.undo(turn, [turn.history.commit(leaf.commit)])
    graph = reverts.unticked(turn.graph, [leaf.node])
    if len(turn.graph.done - graph.done) > 1:
        resting = sorted(turn.graph.done - graph.done - {leaf.node})
        raise Refusal("others_rest_on_it", node=leaf.node, resting=resting)
    message = compose(f"revert: attempt at {leaf.node}", f"Rejected by {by}.", why, node=leaf.node)
    turn.save(leaf.commit)
    turn.commit(turn.with_graph(turn.with_code(code), graph), message)
    if not (result := turn.build(turn.head)).green:
        raise Refusal("revert_is_red", result=result)
    baseline.move(turn, turn.head, result)
    state.question = state.delegation.leaf = None
    turn.say("leaf_reverted", node=leaf.node, saved=leaf.commit)
