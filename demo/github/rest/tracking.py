"""Listing, opening and editing issues, with their labels and assignees."""

from typing import Literal

from pydantic import BaseModel, Field

from demo.github.events import MAX_BODY_CHARACTERS
from demo.github.records import Topic, now
from demo.github.rest.call import Call
from demo.github.wire import Answer, Refusal

MAX_ASSIGNEES = 10


class _Labels(BaseModel):
    labels: list[str] = []


class _Assignees(BaseModel):
    assignees: list[str] = []


class _NewIssue(_Labels, _Assignees):
    title: str = Field(min_length=1, max_length=256)
    body: str | None = Field(None, max_length=MAX_BODY_CHARACTERS)


class _Edit(BaseModel):
    title: str | None = Field(None, min_length=1, max_length=256)
    body: str | None = Field(None, max_length=MAX_BODY_CHARACTERS)
    state: Literal["open", "closed"] | None = None


def list_issues(call: Call) -> Answer:
    """Pull requests are among them."""
    repo, query, since = call.repo("issues"), call.request.query, call.since()
    state = call.choice("state", "open", "closed", "all")
    labels = set(filter(None, query.get("labels", "").lower().split(",")))
    topics = [
        topic
        for topic in repo.topics.values()
        if (topic.pull or repo.has_issues) and state in ("all", topic.state)
        if topic.updated_at >= since and query.get("creator") in (None, topic.user.login)
        if labels <= {label.lower() for label in topic.labels}
    ]
    if call.choice("sort", "created", "updated") == "updated":
        topics.sort(key=lambda topic: topic.updated_at)
    if call.choice("direction", "desc", "asc") == "desc":
        topics.reverse()
    return call.page(topics, call.shapes.issue)


def create_issue(call: Call) -> Answer:
    repo, wanted = call.repo("issues"), call.body(_NewIssue)
    if not repo.has_issues:
        raise Refusal(410, "Issues has been disabled in this repository.")
    with repo.git_lock, call.world.changing():  # a pull request being opened has chosen its number
        topic = call.actor().open_topic(repo, wanted.title, wanted.body, None)
        _label(topic, wanted.labels)
        _assign(call, topic, wanted.assignees)
        return Answer(201, call.shapes.issue(topic))


def edit_issue(call: Call) -> Answer:
    topic, wanted, actor = call.topic(), call.body(_Edit), call.actor()
    topic.title, topic.updated_at = wanted.title or topic.title, now()
    topic.body = topic.body if wanted.body is None else wanted.body
    if wanted.state == "closed" and topic.closed_at is None:
        actor.close(topic)
    elif wanted.state == "open" and topic.closed_at:
        topic.closed_at = None
        actor.pull_event("reopened", topic)
    return Answer(200, call.shapes.issue(topic))


def add_labels(call: Call) -> Answer:
    topic = call.topic()
    _label(topic, call.body(_Labels).labels)
    return Answer(200, call.shapes.issue(topic)["labels"])


def add_assignees(call: Call) -> Answer:
    topic = call.topic()
    _assign(call, topic, call.body(_Assignees).assignees)
    return Answer(201, call.shapes.issue(topic))


def _label(topic: Topic, names: list[str]) -> None:
    """A label that the repository lacks is made."""
    known = {label.lower() for label in topic.labels}
    topic.labels += [name for name in dict.fromkeys(names) if name.lower() not in known]
    topic.updated_at = now()


def _assign(call: Call, topic: Topic, logins: list[str]) -> None:
    """Whoever has no role in the repository is dropped without a word."""
    accounts = (call.world.accounts.get(login.lower()) for login in logins)
    allowed = [account for account in accounts if account and account in topic.repo.roles]
    topic.assignees = list(dict.fromkeys([*topic.assignees, *allowed]))[:MAX_ASSIGNEES]
    topic.updated_at = now()
