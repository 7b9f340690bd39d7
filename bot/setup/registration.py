"""The App that GitHub has just made."""

import secrets
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote

from bot.setup.manifest import Choices
from worker.faults import TryLater
from worker.github.transport import Transport


@dataclass(frozen=True)
class Registration:
    choices: Choices
    id: int
    slug: str
    owner: str
    page: str
    key: str = field(repr=False)
    secret: str = field(repr=False)
    is_secret_ours: bool  # GitHub made none, and has yet to hear of this one

    @classmethod
    def claim(cls, choices: Choices, code: str) -> Self:
        """Trades the code for the credentials, which GitHub does only once."""
        path = f"/app-manifests/{quote(code, safe='')}/conversions"
        made = Transport(choices.api_url).request(None, "POST", path).data
        try:
            return cls(
                choices,
                id=made["id"],
                slug=made["slug"],
                owner=made["owner"].get("login", ""),
                page=made["html_url"],
                key=made["pem"],
                secret=made.get("webhook_secret") or secrets.token_hex(32),
                is_secret_ours=not made.get("webhook_secret"),
            )
        except (LookupError, TypeError):
            raise TryLater("its answer holds no App") from None

    @property
    def install_url(self) -> str:
        return f"{self.page}/installations/new"

    @property
    def settings_url(self) -> str:
        return f"{self.choices.apps_url}/{self.slug}"

    @property
    def settings(self) -> dict[str, str]:
        public_url = self.choices.public_url
        return {
            "MIKADO_GITHUB_URL": self.choices.github_url,
            "MIKADO_GITHUB_API_URL": self.choices.api_url,
            **({"MIKADO_PUBLIC_URL": public_url} if public_url else {"MIKADO_POLL": "true"}),
            "MIKADO_APP_ID": str(self.id),
            "MIKADO_PRIVATE_KEY": "\\n".join(self.key.splitlines()),
            "MIKADO_WEBHOOK_SECRET": self.secret,
        }
