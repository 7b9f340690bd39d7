import logging

import pytest

from tests.worker.agent.model_server import HANG, KEY, TOKENS, Call, steps, task_of
from worker.agent.settings import AgentSettings
from worker.builds.errors import Cancelled

FINISH = Call("finish", summary="Done.")
LOOK = Call("read", path=".")


@pytest.fixture
def use(project, serve):
    """Has the model make these calls in one reply, and returns what it is told."""

    def call(*calls):
        server = serve(steps(list(calls), FINISH))
        assert project.assign(AgentSettings(**server.settings())).outcome == "finished"
        return server.requests[-1].results

    return call


def test_a_leaf_is_implemented_through_the_tools(project, serve, provider):
    check = Call("run", command="sh check.sh")
    server = serve(
        steps(
            [Call("search", pattern="^price ="), Call("read", path="price.txt"), check],
            [
                Call("edit", path="price.txt", old="= 3", new="= 300"),
                Call("write", path="docs/prices.md", content="In cents.\n"),
                Call("delete", path="old.txt"),
                check,
            ],
            FINISH,
        )
    )
    delivery = project.assign(AgentSettings(**server.settings(provider)))

    assert (delivery.outcome, delivery.summary, delivery.tokens) == (
        "finished",
        "Done.",
        3 * TOKENS,
    )
    assert project.changes == {
        "price.txt": b"price = 300\ncurrency = EUR\n",
        "docs/prices.md": b"In cents.\n",
        "old.txt": None,
    }
    last = server.requests[-1]
    assert task_of(last.prompt) == ("implement", "N1")
    assert last.results[:3] == [
        "price.txt:1:price = 3\n",
        "1\tprice = 3\n2\tcurrency = EUR\n",
        "not in cents\n\nExit status 1.",
    ]
    assert last.results[-1] == "Exit status 0."


def test_a_reasoning_model_gets_its_tools_through_the_responses_api(project, serve):
    server = serve(steps(Call("delete", path="old.txt"), FINISH))
    settings = server.settings() | {"model": "openai:gpt-6.1-sol", "model_api": "responses"}
    delivery = project.assign(AgentSettings(**settings))
    assert (delivery.outcome, delivery.tokens) == ("finished", 2 * TOKENS)
    assert server.requests[-1].results == ["Deleted old.txt."]


def test_an_edit_keeps_line_ends_and_bytes_that_are_not_text(project, use):
    project.files["a.txt"] = b"\xef\xbb\xbfone\r\ntwo\r\ncaf\xe9"
    use(Call("edit", path="a.txt", old="one\ntwo", new="1\n2\n3"))
    assert project.changes == {"a.txt": b"\xef\xbb\xbf1\r\n2\r\n3\r\ncaf\xe9"}


def test_names_are_never_options_or_shell_code(project, use):
    names = ["-rf", "it's $(touch x).txt", "機能/a=b"]
    results = use(
        *(Call("write", path=name, content="--flag\n") for name in names),
        Call("search", pattern="--flag", path="-rf"),
        Call("read", path="機能/a=b"),
    )
    assert project.changes == dict.fromkeys(names, b"--flag\n")
    assert results[-2:] == ["-rf:1:--flag\n", "1\t--flag\n"]


def test_mistakes_are_explained_and_the_work_goes_on(project, use):
    mistakes = {
        "is not in price.txt": Call("edit", path="price.txt", old="cost", new=""),
        "occurs 2 times": Call("edit", path="price.txt", old=" = ", new=""),
        "There is no file": Call("edit", path="nowhere", old="a", new="b"),
        "No such file": Call("read", path="nowhere"),
        "grep:": Call("search", pattern="("),
        "NUL": Call("run", command="echo \0"),
    }
    for words, result in zip(mistakes, use(*mistakes.values()), strict=True):
        assert words in result
    assert project.changes == {}


