"""An App's side of the wire, with nothing between the test and HTTP."""

import time

import jwt
import requests

from demo.github import App, GitHub


def signed(app: App, **claims) -> str:
    now = int(time.time())
    claims = {"iat": now - 60, "exp": now + 540, "iss": str(app.id)} | claims
    return jwt.encode(claims, app.key, "RS256")


class Client(requests.Session):
    def __init__(self, github: GitHub, credential: str | None = None) -> None:
        super().__init__()
        self.trust_env = False
        self.github, self.credential = github, credential
        if credential:
            self.headers["Authorization"] = f"Bearer {credential}"

    def request(self, method, url, **options):
        url = self.github.api_url + url if url.startswith("/") else url
        return super().request(method, url, timeout=30, **options)


def installed(github: GitHub, installation_id: int, app: App | None = None, **scope) -> Client:
    with Client(github, signed(app or github.app)) as as_app:
        answer = as_app.post(f"/app/installations/{installation_id}/access_tokens", json=scope)
    assert answer.status_code == 201, answer.text
    return Client(github, answer.json()["token"])
