"""What needs no command: judging pushes, opening the next gate, and the bot's own work."""

from dataclasses import replace

from mikado.gates.automation import agent, pushed_attempts, referee
from mikado.gates.branch import rewrites, sources
from mikado.gates.judge import attempts, goal, proof, pushes
from mikado.gates.transaction import Transaction
from mikado.graph.model import GOAL
from mikado.history import Sha
from mikado.model.messages.gates import Finished, GateThree
from mikado.model.messages.replies import Answer, StillGreen
from mikado.model.pending import AwaitingLevel, Idle


def catch_up(tx: Transaction, *, even_if_stopped: bool = False) -> None:
    """Follow what people have done to the branch, before anything is decided about it."""
    if tx.state and (even_if_stopped or not tx.refactoring.stopped):
        rewrites.follow(tx)
    goal.follow_graph(tx)


def advance(tx: Transaction) -> None:
    catch_up(tx)
    if not tx.refactoring.running:
        return
    more = True
    while more:
        with tx.all_or_nothing():
            more = _take_step(tx)
    tx.branch = replace(tx.branch, told=None)
    if tx.branch.owed and not tx.said and tx.asking is None:
        tx.say(StillGreen(_newest_code(tx)))


def _take_step(tx: Transaction) -> bool:
    if tx.refactoring.phase == "goal":
        goal.open_gate(tx)
        return False
    sources.await_own_push(tx)
    if pushes.judge(tx):
        return True
    if tx.pending.attempt:
        return pushed_attempts.put_aside_if_green(tx) or attempts.try_again(tx)
    if proof.follow(tx):
        referee.pause(tx)
    graph = tx.graph()
    if GOAL in graph.done:
        tx.move_to(Idle())
        if tx.refactoring.review_asked:
            tx.say(Answer.FINISHED_AGAIN)
        else:
            tx.say(Finished(graph), "finished")
        tx.refactoring = replace(tx.refactoring, phase="finished", review_asked=True)
        tx.delegation = replace(tx.delegation, leaf=None)
        return False
    if tx.refactoring.phase == "exploring":
        if not attempts.untried(graph, tx.refactoring.tried):
            tx.delegation = replace(tx.delegation, explores=False)
            if tx.pending.question is None:
                tx.move_to(AwaitingLevel(tx.new_question()), GateThree(graph))
            return False
        tx.move_to(Idle())
    return agent.carry_on(tx)


def _newest_code(tx: Transaction) -> Sha:
    """The commit that gave the head its code, and not a tick or a graph commit after it."""
    commit = tx.history.commit(tx.head)
    while commit.by_bot and len(commit.parents) == 1 and not tx.is_work(commit):
        commit = tx.history.commit(commit.parents[0])
    return commit.sha
