"""Looking unasked, for lost webhooks and dead workers. When nothing has changed it is free."""

import time
from datetime import UTC, datetime

from mikado.commands import commands_in
from worker.git import refs
from worker.github.client import Json
from worker.hints import Hint, Repository, Target
from worker.looks import attention, orders, subjects
from worker.looks.attention import Settled
from worker.looks.conversation import is_heard, seconds
from worker.services import Access, Services
from worker.store import DAY

MAX_UNSEEN = 30  # pull requests without a refactoring that one sweep checks for the first time
_OVERLAP = 60


def sweep(services: Services) -> None:
    for found in services.app.installations():
        if found.get("suspended_at"):
            continue
        services.queues.sweep_installation(found["id"])


def sweep_installation(services: Services, installation: int) -> None:
    listed = services.installation(installation).polled(
        "/installation/repositories?per_page=100",
        lambda page: [[r["id"], r["full_name"], r.get("archived")] for r in page["repositories"]],
    )
    for repository, name, archived in listed:
        if services.settings.serves(name) and not archived:
            services.queues.sweep(Repository(installation, repository, name))


def sweep_repository(services: Services, repository: Repository) -> None:
    store = services.store
    with services.access(repository) as access:
        _find_commands(services, access)
        _find_changes(services, access)
        for number, kind in store.table(f"due:{repository.id}").items():
            services.queues.send(Hint(Target(repository, int(number), kind == "issue")))
        if store.add(f"collected:{repository.id}:{services.name}", "", DAY / 4):
            access.mirror.collect_garbage()


def _find_commands(services: Services, access: Access) -> None:
    store, client, repository = services.store, access.client, access.client.repository

    def digest(comment: Json) -> list[object]:
        heard = is_heard(comment, services.settings.allowed_bots)
        author = comment["user"]["login"] if heard and commands_in(comment["body"] or "") else None
        number = int(comment["issue_url"].rpartition("/")[2])
        is_issue = f"/issues/{number}#" in comment["html_url"]
        return [seconds(comment["updated_at"]), comment["id"], author, number, is_issue]

    # The cursor rests while nothing is written, so the same request is answered "not modified".
    cursor = float(store.get(f"swept:{repository.id}") or time.time() - orders.HORIZON)
    since = datetime.fromtimestamp(cursor, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    url = f"{client.root}/issues/comments?since={since}&sort=updated&direction=asc&per_page=100"
    comments = client.installation.polled(url, lambda page: list(map(digest, page)))
    for _, comment, author, number, is_issue in comments:
        target = Target(repository, number, is_issue)
        if author and not orders.is_muted(store, target, author):
            known = attention.settled(store, target)
            if known is None or comment > known.newest_comment:
                attention.mark_due(store, target)
    newest = max((row[0] for row in comments), default=0)
    has_rested = time.time() - newest > _OVERLAP
    cursor = max(cursor, newest + 1 if has_rested else newest - _OVERLAP)
    store.set(f"swept:{repository.id}", str(cursor), orders.HORIZON)


def _find_changes(services: Services, access: Access) -> None:
    store, client, repository = services.store, access.client, access.client.repository

    def digest(pull: Json) -> list[object]:
        url = pull["base"]["repo"]["clone_url"]
        return [pull["number"], subjects.fingerprint(pull), seconds(pull["updated_at"]), url]

    url = f"{client.root}/pulls?state=open&per_page=100"
    pulls = client.installation.polled(url, lambda page: list(map(digest, page)))
    with_state, unseen = None, 0
    for number, fingerprint, updated, clone_url in pulls:
        target = Target(repository, number)
        known = attention.settled(store, target)
        if known and known.fingerprint == fingerprint:
            continue
        if known is None:
            if with_state is None:
                listed = access.mirror.list_refs(clone_url, refs.ALL_STATES)
                with_state = refs.numbers_with_state(listed)
            if number not in with_state and time.time() - updated > orders.HORIZON:
                attention.settle(store, target, Settled(fingerprint))
                continue
            unseen += number not in with_state
            if number not in with_state and unseen > MAX_UNSEEN:
                continue
        attention.mark_due(store, target)
