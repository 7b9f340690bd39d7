"""Keeps the model's key and the command's variables out of what people see."""

from worker.agent.keys import access_for
from worker.agent.settings import AgentSettings
from worker.builds.masking import Mask, credentials, secrets
from worker.builds.settings import BuildSettings


def leaks(settings: AgentSettings, text: str) -> bool:
    """Whether the text holds one of the secrets, as it is or in a common encoding."""
    return any(secret in text for secret in _secrets(settings))


def scrub(settings: AgentSettings, text: str) -> str:
    return Mask(_secrets(settings)).text(text)


def _secrets(settings: AgentSettings) -> set[str]:
    given = {"": settings.key, **settings.agent_environment}
    values = [value.get_secret_value() for value in given.values() if value]
    # A change that holds a stand-in has copied its environment, and is of no use either.
    values += [key.stand_in for key in access_for(settings).keys]
    found = secrets({str(number): value for number, value in enumerate(values)})
    if isinstance(settings, BuildSettings):  # setup may have left these in the work tree
        found |= credentials(settings.setup_environment)
    return found
