"""From an issue to a draft pull request, once its goal is approved and its branch is pushed."""

from typing import TYPE_CHECKING

from mikado.commit_messages import inert
from mikado.gates.snapshot import Message, Post, Thread
from mikado.state import Refactoring
from worker.git import records, refs
from worker.git.mirror import Update
from worker.git.records import Letter, Record
from worker.hints import Hint, Target
from worker.wording import comments

if TYPE_CHECKING:
    from worker.looks.look import Look

MAX_TITLE = 250


def branch_for(state: Refactoring) -> str:
    return f"mikado/{state.name}"


def is_due(thread: Thread, record: Record) -> bool:
    return thread.is_issue and record.refactoring.phase != "goal" and record.refactoring.running


def open_pull_request(look: "Look") -> None:
    """Safe to repeat: the pull request is found again by its branch."""
    assert look.record is not None
    client, state, url = look.access.client, look.record.refactoring, look.subject.location.url
    branch = branch_for(state)
    pull = next(iter(client.pulls_from(branch)), None) or client.open_pull(
        branch=branch,
        base=look.subject.thread.default_branch,
        title=inert(state.goal)[:MAX_TITLE],
        body=comments.words(Message("pull_request_body"), look.standing()),
    )
    number = pull["number"]
    look.access.mirror.fetch_ref(url, f"refs/heads/{branch}")
    first = records.write(look.access.objects, Record(refactoring=state), None)
    moved = state.model_copy(update={"moved_to": number})
    message = Message("handed_to_pull_request", {"number": number, "branch": branch})
    post = Post("reply", f"moved/{number}", (message,), look.record.handled[-1])
    letter = Letter(key=post.key, body=comments.write(post, look.standing()))
    record = look.record.model_copy(update={"refactoring": moved, "outbox": [letter]})
    look.write(record, Update(refs.state(number), first, None))
    look.services.queues.send(Hint(Target(look.target.repository, number)))
    look.deliver([letter])
