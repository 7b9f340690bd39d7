"""Which other threads a reconciliation concerns. No webhook says that a base has moved."""

import hashlib
from collections.abc import Iterator
from itertools import chain

from mikado.history import Sha
from mikado.model.shared import SharedState
from mikado.tracker import overview
from worker.git.objects import Objects
from worker.hints import Target
from worker.reconcile import schedule
from worker.reconcile.load import Loaded
from worker.storage.values import Followed

_STOPPED = "stopped"


def graph_digest(objects: Objects, commit: Sha, path: str) -> str:
    return hashlib.sha256(objects.read(commit, path) or b"").hexdigest()[:16]


def wake_others(loaded: Loaded) -> None:
    shared, own = loaded.shared, loaded.target
    woken = {own.number}
    for number, is_issue in chain(_homes(loaded), _concerned(loaded, shared) if shared else ()):
        if number not in woken:
            woken.add(number)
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
    else:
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
    """By what the store remembers, and not by what has just changed: that may be a second try."""
    commit = loaded.states.commits[shared.key]
    shown = loaded.services.store.shared_seen(loaded.target.repository, shared.key)
    if shared.lead == loaded.target.number:
        yield from _uninformed(loaded, shared)
        shown.set(commit)
    elif shared.lead and shown.get() != commit:
        yield shared.lead, shared.home is not None
    origin = shared.origin
    if origin and origin.number and origin.is_open and shared.key not in loaded.states.at_first:
        yield origin.number, False
    yield from _left_behind(loaded, shared)


def _uninformed(loaded: Loaded, shared: SharedState) -> Iterator[tuple[int, bool]]:
    """Those that are new or have lost their base, and all after a finding, a stop or a resume."""
    store, repository = loaded.services.store, loaded.target.repository
    finders = [pull for pull in shared.open if pull.kind not in ("origin", "ship")]
    news = {f"{node.id} {node.title}" for pull in finders for node in pull.found}
    news |= {" ".join(link) for pull in finders for link in pull.links}
    news |= {_STOPPED} if shared.refactoring.stopped else set()
    told, followed = store.shared_news(repository, shared.key), store.followed(repository).all()
    known = told.get() or set()
    concerns_all = news - known or _STOPPED in known - news
    for pull in shared.open:
        is_new = pull.start and str(pull.number) not in followed
        if shared.merged_below(pull):
            news.add(stranded := f"#{pull.number} {pull.base}")
            is_new = is_new or stranded not in known
        if pull.number and (concerns_all or is_new):
            yield pull.number, False
    if news != known:
        told.set(news)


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
            yield pull.number, False
        looked.put(str(pull.number), True)
