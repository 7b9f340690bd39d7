"""A pull request or an issue, as the API describes it."""

from dataclasses import dataclass

from mikado.model.snapshot import Thread
from worker.github.client import Client, Json
from worker.hints import Location, Target
from worker.storage.values import Site


@dataclass(frozen=True)
class Listing:
    thread: Thread
    location: Location
    web_url: str  # the repository's
    name: str  # the repository's, now
    fingerprint: str = ""  # changes when the pull request does
    head: str = ""
    node_id: str = ""  # for GraphQL
    is_draft: bool = False
    is_locked: bool = False
    merged: bool = False
    title: str = ""
    author: str = ""
    labels: tuple[str, ...] = ()  # an issue's, in lower case
    closed_at: str = ""
    last_base: str = ""  # the base's tip, as it was when the head last moved

    @property
    def site(self) -> Site:
        return Site(self.name, self.web_url, self.location.url, self.location.default_branch)


def fingerprint(pull: Json) -> str:
    return f"{pull['head']['sha']} {pull['updated_at']}" + " locked" * bool(pull.get("locked"))


def read(client: Client, target: Target, site: Site | None) -> Listing:
    """With `site`, an issue takes one request less."""
    number = target.number
    if target.is_issue:
        repository = site._asdict() if site else client.details()
        issue = client.issue(number)
        default, is_open = repository["default_branch"], issue["state"] == "open"
        return Listing(
            Thread(
                number, default, default, is_open, is_issue=True, description=issue["body"] or ""
            ),
            Location(repository["clone_url"], number, None, default, default),
            repository["html_url"],
            repository["full_name"],
            title=issue["title"],
            labels=tuple(label["name"].lower() for label in issue["labels"]),
        )
    pull = client.pull(number)
    repository, branch = pull["base"]["repo"], pull["head"]["ref"]
    default, is_open = repository["default_branch"], pull["state"] == "open"
    is_fork = (pull["head"]["repo"] or {}).get("id") != repository["id"]  # None once deleted
    head = f"refs/heads/{branch}" if is_open and not is_fork else f"refs/pull/{number}/head"
    return Listing(
        Thread(number, branch, default, is_open, is_fork, description=pull["body"] or ""),
        Location(repository["clone_url"], number, head, pull["base"]["ref"], default),
        repository["html_url"],
        repository["full_name"],
        fingerprint(pull),
        pull["head"]["sha"],
        pull["node_id"],
        bool(pull.get("draft")),
        bool(pull.get("locked")),
        bool(pull.get("merged")),
        title=pull["title"],
        author=(pull["user"] or {}).get("login", ""),
        closed_at=pull["closed_at"] or "",
        last_base=pull["base"]["sha"],
    )
