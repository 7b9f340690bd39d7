"""Pull requests and their reviews."""

from typing import Literal

from pydantic import BaseModel, Field

from demo.github.branches import open_pull
from demo.github.events import MAX_BODY_CHARACTERS
from demo.github.records import Pull, Topic
from demo.github.rest.call import Call
from demo.github.wire import Answer, not_accessible, not_found


class _NewPull(BaseModel):
    title: str = Field(min_length=1, max_length=256)
    head: str
    base: str
    body: str | None = Field(None, max_length=MAX_BODY_CHARACTERS)
    draft: bool = False


class _Closing(BaseModel):
    state: Literal["closed"]


def close_pull(call: Call) -> Answer:
    """Of all that this route can change, the stand-in knows only closing."""
    topic, pull = _pull(call)
    call.body(_Closing)
    if topic.closed_at is None:
        call.actor().close(topic)
    return Answer(200, call.shapes.pull(topic, pull))


def get_pull(call: Call) -> Answer:
    return Answer(200, call.shapes.pull(*_pull(call)))


def list_pulls(call: Call) -> Answer:
    repo, query = call.repo("pull_requests"), call.request.query
    state = call.choice("state", "open", "closed", "all")
    sort = call.choice("sort", "created", "updated", "popularity", "long-running")
    pulls = [
        (topic, pull)
        for topic in repo.topics.values()
        if (pull := topic.pull) and state in ("all", topic.state)
        if query.get("base") in (None, pull.base_ref)
        # Without "owner:" in front, GitHub ignores the filter.
        if ":" not in query.get("head", "")
        or query["head"] == f"{pull.head_repo.owner.login}:{pull.head_ref}"
    ]
    if sort == "updated":
        pulls.sort(key=lambda pair: pair[0].updated_at)
    elif sort == "popularity":
        pulls.sort(key=lambda pair: len(pair[0].comments))
    directions = ("desc", "asc") if sort == "created" else ("asc", "desc")
    if call.choice("direction", *directions) == "desc":
        pulls.reverse()
    return call.page(pulls, lambda pair: call.shapes.listed_pull(*pair))


def create_pull(call: Call) -> Answer:
    repo, wanted = call.repo("pull_requests"), call.body(_NewPull)
    if repo.private and not call.token().may("contents", "read"):
        raise not_accessible()
    branch = wanted.head.removeprefix(f"{repo.owner.login}:").removeprefix("refs/heads/")
    pull = Pull(call.world.next_id("pull"), repo, branch, wanted.base, wanted.draft)
    topic = open_pull(call.actor(), repo, pull, wanted.title, wanted.body)
    with call.world.lock:
        return Answer(201, call.shapes.pull(topic, pull))


def list_reviews(call: Call) -> Answer:
    topic, pull = _pull(call)
    return call.page(pull.reviews, lambda review: call.shapes.review(topic, review))


def _pull(call: Call) -> tuple[Topic, Pull]:
    topic = call.repo("pull_requests").topics.get(call.arguments["number"])
    if topic is None or topic.pull is None:
        raise not_found()
    return topic, topic.pull
