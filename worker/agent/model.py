"""One conversation with the operator's model, within limits, and the ways it can end."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

import pydantic_ai
from pydantic_ai import Agent, ModelSettings, RunUsage, Tool, UsageLimits, exceptions
from pydantic_ai.models import Model
from pydantic_ai.output import OutputSpec

from worker.agent import prompting
from worker.agent.secrecy import scrub
from worker.agent.settings import AgentSettings
from worker.builds.builder import Cancelled, Unbuildable

pydantic_ai.BANNER_ENABLED = False  # it writes to the log, and checks online for updates

_POLL_SECONDS = 0.1
_REQUEST_SECONDS = 600  # with the SDK's retries; past this, silence is an outage
_CORRECTIONS = 3  # of malformed answers

T = TypeVar("T")


@dataclass(frozen=True)
class Limits:
    requests: int
    tokens: int
    seconds: float


@dataclass(frozen=True)
class Failure:
    outcome: Literal["failed", "exhausted", "unavailable"]
    reason: str


@dataclass(frozen=True)
class Ending(Generic[T]):
    answer: T | Failure
    tokens: int


def converse(
    settings: AgentSettings,
    prompt: str,
    output: OutputSpec[T],
    limits: Limits,
    cancelled: Callable[[], bool],
    tools: Sequence[Tool[object]] = (),
) -> Ending[T]:
    """Raises nothing but Cancelled."""
    usage = RunUsage()

    async def talk() -> T:
        agent = Agent(
            _model(settings),
            output_type=output,
            instructions=prompting.method(),
            tools=tools,
            retries=_CORRECTIONS,
            model_settings=ModelSettings(
                max_tokens=settings.model_reply_tokens,
                request_timeout=_REQUEST_SECONDS,
                cache=bool(tools),  # a tool loop sends the same long prefix again and again
            ),
        )
        allowed = UsageLimits(request_limit=limits.requests, total_tokens_limit=limits.tokens)
        async with asyncio.timeout(limits.seconds), agent:
            return (await agent.run(prompt, usage=usage, usage_limits=allowed)).output

    async def talk_until_cancelled() -> T:
        talking = asyncio.create_task(talk())
        while not cancelled():
            if (await asyncio.wait([talking], timeout=_POLL_SECONDS))[0]:
                return talking.result()
        raise Cancelled  # asyncio.run then cancels the task, which closes its connection

    try:
        return Ending(asyncio.run(talk_until_cancelled()), usage.total_tokens)
    except Cancelled:
        raise
    except Exception as error:  # the SDKs raise all sorts on a reply that breaks their protocol
        return Ending(_failure(settings, error, limits, usage), usage.total_tokens)


def _model(settings: AgentSettings) -> Model:
    url = settings.server
    key = settings.key or "unused"  # local servers need none, but the SDKs insist
    # Each SDK takes about a second to import, so only the chosen one is.
    if settings.provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        url = url and url.removesuffix("/v1")  # this SDK adds it
        provider = AnthropicProvider(api_key=key, base_url=url)
        return AnthropicModel(settings.model_name, provider=provider)

    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    server = OpenAIProvider(api_key=key, base_url=url)
    # OpenAI's newer models take tools only through Responses, which many other servers lack.
    is_openai = settings.is_at_provider
    if settings.model_api == "responses" or (settings.model_api == "auto" and is_openai):
        return OpenAIResponsesModel(settings.model_name, provider=server)
    return OpenAIChatModel(settings.model_name, provider=server)


def _failure(settings: AgentSettings, error: Exception, limits: Limits, usage: RunUsage) -> Failure:
    # Scrubbed before it is cut, so that no half of a key is left. Providers do echo keys.
    said = " ".join(scrub(settings, str(error) or type(error).__name__).split())[:300]
    match error:
        case TimeoutError():
            return Failure("exhausted", f"The model ran out of time ({limits.seconds:g} seconds).")
        case exceptions.UsageLimitExceeded() if usage.total_tokens >= limits.tokens:
            return Failure("exhausted", f"The model used up its {limits.tokens:,} tokens.")
        case exceptions.UsageLimitExceeded():
            return Failure("exhausted", f"The model was not done after {limits.requests} requests.")
        case exceptions.ModelContextWindowExceededError():
            return Failure("exhausted", "The conversation outgrew the model's context window.")
        case exceptions.OutputTokenLimitExceeded():
            return Failure("exhausted", "An answer was cut off; raise MIKADO_MODEL_REPLY_TOKENS.")
        case exceptions.ModelAuthenticationError():
            # Not quoted: the reply may hold the key's first and last characters.
            return Failure("unavailable", "The provider refused the key; check MIKADO_MODEL_KEY.")
        case exceptions.ModelNotFoundError() | exceptions.ModelHTTPError(status_code=404):
            return Failure(
                "unavailable",
                "The provider has no such model or address; check MIKADO_MODEL and "
                "MIKADO_MODEL_URL, which usually ends in /v1.",
            )
        case exceptions.ModelRequestRejectedError():
            return Failure("failed", f"The provider rejected the request: {said}")
        case (
            exceptions.ModelHTTPError()
            | exceptions.ModelConnectionError()
            | exceptions.ModelRequestTimeout()
        ):
            return Failure("unavailable", f"The model's provider is unavailable: {said}")
        case Unbuildable():
            return Failure("unavailable", said)
    return Failure("failed", f"The model's answer could not be used: {said}")
