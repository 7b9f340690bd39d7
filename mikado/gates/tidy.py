"""`tidy`: the same work as graph commits plus one green commit per node."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mikado.commands import Command
from mikado.commit_messages import (
    compose,
    inert,
    is_graph_commit,
    is_tick_commit,
    named_node,
    without_trailers,
)
from mikado.gates import baseline, graph_commits, judging
from mikado.gates.snapshot import Order
from mikado.gates.turn import Refusal, Turn
from mikado.graph import GOAL, Graph, edit
from mikado.history import Commit, Conflict, Sha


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
    commits = turn.own_commits()
    if merges := [commit for commit in commits if commit.is_merge]:
        raise Refusal("tidy_across_merges", merges=merges)
    if not commits or not commits[0].parents:
        raise Refusal("tidy_already")
    units = _fold(turn, graph, commits, _reverted(turn, commits))
    if [unit.last for unit in units] == list(commits) and not any(map(_needs_subject, units)):
        raise Refusal("tidy_already")
    turn.head = commits[0].parents[0]
    _rewrite(turn, graph, units, old)
    if turn.code != history.code(old) or turn.graph.done != graph.done:
        raise Refusal("tidy_changes_code")
    rewritten = turn.own_commits()
    for commit in rewritten:
        if history.code(commit.sha) == turn.baseline.code or not turn.is_work(commit):
            continue
        if not (result := turn.build(commit.sha)).green:
            raise Refusal("tidy_is_red", subject=commit.subject, result=result)
    turn.save(old)
    baseline.move(turn, turn.head)
    graph_commits.remember(turn)
    turn.say("tidied", saved=old, before=len(commits), commits=rewritten)


def _needs_subject(unit: _Unit) -> bool:
    return bool(unit.ticks) and not unit.last.subject.startswith("feat: ")


def _reverted(turn: Turn, commits: Sequence[Commit]) -> set[Sha]:
    """The attempts and their reverts: runs of commits that end at the code they began with."""
    codes = [turn.history.code(sha) for sha in (commits[0].parents[0], *(c.sha for c in commits))]
    dropped: set[Sha] = set()
    # Newest first, so that a revert which was itself reverted undoes nothing.
    for end, commit in reversed(list(enumerate(commits, start=1))):
        is_revert = commit.subject.lower().startswith(("revert", "reapply"))
        if not is_revert or commit.sha in dropped or codes[end] not in codes[:end]:
            continue
        if not (turn.ticks(commit) or commit.stamp in turn.state.credits):  # or it is a leaf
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
        owner = named_node(commit, graph) or turn.state.credits.get(commit.stamp)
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


def _rewrite(turn: Turn, final: Graph, units: Sequence[_Unit], old: Sha) -> None:
    history = turn.history
    first = turn.graph_at(turn.head)
    done = set(first.done if first else ())
    for unit in units:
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
        message, last = _message(final, unit), unit.last
        if (last.parents, last.tree, last.message) == ((turn.head,), tree, message):
            turn.head = last.sha  # as it was, with its id and its signature
        else:
            turn.commit(tree, message, author)


def _message(graph: Graph, unit: _Unit) -> str:
    if not unit.ticks:
        return unit.last.message
    node = graph.nodes[unit.ticks[0]]
    subject = f"feat: {node.title}"
    if len(unit.work) == 1 and unit.work[0].subject in (subject, inert(subject)):
        return unit.work[0].message
    # People's own messages are kept as they wrote them. Git reads trailers only at the very end.
    bodies = "".join(f"{without_trailers(commit)[0]}\n\n" for commit in unit.work)
    trailers = [line for commit in (*unit.work, unit.last) for line in without_trailers(commit)[1]]
    authors = dict.fromkeys((commit.author.name, commit.author.email) for commit in unit.work)
    trailers += [f"Co-authored-by: {name} <{email}>" for name, email in list(authors)[1:]]
    ending = "".join(f"{line}\n" for line in dict.fromkeys(trailers))
    return f"{compose(subject)}\n{bodies}{ending}Mikado-Node: {node.id}\n"
