"""Asking the bot for help with the work: `explore`, `replay` and `guide`."""

from dataclasses import replace

from mikado.gates.automation import referee, replays
from mikado.gates.commands.references import any_node, open_node, require_true_leaf
from mikado.gates.judge import attempts, briefings, pushes
from mikado.gates.transaction import Refused, Transaction
from mikado.model.commands import Explore, Guide, Replay
from mikado.model.jobs import Consultation
from mikado.model.messages import refusals
from mikado.model.messages.automation import Exploring, Guidance, NotReplayed
from mikado.model.messages.refusals import Refusal
from mikado.model.snapshot import Request


def explore(tx: Transaction, command: Explore, request: Request) -> None:
    if not tx.snapshot.automation.agent:
        raise Refused(Refusal.NO_AGENT)
    pushes.settle(tx)
    if tx.pending.attempt:
        raise Refused(refusals.AttemptPending("explore"))
    untried = attempts.untried(tx.graph(), tx.refactoring.tried)
    if not untried:
        raise Refused(Refusal.ALL_TRIED)
    referee.renew(tx)
    tx.delegation = replace(tx.delegation, explores=True)
    tx.say(Exploring(untried))


def replay(tx: Transaction, command: Replay, request: Request) -> None:
    node = open_node(tx.graph(), command.node)
    pushes.settle(tx)
    if tx.pending.attempt:
        raise Refused(refusals.AttemptPending("replay"))
    graph = tx.graph()
    require_true_leaf(graph, open_node(graph, node))
    if failure := replays.replay(tx, node, asked_by=request.author):
        raise Refused(NotReplayed(failure, graph))


def guide(tx: Transaction, command: Guide, request: Request) -> None:
    graph = tx.graph()
    node = any_node(graph, command.node)
    briefing, saved = briefings.briefing(tx, node), briefings.saved_attempt(tx, node)
    advice = briefings.consult(tx, Consultation("guide", briefing))
    tx.say(Guidance(graph.nodes[node], graph, saved, briefing.attempt, advice))
