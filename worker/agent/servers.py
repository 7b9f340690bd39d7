"""The client for the operator's model server, in the dialect that this server speaks."""

import re
from urllib.parse import urlsplit

from pydantic_ai import ModelProfile, exceptions
from pydantic_ai.models import Model
from pydantic_ai.profiles import merge_profile
from pydantic_ai.profiles.mistral import mistral_model_profile
from pydantic_ai.profiles.openai import OpenAIModelProfile

from worker.agent import ollama
from worker.agent.settings import AgentSettings

# A maker is known by its host or, behind a gateway, by the names that its own API gives models.
_MAKERS = {
    "deepseek": (r"api\.deepseek\.com", r"deepseek-(chat|reasoner|flash|v4)"),
    "kimi": (r"api\.(moonshot\.(ai|cn)|kimi\.com)", r"kimi-|moonshot-"),
    "mistral": (r"\w+\.mistral\.ai", r"(\w+[-/])?(mi|mini|magi|code|dev)stral"),
    "openai": (r".+\.openai\.azure\.com", r"gpt-\d|o\d|codex-"),
}


async def connect(settings: AgentSettings, learned: ModelProfile) -> Model:
    """`learned` is what `lesson` has drawn from this server's refusals."""
    is_known = settings.is_at_provider or _maker_at(settings.server)
    local = None if is_known else await ollama.prepare(settings)
    url, name = settings.server, local.name if local else settings.model_name
    key = settings.key or "unused"  # local servers need none, but the SDKs insist
    # Each SDK takes about a second to import, so only the chosen one is.
    if settings.provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        provider = AnthropicProvider(api_key=key, base_url=url and url.removesuffix("/v1"))
        model = AnthropicModel(name, provider=provider, profile=learned)
        return local.guard(model) if local else model

    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    # OpenAI's newer models take tools only through Responses, which many other servers lack.
    known = OpenAIProvider.model_profile(name) or {}
    needs_responses = known.get("openai_chat_function_tools_require_reasoning_off") and (
        known.get("thinking_enabled_by_default") or known.get("thinking_always_enabled")
    )
    usual = "responses" if settings.is_at_provider or needs_responses else "chat"
    api = usual if settings.model_api == "auto" else settings.model_api
    client = OpenAIResponsesModel if api == "responses" else OpenAIChatModel
    if local:
        return local.guard(client(name, provider=OllamaProvider(url, key), profile=learned))
    maker = maker_of(settings)
    if not url or maker == "openai":
        return client(name, provider=OpenAIProvider(api_key=key, base_url=url), profile=learned)
    profile = merge_profile(_profile(maker, name), learned)
    server = OpenAICompatibleProvider(maker or "server", base_url=url, api_key=key, profile=profile)
    return client(name, provider=server)


def maker_of(settings: AgentSettings) -> str | None:
    if settings.is_at_provider:
        return settings.provider
    name = settings.model_name.lower()
    by_name = (maker for maker, (_, names) in _MAKERS.items() if re.match(names, name))
    return _maker_at(settings.server) or next(by_name, None)


def _maker_at(url: str | None) -> str | None:
    host = urlsplit(url or "").hostname or ""
    return next((maker for maker, (hosts, _) in _MAKERS.items() if re.fullmatch(hosts, host)), None)


def _profile(maker: str | None, name: str) -> ModelProfile:
    from pydantic_ai.providers.deepseek import DeepSeekProvider
    from pydantic_ai.providers.moonshotai import MoonshotAIProvider

    profiles = {
        "deepseek": DeepSeekProvider.model_profile,
        "kimi": MoonshotAIProvider.model_profile,
        "mistral": mistral_model_profile,
    }
    # Many servers reject OpenAI's newer name for the limit or, worse, ignore it.
    limit = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=False)
    return merge_profile(limit, profiles[maker](name) if maker else None)


def lesson(model: Model, refusal: exceptions.ModelHTTPError) -> ModelProfile:
    """What to ask differently, if the refusal names something that the bot can do without."""
    said = str(refusal.body) if refusal.status_code in (400, 404, 422) else ""
    profile, found = model.profile, OpenAIModelProfile()
    if "tool_choice" in said and profile.get("supports_forced_tool_choice", True):
        found["supports_forced_tool_choice"] = False
    has_older_limit = profile.get("openai_chat_supports_max_completion_tokens") is False
    if "max_completion_tokens" in said and has_older_limit:
        found["openai_chat_supports_max_completion_tokens"] = True
    return found
