"""The operator's settings: environment variables, or `.env` in the data directory."""

import difflib
import io
import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from dotenv.parser import parse_stream
from pydantic import (
    AfterValidator,
    BeforeValidator,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode

from worker.addresses import HOST_AND_PORT, api_url_of, github_address, is_hosted, web_address
from worker.agent.settings import AgentSettings
from worker.builds.settings import CONFIG, ENV_FILE, BuildSettings

EVERYONE = ("*",)


class SettingsError(Exception):
    """One line that names the setting."""


def _logins(value: str | tuple[str, ...]) -> tuple[str, ...]:
    if not isinstance(value, str):
        return value
    logins = [word.removeprefix("@") for word in re.findall(r"[^\s,;]+", value.lower())]
    if not logins or not all(re.fullmatch(r"[\w-]+(\[bot\])?", name, re.A) for name in logins):
        raise ValueError("must list logins, separated by commas, such as acme,octocat")
    return tuple(logins)


def _owners(value: str | tuple[str, ...]) -> tuple[str, ...]:
    return EVERYONE if isinstance(value, str) and value.strip() == "*" else _logins(value)


def _existing_file(path: Path) -> Path:
    # The value is not quoted, since a key pasted in the place of its path is the likely mistake.
    found = os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111 (these never raise)
    if not os.path.isfile(found):  # noqa: PTH113
        raise ValueError("must be the path of a file that the bot's user can read")
    return Path(found)


Url = Annotated[str, AfterValidator(web_address)]
Logins = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_logins)]
File = Annotated[Path, AfterValidator(_existing_file)]
Level = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)]


class GitHubAddress(BaseSettings):
    model_config = CONFIG

    github_api_url: Url = "https://api.github.com"
    github_url: Annotated[str, AfterValidator(github_address)] = "https://github.com"
    pace: bool | None = None  # keep to GitHub's limits; unset, only on GitHub's own hosts

    @model_validator(mode="before")
    @classmethod
    def _one_gives_the_other(cls, values: dict[str, str]) -> dict[str, str]:
        try:
            if "github_url" in values:
                name = "MIKADO_GITHUB_URL"
                return {"github_api_url": api_url_of(github_address(values["github_url"]))} | values
            if "github_api_url" in values:
                name, api = "MIKADO_GITHUB_API_URL", web_address(values["github_api_url"])
                web = api.replace("://api.", "://") if is_hosted(api) else api
                return {"github_url": web.removesuffix("/api/v3")} | values
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        return values

    @property
    def is_paced(self) -> bool:
        return is_hosted(self.github_api_url) if self.pace is None else self.pace


class Settings(AgentSettings, GitHubAddress):
    public_url: Url | None = None
    redis_url: SecretStr | None = None
    sweep_seconds: PositiveFloat = 120
    allowed_owners: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_owners)] = ()
    allowed_bots: Logins = ()
    look_threads: PositiveInt = 8
    build_slots: PositiveInt = 2
    stranger_answers_per_hour: NonNegativeInt = 10
    keep_closed_days: PositiveFloat = 30
    signing_key_file: File | None = None
    committer_email: str | None = None
    log_level: Level = "info"
    metrics_token: SecretStr | None = None
    strict_environment: bool = False

    @field_validator("redis_url")
    @classmethod
    def _is_redis(cls, url: SecretStr | None) -> SecretStr | None:
        shape = rf"rediss?://([^/?#\s\[\]]*@)?{HOST_AND_PORT}(/\d*)?(\?\S*)?"
        if url and not re.fullmatch(shape, url.get_secret_value(), re.A):
            raise ValueError(
                "must look like redis://:password@host:6379/0, with the password percent-encoded"
            )
        return url

    @field_validator("committer_email")
    @classmethod
    def _is_email(cls, email: str | None) -> str | None:
        if email and not re.fullmatch(r"[^\s<>@]+@[^\s<>@]+", email):
            raise ValueError("must be an address alone, such as bot@example.com")
        return email

    @property
    def lease_seconds(self) -> float:
        """How long a dead worker's locks outlive it."""
        return min(max(self.sweep_seconds, 3), 30)

    def may_serve(self, repository: str) -> bool:
        """As far as the settings tell. With no list, only GitHub knows who owns the App."""
        owner = repository.partition("/")[0].lower()
        return self.allowed_owners in ((), EVERYONE) or owner in self.allowed_owners