def test_results_are_bounded_and_say_how_to_go_on(project, use):
    project.files["long.txt"] = b"a line of the file\n" * 60_000
    results = use(
        Call("read", path="long.txt"),
        Call("read", path="long.txt", first_line=60_000),
        Call("search", pattern="a line"),
        Call("run", command="echo first; cat long.txt; echo last"),
        Call("edit", path="long.txt", old="a", new="b"),
    )
    page, end, found, ran, edited = results
    assert max(map(len, results)) < 17_000
    assert f"[continues at line {page.count('a line') + 1}]" in page
    assert end == "60000\ta line of the file\n"
    assert found.endswith("narrow the search]\n")
    assert ran.startswith("first\n")
    assert "last\n" in ran
    assert "Too large" in edited


def test_the_tools_reach_neither_the_key_nor_the_workers_files(project, use, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    secret = project.data_dir / ".env"
    secret.write_text(KEY)
    results = use(
        Call("run", command=f"env; ln -s {secret} link"),
        Call("read", path="link"),
        Call("read", path=str(secret)),
        Call("write", path="link", content="overwritten"),
    )
    assert "PATH=" in results[0]
    assert KEY not in "".join(results)
    assert secret.read_text() == KEY


@pytest.mark.parametrize(
    ("provider", "action", "outcome", "words"),
    [
        ("anthropic", 429, "unavailable", "429"),
        ("openai", 429, "unavailable", "429"),
        ("anthropic", 529, "unavailable", "529"),
        ("anthropic", 401, "unavailable", "MIKADO_MODEL_KEY"),
        ("openai", 400, "unavailable", "refused the request"),
        ("anthropic", b"<html>", "failed", "could not be used"),
        ("openai", b'{"choices": 7}', "failed", "could not be used"),
        ("anthropic", "I have done it all.", "failed", "could not be used"),
        ("openai", Call("merge_to_main"), "failed", "could not be used"),
        ("openai", Call("give_up", reason=f"No, {KEY}"), "failed", "gave up: No, [secret]"),
    ],
)
def test_each_setback_has_its_outcome(project, serve, provider, caplog, action, outcome, words):
    caplog.set_level(logging.DEBUG)
    delivery = project.assign(AgentSettings(**serve(steps(action)).settings(provider)))
    assert delivery.outcome == outcome
    assert words in delivery.summary
    assert KEY not in delivery.summary + caplog.text


def test_a_brief_rate_limit_is_ridden_out(project, serve, provider):
    server = serve(steps(429, 503, FINISH))
    assert project.assign(AgentSettings(**server.settings(provider))).outcome == "finished"


def test_tokens_spent_before_an_outage_are_counted(project, serve):
    delivery = project.assign(AgentSettings(**serve(steps(LOOK, 500)).settings()))
    assert (delivery.outcome, delivery.tokens) == ("unavailable", TOKENS)


@pytest.mark.parametrize(
    ("requests", "tokens", "made", "words"),
    [(2, 10**6, 2, "after 2 requests"), (50, TOKENS + 1, 2, "121 tokens")],
)
def test_a_loop_ends_at_its_budget(project, serve, requests, tokens, made, words):
    server = serve(steps(LOOK))
    settings = AgentSettings(**server.settings(), agent_requests=requests)
    delivery = project.assign(settings, tokens_left=tokens)
    assert (delivery.outcome, delivery.tokens) == ("exhausted", made * TOKENS)
    assert words in delivery.summary
    assert len(server.requests) == made


@pytest.mark.parametrize("action", [HANG, Call("run", command="touch began; sleep 600")])
def test_time_runs_out_in_a_request_or_a_command(project, serve, action):
    server = serve(steps(action))
    delivery = project.assign(AgentSettings(**server.settings()), seconds_left=3)
    assert delivery.outcome == "exhausted"
    assert "out of time" in delivery.summary
    assert server.hanging.is_set() if action is HANG else "began" in project.changes


def test_stop_ends_a_hanging_request(project, serve, provider):
    server = serve(steps(HANG))
    with pytest.raises(Cancelled):
        project.assign(AgentSettings(**server.settings(provider)), cancelled=server.hanging.is_set)


def test_stop_ends_a_running_command(project, serve):
    server = serve(steps(Call("run", command="touch began; sleep 600")))
    with pytest.raises(Cancelled):
        project.assign(
            AgentSettings(**server.settings()),
            cancelled=lambda: any(project.data_dir.rglob("began")),
        )
    assert len(server.requests) == 1
