"""From an issue to a branch and a draft pull request, once its goal is approved."""

from dataclasses import replace
from functools import partial

from mikado.commit_messages import inert
from mikado.history import Sha
from mikado.model.messages.replies import Answer, HandedToPullRequest
from mikado.model.snapshot import Post
from worker.git import refs
from worker.git.pushes import Moved, PushRefused, Update
from worker.reconcile.apply import Applier
from worker.storage import records
from worker.storage.records import OwedComment, Record
from worker.wording import comments

MAX_TITLE = 250


def _branch(record: Record) -> str:
    return f"mikado-{record.refactoring.name}"


def push_branch(apply: Applier, record: Record, head: Sha) -> None:
    loaded, ref = apply.loaded, f"refs/heads/{_branch(record)}"
    try:
        apply.write(record, Update(ref, head, lease=None))
    except Moved:
        if ref in loaded.access.mirror.list_refs(loaded.listing.location.url, ref):
            raise PushRefused("other", f"The branch {_branch(record)} exists already.") from None
        raise
    loaded.head = head


def open_pull_request_if_due(apply: Applier) -> None:
    """Safe to repeat: the pull request is found again by its branch."""
    loaded, record, state = apply.loaded, apply.loaded.record, apply.loaded.state
    if (
        not (loaded.thread.is_issue and record and state and state.refactoring.running)
        or state.refactoring.phase == "goal"
        or state.refactoring.is_home
    ):
        return
    client, branch = loaded.access.client, _branch(record)
    loaded.access.mirror.fetch_ref(loaded.listing.location.url, f"refs/heads/{branch}")
    pull = next(iter(client.pulls_from(branch)), None) or client.open_pull(
        branch=branch,
        base=loaded.thread.default_branch,
        title=inert(state.refactoring.goal)[:MAX_TITLE],
        body=comments.words(Answer.PULL_REQUEST_BODY, loaded.standing()),
    )
    number = pull["number"]
    message = HandedToPullRequest(number, branch)
    post = Post("reply", f"moved/{number}", (message,), record.handled[-1])
    outbox = [OwedComment(key=post.key, body=comments.write(post, loaded.standing()))]
    moved = replace(state.refactoring, moved_to=number)
    signer = replace(loaded.signer, thread=replace(loaded.target, number=number).key)
    sign = partial(signer.trailer, edition=signer.after(None))
    first = records.write(loaded.access.objects, Record.of(state), None, sign)
    apply.write(
        record.model_copy(update={"refactoring": moved, "outbox": outbox}),
        Update(refs.state(number), first, lease=None),
    )
    apply.post(outbox)
