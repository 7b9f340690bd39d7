"""The operator's settings for builds."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from dotenv import dotenv_values
from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from worker.builds.network.hosts import Host, parse_host, servers_in
from worker.builds.network.outbound import proxy_at

ENV_FILE = ".env"  # in the data directory
MEGABYTE = 1024 * 1024
PROXY_VARIABLE = re.compile(r"(https?|all|no)_proxy", re.IGNORECASE)
CONFIG = SettingsConfigDict(
    env_prefix="MIKADO_",
    env_ignore_empty=True,
    extra="ignore",
    hide_input_in_errors=True,
    str_strip_whitespace=True,
    allow_inf_nan=False,
)


def _split(value: object) -> object:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("list the names of variables, without values, separated by commas")
    if name.upper().startswith("MIKADO_"):
        raise ValueError(f"{name} is a setting of the bot, which no build may read")
    return name


def _host(text: str) -> str:
    return str(parse_host(text))


_Place = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
_Commas = BeforeValidator(_split)


class BuildSettings(BaseSettings):
    model_config = CONFIG

    data_dir: _Place = Path("~/.local/share/mikado-bot")
    # The keys are known here so that no sandbox shows them.
    private_key_file: Path | None = None
    signing_key_file: Path | None = None
    disk_budget_mb: PositiveInt = 20_480

    sandbox: Literal["auto", "bubblewrap", "container", "none", "off"] = "auto"
    sandbox_uid: PositiveInt = 65534
    sandbox_paths: Annotated[tuple[_Place, ...], NoDecode, _Commas] = ()
    setup_network: bool = True
    setup_hosts: Annotated[
        tuple[Annotated[str, AfterValidator(_host)], ...], NoDecode, _Commas, Field(max_length=50)
    ] = ()
    setup_variables: Annotated[
        tuple[Annotated[str, AfterValidator(_variable)], ...], NoDecode, _Commas
    ] = ()

    build_minutes: PositiveFloat = 60
    build_memory_mb: int = Field(4096, ge=32)
    build_processes: int = Field(1024, ge=16)
    build_output_mb: PositiveFloat = 64
    build_disk_mb: PositiveInt = 10_240
    build_cpus: PositiveFloat = 2

    default_image: str = "buildpack-deps:bookworm"
    allowed_images: Annotated[tuple[str, ...], NoDecode, _Commas] = ("*",)
    container_network: str = "bridge"
    host_data_dir: Path | None = None

    @cached_property
    def _variables(self) -> dict[str, str | None]:
        """As for any setting, the environment overrides `.env`."""
        return dotenv_values(self.data_dir / ENV_FILE, encoding="utf-8-sig") | dict(os.environ)

    def values_of(self, names: Iterable[str]) -> dict[str, str]:
        """Of those variables that are set."""
        return {name: value for name in names if (value := self._variables.get(name)) is not None}

    @cached_property
    def setup_environment(self) -> dict[str, str]:
        return self.values_of(self.setup_variables)

    def proxies(self, given: Mapping[str, str]) -> dict[str, str]:
        """The worker's proxies, or those among a command's variables, by http, https, all, no."""
        return {
            found[1].lower(): value
            for name, value in [*sorted(self._variables.items()), *sorted(given.items())]
            if value and (found := PROXY_VARIABLE.fullmatch(name))
        }

    def hosts(self, given: Mapping[str, str]) -> list[Host]:
        """The private hosts that a command with these variables may reach."""
        return [*map(parse_host, self.setup_hosts), *servers_in(without_proxies(given).values())]


def without_proxies(variables: Mapping[str, str]) -> dict[str, str]:
    """The worker uses an HTTP proxy on a sandbox's behalf, or it would be a way round the rules."""
    return {
        name: value
        for name, value in variables.items()
        if not (PROXY_VARIABLE.fullmatch(name) and (name[0] in "nN" or proxy_at(value)))
    }
