"""Beginning and pausing: `start`, gate 1, `stop` and `resume`."""

import itertools
import re

from mikado import conventions
from mikado.commands import Command
from mikado.gates.branch import baseline, graph_commits, reverts
from mikado.gates.branch import commits as pushes
from mikado.gates.branch.rewrites import name_of
from mikado.gates.judge import briefings, retractions
from mikado.gates.transaction import Outage, Refusal, Turn, refusing_bad_edits
from mikado.goals import reads_as_technique
from mikado.graph import GOAL, SUFFIX, edit
from mikado.history import Commit
from mikado.model.jobs import Advice, Consultation
from mikado.model.snapshot import Order
from mikado.model.state import Attempt, Refactoring, Spent

MAX_COMMANDS = 40_000  # bytes: gate 1 shows them whole, in one comment


def slug(text: str) -> str:
    """A branch name or a goal, as part of a file name or a ref."""
    whole = re.sub(r"\W+", "-", text).strip("-")
    return whole.encode()[:80].decode(errors="ignore").rstrip("-") or "refactoring"


def as_written(goal: str) -> str:
    """The goal as the graph will have it, so that gate 1 shows just what is approved."""
    with refusing_bad_edits():
        return edit.new("draft", goal).nodes[GOAL].title


def start(turn: Turn, command: Command, order: Order) -> None:
    old, thread = turn.refactoring, turn.snapshot.thread
    if old and old.running and (old.phase == "goal" or turn.graph_at(turn.head)):
        raise Refusal("already_started", goal=old.goal)
    _ = turn.plan
    words = " ".join(command.text.lower().split()[:6])
    name = _free_name(turn, slug(f"{thread.number} {words}" if thread.is_issue else thread.branch))
    turn.refactoring = Refactoring(
        name=name,
        path=_path(turn, name),
        goal=as_written(command.text),
        opened_by=order.key,
        head=turn.head,
        owed=order.key,
    )


def _path(turn: Turn, name: str) -> str:
    return f"{turn.snapshot.config.graph_dir}/{name}{SUFFIX}"


def _free_name(turn: Turn, wanted: str) -> str:
    """The name itself, or a numbered one if a finished graph has it."""
    names = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
    while not turn.history.is_free(turn.head, path := _path(turn, name := next(names))):
        graph = turn.graph_at(turn.head, path)
        if graph is None:
            raise Refusal("path_taken", path=path)
        if GOAL not in graph.done:
            raise Refusal("graph_exists", path=path, name=name)
    return name


def open_gate_one(turn: Turn) -> None:
    state = turn.state
    if is_gate_one_current(turn):
        return
    state.baseline = state.question = None
    baseline.establish(turn)
    ask_about_goal(turn)


def is_gate_one_current(turn: Turn) -> bool:
    """Whether it showed this code, these commands, and the commits that approval would revert."""
    state, question = turn.state, turn.state.question
    if question is None or question.code != turn.code:
        return False
    if not baseline.holds(state.baseline, turn.plan):
        return False
    if not turn.history.is_ancestor(turn.baseline.commit, turn.head):
        return False
    return question.commits in (None, [commit.sha for commit in _first_attempt(turn)])


def _first_attempt(turn: Turn) -> list[Commit]:
    return pushes.unjudged(turn) if turn.code != turn.baseline.code else []


def ask_about_goal(turn: Turn) -> None:
    state, plan, first_attempt = turn.state, turn.plan, _first_attempt(turn)
    if len("".join((*plan.setup, *plan.build)).encode()) > MAX_COMMANDS:
        raise Outage("commands_too_long", limit=MAX_COMMANDS)
    technique = reads_as_technique(state.goal)
    consultation = Consultation("goal", briefings.briefing(turn))
    turn.ask(
        "goal",
        "gate_one",
        goal=state.goal,
        path=state.path,
        plan=plan,
        technique=technique,
        advice=briefings.consult(turn, consultation) if technique else Advice(),
        baseline=turn.baseline.commit,
        first_attempt=first_attempt,
        commitlint=conventions.commitlint(turn.history, turn.head),
    )
    assert state.question
    state.question.commits = [commit.sha for commit in first_attempt]


