import logging
import socket

import pytest

from mikado.model.jobs import Advice, Briefing, CleanUp, Consultation
from tests.worker.agent.model_server import HANG, KEY, TOKENS, Call, steps, task_of
from worker.agent.run import consult
from worker.agent.settings import AgentSettings
from worker.builds.errors import Cancelled

BRIEFING = Briefing(goal="Inject a gateway", node="N1", title="Charge through a port")
DRAFTS = (("Define Port", "a.py:1: NameError"), ("Fix callers", "b.py:2: TypeError"))
GOAL = Consultation("goal", BRIEFING)
NODES = Consultation("nodes", BRIEFING, DRAFTS)


def ask(server, consultation, provider="openai", cancelled=lambda: False, **settings):
    return consult(AgentSettings(**server.settings(provider) | settings), consultation, cancelled)


def test_the_goal_is_restated_on_one_line(serve, provider):
    server = serve(steps(Call("answer", outcome="Orders can be\n placed anywhere ")))
    assert ask(server, GOAL, provider) == Advice("Orders can be placed anywhere", tokens=TOKENS)
    [request] = server.requests
    assert task_of(request.prompt) == ("goal", "")
    assert "Inject a gateway" in request.prompt
    assert KEY in str(request.headers)
    assert KEY not in str(request.body)


def test_a_guide_has_a_plan(serve):
    server = serve(steps(Call("answer", plan="1. Test.\n2. Change.\n")))
    assert ask(server, Consultation("guide", BRIEFING)).text == "1. Test.\n2. Change."


def test_each_draft_gets_exactly_one_title(serve, provider):
    clean_ups = [{"title": "Drop Stripe", "why": "Unused"}, {"title": "Tidy up", "why": ""}]
    good = {"titles": ["A", "B"], "pattern": "Adapter", "pattern_why": "Two APIs"}
    server = serve(
        steps(Call("answer", titles=["Merged"]), Call("answer", **good, clean_ups=clean_ups))
    )
    assert ask(server, NODES, provider) == Advice(
        titles=("A", "B"),
        clean_ups=(CleanUp("Drop Stripe", "Unused"),),
        pattern="Adapter",
        pattern_why="Two APIs",
        tokens=2 * TOKENS,
    )
    assert "b.py:2: TypeError" in server.requests[0].prompt
    assert "exactly 2 titles" in server.requests[1].results[0]


@pytest.mark.parametrize(("pattern", "why"), [("Adapter", ""), ("None.", "No sign"), (None, None)])
def test_a_pattern_without_a_reason_is_no_pattern(serve, pattern, why):
    server = serve(steps(Call("answer", titles=["A", "B"], pattern=pattern, pattern_why=why)))
    assert ask(server, NODES) == Advice(titles=("A", "B"), tokens=TOKENS)


@pytest.mark.parametrize(
    "action",
    [
        Call("answer", titles=["A", " "]),
        Call("answer", titles=["A", "B" * 500]),
        Call("answer", titles=["A", KEY]),
        "Happy to help!",
        b"<html>",
        401,
        500,
    ],
)
def test_without_a_usable_answer_the_bots_own_words_stand(serve, action, caplog):
    caplog.set_level(logging.DEBUG)
    advice = ask(serve(steps(action)), NODES)
    assert advice.failure
    assert advice == Advice(failure=advice.failure, tokens=advice.tokens)
    assert KEY not in advice.failure + caplog.text


def test_a_wrong_address_is_named(serve):
    server = serve(steps(500))
    assert "ends in /v1" in ask(server, GOAL, model_url=server.url.removesuffix("/v1")).failure


def test_a_server_that_is_down_is_an_outage(serve):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        assert "unavailable" in ask(serve(steps(500)), GOAL, model_url=url).failure


def test_stop_ends_a_hanging_question(serve):
    server = serve(steps(HANG))
    with pytest.raises(Cancelled):
        ask(server, GOAL, cancelled=server.hanging.is_set)


def test_a_command_agent_is_not_consulted():
    advice = consult(AgentSettings(agent_command="true"), GOAL, lambda: False)
    assert "MIKADO_MODEL" in advice.failure
