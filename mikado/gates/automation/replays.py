"""Applying a saved attempt once its prerequisites are done, and showing people how to."""

from dataclasses import dataclass, replace
from typing import Literal

from mikado.commands import Command
from mikado.gates.automation import referee as leaves
from mikado.gates.commands.references import any_node, open_node, require_true_leaf
from mikado.gates.judge import attempts, briefings, proposals
from mikado.gates.judge import pushes as judging
from mikado.gates.transaction import Refusal, Turn
from mikado.history import Author, Conflict, Sha
from mikado.model.jobs import Consultation
from mikado.model.snapshot import Order
from mikado.model.state import Attempt, SavedAttempt
from mikado.model.verdict import BuildResult


@dataclass(frozen=True)
class Setback:
    """Why a leaf cannot be replayed."""

    node: str
    reason: Literal["unsaved", "empty", "conflict", "same error", "not built"]
    saved: SavedAttempt | None = None
    details: tuple[str, ...] = ()  # the files in conflict, or the errors


def recurring_errors(turn: Turn, node: str, commit: Sha, result: BuildResult) -> tuple[str, ...]:
    """The build's errors, if each is one that the node's prerequisites were meant to clear."""
    graph, saved = turn.graph, turn.state.saved.get(node)
    cleared = [graph.nodes[known] for known in (node, *graph.prerequisites(node))]
    old = [(known.title, known.error or "") for known in cleared if known.error]
    old += [("", error) for error in (saved.errors if saved else ())]
    causes = proposals.diagnose(turn, turn.head, commit, result).causes
    if all(any(cause.matches(*recorded) for recorded in old) for cause in causes):
        return tuple(cause.error for cause in causes)
    return ()


def _author(turn: Turn, saved: SavedAttempt) -> Author | None:
    commits = turn.history.between(saved.last or saved.after, *turn.upstream)
    people = (c for c in reversed(commits) if not c.by_bot and turn.is_work(c))
    last = next(people, None)
    if last is None or turn.history.commit(saved.after).subject.startswith("attempt at "):
        return None
    return replace(last.author, date="")


def replay(turn: Turn, node: str, *, asked_by: str | None = None) -> Setback | None:
    """Land the node's saved attempt, or open gate 2 on its new errors, or say why neither."""
    history, saved = turn.history, briefings.saved_attempt(turn, node)
    if saved is None:
        return Setback(node, "unsaved")
    try:
        code = history.merge(history.code(saved.before), turn.code, history.code(saved.after))
    except Conflict as conflict:
        return Setback(node, "conflict", saved, conflict.files)
    if code == turn.code:
        return Setback(node, "empty", saved)
    commit = leaves.candidate(turn, code, node)
    result = turn.result(commit)
    if result.green:
        found = leaves.review(turn, node, code, result, by_agent=False)
        found, author = replace(found, replayed=saved.after), _author(turn, saved)
        why = f"Replays the saved attempt {saved.after[:7]}, now that its prerequisites are done."
        if asked_by:
            leaves.land(turn, found, f"{why} Asked for by {asked_by}.", author=author)
            turn.say("leaf_landed", review=found, commit=turn.head, graph=turn.graph)
        else:
            leaves.land_or_stop(turn, found, why, author=author)
        return None
    if result.inconclusive:
        return Setback(node, "not built", saved, (result.reason,))
    if errors := recurring_errors(turn, node, commit, result):
        return Setback(node, "same error", saved, errors)
    open_gate(turn, node, commit, "replay")
    return None


def open_gate(turn: Turn, node: str, commit: Sha, basis: Literal["agent", "replay"]) -> None:
    """Put the bot's own red attempt before gate 2. It is not on the branch."""
    code = turn.history.code(commit)
    attempt = Attempt(head=commit, code=code, before=turn.head, node=node, basis=basis)
    turn.state.attempt, turn.state.question = attempt, None
    turn.save(commit)
    attempts.present(turn, attempt)


def replay_command(turn: Turn, command: Command, order: Order) -> None:
    state = turn.state
    if state.phase != "executing":
        raise Refusal("choose_a_level")
    node = open_node(turn.graph, command.nodes[0])
    judging.settle(turn)
    if state.attempt:
        raise Refusal("attempt_pending", verb=command.verb)
    graph = turn.graph
    require_true_leaf(graph, open_node(graph, node))
    if setback := replay(turn, node, asked_by=order.author):
        raise Refusal("not_replayed", setback=setback, graph=graph)


def guide(turn: Turn, command: Command, order: Order) -> None:
    graph = turn.graph
    node = any_node(graph, command.nodes[0])
    briefing = briefings.briefing(turn, node)
    turn.say(
        "guide",
        node=graph.nodes[node],
        graph=graph,
        saved=briefings.saved_attempt(turn, node),
        diff=briefing.attempt,
        advice=briefings.consult(turn, Consultation("guide", briefing)),
    )
