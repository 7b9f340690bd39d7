"""Issues, the comments on issues and pull requests, and reactions to those."""

from typing import Literal

from pydantic import BaseModel

from demo.github.records import Comment, Reaction, Review, Topic
from demo.github.rest.call import Call
from demo.github.shapes import stamp
from demo.github.wire import Answer, Refusal, not_found


class _Text(BaseModel):
    body: str


class _Reaction(BaseModel):
    content: Literal["+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"]


def get_issue(call: Call) -> Answer:
    return Answer(200, call.shapes.issue(call.topic()))


def list_comments(call: Call) -> Answer:
    comments, since = call.topic().comments, call.since()
    return call.page([each for each in comments if each.updated_at >= since], call.shapes.comment)


def list_repository_comments(call: Call) -> Answer:
    repo, since = call.repo("issues", "pull_requests"), call.since()
    comments = [each for each in repo.comments.values() if each.updated_at >= since]
    if call.choice("sort", "created", "updated") == "updated":
        comments.sort(key=lambda comment: comment.updated_at)
    # GitHub ignores the direction unless a sort is named.
    if call.choice("direction", "asc", "desc") == "desc" and "sort" in call.request.query:
        comments.reverse()
    return call.page(comments, call.shapes.comment)


def create_comment(call: Call) -> Answer:
    comment = call.actor().comment(_unlocked(call.topic()), call.body(_Text).body)
    return Answer(201, call.shapes.comment(comment))


def get_comment(call: Call) -> Answer:
    return Answer(200, call.shapes.comment(_comment(call)))


def edit_comment(call: Call) -> Answer:
    comment = _comment(call)
    call.actor().edit_comment(comment, call.body(_Text).body)
    return Answer(200, call.shapes.comment(comment))


def delete_comment(call: Call) -> Answer:
    call.actor().delete_comment(_comment(call))
    return Answer(204)


def create_reaction(call: Call) -> Answer:
    comment, content, user = _comment(call), call.body(_Reaction).content, call.actor().account
    _unlocked(comment.topic)
    before = len(comment.reactions)
    reaction = react(call, comment, content)
    shape = {
        "id": reaction.id,
        "node_id": f"REA_{reaction.id}",
        "user": call.shapes.user(user),
        "content": content,
        "created_at": stamp(reaction.created_at),
    }
    return Answer(200 if len(comment.reactions) == before else 201, shape)


def react(call: Call, subject: Comment | Review, content: str) -> Reaction:
    user = call.actor().account
    for reaction in subject.reactions:
        if reaction.user is user and reaction.content == content:
            return reaction
    subject.reactions.append(Reaction(call.world.next_id("reaction"), user, content))
    return subject.reactions[-1]


def _unlocked(topic: Topic) -> Topic:
    if topic.locked:
        raise Refusal(403, "Unable to create comment because issue is locked.")
    return topic


def _comment(call: Call) -> Comment:
    comment = call.repo("issues", "pull_requests").comments.get(call.arguments["id"])
    if comment is None:
        raise not_found()
    call.check_access(comment.topic)
    return comment
