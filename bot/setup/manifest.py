"""What the operator chooses, and the App that GitHub is asked for."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from worker.addresses import api_url_of, github_address, is_hosted, is_local, web_address
from worker.github.app import CI_EVENTS, CI_PERMISSIONS, EVENTS, PERMISSIONS
from worker.settings import Settings

_LONGEST_NAME = 34  # GitHub's limit


class WrongChoices(Exception):
    def __init__(self, faults: Mapping[str, str]) -> None:
        super().__init__(faults)
        self.faults = faults  # by the form's field


@dataclass(frozen=True)
class Choices:
    public_url: str  # empty for a bot that polls
    github_url: str
    api_url: str
    organization: str  # empty for the operator's own account
    name: str
    workflows: bool

    @classmethod
    def read(cls, form: Mapping[str, str], settings: Settings) -> Self:
        faults = {}

        def field(name: str, clean: Callable[[str], str], default: str | None = None) -> str:
            try:
                return clean(form.get(name, default or "").strip())
            except ValueError as error:
                faults[name] = f"This {error}."
                return ""

        # A setting outranks what setup stores, so the form may not contradict one.
        if has_fixed_github(settings):
            github_url, api_url = settings.github_url, settings.github_api_url
        else:
            github_url = field("github_url", _github_url, settings.github_url)
            api_url = api_url_of(github_url)
        public_url = settings.public_url or field("public_url", _public_url)
        organization, name = field("organization", _organization), field("name", _name)
        if public_url and is_hosted(github_url) and is_local(public_url):
            faults["public_url"] = (
                "GitHub cannot reach this address. Give a public one, or none to poll instead."
            )
        if organization and not settings.may_serve(organization):
            faults["organization"] = "MIKADO_ALLOWED_OWNERS does not list it. Add it and restart."
        if faults:
            raise WrongChoices(faults)
        return cls(public_url, github_url, api_url, organization, name, "workflows" in form)

    @property
    def permissions(self) -> dict[str, str]:
        # The bot sets no status, but a ruleset pins a required check only to an App that may.
        pinning = {"statuses": "write"}
        return (
            PERMISSIONS
            | CI_PERMISSIONS
            | pinning
            | ({"workflows": "write"} if self.workflows else {})
        )

    @property
    def webhook_url(self) -> str:
        return f"{self.public_url}/webhook"

    @property
    def apps_url(self) -> str:
        owner = f"/organizations/{self.organization}" if self.organization else ""
        return f"{self.github_url}{owner}/settings/apps"

    def manifest(self, origin: str) -> dict[str, object]:
        """`origin` is where the browser is. It returns there, which may be an SSH tunnel."""
        is_elsewhere = urlsplit(origin).netloc != urlsplit(self.public_url).netloc
        # GitHub takes no webhook without an address, even an inactive one, and no events then.
        webhook = {
            "hook_attributes": {"url": self.webhook_url, "active": True},
            "default_events": (*EVENTS, *CI_EVENTS),
        }
        return {
            "name": self.name,
            "description": "Runs the Mikado method inside pull requests.",
            "url": self.public_url or self.github_url,
            "redirect_url": f"{origin if is_elsewhere else self.public_url}/setup/callback",
            "public": False,
            "default_permissions": self.permissions,
            **(webhook if self.public_url else {}),
        }


def has_fixed_github(settings: Settings) -> bool:
    return "github_url" in settings.model_fields_set


def _organization(text: str) -> str:
    login = text.removeprefix("@")
    if not re.fullmatch(r"[\w-]{0,39}", login, re.ASCII):
        raise ValueError("must be the organisation's login, as in its address: acme")
    return login


def _name(text: str) -> str:
    if not (0 < len(text) <= _LONGEST_NAME and text.isprintable()):
        raise ValueError(f"must have 1 to {_LONGEST_NAME} characters")
    return text


def _with_scheme(text: str) -> str:
    return text if "://" in text else f"https://{text}"


def _public_url(text: str) -> str:
    return web_address(_with_scheme(text)) if text else ""


def _github_url(text: str) -> str:
    return github_address(_with_scheme(text))
