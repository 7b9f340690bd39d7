"""The little of GraphQL that REST has no equal for. Operations are recognised, not parsed."""

import re
from typing import Any

from pydantic import BaseModel

from demo.github.records import Comment, Json, Review, Topic
from demo.github.rest.call import Call
from demo.github.rest.issues import react
from demo.github.shapes import REACTIONS, stamp
from demo.github.wire import Answer

_MARK_READY = re.compile(
    r"\bmutation\b.*?\bmarkPullRequestReadyForReview\s*\(\s*input\s*:\s*"
    r'(?:\$(?P<input>\w+)|\{\s*pullRequestId\s*:\s*(?:\$(?P<variable>\w+)|"(?P<id>[^"]*)"))',
    re.DOTALL,
)
_RENAMED = {"+1": "THUMBS_UP", "-1": "THUMBS_DOWN"}
_CONTENTS = {_RENAMED.get(name, name.upper()): name for name in REACTIONS}


class _Query(BaseModel):
    query: str
    variables: dict[str, Any] = {}


def serve(call: Call) -> Answer:
    token, asked = call.token(), call.body(_Query)
    node_id = asked.variables.get("id")
    if match := _MARK_READY.search(asked.query):
        given = asked.variables.get(match["input"], {}).get("pullRequestId")
        name = "markPullRequestReadyForReview"
        node_id = match["id"] or given or asked.variables.get(match["variable"])
    elif match := re.search(
        r"\b(addReaction)\(input: \{subjectId: \$id|\b(node)\(id: \$id", asked.query
    ):
        name = match[1] or match[2]
    else:
        problem = "The stand-in knows only node, addReaction and markPullRequestReadyForReview"
        return Answer(200, {"errors": [{"message": problem}]})
    found = _find(call, node_id)
    if name != "node" and found and not token.may("pull_requests", "write"):
        return _failed(name, "FORBIDDEN", "Resource not accessible by integration")
    match name, found:
        case "node", Topic() | Comment() | Review():
            fields = _fields(call, found)
            result = {field: value for field, value in fields.items() if field in asked.query}
        case "addReaction", Comment() | Review():
            react(call, found, _CONTENTS[asked.variables["content"]])
            result = {"clientMutationId": None}
        case "markPullRequestReadyForReview", Topic(pull=pull) if pull:
            if not token.may("contents", "write"):
                return _failed(name, "FORBIDDEN", "Resource not accessible by integration")
            if pull.draft:
                pull.draft = False
                call.actor().pull_event("ready_for_review", found)
            shape = {"id": node_id, "number": found.number, "isDraft": pull.draft}
            result = {"clientMutationId": None, "pullRequest": shape}
        case _:
            problem = f"Could not resolve to a node with the global id of '{node_id}'"
            return _failed(name, "NOT_FOUND", problem)
    return Answer(200, {"data": {name: result}})


def _find(call: Call, node_id: object) -> Topic | Comment | Review | None:
    for repo in filter(call.token().reaches, call.world.repos.values()):
        nodes: dict[object, Topic | Comment | Review]
        nodes = {f"IC_{comment.id}": comment for comment in repo.comments.values()}
        for topic in repo.topics.values():
            if topic.pull:
                nodes[f"PR_{topic.pull.id}"] = topic
                nodes.update({f"PRR_{review.id}": review for review in topic.pull.reviews})
        if node_id in nodes:
            return nodes[node_id]
    return None


def _fields(call: Call, node: Topic | Comment | Review) -> Json:
    if isinstance(node, Topic):
        return {"isInMergeQueue": bool(node.pull and node.pull.queued)}
    own = {each.content for each in node.reactions if each.user is call.actor().account}
    groups = [
        {"content": word, "viewerHasReacted": name in own} for word, name in _CONTENTS.items()
    ]
    return {"lastEditedAt": stamp(node.edited_at), "reactionGroups": groups}


def _failed(name: str, kind: str, message: str) -> Answer:
    """GraphQL reports its errors with status 200."""
    errors = [{"type": kind, "path": [name], "message": message}]
    return Answer(200, {"data": {name: None}, "errors": errors})
