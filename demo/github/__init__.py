"""A stateful stand-in for GitHub on loopback: REST, git over HTTP and signed webhooks.

with GitHub(folder) as github:
    github.app.webhook_url = "http://127.0.0.1:8000/webhook"
    repository = github.create_repository("acme/shop", {"README.md": "Shop"})
    clone = repository.clone()
    clone.branch("payments")
    clone.commit("Start", {"notes.md": "Payments"})
    clone.push()
    pull = repository.open_pull_request("payments")
    pull.comment("/mikado help")
    github.wait(lambda: pull.comments[1:])
"""

from demo.github.clone import Clone
from demo.github.faults import Effect
from demo.github.git import GitFailed
from demo.github.issue import Issue, PullRequest
from demo.github.records import MAINTAINER, App, CheckRun, Comment, Push, Review
from demo.github.repository import Repository
from demo.github.site import GitHub
from demo.github.webhooks import Delivery
from demo.github.wire import BAD_GATEWAY, HANG_UP, Answer, Exchange

__all__ = [
    "BAD_GATEWAY",
    "HANG_UP",
    "MAINTAINER",
    "Answer",
    "App",
    "CheckRun",
    "Clone",
    "Comment",
    "Delivery",
    "Effect",
    "Exchange",
    "GitFailed",
    "GitHub",
    "Issue",
    "PullRequest",
    "Push",
    "Repository",
    "Review",
]
