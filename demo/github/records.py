"""What the stand-in remembers. Times are whole seconds, as GitHub's are."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

Json = dict[str, Any]

MAINTAINER = "maintainer"  # who acts when nobody else is named
NO_COMMIT = "0" * 40
ROLES = ("read", "triage", "write", "maintain", "admin")


def now() -> int:
    return int(time.time())


@dataclass(eq=False)
class Account:
    id: int
    login: str
    type: str  # User, Organization or Bot
    emails: set[str] = field(default_factory=set)
    created_at: int = field(default_factory=now)


@dataclass(eq=False)
class App:
    id: int
    slug: str
    name: str
    owner: Account
    bot: Account
    key: RSAPrivateKey = field(repr=False)
    permissions: dict[str, str]
    events: list[str]
    webhook_secret: str = field(repr=False)
    webhook_url: str | None = None
    setup_url: str | None = None
    public: bool = False
    created_at: int = field(default_factory=now)

    @property
    def client_id(self) -> str:
        return f"Iv23li{self.id:014d}"

    @property
    def private_key(self) -> str:
        """The key in the form in which GitHub hands it out: PKCS#1 PEM."""
        return self.key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        ).decode()


@dataclass(eq=False)
class Installation:
    id: int
    app: App
    account: Account
    repository_ids: set[int] = field(default_factory=set)
    created_at: int = field(default_factory=now)


@dataclass(eq=False)
class Token:
    installation: Installation
    permissions: dict[str, str]
    repository_ids: frozenset[int] | None  # None: whatever the installation reaches
    expires_at: int

    def reaches(self, repo: Repo) -> bool:
        in_scope = self.repository_ids is None or repo.id in self.repository_ids
        return in_scope and repo.id in self.installation.repository_ids

    def may(self, permission: str, level: str) -> bool:
        return self.permissions.get(permission) in (level, "write")


@dataclass(eq=False)
class Reaction:
    id: int
    user: Account
    content: str
    created_at: int = field(default_factory=now)


@dataclass(eq=False)
class Comment:
    id: int
    topic: Topic = field(repr=False)
    user: Account
    body: str
    created_at: int
    updated_at: int
    app: App | None = field(default=None, repr=False)
    reactions: list[Reaction] = field(default_factory=list)
    edited_at: int | None = None


@dataclass(eq=False)
class Review:
    id: int
    user: Account
    body: str
    state: str
    commit: str
    submitted_at: int = field(default_factory=now)
    reactions: list[Reaction] = field(default_factory=list)
    edited_at: int | None = None


@dataclass(eq=False)
class Pull:
    """The part of a pull request that an issue does not have."""

    id: int
    head_repo: Repo = field(repr=False)
    head_ref: str
    base_ref: str
    draft: bool
    head_sha: str = ""  # as the API shows it, which may lag behind the branch
    base_sha: str = ""
    lagging: bool = False
    queued: bool = False
    commits: int = 0
    additions: int = 0
    deletions: int = 0
    changed_files: int = 0
    merge_commit: str | None = None
    merged_by: Account | None = None
    reviews: list[Review] = field(default_factory=list)


@dataclass(eq=False)
class Topic:
    """An issue or a pull request: they share their numbers and their comments."""

    id: int
    repo: Repo = field(repr=False)
    number: int
    user: Account
    title: str
    body: str | None
    pull: Pull | None
    created_at: int = field(default_factory=now)
    updated_at: int = field(default_factory=now)
    closed_at: int | None = None
    locked: bool = False
    labels: list[str] = field(default_factory=list)
    assignees: list[Account] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)

    @property
    def state(self) -> str:
        return "open" if self.closed_at is None else "closed"


@dataclass(eq=False)
class CheckSuite:
    id: int
    app: App = field(repr=False)
    head_sha: str
    head_branch: str | None
    runs: list[CheckRun] = field(default_factory=list)
    created_at: int = field(default_factory=now)


@dataclass(eq=False)
class CheckRun:
    id: int
    suite: CheckSuite = field(repr=False)
    name: str
    status: str = "queued"
    conclusion: str | None = None
    external_id: str = ""
    details_url: str | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    annotations: list[Json] = field(default_factory=list)
    started_at: int = field(default_factory=now)
    completed_at: int | None = None
    # A job of Actions is a check run with these.
    workflow: WorkflowRun | None = field(default=None, repr=False)
    steps: list[Json] = field(default_factory=list, repr=False)
    log: str | None = field(default=None, repr=False)

    @property
    def head_sha(self) -> str:
        return self.suite.head_sha


@dataclass(eq=False)
class Workflow:
    id: int
    name: str
    jobs: dict[str, Sequence[str]]
    on: Sequence[str]
    branch: str = ""  # the only one that it runs for


@dataclass(eq=False)
class WorkflowRun:
    id: int
    workflow: Workflow
    event: str
    suite: CheckSuite
    built: str  # the commit, or its merge into a pull request's base
    attempt: int = 0
    started_at: int = 0


@dataclass(eq=False)
class Status:
    id: int
    sha: str
    context: str
    state: str
    created_at: int = field(default_factory=now)


@dataclass(eq=False)
class Repo:
    id: int
    owner: Account
    name: str
    git_dir: Path
    default_branch: str
    private: bool
    parent: Repo | None = None
    deleted: bool = False
    has_issues: bool = True
    roles: dict[Account, str] = field(default_factory=dict)
    custom_roles: dict[Account, str] = field(default_factory=dict)
    associations: dict[Account, str] = field(default_factory=dict)
    topics: dict[int, Topic] = field(default_factory=dict)
    comments: dict[int, Comment] = field(default_factory=dict)
    suites: dict[tuple[int, str], CheckSuite] = field(default_factory=dict)  # by App id and sha
    runs: dict[int, CheckRun] = field(default_factory=dict)
    workflows: list[Workflow] = field(default_factory=list)
    workflow_runs: list[WorkflowRun] = field(default_factory=list)
    has_runners: bool = True
    statuses: list[Status] = field(default_factory=list)
    required_checks: dict[str, list[str]] = field(default_factory=dict)  # "ruleset", "classic"
    refs: dict[str, str] = field(default_factory=dict)  # all but refs/pull/*
    protected_branches: set[str] = field(default_factory=set)
    requires_signatures: bool = False
    refs_per_push: int | None = None
    workflow_check_times_out: bool = False
    created_at: int = field(default_factory=now)
    pushed_at: int = field(default_factory=now)
    # Held while refs change. Take it before the world's lock, never after.
    git_lock: threading.RLock = field(default_factory=threading.RLock, repr=False)

    @property
    def full_name(self) -> str:
        return f"{self.owner.login}/{self.name}"

    def tip(self, branch: str) -> str | None:
        return self.refs.get(f"refs/heads/{branch}")


class RefUpdate(NamedTuple):
    old: str
    new: str
    ref: str


@dataclass(frozen=True)
class Push:
    repository: str
    by: str
    updates: tuple[RefUpdate, ...]  # the refs that moved
    refused: dict[str, str]  # the reason for each ref that was asked to move and did not
    atomic: bool
