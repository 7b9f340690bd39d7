"""From the first release's state, whose keys all lie in `refactoring`, to today's."""

from typing import Any

Json = dict[str, Any]

_BRANCH = (
    "head",
    "baseline",
    "graph_commits",
    "credits",
    "last_push",
    "retried_by",
    "serial",
    "owed",
    "told",
)


def migrate(stored: Json) -> Json:
    old = dict(stored["refactoring"])
    attempt, rebuilt, question = (old.pop(key) for key in ("attempt", "rebuilt", "question"))
    branch = {key: old.pop(key) for key in _BRANCH}
    branch["earlier"] = _proposal(rebuilt) if rebuilt and rebuilt["node"] else None
    old["trying"] = [old["trying"]] if old["trying"] else []  # it binds everybody
    pending = _pending(attempt, question)
    return stored | {"version": 2, "refactoring": old, "branch": branch, "pending": pending}


def _pending(attempt: Json | None, question: Json | None) -> Json:
    if question is None:
        return {"build": {"attempt": _attempt(attempt)}} if attempt and attempt["before"] else {}
    gate, declined = question["gate"], {"declined": question["declined"]}
    asked: Json = {"question": {key: question[key] for key in ("key", "head", "code")}}
    if attempt is None:
        own: Json = {"goal": {"commits": None}, "level": declined, "leaf": {}}
        return {gate: asked | own[gate]} if gate in own else {}
    asked["attempt"] = _attempt(attempt)
    if gate == "attempt":
        return {"blocked": asked | {"build": "passed" if attempt["green"] else "failed"}}
    return {"approval": asked | declined | {"proposal": _proposal(attempt), "gate": gate}}


def _attempt(old: Json) -> Json:
    """Its commits were not recorded. They are found when it is next judged."""
    known = {"built": old["head"], "node": old["node"], "basis": old["basis"]}
    on_branch = {"head": old["head"], "code": old["code"], "commits": []}
    return known | ({"before": old["before"]} if old["before"] else on_branch)


def _proposal(old: Json) -> Json:
    """Nor was who made an edit. Only a node that the bot proposed is sure not to be a person's."""
    edits = [
        edit | {"by_hand": edit["verb"] != "add" or edit["error"].startswith("anticipated by ")}
        for edit in old["edits"]
    ]
    return {key: old[key] for key in ("node", "errors", "pattern", "pattern_why")} | {
        "edits": edits
    }
