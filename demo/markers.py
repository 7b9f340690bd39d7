"""The marker that ends each of the bot's comments, read as any script would read it."""

import json
import re
from typing import NamedTuple

from demo.github import Comment

MARKER = re.compile(r"<!-- mikado (\{[^\n]*\}) -->\s*\Z")


class Marker(NamedTuple):
    kind: str
    command: str | None  # the id of the comment that this one answers


def marker_of(comment: Comment) -> Marker | None:
    match = MARKER.search(comment.body) if comment.app else None
    if match is None:
        return None
    fields = json.loads(match[1])
    return Marker(fields["kind"], str(fields["command"]) if fields.get("command") else None)
