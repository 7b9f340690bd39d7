"""Room for a conversation in Ollama.

Its context is 4,096 tokens on most machines, and its compatible APIs cannot ask for more. What
does not fit it drops without a word, beginning with the task.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx2
from pydantic_ai import ModelMessage, ModelResponse, ModelSettings, exceptions
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.wrapper import WrapperModel

from worker.agent.settings import AgentSettings

CONTEXT = 32_768  # what Ollama itself gives a machine with 24 GiB of video memory
_SMALLEST_DEFAULT = 4096
_SUFFIX = "-mikado"
_SECONDS_TO_IDENTIFY = 3
_BYTES_A_TOKEN = 3  # code takes three to four
_SHORTEST_ANSWER = 256
_NOT_ITS_JSON = (ValueError, LookupError, TypeError, AttributeError)


@dataclass(frozen=True)
class LocalModel:
    name: str
    context: int | None = None  # None: not known

    def guard(self, model: Model) -> Model:
        return _Guarded(model, self.context) if self.context else model


async def prepare(settings: AgentSettings) -> LocalModel | None:
    """The model to ask for, or None if the server is not Ollama."""
    root = (settings.server or "").removesuffix("/v1")
    login = {"Authorization": f"Bearer {settings.key.get_secret_value()}"} if settings.key else {}
    found = None
    # Whatever is wrong with the server, the conversation's first request will report it.
    with suppress(httpx2.HTTPError, httpx2.InvalidURL, *_NOT_ITS_JSON):
        async with httpx2.AsyncClient(base_url=f"{root}/api", headers=login, timeout=None) as api:
            loaded = await _loaded(api)
            found = LocalModel(settings.model_name)
            found = await _with_room(api, settings.model_name, loaded)
    return found


async def _with_room(api: httpx2.AsyncClient, name: str, loaded: dict[str, int]) -> LocalModel:
    """A model that is short of room gets a second name, with more. The two share their weights."""
    shown = await _post(api, "show", model=name)
    if shown.get("remote_host"):  # runs in Ollama's cloud, with its whole context
        return LocalModel(name)
    facts = shown["model_info"]
    most = facts.get(f"{facts['general.architecture']}.context_length", CONTEXT)
    if chosen := re.search(r"(?m)^num_ctx\s+(\d+)", shown.get("parameters", "")):
        return LocalModel(name, min(int(chosen[1]), most))
    tagged = (name if ":" in name.rpartition("/")[2] else f"{name}:latest").lower()
    roomy = LocalModel(tagged + _SUFFIX, min(CONTEXT, most))
    if roomy.name in loaded:
        return LocalModel(roomy.name, loaded[roomy.name])
    if tagged not in loaded:  # only a loaded model shows the server's default
        await _post(api, "generate", model=name, stream=False)
        loaded = await _loaded(api)
    context = loaded.get(tagged, _SMALLEST_DEFAULT)
    if context < min(CONTEXT, most):
        with suppress(httpx2.HTTPStatusError):  # a proxy may keep us from making models
            copy = {"model": roomy.name, "from": name, "parameters": {"num_ctx": roomy.context}}
            await _post(api, "create", **copy, stream=False)
            return roomy
    return LocalModel(name, context)


async def _loaded(api: httpx2.AsyncClient) -> dict[str, int]:
    models = (await api.get("ps", timeout=_SECONDS_TO_IDENTIFY)).raise_for_status().json()["models"]
    return {one["name"].lower(): one.get("context_length", _SMALLEST_DEFAULT) for one in models}


async def _post(api: httpx2.AsyncClient, path: str, **fields: object) -> Any:
    return (await api.post(path, json=fields)).raise_for_status().json()


class _Guarded(WrapperModel):
    """Ends a conversation before the server would cut it."""

    def __init__(self, model: Model, context: int) -> None:
        super().__init__(model)
        self._context = context

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        needed = _tokens(messages, model_request_parameters) + _SHORTEST_ANSWER
        if needed > self._context:
            raise exceptions.ModelContextWindowExceededError(
                self.model_name,
                f"It needs about {needed:,} tokens, and Ollama gives {self.model_name} "
                f"{self._context:,}. Raise OLLAMA_CONTEXT_LENGTH there, or the model's num_ctx.",
            )
        return await super().request(messages, model_settings, model_request_parameters)


def _tokens(messages: list[ModelMessage], parameters: ModelRequestParameters) -> int:
    """The server's own count up to its last answer, and an estimate for the rest."""
    tools = [*parameters.function_tools, *parameters.output_tools]
    counted, texts = 0, [f"{tool.description}{tool.parameters_json_schema}" for tool in tools]
    texts += [part.content for part in parameters.instruction_parts or ()]
    for message in messages:
        if isinstance(message, ModelResponse) and message.usage.input_tokens:
            counted, texts = message.usage.total_tokens, []
        else:
            texts += [str(getattr(part, "content", "")) for part in message.parts]
    return counted + len("".join(texts).encode(errors="replace")) // _BYTES_A_TOKEN
