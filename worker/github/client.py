"""Everything that the bot asks of GitHub's API about one repository."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote

from mikado.history import Commit
from worker.faults import Denied, TryLater, unless_denied
from worker.github.app import App
from worker.github.pacing import Pacing
from worker.github.transport import Answer, RateLimited, rows
from worker.hints import Repository
from worker.metrics import Metrics
from worker.storage.store import Store
from worker.storage.values import Page

Json = dict[str, Any]
Result = TypeVar("Result")

_READY = """mutation($id: ID!) {
  markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId }
}"""
_REACT = """mutation($id: ID!, $content: ReactionContent!) {
  addReaction(input: {subjectId: $id, content: $content}) { clientMutationId }
}"""
_EDITS_AND_REACTIONS = """query($id: ID!) { node(id: $id) {
  ... on Comment { lastEditedAt }
  ... on Reactable { reactionGroups { content viewerHasReacted } }
} }"""
_QUEUED = "query($id: ID!) { node(id: $id) { ... on PullRequest { isInMergeQueue } } }"
REACTIONS = {"eyes": "EYES", "+1": "THUMBS_UP", "confused": "CONFUSED"}  # REST's and GraphQL's
_RANKS = {"write": 1, "maintain": 2, "admin": 3}


@dataclass(frozen=True)
class Installation:
    """Requests with an installation's token, which count against its limits."""

    app: App
    pacing: Pacing
    metrics: Metrics
    store: Store
    id: int
    repository: int | None = None
    on_answer: Callable[[Answer], None] = lambda _: None

    def with_token(self, use: Callable[[str], Result]) -> Result:
        self.pacing.before_request(self.id)
        try:
            return self.app.with_token(self.id, self.repository, use)
        except RateLimited as limited:
            self.pacing.hold(self.id, limited.seconds or 60)
            raise

    def request(self, verb: str, url: str, **options: Any) -> Answer:
        send = self.app.transport.request
        answer = self.with_token(lambda token: send(token, verb, url, **options))
        if remaining := answer.headers.get("x-ratelimit-remaining"):
            self.metrics.quota(self.id, int(remaining))
        self.on_answer(answer)
        return answer

    def graphql(self, query: str, **variables: str) -> Json:
        """GraphQL has a quota of its own, and reports its errors with status 200."""
        transport, body = self.app.transport, {"query": query, "variables": variables}

        def ask(token: str) -> Json:
            answer = transport.request(token, "POST", transport.graphql_url, body=body).data
            for error in answer.get("errors") or ():
                reason = f"GraphQL: {error.get('message')}"
                status = {"FORBIDDEN": 403, "NOT_FOUND": 404, "UNPROCESSABLE": 422}
                kind = error.get("type")
                raise Denied(status[kind], reason) if kind in status else TryLater(reason)
            data: Json = answer["data"]
            return data

        return self.with_token(ask)

    def polled(self, first: str, row: Callable[[Json], Any], within: str = "") -> list[Any]:
        """A listing that is read again and again: an unchanged page costs no quota."""
        found: list[Any] = []
        url: str | None = first
        while url:
            cached = self.store.page(self.app.instance, self.id, url)  # ETags vary with the token
            page = cached.get()
            # A full page may have gained a successor without changing, so it is read afresh.
            etag = page.etag if page and (page.next or len(page.rows) != 100) else None
            answer = self.request("GET", url, etag=etag)
            if page is None or answer.status != 304:
                kept = list(map(row, answer.data[within] if within else answer.data))
                cached.set(page := Page(answer.headers.get("etag"), kept, answer.next_page))
            found += page.rows
            url = page.next
        return found


