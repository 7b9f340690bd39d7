"""All of the stand-in's state, behind one lock."""

import re
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

from demo.github.faults import Faults
from demo.github.records import Account, App, Installation, Push, Repo, Token, now
from demo.github.shapes import Shapes
from demo.github.webhooks import Webhooks
from demo.github.wire import Exchange, Request

T = TypeVar("T")

# Each kind has a sequence of its own, so an id of one kind says nothing about another. Those
# that have outgrown 32 bits on GitHub have done so here.
_FIRST_IDS = {
    "account": 190_000_001,
    "app": 1_200_001,
    "installation": 61_000_001,
    "repository": 910_000_001,
    "issue": 3_100_000_001,
    "pull": 2_400_000_001,
    "comment": 5_000_000_001,
    "review": 2_700_000_001,
    "reaction": 280_000_001,
    "suite": 36_000_000_001,
    "run": 41_000_000_001,
    "workflow_run": 17_000_000_001,
    "status": 38_000_000_001,
}


@dataclass
class Quota:
    """One installation's use of its hourly allowance."""

    used: int = 0
    reset: int = field(default_factory=lambda: now() + 3600)


def slug_of(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


class World:
    def __init__(self, folder: Path, url: str, api_url: str) -> None:
        self.folder = folder
        self.url = url
        self.shapes = Shapes(url, api_url)
        self.lock = threading.RLock()
        self.faults = Faults()
        self.webhooks = Webhooks(self.announce)
        self.accounts: dict[str, Account] = {}  # by lower-case login
        self.apps: dict[int, App] = {}
        self.installations: dict[int, Installation] = {}
        self.repos: dict[int, Repo] = {}
        self.names: dict[str, Repo] = {}  # by lower-case full name, former ones included
        self.tokens: dict[str, Token] = {}
        self.passwords: dict[str, Account] = {}  # people's tokens, for git
        self.manifest_codes: dict[str, App] = {}
        self.quotas: dict[int, Quota] = {}
        self.requests: list[Exchange] = []
        self.pushes: list[Push] = []
        self.runners = ThreadPoolExecutor(2, "runner")
        self.job_logs: dict[str, bytes] = {}  # by the path of a link that was handed out
        self.downloads: list[Request] = []
        self.crashes: list[BaseException] = []
        self._issued: Counter[str] = Counter()
        self._changed = threading.Condition()
        self._version = 0

    def next_id(self, kind: str) -> int:
        with self.lock:
            self._issued[kind] += 1
            return _FIRST_IDS[kind] + self._issued[kind] - 1

    def account(self, login: str, kind: str = "User") -> Account:
        """The account of that name, which is created on first mention."""
        with self.lock:
            if login.lower() not in self.accounts:
                kind = "Bot" if login.endswith("[bot]") else kind
                self.accounts[login.lower()] = Account(self.next_id("account"), login, kind)
            return self.accounts[login.lower()]

    def register_app(
        self,
        name: str,
        owner: Account,
        key: RSAPrivateKey,
        permissions: dict[str, str],
        events: list[str],
    ) -> App:
        slug = slug_of(name)
        bot = self.account(f"{slug}[bot]")
        granted = {"metadata": "read", **permissions}
        secret = secrets.token_hex(20)
        with self.lock:
            app = App(self.next_id("app"), slug, name, owner, bot, key, granted, events, secret)
            self.apps[app.id] = app
        return app

    def live_token(self, text: str) -> Token | None:
        token = self.tokens.get(text)
        if token and token.expires_at > now() and token.installation.id in self.installations:
            return token
        return None

    def installations_on(self, repo: Repo) -> list[Installation]:
        with self.lock:
            return [each for each in self.installations.values() if repo.id in each.repository_ids]

    @contextmanager
    def changing(self) -> Iterator[None]:
        with self.lock:
            yield
        self.announce()

    def announce(self) -> None:
        with self._changed:
            self._version += 1
            self._changed.notify_all()

    def wait(self, condition: Callable[[], T | None], timeout: float) -> T:
        deadline = time.monotonic() + timeout
        while True:
            seen = self._version
            if self.crashes:
                raise self.crashes[0]
            # Asked with no lock held, so that a condition may run git or act as a person.
            if found := condition():
                return found
            if time.monotonic() >= deadline:
                raise TimeoutError(f"the condition did not come true within {timeout:g} s")
            with self._changed:
                if self._version == seen:
                    self._changed.wait(deadline - time.monotonic())
