"""Keeps the model's key and the command's variables out of what people see."""

from worker.agent.settings import AgentSettings

# Shorter values, such as `true` or `1`, are switches that any honest diff may contain.
_SHORTEST_SECRET = 8


def leaks(settings: AgentSettings, text: str) -> bool:
    """Whether the text holds one of the secrets as it is. An encoded copy goes unnoticed."""
    return any(secret in text for secret in _secrets(settings))


def scrub(settings: AgentSettings, text: str) -> str:
    for secret in _secrets(settings):
        text = text.replace(secret, "[secret]")
    return text


def _secrets(settings: AgentSettings) -> list[str]:
    values = [settings.key, *settings.agent_environment.values()]
    # Line by line, because a diff puts a sign before each.
    lines = {
        line.strip() for value in values if value for line in value.get_secret_value().splitlines()
    }
    return sorted((line for line in lines if len(line) >= _SHORTEST_SECRET), key=len, reverse=True)
