"""Servers that speak OpenAI's protocol, each in its own way."""

import json

import pytest

from tests.worker.agent.model_server import KEY, Call, Refusal, steps
from worker.agent.run import prove
from worker.agent.servers import maker_of
from worker.agent.settings import AgentSettings

ANSWER, FINISH = Call("answer", word="ready"), Call("finish", summary="Done.")
PLAIN_FIELDS = {"model", "messages", "tools", "tool_choice", "stream", "max_tokens"}


def at(server, name, **more):
    return AgentSettings(**server.settings() | {"model": f"openai:{name}"} | more)


def refusal(message, status=400):
    return Refusal(status, {"error": {"message": message}})


@pytest.mark.parametrize(
    ("name", "choice"),
    [
        ("deepseek-v4-pro", "auto"),
        ("deepseek-reasoner", "auto"),
        ("kimi-k2.6", "auto"),
        ("devstral-latest", "required"),
        ("unheard-of", "required"),
    ],
)
def test_a_server_gets_only_what_it_takes(project, serve, name, choice):
    server = serve(steps(Call("delete", path="old.txt"), FINISH))
    assert project.assign(at(server, name)).outcome == "finished"
    for request in server.requests:
        assert request.body.keys() <= PLAIN_FIELDS
        assert (request.body["tool_choice"], request.body["max_tokens"]) == (choice, 8192)
    said, result = server.requests[1].body["messages"][-2:]
    assert said["tool_calls"][0]["id"] == result["tool_call_id"]
    assert (len(result["tool_call_id"]) == 9) == ("stral" in name)


@pytest.mark.parametrize("name", ["deepseek-v4-pro", "kimi-k2.6"])
def test_a_thinking_model_gets_its_thoughts_back(serve, name):
    message = {"role": "assistant", "content": "Ready.", "reasoning_content": "Hm."}
    choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
    reply = {"id": "1", "object": "chat.completion", "created": 1, "model": name}
    reply["usage"] = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    server = serve(steps(json.dumps(reply | {"choices": choices}).encode(), ANSWER))
    assert prove(at(server, name)) is None
    assert server.requests[1].body["messages"][-2]["reasoning_content"] == "Hm."


@pytest.mark.parametrize(
    ("url", "name", "maker"),
    [
        ("https://api.deepseek.com", "next", "deepseek"),
        ("https://api.moonshot.cn/v1", "next", "kimi"),
        ("https://api.mistral.ai/v1", "deepseek-v4-pro", "mistral"),
        ("https://api.mistral.ai.example.com/v1", "next", None),
        ("https://gateway.example.com/v1", "mistralai/Devstral-Small", "mistral"),
        ("https://gateway.example.com/v1", "deepseek-r1-distill-llama-70b", None),
        ("https://gateway.example.com/v1", "gpt-6.1-sol", "openai"),
        ("https://gateway.example.com/v1", "gpt-oss:20b", None),
    ],
)
def test_a_maker_is_known_by_its_host_or_its_names(url, name, maker):
    assert maker_of(AgentSettings(model=f"openai:{name}", model_url=url)) == maker


@pytest.mark.parametrize(
    ("name", "limit"), [("gpt-5.4", "max_completion_tokens"), ("gpt-6.1-sol", "max_output_tokens")]
)
def test_openai_behind_a_gateway_is_asked_in_its_own_way(serve, name, limit):
    server = serve(steps(ANSWER))
    assert prove(at(server, name)) is None
    assert server.requests[0].body[limit] == 8192


def test_an_unknown_server_is_asked_again_without_what_it_refuses(serve):
    def script(prompt, results):
        body = server.requests[-1].body
        if "max_tokens" in body:
            return refusal("'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        return ANSWER if body["tool_choice"] == "auto" else refusal("No such tool_choice here")

    server = serve(script)
    assert prove(at(server, "our-deployment")) is None
    assert len(server.requests) == 3


def test_asking_again_ends(serve, provider):
    server = serve(steps(refusal("Neither tool_choice nor max_completion_tokens will do")))
    assert "400: Neither tool_choice" in prove(AgentSettings(**server.settings(provider)))
    assert len(server.requests) == 2


def test_a_refusal_after_work_has_begun_starts_nothing_again(project, serve):
    server = serve(steps(Call("delete", path="old.txt"), refusal("Not this tool_choice")))
    assert project.assign(at(server, "any")).outcome == "unavailable"
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (refusal("Insufficient Balance", 402), "402: Insufficient Balance"),
        (refusal("Not in your region", 403), "403: Not in your region"),
        (refusal("model 'any' not found", 404), "404: model 'any' not found"),
        (Refusal(413, "Too\n large"), "Too large"),
        (Refusal(422, {"message": {"detail": [{"loc": ["seed"]}]}}), '"loc": ["seed"]'),
        (Refusal(400, {"error": {"message": "Upstream", "metadata": {"raw": "Why"}}}), "Why"),
        (refusal(f"Wrong key: {KEY[:8]}****{KEY[-4:]}.", 401), "Wrong key: [secret]."),
        (refusal(f"Key ...{KEY[-4:]} or {KEY[:9]}... is old", 401), "[secret]... is old"),
        (refusal("x " * 235 + KEY + " y" * 99), "[secret]"),
    ],
)
def test_a_refusal_is_no_try_and_is_quoted_without_the_key(project, serve, action, words):
    server = serve(steps(action))
    delivery = project.assign(at(server, "any"))
    assert (delivery.outcome, len(server.requests)) == ("unavailable", 1)
    assert words in delivery.summary
    assert KEY[:5] not in delivery.summary
    assert KEY[-4:] not in delivery.summary