class Client:
    def __init__(self, installation: Installation, repository: Repository) -> None:
        self.installation, self.repository = installation, repository
        self.root = f"/repos/{repository.name}"

    def ask(self, verb: str, path: str, body: Mapping[str, Any] | None = None) -> Json:
        data: Json = self.installation.request(verb, self.root + path, body=body).data
        return data

    def _listed(self, path: str, within: str = "") -> list[Json]:
        return list(rows(self.installation.request, self.root + path, within))

    def _create(self, path: str, body: Mapping[str, Any]) -> Json:
        self.installation.pacing.before_content(self.installation.id)
        return self.ask("POST", path, body)

    def details(self) -> Json:
        return self.ask("GET", "")

    def refs(self, prefix: str) -> dict[str, str]:
        url = f"{self.root}/git/matching-refs/{prefix}"
        return dict(self.installation.polled(url, lambda one: (one["ref"], one["object"]["sha"])))

    def issue(self, number: int) -> Json:
        return self.ask("GET", f"/issues/{number}")

    def pull(self, number: int) -> Json:
        return self.ask("GET", f"/pulls/{number}")

    def pulls_from(self, branch: str) -> list[Json]:
        head = quote(f"{self.repository.name.partition('/')[0]}:{branch}", safe="")
        pulls = self._listed(f"/pulls?state=all&head={head}")
        return [pull for pull in pulls if pull["head"]["ref"] == branch]

    def open_pull(
        self, *, branch: str, base: str, title: str, body: str, draft: bool = True
    ) -> Json:
        wanted = {"head": branch, "base": base, "title": title, "body": body}
        try:
            return self._create("/pulls", {**wanted, "draft": draft})
        except Denied as denied:
            if denied.status != 422 or not draft or self.pulls_from(branch):
                raise
            return self._create("/pulls", wanted)  # some plans have no drafts

    def last_closed_pulls(self) -> list[Json]:
        url = f"{self.root}/pulls?state=closed&sort=updated&direction=desc&per_page=100"
        return list(self.installation.request("GET", url).data)

    def issues_by(self, login: str, *, since: str) -> list[Json]:
        """The oldest first, and without pull requests."""
        query = f"state=all&creator={quote(login)}&since={since}&direction=asc&per_page=100"
        found = self._listed(f"/issues?{query}")
        return [issue for issue in found if "pull_request" not in issue]

    def open_issue(self, title: str, body: str, labels: Sequence[str]) -> Json:
        return self._create("/issues", {"title": title, "body": body, "labels": labels})

    def edit_issue(self, number: int, **changes: str) -> None:
        self.ask("PATCH", f"/issues/{number}", changes)

    def label(self, number: int, name: str) -> None:
        self._create(f"/issues/{number}/labels", {"labels": [name]})

    def assign(self, number: int, login: str) -> None:
        self._create(f"/issues/{number}/assignees", {"assignees": [login]})

    def mark_ready(self, node_id: str) -> None:
        self.installation.graphql(_READY, id=node_id)

    def is_queued(self, node_id: str) -> bool:
        """Whether a pull request is in the merge queue, which REST does not show."""
        return bool(self.installation.graphql(_QUEUED, id=node_id)["node"]["isInMergeQueue"])

    def edit_and_reactions(self, node_id: str) -> tuple[str | None, set[str]]:
        """When a comment or review was last edited, and the bot's own reactions to it."""
        node = self.installation.graphql(_EDITS_AND_REACTIONS, id=node_id)["node"]
        own = {group["content"] for group in node["reactionGroups"] if group["viewerHasReacted"]}
        return node["lastEditedAt"], {name for name, word in REACTIONS.items() if word in own}

    def comments(self, number: int) -> list[Json]:
        return self._listed(f"/issues/{number}/comments?per_page=100")

    def reviews(self, number: int) -> list[Json]:
        return self._listed(f"/pulls/{number}/reviews?per_page=100")

    def comment(self, number: int, body: str) -> Json:
        return self._create(f"/issues/{number}/comments", {"body": body})

    def edit_comment(self, comment: int, body: str) -> Json:
        return self.ask("PATCH", f"/issues/comments/{comment}", {"body": body})

    def delete_comment(self, comment: int) -> None:
        self.ask("DELETE", f"/issues/comments/{comment}")

    def react(self, comment: int, content: str = "eyes") -> None:
        self.ask("POST", f"/issues/comments/{comment}/reactions", {"content": content})

    def react_to_review(self, node_id: str, content: str) -> None:
        self.installation.graphql(_REACT, id=node_id, content=REACTIONS[content])

    def rank(self, login: str) -> int:
        """A user's permission, for `has_rank`. `author_association` says nothing about it."""
        with unless_denied(404):
            found = self.ask("GET", f"/collaborators/{quote(login)}/permission")
            maintains = found["permission"] == "write" and found.get("role_name") == "maintain"
            return _RANKS.get("maintain" if maintains else found["permission"], 0)
        return 0

    def login_of(self, commit: Commit) -> str | None:
        """The account that GitHub credits with a commit, by its author's address."""
        email, store = commit.author.email, self.installation.store
        if private := re.fullmatch(r"(?:\d+\+)?([^@]+)@users\.noreply\..+", email):
            return private[1]
        cached = store.login(hashlib.sha256(ascii(email.lower()).encode()).hexdigest())
        if (login := cached.get()) is None:
            with unless_denied(404, 422):  # not pushed yet
                author = self.ask("GET", f"/commits/{commit.sha}?per_page=1")["author"] or {}
                cached.set(login := author.get("login", ""))
        return login or None

    def check_runs(self, sha: str) -> Sequence[Json]:
        query = f"app_id={self.installation.app.id}&filter=all&per_page=100"
        return self._listed(f"/commits/{sha}/check-runs?{query}", "check_runs")

    def report_check(self, run: Mapping[str, Any]) -> None:
        self.ask("POST", "/check-runs", run)


def has_rank(rank: int, needed: str) -> bool:
    return rank >= _RANKS[needed]