def approve_goal(turn: Turn, order: Order) -> None:
    state = turn.state
    if not turn.history.is_free(turn.head, state.path):
        raise Refusal("path_taken", path=state.path)
    if not is_gate_one_current(turn):
        raise Refusal("other_commits", verb="approve")
    approved = f"Approved by {order.author}."
    if commits := [commit.sha for commit in _first_attempt(turn)]:
        attempt = Attempt(head=turn.head, code=turn.code, commits=commits, node=GOAL, basis="first")
        why = f"The first attempt is red; its errors will become nodes. {approved}"
        attempt.before, state.attempt = reverts.revert(turn, attempt, why), attempt
    orphan = conventions.is_sphinx_source(turn.history, turn.head, state.path)
    graph_commits.commit_graph(
        turn,
        edit.new(state.name, state.goal, orphan=orphan),
        f"initial graph for {state.name} (root only)",
        f"Goal: {state.goal}",
        approved,
        node=GOAL,
    )
    state.phase, state.question = "exploring", None
    if not turn.snapshot.thread.is_issue:
        saved = state.attempt.head if state.attempt else None
        turn.say("goal_approved", path=state.path, saved=saved)


def unfinish(turn: Turn) -> None:
    """The graph says whether the goal is reached, and a push or a command may have opened it."""
    state = turn.refactoring
    graph = turn.graph_at(turn.head) if state and state.phase == "finished" else None
    if state and graph and (GOAL not in graph.done or _is_leaf_reverted(turn)):
        state.phase, state.level = "executing", state.level or 1


def _is_leaf_reverted(turn: Turn) -> bool:
    old = turn.state.baseline
    if old is None or not turn.history.is_ancestor(old.commit, turn.head):
        return False
    return any(retractions.undone_by(turn, commit) for commit in pushes.pending(turn, old.commit))


def stop(turn: Turn, command: Command, order: Order) -> None:
    state = turn.state
    state.stopped, state.owed, turn.asking = True, None, None
    turn.say("stopped_now")


def renew(turn: Turn) -> None:
    """A person wants the bot to go on: end any pause, and renew the agent's budget."""
    delegation = turn.state.delegation
    delegation.paused_at, delegation.spent, delegation.tries = None, Spent(), 0
    turn.state.told = None


def resume(turn: Turn, command: Command, order: Order) -> None:
    state = turn.refactoring
    wanted = command.text.strip("`").removesuffix(SUFFIX)
    if state and state.phase != "finished" and wanted in ("", state.name):
        state.stopped = False
        renew(turn)
        turn.say("resumed")
    elif state and state.running:
        raise Refusal("already_started", goal=state.goal)
    else:
        _adopt(turn, _graph_to_adopt(turn, wanted), order)


def _graph_to_adopt(turn: Turn, wanted: str) -> str:
    paths = turn.history.graph_paths(turn.head)
    if wanted:
        paths = [path for path in paths if wanted in (name_of(path), path.removesuffix(SUFFIX))]
    unfinished = [
        path
        for path in paths
        if path.isprintable() and (graph := turn.graph_at(turn.head, path))
        if GOAL not in graph.done
    ]
    own = _path(turn, slug(turn.snapshot.thread.branch))
    if own in unfinished:
        return own
    if len(unfinished) != 1:
        names = [name_of(path) for path in unfinished]
        raise Refusal("which_graph", wanted=wanted, names=names, finished=bool(paths))
    return unfinished[0]


def _adopt(turn: Turn, path: str, order: Order) -> None:
    if turn.snapshot.thread.is_issue:
        raise Refusal("needs_pull_request")
    _ = turn.plan
    state = turn.refactoring = Refactoring(
        name=name_of(path), path=path, goal="", opened_by=order.key, head=turn.head
    )
    graph = turn.graph
    state.goal = graph.nodes[GOAL].title
    state.phase, state.level = ("executing", 1) if graph.done else ("exploring", None)
    graph_commits.remember(turn)
    judged = [commit.sha for commit in turn.own_commits() if commit.by_bot]
    state.adopted_at = judged[-1] if judged else turn.fork_point
    named = (pushes.naming(turn, c, graph) for c in pushes.pending(turn, state.adopted_at))
    waiting = [node for node in dict.fromkeys(named) if node and node not in graph.done]
    turn.say("adopted", path=path, graph=graph, named=waiting)
