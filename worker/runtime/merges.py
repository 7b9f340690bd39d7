"""Finding the merges that no webhook told of. A listing of open pull requests shows none."""

import time
from collections.abc import Collection, Iterator

from worker.git import refs
from worker.hints import Target
from worker.reconcile.conversation import seconds
from worker.reconcile.waking import graph_digest
from worker.services import Access, Services
from worker.storage import shared_states
from worker.storage.store import HORIZON


def unnoticed(services: Services, access: Access, open_pulls: Collection[int]) -> Iterator[Target]:
    repository = access.client.repository
    for name, followed in services.store.followed(repository).all().items():
        if not followed.path:
            if int(name) not in open_pulls:
                yield Target(repository, int(name))
            continue
        base = access.mirror.refresh(followed.location).base
        if graph_digest(access.objects, base, followed.path) != followed.digest:
            yield Target(repository, int(name), is_issue=True)
    if not services.store.recovered(repository).is_set():
        targets = _forgotten(access, open_pulls)
        yield from (target for target in targets if not services.store.seen(target).get())
        services.store.recovered(repository).set()


def _forgotten(access: Access, open_pulls: Collection[int]) -> Iterator[Target]:
    """After the store was wiped: every unfinished home, and what has been closed lately."""
    client, repository = access.client, access.client.repository
    found = client.refs("mikado/")
    others = refs.by_number(found).keys() - set(open_pulls)
    for pull in client.last_closed_pulls() if others else ():
        if pull["number"] in others and time.time() - seconds(pull["closed_at"]) < HORIZON:
            yield Target(repository, pull["number"])
    if any(ref.startswith(refs.shared("")) for ref in found):
        for key, commit in access.mirror.fetch_shared(client.details()["clone_url"]).items():
            shared = shared_states.read(access.objects, key, commit)
            is_due = shared and (shared.issue != "closed" if shared.home else shared.is_live)
            if shared and shared.lead and is_due:
                yield Target(repository, shared.lead, is_issue=shared.home is not None)
                closed = (pull.number for pull in shared.open if pull.number not in open_pulls)
                yield from (Target(repository, number) for number in closed if number)
