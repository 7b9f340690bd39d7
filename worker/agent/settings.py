"""The operator's choice of agent, and its budgets."""

import re
from functools import cached_property
from importlib.util import find_spec
from typing import Annotated, Literal, Self

from pydantic import Field, HttpUrl, PositiveInt, SecretStr, field_validator, model_validator
from pydantic_settings import (
    NoDecode,
)

from mikado.model.jobs import Automation
from worker.builds.settings import BuildSettings

KEY_VARIABLES = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}


class AgentSettings(BuildSettings):
    """The agent works in the builds' sandbox."""

    model: str | None = None  # anthropic:NAME or openai:NAME
    model_url: HttpUrl | None = None  # another server that speaks that provider's protocol
    model_api: Literal["auto", "chat", "responses"] = "auto"  # which of OpenAI's two
    model_key: SecretStr | None = None
    model_reply_tokens: PositiveInt = 8192  # the longest single answer
    anthropic_api_key: SecretStr | None = Field(None, validation_alias="anthropic_api_key")
    openai_api_key: SecretStr | None = Field(None, validation_alias="openai_api_key")
    # The SDKs would heed these on their own, and send the key there.
    anthropic_base_url: str | None = Field(None, validation_alias="anthropic_base_url")
    openai_base_url: str | None = Field(None, validation_alias="openai_base_url")

    agent_command: str | None = None
    agent_variables: Annotated[tuple[str, ...], NoDecode] = ()  # names passed to the command

    agent_tries: PositiveInt = Automation.tries  # at one node
    agent_new_nodes: Annotated[int, Field(ge=0)] = Automation.new_nodes  # added unasked, at level 3
    agent_minutes: PositiveInt = Automation.minutes
    agent_tokens: PositiveInt = Automation.tokens
    agent_requests: PositiveInt = 50  # to the model, in one try

    @cached_property
    def agent_environment(self) -> dict[str, str]:
        return {name: value.strip() for name, value in self.values_of(self.agent_variables).items()}

    @property
    def has_agent(self) -> bool:
        return bool(self.model or self.agent_command)

    @property
    def provider(self) -> str:
        return (self.model or "").partition(":")[0].strip().lower()

    @property
    def model_name(self) -> str:
        return (self.model or "").partition(":")[2].strip()

    @property
    def server(self) -> str | None:
        """The model's address, if it is not the provider's usual one."""
        usual = {"anthropic": self.anthropic_base_url, "openai": self.openai_base_url}
        return str(self.model_url or usual.get(self.provider) or "").rstrip("/") or None

    @property
    def is_at_provider(self) -> bool:
        own = rf"https://([a-z]+\.)?api\.{re.escape(self.provider)}\.com(/|$)"
        return self.server is None or bool(re.match(own, self.server))

    @property
    def key(self) -> SecretStr | None:
        """A provider's own variable, which many shells export, goes to that provider alone."""
        usual = {"anthropic": self.anthropic_api_key, "openai": self.openai_api_key}
        return self.model_key or (usual.get(self.provider) if self.is_at_provider else None)

    @field_validator("agent_variables", mode="before")
    @classmethod
    def _split_variables(cls, value: str | tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(value.replace(",", " ").split() if isinstance(value, str) else value)
        # The offender is not quoted, since NAME=key is the likely mistake.
        if not all(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) for name in names):
            raise ValueError(
                "MIKADO_AGENT_VARIABLES lists names only, such as OPENAI_API_KEY,OPENAI_API_BASE; "
                "set each variable on its own line."
            )
        if own := [name for name in names if name.upper().startswith("MIKADO_")]:
            raise ValueError(
                f"MIKADO_AGENT_VARIABLES lists {own[0]}, a setting of the bot, which the "
                "project's code could then read; take it off the list."
            )
        return names

    @model_validator(mode="after")
    def _check_agent(self) -> Self:
        if self.model and self.agent_command:
            raise ValueError("MIKADO_MODEL and MIKADO_AGENT_COMMAND are both set; unset one.")
        if self.model:
            self._check_model()
        unset = [name for name in self.agent_variables if name not in self.agent_environment]
        if self.agent_command and unset:
            raise ValueError(
                f"MIKADO_AGENT_VARIABLES lists {', '.join(unset)}, which is not set; "
                "set it in the environment or in .env, or take it off the list."
            )
        return self

    def _check_model(self) -> None:
        if self.provider not in KEY_VARIABLES or not self.model_name:
            raise ValueError(
                "MIKADO_MODEL must be anthropic:NAME or openai:NAME; for Ollama or another "
                "compatible server, use openai:NAME and set MIKADO_MODEL_URL."
            )
        if not self.key and self.is_at_provider:
            raise ValueError(
                f"MIKADO_MODEL needs a key; set MIKADO_MODEL_KEY or {KEY_VARIABLES[self.provider]}."
            )
        if self.key and not re.fullmatch(r"[!-~]+", self.key.get_secret_value()):
            raise ValueError(
                f"MIKADO_MODEL_KEY or {KEY_VARIABLES[self.provider]} holds a space or a "
                "character that no key has; copy it again."
            )
        if self.model_url and self.model_url.password:  # the HTTP client logs its URLs
            raise ValueError("MIKADO_MODEL_URL holds a password; put it in MIKADO_MODEL_KEY.")
        if not (find_spec("pydantic_ai") and find_spec(self.provider)):
            raise ValueError(
                "MIKADO_MODEL needs the agent extra; install it with: pip install '.[agent]'"
            )
