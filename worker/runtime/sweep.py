"""Searching unasked, for lost webhooks and dead workers. When nothing has changed it is free."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from operator import itemgetter
from typing import NamedTuple

from mikado.commands import commands_in
from worker.git import refs
from worker.github.client import Client, Installation, Json
from worker.hints import MergeGroup, Repository, Target
from worker.jobs import queue
from worker.reconcile import listing, schedule
from worker.reconcile.conversation import may_hold_commands, seconds
from worker.runtime import expiry, merges
from worker.services import Access, Services
from worker.storage.store import HORIZON
from worker.storage.values import Seen
from worker.verifiers import ci
from worker.wording import markers

MAX_UNSEEN = 30  # pull requests without a refactoring that one sweep checks for the first time
_OVERLAP = 60
# For each repository. A first sweep reads four times, and its token weighs as much as five reads.
_REQUESTS = 6
_RECENT = 600
_AT_ONCE = 4  # repositories; the rest follow in steps, so that commands get in between


class _Comment(NamedTuple):
    updated: float
    id: int
    number: int
    is_issue: bool
    commander: str | None  # its author, if it holds commands
    answers: int | None  # the command, if it is the bot's answer to one


class _Pull(NamedTuple):
    number: int
    fingerprint: str
    updated: float
    clone_url: str


def installations(services: Services) -> list[int]:
    """Those that the bot serves. For the others it does not even mint a token."""
    return [
        found["id"]
        for found in services.app.installations()
        if not found.get("suspended_at") and services.serves(found["account"].get("login", "?"))
    ]


def repositories(services: Services, installation: Installation) -> list[Repository]:
    url, row = "/installation/repositories?per_page=100", itemgetter("id", "full_name", "archived")
    return [
        Repository(installation.id, repository, name)
        for repository, name, archived in installation.polled(url, row, "repositories")
        if services.serves(name) and not archived
    ]


def _interval(services: Services) -> float:
    """An outage leaves locks that nobody could release, so a sweep follows their end too."""
    settings = services.settings
    after_outage = min(settings.lease_seconds / 0.9, settings.sweep_seconds)
    return after_outage if services.store.outage().get() else settings.sweep_seconds


def hasten_after_outage(services: Services) -> None:
    """If this process has missed Redis, have whichever worker looks next sweep at once."""
    if services.missed_redis.is_set():
        services.store.outage().set(time.time(), 2 * services.settings.lease_seconds)
        services.store.sweeping().delete()
        services.missed_redis.clear()


def sweep_if_due(services: Services) -> None:
    hasten_after_outage(services)
    if services.store.sweeping().set(_interval(services) * 0.9, if_new=True):
        for installation in installations(services):
            services.queues.sweep_installation(installation)


def sweep_installation(services: Services, installation: int) -> None:
    under_way = services.store.sweeping_installation(installation, services.store.outage().get())
    if under_way.is_set():
        return
    listed = repositories(services, services.installation(installation))
    step = min(0.5, services.settings.sweep_seconds / 2 * _AT_ONCE / max(1, len(listed)))
    if gap := services.pacing.sweep_gap(services.app.transport.response_seconds) * _REQUESTS:
        step = max(step, gap * _AT_ONCE)
        under_way.set(gap * len(listed))
    for place, repository in enumerate(listed):
        services.queues.send(repository, place // _AT_ONCE * step or None)


def sweep_repository(services: Services, repository: Repository) -> None:
    store = services.store
    once = store.sweeping_repository(repository, store.outage().get())
    if not once.set(_interval(services) / 2, if_new=True):
        return  # sweeps have piled up in the queue
    asked = set()

    def ask(targets: Iterator[Target]) -> None:
        for target in targets:
            if target not in asked:
                asked.add(target)
                schedule.ask(services, target)

    due = schedule.due(store, repository).items()
    ask(target for target, waits in due if not (waits and queue.is_waiting(store, target)))
    with services.access(repository) as access:
        ask(target for target, _ in _new_commands(services, access))
        ask(ci.with_news(services, access))
        pulls = _open_pulls(access)
        ask(_changed(services, access, pulls))
        ask(merges.unnoticed(services, access, {pull.number for pull in pulls}))
        for group in _new_groups(services, access.client, pulls):
            services.queues.send(group)
        if store.collected(repository, services.name).set(if_new=True):
            access.mirror.collect_garbage()
        expiry.expire_refs(services, access, {pull.number for pull in pulls})


def poll_repository(services: Services, access: Access) -> bool:
    """Do what the repository's webhooks would have, and say whether there were any.

    Each change is passed on once. What comes of a failure is the sweep's business.
    """
    store, repository = services.store, access.client.repository

    def is_news(about: Target | MergeGroup, change: object) -> bool:
        return store.polled(about, change).set(if_new=True)

    news = {target for target, id_ in _new_commands(services, access) if is_news(target, id_)}
    pulls = _open_pulls(access)
    for pull in pulls:
        target = Target(repository, pull.number)
        seen = store.seen(target).get()
        # A backlog of pull requests that were never reconciled is left to the sweeps' pace.
        is_due = _has_changed(pull, seen) if seen else time.time() - pull.updated < _RECENT
        if is_due and is_news(target, f"{pull.fingerprint} {seen and seen.at}"):
            news.add(target)
    numbers = {pull.number for pull in pulls}
    closed = (store.open_pulls(repository).get() or set()) - numbers
    news.update(Target(repository, number) for number in closed)
    for target in news.union(ci.with_news(services, access)):
        schedule.ask(services, target)
    store.open_pulls(repository).set(numbers)
    for group in _new_groups(services, access.client, pulls):
        if is_news(group, ""):
            services.queues.send(group)
    return bool(news)


def _new_commands(services: Services, access: Access) -> Iterator[tuple[Target, int]]:
    store, client, repository = services.store, access.client, access.client.repository

    def digest(comment: Json) -> _Comment:
        body, user = comment["body"] or "", comment["user"] or {}
        commands = may_hold_commands(comment, services.settings.allowed_bots) and commands_in(body)
        marker = markers.read(body) if user.get("id") == access.bot_id else None
        number = int(comment["issue_url"].rpartition("/")[2])
        return _Comment(
            updated=seconds(comment["updated_at"]),
            id=comment["id"],
            number=number,
            is_issue=f"/issues/{number}#" in comment["html_url"],
            commander=user["login"] if commands else None,
            answers=marker.command if marker and not marker.review else None,
        )

    # The cursor rests while nothing is written, so the same request is answered "not modified".
    cursor = store.swept(repository).get() or time.time() - HORIZON
    since = datetime.fromtimestamp(cursor, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    url = f"{client.root}/issues/comments?since={since}&sort=updated&direction=asc&per_page=100"
    comments = [_Comment(*row) for row in client.installation.polled(url, digest)]
    # An open pull request is reconciled anyway. An issue may owe more than its first answer.
    answered = {comment.answers for comment in comments if not comment.is_issue}
    for comment in comments:
        target = Target(repository, comment.number, comment.is_issue)
        author = comment.commander
        if author and comment.id not in answered and not store.muted(repository, author).is_set():
            seen = store.seen(target).get()
            if seen is None or comment.id > seen.newest_comment:
                yield target, comment.id
    newest = max((comment.updated for comment in comments), default=0)
    has_rested = time.time() - newest > _OVERLAP
    cursor = max(cursor, newest + 1 if has_rested else newest - _OVERLAP)
    store.swept(repository).set(cursor)


def _open_pulls(access: Access) -> list[_Pull]:
    def digest(pull: Json) -> _Pull:
        url = pull["base"]["repo"]["clone_url"]
        return _Pull(pull["number"], listing.fingerprint(pull), seconds(pull["updated_at"]), url)

    url = f"{access.client.root}/pulls?state=open&per_page=100"
    return [_Pull(*row) for row in access.client.installation.polled(url, digest)]


def _has_changed(pull: _Pull, seen: Seen) -> bool:
    """Times are whole seconds, so what was read in the second of a change may miss another."""
    return seen.fingerprint != pull.fingerprint or seen.at < pull.updated + 1


def _changed(services: Services, access: Access, pulls: list[_Pull]) -> Iterator[Target]:
    store, repository = services.store, access.client.repository
    unseen = []
    for pull in pulls:
        seen = store.seen(Target(repository, pull.number)).get()
        if seen is None:
            unseen.append(pull)
        elif _has_changed(pull, seen):
            yield Target(repository, pull.number)
    if not unseen:
        return
    states = access.mirror.list_refs(unseen[0].clone_url, refs.ALL_STATES)
    with_state, room = refs.by_number(dict.fromkeys(states, "")), MAX_UNSEEN
    for pull in unseen:
        target = Target(repository, pull.number)
        if pull.number in with_state:
            yield target
        elif time.time() - pull.updated > HORIZON:
            store.seen(target).set(Seen(pull.fingerprint, 0, time.time()))
        elif room:
            room -= 1
            yield target


def _new_groups(services: Services, client: Client, pulls: list[_Pull]) -> Iterator[MergeGroup]:
    for ref, head in client.refs("heads/gh-readonly-queue/").items() if pulls else ():
        group = MergeGroup(client.repository, pulls[0].clone_url, ref, head, ref.rpartition("-")[2])
        if not services.store.group_checked(group).is_set():
            yield group