@pytest.mark.parametrize(
    "name", ["deepseek-v4-pro", "kimi-k3", "mistral-large", "gpt-6.1-sol", "ollama"]
)
def test_no_key_from_the_shell_reaches_another_server(serve, monkeypatch, name):
    for maker in ("OPENAI", "DEEPSEEK", "MOONSHOTAI", "MISTRAL", "OLLAMA"):
        monkeypatch.setenv(f"{maker}_API_KEY", KEY)
    server = serve(steps(ANSWER))
    if name == "ollama":
        Ollama(server)
    assert prove(at(server, name, model_key=None)) is None
    assert KEY not in str(server.requests[0].headers)


class Ollama:
    """Its own API, beside the compatible one."""

    def __init__(self, server, default=4096, most=131_072, may_create=True, **shown):
        self.loaded, self.created = {}, {}
        facts = {"general.architecture": "qwen3", "qwen3.context_length": most}
        server.routes = {
            "/api/ps": lambda _: {
                "models": [{"name": n, "context_length": c} for n, c in self.loaded.items()]
            },
            "/api/show": lambda _: {"model_info": facts, **shown},
            "/api/generate": lambda _: self.loaded.update({"qwen3:latest": min(default, most)}),
            "/api/create": self.create if may_create else lambda _: refusal("No", 403),
        }

    def create(self, body):
        self.created[body["model"]] = body["from"], body["parameters"]["num_ctx"]


@pytest.mark.parametrize(
    ("ollama", "context"),
    [
        ({}, 32_768),
        ({"most": 8192}, 8192),
        ({"default": 64_000}, None),
        ({"parameters": 'stop "x"\nnum_ctx    16384'}, None),
        ({"remote_host": "https://cloud.example"}, None),
        ({"may_create": False}, None),
    ],
)
def test_ollama_is_given_room_unless_the_operator_has_chosen(serve, provider, ollama, context):
    server = serve(steps(ANSWER))
    ollama = Ollama(server, **ollama)
    assert prove(at(server, "", model=f"{provider}:qwen3")) is None
    [request] = server.requests
    assert request.body["max_tokens"] == 8192
    assert request.body["model"] == ("qwen3:latest-mikado" if context else "qwen3")
    assert ollama.created == ({"qwen3:latest-mikado": ("qwen3", context)} if context else {})


def test_a_model_with_room_is_not_loaded_twice(serve):
    server = serve(steps(ANSWER))
    ollama = Ollama(server)
    ollama.loaded["qwen3:latest-mikado"] = 32_768
    assert prove(at(server, "qwen3")) is None
    assert (list(ollama.loaded), ollama.created) == ([server.requests[0].body["model"]], {})


@pytest.mark.parametrize(("context", "requests"), [(1024, 0), (4096, 1)])
def test_ollama_is_not_sent_what_it_would_cut(project, serve, context, requests):
    project.files["long.txt"] = b"a line of the file\n" * 1000
    server = serve(steps(Call("read", path="long.txt"), FINISH))
    Ollama(server, parameters=f"num_ctx {context}")
    delivery = project.assign(at(server, "qwen3"))
    assert (delivery.outcome, len(server.requests)) == ("exhausted", requests)
    assert f"gives qwen3 {context:,}. Raise" in delivery.summary


@pytest.mark.parametrize("answer", [[], "ok", {"models": 3}, {"models": [{"name": 3}]}])
def test_another_servers_answer_to_ollamas_question_does_no_harm(serve, answer):
    server = serve(steps(ANSWER))
    server.routes["/api/ps"] = lambda _: answer
    assert prove(at(server, "any")) is None
