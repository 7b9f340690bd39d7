"""Opening the pull requests that the shared state calls for."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from mikado.model.messages.team import PullNotOpened
from mikado.model.shared import Pull, SharedState
from mikado.model.snapshot import Step
from mikado.tracker import sharing
from worker.faults import Denied
from worker.github.client import Client
from worker.hints import Target
from worker.reconcile import schedule
from worker.reconcile.apply import Applier
from worker.reconcile.load import Loaded
from worker.storage.values import Followed
from worker.wording import comments

MAX_BODY = 60_000


def described(loaded: Loaded, step: Step) -> Step:
    """A description is stored with its branch, so that any worker can open the pull request."""
    shared, standing = step.shared, loaded.standing(step) if step.pushes else None
    for push in step.pushes:
        if shared and standing and push.description:
            pull = next(pull for pull in reversed(shared.pulls) if pull.branch == push.branch)
            body = comments.words(push.description, standing, 0.3)[:MAX_BODY]
            shared = sharing.with_pull(shared, pull, replace(pull, body=body))
    return replace(step, shared=shared)


def open_if_due(apply: Applier, just_pushed: Collection[str] = ()) -> None:
    """Safe to repeat: each is found again by its branch, unless that is new."""
    loaded, shared = apply.loaded, apply.loaded.shared
    if shared is None or shared.lead != loaded.target.number:
        return
    due, refused, opened = [pull for pull in shared.open if pull.number is None], [], []
    store, repository = loaded.services.store, loaded.target.repository
    for pull in due:
        if is_new := pull.branch in just_pushed:
            store.opening(repository, pull.commit or "").set()
        try:
            opened.append(number := _open(loaded.access.client, shared, pull, is_new=is_new))
            if is_new:
                store.just_opened(Target(repository, number)).set()
            new = replace(pull, number=number, title="", body="")
        except Denied as denied:
            refused.append(PullNotOpened(pull, str(denied)))
            new = replace(pull, state="closed", title="", body="", is_reported=True)
        shared = sharing.with_pull(shared, pull, new)
    for message in refused:
        apply.tell(f"unopened/{message.pull.branch}", message)
    for number in opened:  # so that a sweep finds it, whatever happens next
        schedule.mark_due(store, Target(repository, number))
    apply.share(shared)
    for number in opened:
        schedule.ask(loaded.services, Target(repository, number))
        # Or `waking` would ask for it once more.
        store.followed(repository).put(str(number), Followed(loaded.listing.location))


def _open(client: Client, shared: SharedState, pull: Pull, *, is_new: bool) -> int:
    def made() -> int | None:
        found = client.pulls_from(pull.branch)
        ours = (one for one in found if one["state"] == "open" or one["head"]["sha"] == pull.commit)
        return next((int(one["number"]) for one in ours), None)

    wanted = {"branch": pull.branch, "base": pull.base, "title": pull.title, "body": pull.body}
    is_draft = pull.kind == "taken" or (pull.kind == "leaf" and bool(shared.refactoring.ci))
    try:
        found = None if is_new else made()
        number = found or int(client.open_pull(**wanted, draft=is_draft)["number"])
    except Denied:
        if (other := made()) is None:  # unless another worker was quicker
            raise
        number = other
    for thread in filter(None, (number, shared.home) if pull.kind == "taken" else ()):
        with suppress(Denied):  # the status comment says who has it
            client.assign(thread, pull.by)
    return number
