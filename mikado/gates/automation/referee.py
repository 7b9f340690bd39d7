"""The referee for the bot's own leaves, whether replayed or written by its agent."""

from dataclasses import replace

from mikado import conventions
from mikado.commit_messages import compose
from mikado.diagnostics.paths import is_test_path
from mikado.gates.branch import baseline, graph_commits, reverts
from mikado.gates.judge import proof, pushes
from mikado.gates.transaction import Refused, Transaction, refusing_bad_edits
from mikado.graph import edit
from mikado.graph.model import GOAL, SUFFIX
from mikado.history import History, Sha
from mikado.model.jobs import Delivery
from mikado.model.messages import refusals
from mikado.model.messages.automation import LeafLanded, LeafReverted, Review, TestsWeakened
from mikado.model.messages.refusals import Refusal
from mikado.model.pending import AwaitingLeaf, Idle
from mikado.model.state import Leaf, Spent
from mikado.model.verdict import BuildResult, Failed, Verdict, verdict_of
from mikado.weakened_tests import adds_tests, weakened

MAX_DIFF = 20_000_000  # bytes


def confine(history: History, base: Sha, tree: Sha) -> tuple[Sha, list[str]]:
    """An agent's tree without its changes to graphs or `.github/`, and the paths left out."""
    forbidden = [
        path
        for path in history.changed(base, tree)
        if path.lower().endswith(SUFFIX) or path.lower().partition("/")[0] == ".github"
    ]
    return history.graft(tree, base, forbidden), forbidden


def candidate(tx: Transaction, code: Sha, node: str) -> Sha:
    """A commit of that code on top of the branch, to be built before it may land."""
    message = compose(f"attempt at {node}", "Made by the bot; not on any branch.", node=node)
    return tx.history.new_commit(tx.with_code(code), [tx.head], message)


def verdict(tx: Transaction, candidate: Sha) -> Verdict:
    """CI may have passed the same code as an attempt, but has to pass it as it would merge now."""
    found = tx.verdict(candidate)
    is_stale = tx.refactoring.ci and not isinstance(found, Failed)
    return verdict_of(BuildResult("unseen")) if is_stale else found


def review(
    tx: Transaction, node: str, code: Sha, result: BuildResult, agents: Delivery | None = None
) -> Review:
    history = tx.history
    files, diff = history.changed(tx.code, code), history.whole_diff(tx.code, code, MAX_DIFF)
    too_large = f"is over {MAX_DIFF // 10**6} MB as a diff, too large to check for weakened tests"
    faults = [too_large] if diff is None else list(weakened(diff))
    if lost := baseline.tests_lost(tx, result):
        faults.append(f"{lost[1]} tests ran, where {lost[0]} ran before")
    found = Review(node, code, result, files, faults, "untested")
    if agents:
        found = replace(found, summary=agents.summary, ignored=agents.ignored)
    tests = [path for path in files if is_test_path(path)]
    if not agents or not adds_tests(diff or ""):
        return found
    if not tests:
        return replace(found, test_first="inline")
    if len(tests) == len(files):
        return replace(found, test_first="only tests")
    alone = tx.verdict(candidate(tx, history.graft(tx.code, code, tests), node))
    return replace(found, test_first=alone.name)


def _message(tx: Transaction, found: Review, asked_by: str | None = None) -> str:
    subject = tx.graph().nodes[found.node].title
    if conventions.uses_conventional_commits(tx.history, tx.fork_point()):
        subject = conventions.conventional(subject)
    if saved := found.replayed:
        why = f"Replays the saved attempt {saved[:7]}, now that its prerequisites are done."
    elif found.derived:
        why = f"Derived by the bot from the saved attempt {found.derived[:7]}, with no model."
    else:
        built = "; the bot's own build is green" if found.result.green else ""
        why = f"Written by the bot's agent at level {tx.refactoring.level}{built}."
    why += f" Asked for by {asked_by}." if asked_by else ""
    failed_first = "Its new tests fail without it." if found.test_first == "failed" else ""
    return compose(subject, why, failed_first, node=found.node)


