"""Looking unasked, for lost webhooks and dead workers. When nothing has changed it is free."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from mikado.commands import commands_in
from worker.git import refs
from worker.github.client import Json
from worker.hints import MergeGroup, Repository, Target
from worker.jobs import waiting
from worker.looks import agenda, attention, orders, subjects
from worker.looks.conversation import is_heard, seconds
from worker.services import Access, Services
from worker.store import DAY
from worker.wording import markers

MAX_UNSEEN = 30  # pull requests without a refactoring that one sweep checks for the first time
_OVERLAP = 60
_REQUESTS = 3  # for each repository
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


def sweep(services: Services) -> None:
    for found in services.app.installations():
        if not found.get("suspended_at"):
            services.queues.sweep_installation(found["id"])


def sweep_installation(services: Services, installation: int) -> None:
    if services.store.get(f"sweep-under-way:{installation}") is not None:
        return
    listed = services.installation(installation).polled(
        "/installation/repositories?per_page=100",
        lambda page: [[r["id"], r["full_name"], r.get("archived")] for r in page["repositories"]],
    )
    step = min(0.5, services.settings.sweep_seconds / 2 * _AT_ONCE / max(1, len(listed)))
    served = [row for row in listed if services.settings.serves(row[1]) and not row[2]]
    if gap := services.pacing.sweep_gap(services.app.transport.response_seconds) * _REQUESTS:
        step = max(step, gap * _AT_ONCE)
        services.store.set(f"sweep-under-way:{installation}", "", gap * len(served))
    for place, (repository, name, _) in enumerate(served):
        delay = place // _AT_ONCE * step
        services.queues.sweep(Repository(installation, repository, name), delay or None)


def sweep_repository(services: Services, repository: Repository) -> None:
    store = services.store
    if not store.add(f"sweeping:{repository.id}", "", services.settings.sweep_seconds / 2):
        return  # sweeps have piled up in the queue
    asked = set()

    def ask(targets: Iterator[Target]) -> None:
        for target in targets:
            if target not in asked:
                asked.add(target)
                agenda.ask(services, target)

    due = agenda.due(store, repository).items()
    ask(target for target, waits in due if not (waits and waiting.is_waiting(store, target)))
    with services.access(repository) as access:
        ask(_with_new_commands(services, access))
        pulls = _open_pulls(access)
        ask(_changed(services, access, pulls))
        if pulls:
            _find_merge_groups(services, access, pulls[0].clone_url)
        if store.add(f"collected:{repository.id}:{services.name}", "", DAY / 4):
            access.mirror.collect_garbage()


def _with_new_commands(services: Services, access: Access) -> Iterator[Target]:
    store, client, repository = services.store, access.client, access.client.repository

    def digest(comment: Json) -> _Comment:
        body, user = comment["body"] or "", comment["user"] or {}
        commands = is_heard(comment, services.settings.allowed_bots) and commands_in(body)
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
    cursor = float(store.get(f"swept:{repository.id}") or time.time() - orders.HORIZON)
    since = datetime.fromtimestamp(cursor, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    url = f"{client.root}/issues/comments?since={since}&sort=updated&direction=asc&per_page=100"
    rows = client.installation.polled(url, lambda page: list(map(digest, page)))
    comments = [_Comment(*row) for row in rows]
    # An open pull request is looked at anyway. An issue may owe more than its first answer.
    answered = {comment.answers for comment in comments if not comment.is_issue}
    for comment in comments:
        target = Target(repository, comment.number, comment.is_issue)
        author = comment.commander
        if author and comment.id not in answered and not orders.is_muted(store, target, author):
            seen = agenda.seen(store, target)
            if seen is None or comment.id > seen.newest_comment:
                yield target
    newest = max((comment.updated for comment in comments), default=0)
    has_rested = time.time() - newest > _OVERLAP
    cursor = max(cursor, newest + 1 if has_rested else newest - _OVERLAP)
    store.set(f"swept:{repository.id}", str(cursor), orders.HORIZON)


def _open_pulls(access: Access) -> list[_Pull]:
    def digest(pull: Json) -> _Pull:
        url = pull["base"]["repo"]["clone_url"]
        return _Pull(pull["number"], subjects.fingerprint(pull), seconds(pull["updated_at"]), url)

    url = f"{access.client.root}/pulls?state=open&per_page=100"
    rows = access.client.installation.polled(url, lambda page: list(map(digest, page)))
    return [_Pull(*row) for row in rows]


def _changed(services: Services, access: Access, pulls: list[_Pull]) -> Iterator[Target]:
    store, repository = services.store, access.client.repository
    unseen = []
    for pull in pulls:
        seen = agenda.seen(store, Target(repository, pull.number))
        if seen is None:
            unseen.append(pull)
        # Times are whole seconds, so a look within the second of a change may have missed another.
        elif seen.fingerprint != pull.fingerprint or seen.at < pull.updated + 1:
            yield Target(repository, pull.number)
    if not unseen:
        return
    states = access.mirror.list_refs(unseen[0].clone_url, refs.ALL_STATES)
    with_state, room = refs.numbers_with_state(states), MAX_UNSEEN
    for pull in unseen:
        target = Target(repository, pull.number)
        if pull.number in with_state:
            yield target
        elif time.time() - pull.updated > orders.HORIZON:
            agenda.note(store, target, agenda.Seen(pull.fingerprint, 0, time.time()))
        elif room:
            room -= 1
            yield target


def _find_merge_groups(services: Services, access: Access, clone_url: str) -> None:
    client = access.client
    queued = client.installation.polled(
        f"{client.root}/git/matching-refs/heads/gh-readonly-queue/",
        lambda page: [[found["ref"], found["object"]["sha"]] for found in page],
    )
    for ref, head in queued:
        group = MergeGroup(client.repository, clone_url, ref, head, base=ref.rpartition("-")[2])
        if not attention.is_group_checked(services.store, group):
            services.queues.send(group)
