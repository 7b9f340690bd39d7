"""Which other threads a reconciliation concerns. No webhook says that a base has moved."""

import hashlib
from collections.abc import Iterator

from mikado.history import Sha
from mikado.model.shared import SharedState
from mikado.tracker import overview
from worker.git.objects import Objects
from worker.hints import Target
from worker.reconcile import schedule
from worker.reconcile.load import Loaded
from worker.storage.values import Followed


def graph_digest(objects: Objects, commit: Sha, path: str) -> str:
    return hashlib.sha256(objects.read(commit, path) or b"").hexdigest()[:16]


def wake_others(loaded: Loaded) -> None:
    shared, own = loaded.shared, loaded.target
    woken = {*_homes(loaded), *(_concerned(loaded, shared) if shared else ())}
    for number, is_issue in sorted(woken):
        if number != own.number:
            schedule.ask(loaded.services, Target(own.repository, number, is_issue))


def watch(loaded: Loaded) -> None:
    """Have the sweeps notice a merge whose webhook is lost, and a push to a home's base."""
    followed, shared = loaded.services.store.followed(loaded.target.repository), loaded.shared
    name, location = str(loaded.target.number), loaded.listing.location
    if shared and loaded.is_home and shared.is_live:
        path = shared.refactoring.path
        digest = graph_digest(loaded.access.objects, loaded.head, path)
        followed.put(name, Followed(location, path, digest))
    elif loaded.is_open_pull and loaded.state:
        followed.put(name, Followed(location))
    elif loaded.state_commit:
        followed.remove(name)


def _homes(loaded: Loaded) -> Iterator[tuple[int, bool]]:
    """Any pull request may change a graph, a fork's or a revert included."""
    homes = [shared for shared in loaded.states.known.values() if shared.home]
    objects, before = loaded.access.objects, loaded.last_base
    fork = homes and loaded.listing.merged and before and objects.merge_base(loaded.head, before)
    for shared in homes if fork else ():
        if shared.home and shared.refactoring.path in objects.changed(fork or "", loaded.head):
            yield shared.home, True


def _concerned(loaded: Loaded, shared: SharedState) -> Iterator[tuple[int, bool]]:
    old, commit = loaded.states.at_first.get(shared.key), loaded.states.commits[shared.key]
    shown = loaded.services.store.shared_seen(loaded.target.repository, shared.key)
    if shared.lead == loaded.target.number:
        shown.set(commit)
    elif shared.lead and shown.get() != commit:
        yield shared.lead, shared.home is not None
    if old is None and shared.origin and shared.origin.number:
        yield shared.origin.number, False
    before, now = _findings(old or shared), _findings(shared)
    is_news = before != now if loaded.is_open_pull else now - before
    if is_news or (old and old.refactoring.stopped != shared.refactoring.stopped):
        yield from ((pull.number, False) for pull in shared.open if pull.number)
    yield from _left_behind(loaded, shared)


def _findings(shared: SharedState) -> set[object]:
    pulls = [pull for pull in shared.open if pull.kind not in ("origin", "ship")]
    return {(n.id, n.title) for p in pulls for n in p.found} | {k for p in pulls for k in p.links}


def _left_behind(loaded: Loaded, shared: SharedState) -> Iterator[tuple[int, bool]]:
    """Those whose base has moved in a way that calls for a merge, or changes their check."""
    if loaded.is_home or loaded.is_open_pull:
        branch, tip = shared.base if loaded.is_home else loaded.thread.branch, loaded.head
    elif loaded.listing.merged and shared.home is None:
        branch, tip = loaded.listing.location.base_branch, loaded.fetched.base
    else:
        return
    objects, store = loaded.access.objects, loaded.services.store
    digest = graph_digest(objects, tip, shared.refactoring.path)
    looked = store.compared(loaded.target.repository, shared.key, branch, digest)
    above = (pull for pull in shared.open if pull.base == branch and pull.number)
    pulls = [pull for pull in above if not looked.get(str(pull.number))]
    heads = loaded.remote.tips([pull.branch for pull in pulls]) if pulls else {}
    for pull in pulls:
        head = heads.get(pull.branch)
        if head and pull.number and overview.needs_a_look(objects, shared, pull, head, tip):
            schedule.mark_due(store, Target(loaded.target.repository, pull.number))
            yield pull.number, False
        looked.put(str(pull.number), True)
