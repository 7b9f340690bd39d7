"""One conversation with the operator's model, within limits, and the ways it can end."""

import asyncio
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

import pydantic_ai
from pydantic_ai import Agent, ModelProfile, ModelSettings, RunUsage, Tool, UsageLimits, exceptions
from pydantic_ai.models import Model
from pydantic_ai.output import OutputSpec

from worker.agent import prompting, servers
from worker.agent.secrecy import quote
from worker.agent.settings import AgentSettings
from worker.builds.errors import Cancelled, Unbuildable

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

    async def talk_to(model: Model) -> T:
        agent = Agent(
            model,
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
        async with agent:
            return (await agent.run(prompt, usage=usage, usage_limits=allowed)).output

    async def talk() -> T:
        learned = ModelProfile()
        async with asyncio.timeout(limits.seconds):
            while True:
                model = await servers.connect(settings, learned)
                try:
                    return await talk_to(model)
                except exceptions.ModelHTTPError as refusal:
                    # After an answer, tools may have run: that is no place to start again.
                    if usage.requests or not (lesson := servers.lesson(model, refusal)):
                        raise
                    learned |= lesson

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


def _failure(settings: AgentSettings, error: Exception, limits: Limits, usage: RunUsage) -> Failure:
    said = quote(settings, _words_of(error))
    match error:
        case TimeoutError():
            return Failure("exhausted", f"The model ran out of time ({limits.seconds:g} seconds).")
        case exceptions.UsageLimitExceeded() if usage.total_tokens >= limits.tokens:
            return Failure("exhausted", f"The model used up its {limits.tokens:,} tokens.")
        case exceptions.UsageLimitExceeded():
            return Failure("exhausted", f"The model was not done after {limits.requests} requests.")
        case exceptions.ModelContextWindowExceededError():
            return Failure(
                "exhausted", f"The conversation outgrew the model's context window. {said}"
            )
        case exceptions.OutputTokenLimitExceeded():
            return Failure("exhausted", "An answer was cut off; raise MIKADO_MODEL_REPLY_TOKENS.")
        case exceptions.ModelAuthenticationError():
            return Failure(
                "unavailable", f"The provider refused the key; check MIKADO_MODEL_KEY. {said}"
            )
        case exceptions.ModelNotFoundError() | exceptions.ModelHTTPError(status_code=404):
            return Failure(
                "unavailable",
                "The provider has no such model or address; check MIKADO_MODEL and "
                f"MIKADO_MODEL_URL, which usually ends in /v1. {said}",
            )
        case exceptions.ModelRequestRejectedError() | exceptions.ContentFilterError():
            return Failure("unavailable", f"The provider refused the request. {said}")
        case (
            exceptions.ModelHTTPError()
            | exceptions.ModelConnectionError()
            | exceptions.ModelRequestTimeout()
        ):
            return Failure("unavailable", f"The model's provider is unavailable. {said}")
        case Unbuildable():
            return Failure("unavailable", said)
    return Failure("failed", f"The model's answer could not be used: {said}")


def _words_of(error: Exception) -> str:
    if not isinstance(error, exceptions.ModelHTTPError):
        return str(error) or type(error).__name__
    said = error.body
    for field in ("error", "message"):
        if isinstance(said, dict) and "metadata" not in said:  # where gateways put the reason
            said = said.get(field) or said
    text = said if isinstance(said, str) else json.dumps(said or "", ensure_ascii=False)
    return f"It answered {error.status_code}: {text}"
