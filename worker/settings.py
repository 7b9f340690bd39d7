"""The operator's settings: environment variables, or `.env` in the data directory."""

from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar
from urllib.parse import urlsplit

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from pydantic import (
    AfterValidator,
    BeforeValidator,
    FilePath,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from worker.agent.settings import AgentSettings
from worker.builds.settings import BuildSettings

_CONFIG = SettingsConfigDict(
    env_prefix="MIKADO_", env_ignore_empty=True, extra="ignore", hide_input_in_errors=True
)


class SettingsError(Exception):
    """One line that names the setting."""


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("must be an address that starts with https://")
    return url.rstrip("/")


def _logins(value: str | tuple[str, ...]) -> tuple[str, ...]:
    return tuple(value.lower().replace(",", " ").split()) if isinstance(value, str) else value


Url = Annotated[str, AfterValidator(_web_address)]
Logins = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_logins)]


class Settings(BuildSettings, AgentSettings):
    model_config = _CONFIG

    github_url: Url = "https://github.com"
    github_api_url: Url = ""  # follows from github_url unless set
    public_url: Url | None = None
    redis_url: SecretStr | None = None
    sweep_seconds: PositiveFloat = 120
    allowed_owners: Logins = ()
    allowed_bots: Logins = ()
    look_threads: PositiveInt = 8
    build_slots: PositiveInt = 2
    pace: bool | None = None  # keep to GitHub's limits; unset, only on GitHub's own hosts
    stranger_answers_per_hour: NonNegativeInt = 10
    signing_key_file: FilePath | None = None
    committer_email: str | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @model_validator(mode="before")
    @classmethod
    def _derive_api_url(cls, values: dict[str, object]) -> dict[str, object]:
        web = str(values.get("github_url", "https://github.com")).strip().rstrip("/")
        api = web.replace("://", "://api.", 1) if _is_hosted(web) else f"{web}/api/v3"
        return {"github_api_url": api, **values}

    @field_validator("redis_url")
    @classmethod
    def _is_redis(cls, url: SecretStr | None) -> SecretStr | None:
        if url:
            parts = urlsplit(url.get_secret_value())
            if parts.scheme not in ("redis", "rediss") or not parts.hostname or parts.port == 0:
                raise ValueError("must look like redis://:password@host:6379/0")
        return url

    @property
    def is_paced(self) -> bool:
        return _is_hosted(self.github_api_url) if self.pace is None else self.pace

    @property
    def lease_seconds(self) -> float:
        """How long a dead worker's locks outlive it."""
        return min(max(self.sweep_seconds, 3), 30)

    def serves(self, repository: str) -> bool:
        owner = repository.partition("/")[0].lower()
        return not self.allowed_owners or owner in self.allowed_owners


def _is_hosted(url: str) -> bool:
    return f".{urlsplit(url).hostname}".endswith((".github.com", ".ghe.com"))


class Credentials(BaseSettings):
    """The App. They are apart from the other settings because `/setup` adds them at run time."""

    model_config = _CONFIG

    app_id: PositiveInt | None = None
    private_key: SecretStr | None = None
    private_key_file: FilePath | None = None
    webhook_secret: SecretStr | None = None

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
            "MIKADO_WEBHOOK_SECRET": self.webhook_secret,
        }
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


def _load(kind: type[Loaded], data_dir: Path | None) -> Loaded:
    file = data_dir / ".env" if data_dir else None
    try:
        return kind(_env_file=file, _env_file_encoding="utf-8-sig")
    except ValidationError as invalid:
        first = invalid.errors(include_input=False)[0]
        name = f"MIKADO_{first['loc'][0]}: ".upper() if first["loc"] else ""
        raise SettingsError(name + first["msg"].removeprefix("Value error, ")) from None
    except (OSError, UnicodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise SettingsError(f"{file} in MIKADO_DATA_DIR cannot be read: {reason}") from None


def load_settings() -> Settings:
    return _load(Settings, _load(BuildSettings, None).data_dir)


def load_credentials(settings: Settings) -> Credentials | None:
    credentials = _load(Credentials, settings.data_dir)
    return credentials if credentials.app_id else None
