"""Requests through PyGithub, with its retries and sleeps off and its failures sorted."""

import json
import queue
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import requests
from github import Github
from requests.utils import parse_header_links

from worker.faults import Denied, Locked, TryLater, Unauthorised

API_VERSION = "2022-11-28"


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    data: Any

    @property
    def next_page(self) -> str | None:
        links = parse_header_links(self.headers.get("link", ""))
        return next((link["url"] for link in links if link.get("rel") == "next"), None)


def rows(request: Callable[[str, str], Answer], url: str | None, within: str = "") -> Iterator[Any]:
    """Of every page of a listing."""
    while url:
        answer = request("GET", url)
        yield from answer.data[within] if within else answer.data
        url = answer.next_page


class RateLimited(TryLater):
    pass


class Transport:
    """Shared by threads. A PyGithub client is not, so each request borrows one."""

    def __init__(self, api_url: str) -> None:
        self._api_url = api_url
        self._idle: queue.LifoQueue[Github] = queue.LifoQueue()
        self.response_seconds = 0.0  # a moving average

    @property
    def graphql_url(self) -> str:
        return self._api_url.removesuffix("/v3") + "/graphql"

    @contextmanager
    def _client(self) -> Iterator[Github]:
        try:
            client = self._idle.get_nowait()
        except queue.Empty:
            # PyGithub's own retries would repeat a POST whose answer was lost.
            client = Github(
                base_url=self._api_url,
                user_agent="mikado-bot",
                retry=None,
                seconds_between_requests=None,
                seconds_between_writes=None,
            )
        began = time.monotonic()
        try:
            yield client
            seconds = time.monotonic() - began
            self.response_seconds = 0.8 * (self.response_seconds or seconds) + 0.2 * seconds
        finally:
            self._idle.put(client)

    def request(
        self,
        bearer: str | None,
        verb: str,
        url: str,
        *,
        body: Mapping[str, Any] | None = None,
        etag: str | None = None,
    ) -> Answer:
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": API_VERSION}
        headers |= {"Authorization": f"Bearer {bearer}"} if bearer else {}
        headers |= {"If-None-Match": etag} if etag else {}
        what = f"{verb} {urlsplit(url).path}"
        try:
            with self._client() as client:
                status, received, text = client.requester.requestJson(verb, url, {}, headers, body)
            is_json = status < 300 or "json" in received.get("content-type", "")
            answer = Answer(status, received, json.loads(text) if text and is_json else None)
        except (requests.RequestException, json.JSONDecodeError) as error:
            raise TryLater(f"{what}: {type(error).__name__}") from None
        moved = received["location"] if status in (307, 308) else ""
        if moved.startswith(f"{self._api_url}/repositories/"):  # after a rename
            return self.request(bearer, verb, moved, body=body)
        if status >= 400:
            raise _failure(what, answer)
        return answer


def _failure(what: str, answer: Answer) -> Exception:
    status, headers = answer.status, answer.headers
    said = _said(answer.data) if isinstance(answer.data, dict) else ""
    reason = f"{what}: {status} {said}".strip()
    if status in (403, 429):
        if headers.get("retry-after", "").isdecimal():
            return RateLimited(reason, float(headers["retry-after"]))
        if headers.get("x-ratelimit-remaining") == "0" and "x-ratelimit-reset" in headers:
            seconds = float(headers["x-ratelimit-reset"]) - time.time() + 1
            return RateLimited(reason, max(1, seconds))
        if status == 429 or "rate limit" in said.lower():
            return RateLimited(reason, 60)
    if status == 403 and re.search(r"\block(?:ed)?\b", said):
        return Locked(status, reason)
    if status == 401:
        return Unauthorised(reason)
    return TryLater(reason) if status >= 500 else Denied(status, reason)


def _said(data: Mapping[str, Any]) -> str:
    """A 422's message is only "Validation Failed". Its reasons are objects or plain text."""
    reasons = (
        error.get("message") or f"{error.get('field')} is {error.get('code')}"
        if isinstance(error, dict)
        else error
        for error in data.get("errors") or ()
    )
    return ": ".join(filter(None, [data.get("message"), "; ".join(map(str, reasons))]))