class Credentials(GitHubAddress):
    """The App and its GitHub. Apart from the rest because `/setup` adds them at run time."""

    app_id: PositiveInt | None = None
    private_key: SecretStr | None = None
    private_key_file: File | None = None
    webhook_secret: SecretStr | None = None
    poll: bool = False

    @model_validator(mode="after")
    def _all_or_none(self) -> Self:
        if self.private_key and self.private_key_file:
            raise ValueError(
                "MIKADO_PRIVATE_KEY and MIKADO_PRIVATE_KEY_FILE are both set; unset one"
            )
        given = {
            "MIKADO_APP_ID": self.app_id,
            "MIKADO_PRIVATE_KEY or MIKADO_PRIVATE_KEY_FILE": self.private_key
            or self.private_key_file,
        }
        if self.webhook_secret or not self.poll:
            given["MIKADO_WEBHOOK_SECRET"] = self.webhook_secret
        missing = [name for name, value in given.items() if not value]
        if 0 < len(missing) < len(given):
            raise ValueError(f"{missing[0]} is not set; the App needs its id, key and secret")
        if not missing:
            self.key()
        return self

    def key(self) -> RSAPrivateKey:
        name = "MIKADO_PRIVATE_KEY_FILE" if self.private_key_file else "MIKADO_PRIVATE_KEY"
        inline = self.private_key.get_secret_value() if self.private_key else ""
        try:
            file = self.private_key_file
            pem = file.read_bytes() if file else inline.replace("\\n", "\n").encode()
            key = load_pem_private_key(pem, password=None)
        except OSError as error:
            raise ValueError(f"{name} cannot be read: {error.strerror}") from error
        except (ValueError, TypeError, UnsupportedAlgorithm) as error:
            raise ValueError(f"{name} is not the App's private key in PEM form") from error
        if not isinstance(key, RSAPrivateKey):
            raise ValueError(f"{name} is not an RSA key, so it is not the App's")
        return key


Loaded = TypeVar("Loaded", bound=BaseSettings)
NAMES = sorted(
    f"MIKADO_{name.upper()}"
    for name, field in (Settings.model_fields | Credentials.model_fields).items()
    if not field.validation_alias
)
_NO_SETTINGS = ("MIKADO_PROMPT_FILE",)  # the bot sets it, for an agent command


def read_env_file(file: Path) -> str:
    """A line that dotenv would skip is refused: it may be the one that limits whom we serve."""
    try:
        text = file.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except (OSError, UnicodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "save it as UTF-8"
        raise SettingsError(f"{file} in MIKADO_DATA_DIR cannot be read: {reason}") from None
    for entry in parse_stream(io.StringIO(text)):
        source = entry.original.string
        if entry.error or (entry.key and (entry.value is None or not entry.key.isidentifier())):
            line = entry.original.line + source.count("\n", 0, len(source) - len(source.lstrip()))
            raise SettingsError(
                f"{file}, line {line}: write NAME=value, and quote a value of several lines"
            )
        _refuse_unknown(entry.key or "", f"{file}: ")
    return text


def _is_unknown(name: str) -> bool:
    return name.upper().startswith("MIKADO_") and name.upper() not in (*NAMES, *_NO_SETTINGS)


def _nearest(name: str, likeness: float) -> str | None:
    known = [known.removeprefix("MIKADO_") for known in NAMES]
    near = difflib.get_close_matches(name.upper().removeprefix("MIKADO_"), known, 1, likeness)
    return f"MIKADO_{near[0]}" if near else None


def _refuse_unknown(name: str, place: str = "") -> None:
    if _is_unknown(name):
        meant = _nearest(name, 0.5)
        advice = f"did you mean {meant}?" if meant else "docs/configuration.md lists them"
        raise SettingsError(f"{place}{name} is not a setting; {advice}")


def _load(kind: type[Loaded], data_dir: Path | None) -> Loaded:
    file = data_dir / ENV_FILE if data_dir else None
    if file:
        read_env_file(file)
    try:
        return kind(_env_file=file, _env_file_encoding="utf-8-sig")
    except ValidationError as invalid:
        first = invalid.errors(include_input=False)[0]
        name = f"MIKADO_{first['loc'][0]}: ".upper() if first["loc"] else ""
        raise SettingsError(name + first["msg"].removeprefix("Value error, ")) from None


def load_settings() -> Settings:
    # The environment is not ours alone: Kubernetes, for one, makes names from those of services.
    for name in filter(_is_unknown, os.environ):
        if _nearest(name, 0.8) and not re.search(r"_(SERVICE_HOST|PORT)(_|$)", name):
            _refuse_unknown(name)
    data_dir = _load(BuildSettings, None).data_dir
    settings = _load(Settings, data_dir)
    for name in os.environ if settings.strict_environment else ():
        _refuse_unknown(name)
    if settings.data_dir != data_dir:
        raise SettingsError(
            f"MIKADO_DATA_DIR is set in {data_dir / ENV_FILE}, which is found through it; "
            "set it in the environment instead"
        )
    return settings


def load_credentials(settings: Settings) -> Credentials | None:
    credentials = _load(Credentials, settings.data_dir)
    return credentials if credentials.app_id else None
