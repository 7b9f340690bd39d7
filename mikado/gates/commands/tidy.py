"""`tidy`: the same work as graph commits plus one green commit per node."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

from mikado import conventions
from mikado.commands import Command
from mikado.commit_messages import (
    is_graph_commit,
    is_tick_commit,
    reverted_ids,
    without_prefix,
    without_trailers,
)
from mikado.gates.branch import baseline, graph_commits
from mikado.gates.branch import commits as pushes
from mikado.gates.judge import pushes as judging
from mikado.gates.transaction import Refusal, Turn
from mikado.graph import GOAL, Graph, edit
from mikado.history import Commit, Conflict, Sha
from mikado.model.snapshot import Order


@dataclass
class _Unit:
    """One commit of the tidy branch."""

    last: Commit  # it takes this commit's place, and its graph
    work: list[Commit] = field(default_factory=list)  # whose changes to the code it holds
    ticks: list[str] = field(default_factory=list)


def tidy(turn: Turn, command: Command, order: Order) -> None:
    judging.settle(turn)
    if turn.state.attempt and turn.state.phase == "finished":  # a fix from the review is red
        subject = turn.history.commit(turn.head).subject
        raise Refusal("tidy_is_red", subject=subject, result=turn.build(turn.head))
    if turn.state.attempt:
        raise Refusal("attempt_pending", verb=command.verb)
    history, old, graph = turn.history, turn.head, turn.graph
    commits = _of_this_refactoring(turn)
    if merges := [commit for commit in commits if commit.is_merge]:
        raise Refusal("tidy_across_merges", merges=merges)
    if not commits or not commits[0].parents:
        raise Refusal("tidy_already")
    units = _fold(turn, graph, commits, _reverted(turn, commits))
    is_conventional = conventions.uses_conventional_commits(history, turn.fork_point)
    messages = [_message(unit, is_conventional) for unit in units]
    if messages == [commit.message for commit in commits]:
        raise Refusal("tidy_already")
    start = turn.head = commits[0].parents[0]
    _rewrite(turn, units, messages, old)
    if turn.code != history.code(old) or turn.graph.done != graph.done:
        raise Refusal("tidy_changes_code")
    rewritten = turn.commits_since(start)
    for commit in rewritten:
        if history.code(commit.sha) == turn.baseline.code or not turn.is_work(commit):
            continue
        if not (result := turn.build(commit.sha)).green:
            raise Refusal("tidy_is_red", subject=commit.subject, result=result)
    turn.save(old)
    baseline.move(turn, turn.head)
    graph_commits.remember(turn)
    turn.say("tidied", saved=old, before=len(commits), commits=rewritten)


def _of_this_refactoring(turn: Turn) -> Sequence[Commit]:
    """The branch's commits, but for an earlier refactoring's, which stay as they are."""
    history, commits, start = turn.history, turn.own_commits(), 0
    for place, commit in enumerate(commits, start=1):
        others = set(history.graph_paths(commit.sha)) - {turn.path_at(commit.sha)}
        if others and commit.parents and others & {*history.changed(commit.parents[0], commit.sha)}:
            if turn.graph_at(commit.sha) is None:
                start = place
            elif is_graph_commit(commit):
                raise Refusal("tidy_across_graphs", commit=commit)
    return commits[start:]


def _reverted(turn: Turn, commits: Sequence[Commit]) -> set[Sha]:
    """The attempts and their reverts: runs of commits that end at the code they began with."""
    codes = [turn.history.code(sha) for sha in (commits[0].parents[0], *(c.sha for c in commits))]
    dropped: set[Sha] = set()
    # Newest first, so that a revert which was itself reverted undoes nothing.
    for end, commit in reversed(list(enumerate(commits, start=1))):
        reverted = [c for c in commits[:end] if c.sha.startswith(reverted_ids(commit))]
        is_revert = commit.subject.lower().startswith(("revert", "reapply"))
        is_leaf = turn.ticks(commit) or commit.stamp in turn.state.credits
        if not is_revert or is_leaf or commit.sha in dropped:
            continue
        if reverted and commit.by_bot:  # it left other people's commits in place
            dropped |= {commit.sha, *(other.sha for other in reverted)}
        elif codes[end] in codes[:end]:
            start = max(place for place in range(end) if codes[place] == codes[end])
            run = commits[start:end]
            dropped |= {c.sha for c in run if c is commit or turn.is_work(c)}
    return dropped


def _fold(turn: Turn, graph: Graph, commits: Sequence[Commit], dropped: set[Sha]) -> list[_Unit]:
    kept = [commit for commit in commits if commit.sha not in dropped]
    # A node lands where it was last ticked, with whatever that commit ticked along with it.
    last_tick = {node: commit for commit in kept for node in turn.ticks(commit)}
    units = {commit.sha: _Unit(commit) for commit in kept}
    for node in graph.order():
        if node in graph.done and node in last_tick:
            units[last_tick[node].sha].ticks.append(node)
    for commit in filter(turn.is_work, kept):
        owner = turn.state.credits.get(commit.stamp) or pushes.naming(turn, commit, graph)
        if units[commit.sha].ticks or owner not in graph.done or owner not in last_tick:
            units[commit.sha].work.append(commit)
        else:
            units[last_tick[owner].sha].work.append(commit)
    folded: list[_Unit] = []
    for unit in units.values():
        if unit.ticks == [GOAL] and not unit.work and folded and folded[-1].ticks:
            # The goal needed no change of its own, so its last leaf ticks it.
            folded[-1] = _Unit(unit.last, folded[-1].work, [*folded[-1].ticks, GOAL])
        elif unit.work or unit.ticks or not (is_tick_commit(unit.last) or turn.is_work(unit.last)):
            folded.append(unit)
    return folded


def _rewrite(turn: Turn, units: Sequence[_Unit], messages: Sequence[str], old: Sha) -> None:
    history = turn.history
    first = turn.graph_at(turn.head)
    done = set(first.done if first else ())
    for unit, message in zip(units, messages, strict=True):
        code = turn.code
        try:
            for commit in unit.work:
                code = history.merge(
                    history.code(commit.parents[0]), code, history.code(commit.sha)
                )
        except Conflict as conflict:
            raise Refusal("tidy_conflicts", files=conflict.files) from conflict
        source = old if unit is units[-1] else unit.last.sha
        tree = history.graft(code, source, history.graph_paths(source))
        done |= set(unit.ticks)
        if graph := turn.graph_at(source):
            # Ticks that were taken back, or that land later now, are left out.
            graph = edit.mark(graph, graph.done - done, done=False)
            tree = turn.with_graph(tree, graph_commits.rediscovered(turn, graph))
        was_empty = unit.last.tree == history.commit(unit.last.parents[0]).tree
        if tree == history.commit(turn.head).tree and not (was_empty or is_graph_commit(unit.last)):
            continue  # all that it did was undone
        author = (unit.work[0] if unit.work else unit.last).author
        last = unit.last
        if (last.parents, last.tree, last.message) == ((turn.head,), tree, message):
            turn.head = last.sha  # as it was, with its id and its signature
        else:
            turn.commit(tree, message, author)


def _message(unit: _Unit, is_conventional: bool) -> str:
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
