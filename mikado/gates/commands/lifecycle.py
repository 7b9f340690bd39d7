"""Beginning and pausing: `start`, `stop` and `resume`. Also `forget`, `status` and `help`."""

import itertools
import re
from dataclasses import replace

from mikado.gates.automation import referee
from mikado.gates.branch import commits, configuration, graph_commits, sources
from mikado.gates.branch.rewrites import graphs_among, name_of
from mikado.gates.transaction import Refused, Transaction, refusing_bad_edits
from mikado.graph import edit
from mikado.graph.model import GOAL, SUFFIX
from mikado.model.commands import Command, Forget, Help, Resume, Start, Status, Stop
from mikado.model.messages import refusals
from mikado.model.messages.refusals import Refusal
from mikado.model.messages.replies import Adopted, Answer
from mikado.model.pending import Idle, OffBranch
from mikado.model.snapshot import Request
from mikado.model.state import BranchState, Refactoring


def slug(text: str) -> str:
    """A branch name or a goal, as part of a file name or a ref."""
    whole = re.sub(r"\W+", "-", text).strip("-")
    return whole.encode()[:80].decode(errors="ignore").rstrip("-") or "refactoring"


def as_written(goal: str) -> str:
    """The goal as the graph will have it, so that gate 1 shows just what is approved."""
    with refusing_bad_edits():
        return edit.new("draft", goal).nodes[GOAL].title


def status(tx: Transaction, command: Status, request: Request) -> None:
    tx.say(Answer.STATUS)


def help(tx: Transaction, command: Help, request: Request) -> None:
    tx.say(Answer.HELP)


def not_here(tx: Transaction, command: Command, request: Request) -> None:
    """Where the command has a meaning, `mikado.tracker` runs it."""
    raise Refused(Refusal.NOT_HERE)


def start(tx: Transaction, command: Start, request: Request) -> None:
    old, thread = tx.refactoring, tx.snapshot.thread
    if old.running and (old.phase == "goal" or tx.graph_at(tx.head)):
        raise Refused(refusals.AlreadyStarted(old.goal))
    if not configuration.may_hold_commands(tx):
        sources.require(tx)
    words = " ".join(command.goal.lower().split()[:6])
    name = _free_name(tx, slug(f"{thread.number} {words}" if thread.is_issue else thread.branch))
    goal = as_written(command.goal)
    tx.refactoring = Refactoring(name, _path(tx, name), goal, request.key, "goal")
    tx.branch = BranchState(tx.head, owed=request.key)
    tx.move_to(Idle())


def _path(tx: Transaction, name: str) -> str:
    return f"{tx.snapshot.config.graph_dir}/{name}{SUFFIX}"


def _free_name(tx: Transaction, wanted: str) -> str:
    """The name itself, or a numbered one if a finished graph has it."""
    names = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
    while not tx.history.is_free(tx.head, path := _path(tx, name := next(names))):
        graph = tx.graph_at(tx.head, path)
        if graph is None:
            raise Refused(refusals.PathTaken(path=path))
        if GOAL not in graph.done:
            raise Refused(refusals.GraphExists(path))
    return name


def stop(tx: Transaction, command: Stop, request: Request) -> None:
    tx.refactoring, tx.branch = replace(tx.refactoring, stopped=True), replace(tx.branch, owed=None)
    tx.asking = None
    tx.say(Answer.STOPPED_NOW)


def forget(tx: Transaction, command: Forget, request: Request) -> None:
    tx.forgets = True
    if tx.refactoring.saved:
        tx.refactoring = replace(tx.refactoring, saved={})
    if isinstance(attempt := tx.pending.attempt, OffBranch):  # it is nowhere else
        tx.move_to(Idle())
        if attempt.basis != "first":
            referee.pause(tx)  # or the bot would make the same attempt again
    tx.say(Answer.FORGOTTEN)


def resume(tx: Transaction, command: Resume, request: Request) -> None:
    old, wanted = tx.refactoring, command.name.strip("`").removesuffix(SUFFIX)
    if old.phase not in ("none", "finished") and wanted in ("", old.name):
        tx.refactoring = replace(old, stopped=False)
        referee.renew(tx)
        tx.say(Answer.RESUMED)
    elif old.running:
        raise Refused(refusals.AlreadyStarted(old.goal))
    else:
        _adopt(tx, graph_to_adopt(tx, wanted), request)


def graph_to_adopt(tx: Transaction, wanted: str) -> str:
    paths = tx.history.graph_paths(tx.head)
    if wanted:
        paths = [path for path in paths if wanted in (name_of(path), path.removesuffix(SUFFIX))]
    graphs = graphs_among(tx, tx.head, paths)
    unfinished = [path for path, graph in graphs.items() if GOAL not in graph.done]
    own = _path(tx, slug(tx.snapshot.thread.branch))
    if own in unfinished:
        return own
    if len(unfinished) != 1:
        names = [name_of(path) for path in unfinished]
        raise Refused(refusals.WhichGraph(wanted=wanted, names=names, finished=bool(paths)))
    return unfinished[0]


def _adopt(tx: Transaction, path: str, request: Request) -> None:
    if tx.snapshot.thread.is_issue:
        raise Refused(Refusal.NEEDS_PULL_REQUEST)
    if not configuration.may_hold_commands(tx):
        sources.require(tx)
    tx.refactoring = Refactoring(name_of(path), path, "", request.key, "exploring")
    tx.branch, graph = BranchState(tx.head), tx.graph()
    tx.move_to(Idle())
    tx.refactoring = replace(tx.refactoring, goal=graph.nodes[GOAL].title)
    if graph.done:
        tx.refactoring = replace(tx.refactoring, phase="executing", level=1)
    graph_commits.remember(tx)
    judged = [commit.sha for commit in tx.own_commits() if commit.by_bot]
    tx.branch = replace(tx.branch, adopted_at=judged[-1] if judged else tx.fork_point())
    named = (commits.naming(tx, c, graph) for c in commits.pending(tx, tx.branch.adopted_at))
    tx.say(Adopted(path, graph, [n for n in dict.fromkeys(named) if n and n not in graph.done]))
