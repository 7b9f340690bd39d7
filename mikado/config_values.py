"""The kinds of value in a repository's configuration, and what makes each valid."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

MAX_ITEMS = 50
MAX_SERVICES = 10


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _command(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise ValueError("holds an empty or unreadable command")
    return text.replace("\xa0", " ").strip()  # as pasted from a web page


def _inside_the_tree(path: str) -> str:
    if "\\" in path or not path.isprintable():
        raise ValueError("holds a backslash or a control character")
    parts = [part for part in path.strip().split("/") if part not in ("", ".")]
    if not parts or ".." in parts or re.match(r"\s*(/|~|[A-Za-z]:)", path):
        raise ValueError("must name a place inside the repository")
    if ".git" in map(str.lower, parts):
        raise ValueError("must not lead into .git")
    return "/".join(parts)


def folded(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _variables(env: dict[str, str]) -> dict[str, str]:
    for name, value in env.items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError(f"holds `{shown_key(name)}`, which is not a variable's name")
        if name in ("PATH", "HOME"):
            raise ValueError(f"cannot set `{name}`: set it in the command that needs it")
        if "\0" in value:
            raise ValueError(f"gives `{shown_key(name)}` an unreadable value")
        if "${{" in value:
            raise ValueError(
                f"gives `{shown_key(name)}` a `${{{{ }}}}`, which only workflows fill in"
            )
    return env


OneOrMany = BeforeValidator(_listed, json_schema_input_type=str | list[str])
TreePath = Annotated[str, Field(max_length=255), AfterValidator(_inside_the_tree)]
_Command = Annotated[str, AfterValidator(_command)]
Commands = Annotated[tuple[_Command, ...], Field(max_length=MAX_ITEMS), OneOrMany]
Image = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._:/@-]{0,254}$")]
CheckName = Annotated[str, Field(min_length=1, max_length=255)]
Env = Annotated[
    dict[str, str],
    Field(max_length=MAX_ITEMS),
    AfterValidator(_variables),
    BeforeValidator(lambda env: env, json_schema_input_type=dict[str, str | float | bool | None]),
]


class ServiceConfig(BaseModel):
    """A server that the tests need. Give either `run` or `image`."""

    model_config = ConfigDict(extra="forbid", frozen=True, title="Service")

    run: _Command | None = Field(None, description="The command that starts it, in any sandbox.")
    image: Image | None = Field(None, description="Its image, for the container sandbox.")
    port: int = Field(gt=0, lt=65536, description="The build waits until it listens here.")
    env: Env = Field({}, description="Variables for the service.")

    @model_validator(mode="after")
    def _one_way_to_start(self) -> Self:
        if (self.run is None) == (self.image is None):
            raise ValueError("needs either `run` or `image` for each service")
        return self


def _distinct_ports(services: tuple[ServiceConfig, ...]) -> tuple[ServiceConfig, ...]:
    if len({service.port for service in services}) < len(services):
        raise ValueError("gives two services the same `port`")
    return services


Services = Annotated[
    tuple[ServiceConfig, ...], Field(max_length=MAX_SERVICES), AfterValidator(_distinct_ports)
]


def shown_key(key: str) -> str:
    return re.sub(r"[^\w .-]", "?", key[:40])
