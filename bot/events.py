"""From a webhook's payload to a hint. Most events are not for us, and end here."""

import re
import time
from collections.abc import Mapping
from typing import Any

from mikado.commands import commands_in
from worker.hints import CiReport, Event, Hint, MergeGroup, Repository, SuiteRerun, Target
from worker.reconcile.checks import BUILD, GRAPH, number_of
from worker.reconcile.conversation import digest
from worker.wording import markers

ACTIONS = {
    "issue_comment": {"created", "edited", "deleted"},
    "pull_request": {
        "opened",
        "reopened",
        "synchronize",
        "edited",
        "closed",
        "dequeued",
        "unlocked",
    },
    "pull_request_review": {"submitted", "edited"},
    "check_run": {"rerequested", "completed"},
    "check_suite": {"rerequested", "completed"},
    "status": {""},
    "merge_group": {"checks_requested"},
}
_NODE_TITLE = re.compile(r"\s*\{?(?:[a-z]{0,2}\d+|goal)\}?:", re.IGNORECASE)
_QUEUE_BRANCH = "gh-readonly-queue/"

Payload = Mapping[str, Any]


def hints_in(event: str, payload: Payload, delivery: str) -> list[Event]:
    """Raises LookupError, TypeError or ValueError if the payload is not of GitHub's shape."""
    action = "" if event == "status" else payload["action"]
    if action not in ACTIONS[event]:
        return []
    match event:
        case "issue_comment":
            return _comment(payload, delivery)
        case "pull_request":
            if action == "edited" and not _is_retargeted_or_named(payload):
                return []
            pull, is_closed = payload["pull_request"], action == "closed"
            head = pull["head"]["sha"] if action == "opened" else payload.get("after")
            pushed = head if payload["sender"]["type"] == "Bot" else None
            target = _target(payload, pull)
            return [Hint(target, delivery, moved=True, pushed=pushed, is_closed=is_closed)]
        case "pull_request_review":
            return _review(payload, delivery)
        case "status":
            return [CiReport(_repository(payload), str(payload["sha"]))]
        case "check_run" | "check_suite" if action == "completed":
            is_own = payload[event].get("name") in (GRAPH, BUILD)
            return (
                [] if is_own else [CiReport(_repository(payload), str(payload[event]["head_sha"]))]
            )
        case "merge_group":
            group = payload["merge_group"]
            return [_group(payload, group["head_ref"], group["head_sha"], group["base_sha"])]
    return _rerun(payload, delivery)


def _is_retargeted_or_named(payload: Payload) -> bool:
    """A title with an id of another form is left to the sweep: `fix:` is in every other one."""
    changes = payload.get("changes", {})
    is_named = "title" in changes and _NODE_TITLE.match(payload["pull_request"]["title"])
    return "base" in changes or bool(is_named)


def _repository(payload: Payload) -> Repository:
    found = payload["repository"]
    return Repository(int(payload["installation"]["id"]), int(found["id"]), str(found["full_name"]))


def _target(payload: Payload, thread: Payload, *, is_issue: bool = False) -> Target:
    return Target(_repository(payload), int(thread["number"]), is_issue)


def _group(payload: Payload, ref: str, head: str, base: str, rerun: str = "") -> MergeGroup:
    return MergeGroup(
        _repository(payload), payload["repository"]["clone_url"], ref, head, base, rerun
    )


def _comment(payload: Payload, delivery: str) -> list[Event]:
    comment, issue = payload["comment"], payload["issue"]
    body, user = comment["body"] or "", comment["user"] or {}
    target = _target(payload, issue, is_issue="pull_request" not in issue)
    if payload["action"] == "deleted":  # the status comment is made again
        marker = markers.read(body) if user.get("type") == "Bot" else None
        return [Hint(target, delivery, answer_deleted=marker.answers)] if marker else []
    if not commands_in(body):
        return []
    if payload["action"] == "edited":
        return [Hint(target, delivery, edited=str(int(comment["id"])))]
    first = digest(comment) if comment.get("updated_at") == comment.get("created_at") else None
    return [Hint(target, delivery, time.time(), user["login"], int(comment["id"]), first)]


def _review(payload: Payload, delivery: str) -> list[Event]:
    review = payload["review"]
    if not commands_in(review["body"] or ""):
        return []
    target = _target(payload, payload["pull_request"])
    if payload["action"] == "submitted":
        return [Hint(target, delivery, time.time(), review["user"]["login"])]
    # GitHub also sends "edited", with no changes, when a review is first submitted.
    changed = "body" in payload.get("changes", {})
    return [Hint(target, delivery, edited=markers.review_key(int(review["id"])))] if changed else []


def _rerun(payload: Payload, delivery: str) -> list[Event]:
    run = payload.get("check_run")
    suite = run["check_suite"] if run else payload["check_suite"]
    names = (run["name"],) if run else (GRAPH, BUILD)
    if not {GRAPH, BUILD}.issuperset(names):
        return []
    branch = suite.get("head_branch") or ""
    if branch.startswith(_QUEUE_BRANCH):
        head = (run or suite)["head_sha"]
        return [_group(payload, f"refs/heads/{branch}", head, "", delivery)]
    sender = payload["sender"]["login"]
    if not run:
        return [SuiteRerun(_repository(payload), suite["head_sha"], delivery, sender)]
    # A fork's pull request is listed nowhere in the payload, so the run carries its number.
    target = Target(_repository(payload), number_of(run))
    return [Hint(target, delivery, rerun=names, rerun_by=sender)] if target.number else []
