"""From an issue to a branch and a draft pull request, once its goal is approved."""

from dataclasses import replace
from functools import partial

from mikado.commit_messages import inert
from mikado.gates.snapshot import Message, Post
from mikado.history import Sha
from worker.git import records, refs
from worker.git.mirror import Moved, PushRefused, Update
from worker.git.records import OwedComment, Record
from worker.reconcile.load import Visit
from worker.storage.signatures import Signer
from worker.wording import comments

MAX_TITLE = 250


def _branch(record: Record) -> str:
    return f"mikado-{record.refactoring.name}"


def push_branch(visit: Visit, record: Record, head: Sha) -> None:
    ref = f"refs/heads/{_branch(record)}"
    try:
        visit.write(record, Update(ref, head, lease=None))
    except Moved:
        if ref in visit.access.mirror.list_refs(visit.subject.location.url, ref):
            raise PushRefused("other", f"The branch {_branch(record)} exists already.") from None
        raise


def is_due(visit: Visit) -> bool:
    state = visit.state
    return visit.thread.is_issue and state is not None and state.phase != "goal" and state.running


def open_pull_request(visit: Visit) -> None:
    """Safe to repeat: the pull request is found again by its branch."""
    assert visit.record is not None
    client, record, state = visit.access.client, visit.record, visit.record.refactoring
    branch = _branch(record)
    visit.access.mirror.fetch_ref(visit.subject.location.url, f"refs/heads/{branch}")
    pull = next(iter(client.pulls_from(branch)), None) or client.open_pull(
        branch=branch,
        base=visit.thread.default_branch,
        title=inert(state.goal)[:MAX_TITLE],
        body=comments.words(Message("pull_request_body"), visit.standing()),
    )
    number = pull["number"]
    message = Message("handed_to_pull_request", {"number": number, "branch": branch})
    post = Post("reply", f"moved/{number}", (message,), record.handled[-1])
    letter = OwedComment(key=post.key, body=comments.write(post, visit.standing()))
    moved = state.model_copy(update={"moved_to": number})
    signer = Signer(visit.services.app.state_key, replace(visit.target, number=number).key)
    sign = partial(signer.trailer, edition=signer.after(None))
    first = records.write(visit.access.objects, Record(refactoring=state), None, sign)
    visit.write(
        record.model_copy(update={"refactoring": moved, "outbox": [letter]}),
        Update(refs.state(number), first, lease=None),
    )
    visit.deliver([letter])