def note_success(tx: Transaction) -> None:
    tx.delegation = replace(tx.delegation, tries=0, feedback="", directions=())


def land(tx: Transaction, found: Review, *, with_goal: bool = False, by: str | None = None) -> None:
    """Commit a green leaf with its tick. A goal that is not proved stays open."""
    unproved = found.node == GOAL and proof.objection(tx, candidate(tx, found.code, GOAL))
    ticks = [] if unproved else [found.node, GOAL] if with_goal else [found.node]
    with refusing_bad_edits():
        graph = edit.tick(tx.graph(), *ticks)
    tree = tx.with_graph(tx.with_code(found.code), graph_commits.rediscovered(tx, graph))
    tx.commit(tree, _message(tx, found, by), found.author)
    baseline.move(tx, tx.head, found.result)
    tx.landed = found
    note_success(tx)
    if unproved:
        pause(tx)
        tx.say(unproved)


def land_or_stop(tx: Transaction, found: Review, *, with_goal: bool = False) -> None:
    """Land a leaf as the level says: level 2 then waits, and level 3 stops at weakened tests."""
    level = tx.refactoring.level
    if found.result.outcome == "unseen":
        # It has no tick yet. `mikado.tracker` puts it on a branch, where it is judged as any push.
        tree, message = tx.with_code(found.code), _message(tx, found)
        tx.unbuilt = found, tx.history.new_commit(tree, [tx.head], message, found.author)
        note_success(tx)
        return
    if level == 3 and found.weakened:
        tx.save(saved := candidate(tx, found.code, found.node))
        pause(tx)
        tx.say(TestsWeakened(found, saved))
        return
    land(tx, found, with_goal=with_goal)
    landed = LeafLanded(found, tx.head, tx.graph())
    if level == 2 and GOAL in landed.graph.done:
        tx.say(landed, "finished")
    elif level == 2 and found.node in landed.graph.done:
        tx.delegation = replace(tx.delegation, leaf=Leaf(found.node, tx.head))
        tx.move_to(AwaitingLeaf(tx.new_question()), landed)


def pause(tx: Transaction) -> None:
    """Do nothing unasked until the branch changes."""
    tree = tx.history.commit(tx.head).tree
    tx.delegation = replace(tx.delegation, paused_at=tree, tries=0, feedback="")


def renew(tx: Transaction) -> None:
    """A person wants the bot to go on: end any pause, and renew the agent's budget."""
    tx.delegation = replace(tx.delegation, paused_at=None, spent=Spent(), tries=0)
    tx.branch = replace(tx.branch, told=None)


def end_review(tx: Transaction) -> None:
    """The leaf that the bot landed at level 2 no longer waits for anyone."""
    tx.delegation = replace(tx.delegation, leaf=None)
    if isinstance(tx.pending, AwaitingLeaf):
        tx.move_to(Idle())


def take_back(tx: Transaction, by: str, why: str) -> None:
    """Revert the leaf that waits at the level 2 pause."""
    pushes.settle(tx)
    leaf = tx.delegation.leaf
    if leaf is None or tx.history.resolve(leaf.commit) is None:
        raise Refused(Refusal.NOTHING_TO_REJECT)
    with reverts.refusing_conflicts(refusals.RevertConflicts):
        code = reverts.without(tx, tx.head, [tx.history.commit(leaf.commit)])
    graph = reverts.unticked(tx.graph(), [leaf.node])
    if resting := sorted(tx.graph().done - graph.done - {leaf.node}):
        raise Refused(refusals.OthersRestOnIt(leaf.node, resting))
    message = compose(f"revert: attempt at {leaf.node}", f"Rejected by {by}.", why, node=leaf.node)
    tx.save(leaf.commit)
    tx.commit(tx.with_graph(tx.with_code(code), graph), message)
    result = reverts.require_green(tx)
    baseline.move(tx, tx.head, result, sure=result.outcome != "unseen")
    end_review(tx)
    tx.say(LeafReverted(leaf.node, leaf.commit))
