"""GitHub's three ways to merge a pull request, and the issues that a merge closes."""

import re
from typing import Literal

from demo.github.clone import Clone
from demo.github.events import Actor
from demo.github.git import GitFailed
from demo.github.records import Pull, Topic

Method = Literal["merge", "squash", "rebase"]

MAX_REBASED = 100
_CLOSES = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)", re.IGNORECASE)


def merged(actor: Actor, topic: Topic, pull: Pull, head: str, method: Method) -> Clone:
    """A clone of the base with the pull request in it. Raises `GitFailed` at a conflict."""
    clone = Clone(actor, topic.repo, pull.base_ref)
    if method == "rebase":
        base = clone.head
        if int(clone.git("rev-list", "--count", "--no-merges", f"{base}..{head}")) > MAX_REBASED:
            raise GitFailed(f"A rebase merge takes at most {MAX_REBASED} commits")
        clone.git("rebase", "--force-rebase", "--no-keep-empty", base, head)  # ids always change
    elif method == "squash":
        clone.git("merge", "--squash", head)
        clone.commit(f"{topic.title} (#{topic.number})")  # the title alone: trailers are lost
    else:
        clone.git("merge", "--no-ff", "--no-commit", head)
        source = f"{pull.head_repo.owner.login}/{pull.head_ref}"
        clone.commit(f"Merge pull request #{topic.number} from {source}")
    return clone


def close_linked_issues(actor: Actor, topic: Topic, pull: Pull) -> None:
    """Closing keywords work only into the default branch."""
    repo = topic.repo
    for number in _CLOSES.findall(topic.body or "") if pull.base_ref == repo.default_branch else ():
        issue = repo.topics.get(int(number))
        if issue and not issue.pull and issue.closed_at is None:
            actor.close(issue)
