"""`tidy`: the same work as graph commits plus one green commit per node."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

from mikado import conventions
from mikado.commit_messages import (
    is_graph_commit,
    is_tick_commit,
    reverted_ids,
    without_prefix,
    without_trailers,
)
from mikado.gates.branch import baseline, graph_commits, reverts
from mikado.gates.branch.commits import naming
from mikado.gates.judge import pushes
from mikado.gates.transaction import Refused, Transaction, Waiting
from mikado.graph import edit
from mikado.graph.model import GOAL, Graph
from mikado.history import Commit, Sha
from mikado.model.commands import Tidy
from mikado.model.jobs import Checks, Job
from mikado.model.messages import refusals
from mikado.model.messages.refusals import Refusal
from mikado.model.messages.replies import Tidied
from mikado.model.snapshot import Request
from mikado.model.verdict import Failed


@dataclass
class Unit:
    """One commit of the tidy branch."""

    last: Commit  # it takes this commit's place, and its graph
    work: list[Commit] = field(default_factory=list)  # whose changes to the code it holds
    ticks: list[str] = field(default_factory=list)


def tidy(tx: Transaction, command: Tidy, request: Request) -> None:
    pushes.settle(tx)
    if tx.pending.attempt and tx.refactoring.phase == "finished":  # a fix from the review is red
        subject = tx.history.commit(tx.head).subject
        raise Refused(refusals.TidyIsRed(subject=subject, result=tx.conclusive(tx.head).result))
    if tx.pending.attempt:
        raise Refused(refusals.AttemptPending("tidy"))
    history, old, graph = tx.history, tx.head, tx.graph()
    commits = _of_this_refactoring(tx)
    if merges := [commit for commit in commits if commit.is_merge]:
        raise Refused(refusals.TidyAcrossMerges(merges=merges))
    if not commits or not commits[0].parents:
        raise Refused(Refusal.TIDY_ALREADY)
    units = fold(tx, graph, commits, attempts_in(tx, commits))
    is_conventional = conventions.uses_conventional_commits(history, tx.fork_point())
    messages = [message_of(unit, is_conventional) for unit in units]
    if messages == [commit.message for commit in commits]:
        raise Refused(Refusal.TIDY_ALREADY)
    start = tx.head = commits[0].parents[0]
    _rewrite(tx, units, messages, old)
    if tx.code != history.code(old) or tx.graph().done != graph.done:
        raise Refused(Refusal.TIDY_CHANGES_CODE)
    rewritten = tx.own_commits(start)
    _require_green(tx, rewritten, commits)
    tx.save(old)
    baseline.move(tx, tx.head)
    graph_commits.remember(tx)
    tx.say(Tidied(old, len(commits), rewritten))


def _require_green(tx: Transaction, commits: Sequence[Commit], pushed: Sequence[Commit]) -> None:
    """Builds are asked for at once, and of pushed commits where one has the same code."""
    builds: list[Job | Checks] = []
    with_code = {tx.history.code(commit.sha): commit.sha for commit in pushed}
    for commit in filter(tx.is_work, commits):
        if (code := tx.history.code(commit.sha)) == tx.baseline().code:
            continue
        built = commit.sha if tx.refactoring.ci else with_code.get(code, commit.sha)
        try:
            if tx.verdict(built).result.outcome == "unseen":
                raise Refused(refusals.TidyUnseen(commit.subject))
            verdict = tx.conclusive(built)
        except Waiting as waiting:
            builds += waiting.jobs
        else:
            if isinstance(verdict, Failed):
                raise Refused(refusals.TidyIsRed(commit.subject, verdict.result))
    if builds:
        raise Waiting(*builds)


def _of_this_refactoring(tx: Transaction) -> Sequence[Commit]:
    """The branch's commits, but for an earlier refactoring's, which stay as they are."""
    history, commits, start = tx.history, tx.own_commits(), 0
    for place, commit in enumerate(commits, start=1):
        others = set(history.graph_paths(commit.sha)) - {tx.path_at(commit.sha)}
        if others and commit.parents and others & {*history.changed(commit.parents[0], commit.sha)}:
            if tx.graph_at(commit.sha) is None:
                start = place
            elif is_graph_commit(commit):
                raise Refused(refusals.TidyAcrossGraphs(commit=commit))
    return commits[start:]


def attempts_in(tx: Transaction, commits: Sequence[Commit]) -> set[Sha]:
    """The attempts and their reverts: runs of commits that end at the code they began with."""
    codes = [tx.history.code(sha) for sha in (commits[0].parents[0], *(c.sha for c in commits))]
    dropped: set[Sha] = set()
    # Newest first, so that a revert which was itself reverted undoes nothing.
    for end, commit in reversed(list(enumerate(commits, start=1))):
        reverted = [c for c in commits[:end] if c.sha.startswith(reverted_ids(commit))]
        is_revert = commit.subject.lower().startswith(("revert", "reapply"))
        is_leaf = tx.ticks(commit) or commit.stamp in tx.branch.credits
        if not is_revert or is_leaf or commit.sha in dropped:
            continue
        if reverted and commit.by_bot:  # it left other people's commits in place
            dropped |= {commit.sha, *(other.sha for other in reverted)}
        elif codes[end] in codes[:end]:
            start = max(place for place in range(end) if codes[place] == codes[end])
            run = commits[start:end]
            dropped |= {c.sha for c in run if c is commit or tx.is_work(c)}
    return dropped


def fold(tx: Transaction, graph: Graph, commits: Sequence[Commit], dropped: set[Sha]) -> list[Unit]:
    kept = [commit for commit in commits if commit.sha not in dropped]
    # A node lands where it was last ticked, with whatever that commit ticked along with it.
    last_tick = {node: commit for commit in kept for node in tx.ticks(commit)}
    units = {commit.sha: Unit(commit) for commit in kept}
    for node in graph.order():
        if node in graph.done and node in last_tick:
            units[last_tick[node].sha].ticks.append(node)
    for commit in filter(tx.is_work, kept):
        owner = tx.branch.credits.get(commit.stamp) or naming(tx, commit, graph)
        if units[commit.sha].ticks or owner not in graph.done or owner not in last_tick:
            units[commit.sha].work.append(commit)
        else:
            units[last_tick[owner].sha].work.append(commit)
    folded: list[Unit] = []
    for unit in units.values():
        if unit.ticks == [GOAL] and not unit.work and folded and folded[-1].ticks:
            # The goal needed no change of its own, so its last leaf ticks it.
            folded[-1] = Unit(unit.last, folded[-1].work, [*folded[-1].ticks, GOAL])
        elif unit.work or unit.ticks or not (is_tick_commit(unit.last) or tx.is_work(unit.last)):
            folded.append(unit)
    return folded


def _rewrite(tx: Transaction, units: Sequence[Unit], messages: Sequence[str], old: Sha) -> None:
    history = tx.history
    first = tx.graph_at(tx.head)
    done = set(first.done if first else ())
    for unit, message in zip(units, messages, strict=True):
        with reverts.refusing_conflicts(refusals.TidyConflicts):
            code = reverts.with_work(tx, unit.work)
        source = old if unit is units[-1] else unit.last.sha
        tree = history.graft(code, source, history.graph_paths(source))
        done |= set(unit.ticks)
        if graph := tx.graph_at(source):
            # Ticks that were taken back, or that land later now, are left out.
            graph = edit.mark(graph, graph.done - done, done=False)
            tree = tx.with_graph(tree, graph_commits.rediscovered(tx, graph))
        was_empty = unit.last.tree == history.commit(unit.last.parents[0]).tree
        if tree == history.commit(tx.head).tree and not (was_empty or is_graph_commit(unit.last)):
            continue  # all that it did was undone
        author = (unit.work[0] if unit.work else unit.last).author
        last = unit.last
        if (last.parents, last.tree, last.message) == ((tx.head,), tree, message):
            tx.head = last.sha  # as it was, with its id and its signature
        else:
            tx.commit(tree, message, author)


def message_of(unit: Unit, is_conventional: bool) -> str:
    """People's messages as they wrote them, under the first one's subject."""
    if not unit.ticks or not unit.work:
        return unit.last.message
    own_tick = [] if unit.last.by_bot or unit.last in unit.work else [unit.last]
    commits = [*unit.work, *own_tick]
    node, subject = unit.ticks[0], commits[0].subject
    if is_conventional:
        subject = conventions.conventional(without_prefix(subject, node))
    if len(commits) == 1 and subject == commits[0].subject:
        return commits[0].message
    return _joined(commits, node).replace(commits[0].subject, subject, 1)


def _joined(commits: Sequence[Commit], node: str) -> str:
    """Git reads trailers only at the very end."""
    texts, trailers = zip(*map(without_trailers, commits), strict=True)
    authors = dict.fromkeys(f"{commit.author.name} <{commit.author.email}>" for commit in commits)
    lines = [*chain(*trailers), *(f"Co-authored-by: {author}" for author in list(authors)[1:])]
    return "\n\n".join([*texts, "\n".join(dict.fromkeys([*lines, f"Mikado-Node: {node}"]))]) + "\n"
