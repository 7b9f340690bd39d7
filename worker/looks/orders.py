"""Which unanswered commands get an answer, and whether their authors may decide."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress

from mikado.commands import Command
from mikado.gates.snapshot import Order
from worker.faults import Denied
from worker.git.records import Record
from worker.github.client import Client, has_rank
from worker.hints import Target
from worker.looks.conversation import Asked, Conversation
from worker.services import Services
from worker.store import DAY, Store

HORIZON = 3 * DAY  # older commands never run
HOUR = 3600
STRANGERS = 6  # all of an installation's strangers together get this many people's answers
_OVERLAP = 60  # comments may become visible out of order


def is_muted(store: Store, target: Target, login: str) -> bool:
    return store.get(f"muted:{target.repository.installation}:{login}") is not None


def ignore_review(store: Store, target: Target, key: str) -> None:
    """The API does not show that a review was edited; only the webhook does."""
    store.put(f"ignored:{target.key}", key, "", HORIZON)


def ask_for_rebuild(store: Store, target: Target, key: str, login: str) -> None:
    store.set(f"rebuild:{target.key}", f"{key} {login}", HOUR)


class Orders:
    def __init__(self, services: Services, client: Client, target: Target) -> None:
        self._services, self._client, self._target = services, client, target
        self._store = services.store
        self._ranks: dict[str, Future[int]] = {}
        self._reactions: list[Future[None]] = []
        self.posted_at: dict[str, float] = {}

    def look_up(self, login: str) -> Future[int]:
        """Ask for someone's permission, once in a look and without waiting for the answer."""
        if login not in self._ranks:
            self._ranks[login] = self._services.side_by_side.submit(self._client.rank, login)
        return self._ranks[login]

    def pending(
        self, conversation: Conversation, record: Record | None, approvers: str
    ) -> Iterator[Order]:
        settings, target = self._services.settings, self._target
        handled = {*(record.handled if record else ()), *self._store.table(f"ignored:{target.key}")}
        oldest = max(time.time() - HORIZON, record.handled_until - _OVERLAP if record else 0)
        for asked in conversation.unanswered(settings.allowed_bots):
            if asked.key in handled or asked.at < oldest:
                continue
            if is_muted(self._store, target, asked.author):
                self._store.put(f"ignored:{target.key}", asked.key, "", HORIZON)
                continue
            listed = asked.author.lower() in settings.allowed_bots
            may_approve = listed or has_rank(self.look_up(asked.author).result(), approvers)
            if not self._acknowledge(asked, may_approve):
                continue
            self.posted_at[asked.key] = asked.at
            seen = conversation.questions_before(asked)
            yield Order(asked.key, asked.author, asked.commands, may_approve, seen)
        key, _, login = (self._store.get(f"rebuild:{target.key}") or "").partition(" ")
        is_new = key and key not in handled and not conversation.has(f"{key}/0")
        is_running = record is not None and record.refactoring.running
        if is_new and is_running and has_rank(self.look_up(login).result(), "write"):
            yield Order(key, login, (Command("retry"),), may_approve=True)

    def _acknowledge(self, asked: Asked, may_approve: bool) -> bool:
        """React, the first time that a command is seen. False if it is one too many."""
        if self._store.get(f"heard:{self._target.key}:{asked.key}") is not None:
            return True
        if not may_approve and not self._within_allowance(asked.author):
            self._store.put(f"ignored:{self._target.key}", asked.key, "", HORIZON)
            return False
        self._reactions.append(self._services.side_by_side.submit(self._react, asked))
        self._store.set(f"heard:{self._target.key}:{asked.key}", "", 1)
        return True

    def _react(self, asked: Asked) -> None:
        with suppress(Denied):  # the comment is gone, or the thread is locked
            if asked.comment:
                self._client.react(asked.comment)
        self._store.set(f"heard:{self._target.key}:{asked.key}", "", DAY)

    def finish_reacting(self) -> None:
        while self._reactions:
            self._reactions.pop().result()

    def _within_allowance(self, login: str) -> bool:
        allowed = self._services.settings.stranger_answers_per_hour
        installation = self._target.repository.installation
        table = f"strangers:{installation}:{time.time() // HOUR}"
        within = self._store.count(table, login, HOUR) <= allowed
        within = within and self._store.count(table, "", HOUR) <= allowed * STRANGERS
        if not within:
            self._store.set(f"muted:{installation}:{login}", "", HOUR / 4)
        return within
