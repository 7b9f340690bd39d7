"""Keeps the model's key and the command's variables out of what people see."""

import re

from worker.agent.keys import access_for
from worker.agent.settings import AgentSettings
from worker.builds.masking import Mask, credentials, secrets

_LONGEST_QUOTE = 500
_WORD = re.compile(r"[\w*…+/=-]+(?:\.+[\w*…+/=-]+)*")


def leaks(settings: AgentSettings, text: str) -> bool:
    """Whether the text holds one of the secrets, as it is or in a common encoding."""
    return any(secret in text for secret in _secrets(settings))


def scrub(settings: AgentSettings, text: str) -> str:
    return Mask(_secrets(settings)).text(text)


def quote(settings: AgentSettings, said: str) -> str:
    """A server's words on one line. Servers echo a key whole, by its two ends, or as a hash."""
    key = settings.key.get_secret_value() if settings.key else ""

    def mask(found: re.Match[str]) -> str:
        word = found[0]
        has_an_end = len(key) >= 4 and (word.startswith(key[:4]) or word.endswith(key[-4:]))
        is_disguised = re.search(r"\*\*\*|[0-9a-f]{64}", word)
        return "[secret]" if has_an_end or is_disguised else word

    # Masked before it is cut, so that no half of a key is left.
    line = " ".join(_WORD.sub(mask, scrub(settings, said)).split())
    return line if len(line) <= _LONGEST_QUOTE else f"{line[:_LONGEST_QUOTE]}…"


def _secrets(settings: AgentSettings) -> set[str]:
    # A change that holds a stand-in has copied its environment, and is of no use either.
    stand_ins = (each.stand_in for each in access_for(settings).keys)
    key = settings.key.get_secret_value() if settings.key else ""
    values = (key, *settings.agent_environment.values(), *stand_ins)
    found = secrets({str(number): value for number, value in enumerate(values)})
    return found | credentials(settings.setup_environment)  # setup may have left these in the tree
