"""The App's identity, and tokens that open one repository each. They stay in this process."""

import hmac
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

import jwt
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from mikado.history import Author
from worker.faults import Denied, Locked, Unauthorised
from worker.github.transport import Answer, Transport, rows
from worker.hints import Repository
from worker.settings import Credentials

PERMISSIONS = {
    "checks": "write",
    "contents": "write",
    "issues": "write",  # to answer `start` on an issue
    "merge_queues": "read",
    "metadata": "read",
    "pull_requests": "write",
}
# For verdicts from CI. An installation that has not accepted them does without logs and statuses.
CI_PERMISSIONS = {"actions": "read", "statuses": "read"}
CI_EVENTS = ("status",)
EVENTS = (
    "check_run",
    "check_suite",
    "issue_comment",
    "merge_group",
    "pull_request",
    "pull_request_review",
)
_SPARE_SECONDS = 600  # a token is never used with less left than a long fetch takes
_SETTLING_SECONDS = 5
_PAUSES = (0.2, 0.8)

Result = TypeVar("Result")


@dataclass(frozen=True)
class _Token:
    secret: str = field(repr=False)
    minted: float
    expires: float
    permissions: dict[str, str]

    @property
    def is_new(self) -> bool:
        """So new that some of GitHub's servers may not know it yet."""
        return time.time() - self.minted < _SETTLING_SECONDS


@dataclass(frozen=True)
class Identity:
    id: int  # renaming the App changes its login, on old comments too
    author: Author


class App:
    def __init__(self, credentials: Credentials) -> None:
        self.id = credentials.app_id
        self.instance = uuid.uuid4().hex  # for what holds only with this process's tokens
        self.transport = Transport(credentials.github_api_url)
        self._host = urlsplit(credentials.github_url).hostname
        self._key = credentials.key()
        secret = self._key.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
        self.state_key = hmac.digest(secret, b"mikado-bot state", "sha256")  # the same everywhere
        self._tokens: dict[tuple[int, int | None], _Token] = {}
        self._minting: defaultdict[tuple[int, int | None], threading.Lock]
        self._minting = defaultdict(threading.Lock)
        self._identity: Identity | None = None

    def request(self, verb: str, url: str, **options: Any) -> Answer:
        """A request as the App itself."""
        now = int(time.time())
        claims = {"iat": now - 60, "exp": now + 480, "iss": str(self.id)}
        return self.transport.request(jwt.encode(claims, self._key, "RS256"), verb, url, **options)

    def identity(self, repository: Repository) -> Identity:
        if self._identity is None:
            login = f"{self.request('GET', '/app').data['slug']}[bot]"
            ask = partial(self.transport.request, verb="GET", url=f"/users/{quote(login)}")
            user = self.with_token(repository.installation, repository.id, ask).data
            email = f"{user['id']}+{login}@users.noreply.{self._host}"
            self._identity = Identity(user["id"], Author(login, email))
        return self._identity

    def with_token(
        self, installation: int, repository: int | None, use: Callable[[str], Result]
    ) -> Result:
        """Call `use` with a token. Without a repository, the token can only list repositories."""
        scope = installation, repository
        token = self._token(scope)
        for pause in _PAUSES:
            try:
                return use(token.secret)
            except Denied as denied:
                if denied.status != 403 or isinstance(denied, Locked):
                    raise
                if self.has_gained_permissions(*scope):
                    token = self._token(scope)
                elif token.is_new:
                    time.sleep(pause)
                else:
                    raise
            except Unauthorised:
                if token.is_new and pause == _PAUSES[0]:
                    time.sleep(pause)
                else:
                    token = self._token(scope, rejected=token)
        return use(token.secret)

    def permissions(self, installation: int, repository: int | None) -> set[str]:
        return set(self._token((installation, repository)).permissions)

    def has_gained_permissions(self, installation: int, repository: int | None) -> bool:
        """A token keeps the permissions that it was made with. If so, it has been replaced."""
        scope = installation, repository
        old, new = self._token(scope), self._mint(scope)
        if new.permissions != old.permissions:
            self._tokens[scope] = new
        return new.permissions != old.permissions

    def _token(self, scope: tuple[int, int | None], rejected: _Token | None = None) -> _Token:
        with self._minting[scope]:
            token = self._tokens.get(scope)
            if token is None or token is rejected or token.expires - time.time() < _SPARE_SECONDS:
                token = self._tokens[scope] = self._mint(scope)
            return token

    def _mint(self, scope: tuple[int, int | None]) -> _Token:
        installation, repository = scope
        narrow = {"repository_ids": [repository]}
        body = narrow if repository else {"permissions": {"metadata": "read"}}
        url = f"/app/installations/{installation}/access_tokens"
        minted = self.request("POST", url, body=body).data
        expires = datetime.fromisoformat(minted["expires_at"]).timestamp()
        return _Token(minted["token"], time.time(), expires, minted.get("permissions", {}))

    def installation_of(self, repository: Repository) -> tuple[int, str] | None:
        """The installation that covers the repository now, and its owner."""
        try:
            found = self.request("GET", f"/repos/{repository.name}/installation").data
        except Denied:
            return None
        return found["id"], found["account"]["login"]

    def installations(self) -> Iterator[dict[str, Any]]:
        return rows(self.request, "/app/installations?per_page=100")
