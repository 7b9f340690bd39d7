"""Which unanswered commands get an answer, and whether their authors may decide."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress

from mikado.commands import Command
from mikado.gates.snapshot import Order
from worker.faults import Denied
from worker.git.records import Record
from worker.github.client import Client, Json, has_rank
from worker.hints import Target
from worker.looks.conversation import Asked, Conversation
from worker.services import Services
from worker.store import DAY, Store

HORIZON = 3 * DAY  # older commands never run
HOUR = 3600
STRANGERS = 6  # all of an installation's strangers together get this many people's answers
MUTED_SECONDS = 900
_OVERLAP = 60  # comments may become visible out of order


def is_muted(store: Store, target: Target, login: str) -> bool:
    return store.get(f"muted:{target.repository.id}:{login}") is not None


def ignore(store: Store, target: Target, key: str) -> None:
    """Only webhooks show a deleted answer, an edited review, or an edit within a second."""
    store.put(f"ignored:{target.key}", key, "", HORIZON)


def vouch(store: Store, target: Target, comment: int, updated_at: str) -> None:
    """A new comment's two timestamps sometimes differ, as an edited one's do."""
    store.put(f"unedited:{target.key}", str(comment), updated_at, HORIZON)


def mend_timestamps(store: Store, target: Target, comments: list[Json]) -> None:
    vouched = store.table(f"unedited:{target.key}")
    for comment in comments:
        if vouched.get(str(comment["id"])) == comment["updated_at"]:
            comment["updated_at"] = comment["created_at"]


def ask_for_rebuild(store: Store, target: Target, key: str, login: str) -> None:
    store.set(f"rebuild:{target.key}", f"{key} {login}", HOUR)


class Orders:
    def __init__(self, services: Services, client: Client, target: Target) -> None:
        self._services, self._client, self._target = services, client, target
        self._store = services.store
        self._ranks: dict[str, Future[int]] = {}
        self._reactions: list[Future[None]] = []
        self._greeted: str | None = None
        self.posted_at: dict[str, float] = {}

    def look_up(self, login: str) -> Future[int]:
        """Ask for someone's permission, once in a look and without waiting for the answer."""
        if login not in self._ranks:
            self._ranks[login] = self._services.side_by_side.submit(self._client.rank, login)
        return self._ranks[login]

    def greet(self, login: str, comment: int) -> None:
        """React to a writer's command at once: reading the branch may take a first clone."""
        rank, heard = self.look_up(login), f"heard:{self._target.key}:{comment}"

        def react() -> None:
            if has_rank(rank.result(), "write") and self._store.get(heard) != "reacted":
                self._react(comment, heard)

        self._greeted = str(comment)
        self._reactions.append(self._services.side_by_side.submit(react))

    def pending(
        self, conversation: Conversation, record: Record | None, approvers: str
    ) -> Iterator[Order]:
        settings, target = self._services.settings, self._target
        handled = {*(record.handled if record else ()), *self._store.table(f"ignored:{target.key}")}
        oldest = max(time.time() - HORIZON, record.handled_until - _OVERLAP if record else 0)
        for asked in conversation.unanswered(settings.allowed_bots):
            if asked.key in handled or asked.at < oldest:
                continue
            if not self._is_admitted(asked):
                self._store.put(f"ignored:{target.key}", asked.key, "", HORIZON)
                continue
            may_approve = self._has_rank(asked.author, approvers)
            self.posted_at[asked.key] = asked.at
            seen = conversation.questions_before(asked)
            yield Order(asked.key, asked.author, asked.commands, may_approve, seen)
        key, _, login = (self._store.get(f"rebuild:{target.key}") or "").partition(" ")
        is_new = key and key not in handled and not conversation.has(f"{key}/0")
        is_running = record is not None and record.refactoring.running
        if is_new and is_running and self._has_rank(login, "write"):
            yield Order(key, login, (Command("retry"),), self._has_rank(login, approvers))

    def _has_rank(self, login: str, needed: str) -> bool:
        is_listed = login.lower() in self._services.settings.allowed_bots
        return is_listed or has_rank(self.look_up(login).result(), needed)

    def _is_admitted(self, asked: Asked) -> bool:
        """False if it is a stranger's one too many. A command is counted and reacted to once."""
        heard = f"heard:{self._target.key}:{asked.key}"
        if asked.key in self.posted_at:
            return True
        progress = self._store.get(heard)
        if progress is None:
            if is_muted(self._store, self._target, asked.author):
                return False
            if not self._has_rank(asked.author, "write") and not self._has_allowance(asked.author):
                return False
            self._store.add(heard, "admitted", HORIZON)
        is_greeted = asked.key == self._greeted and has_rank(
            self.look_up(asked.author).result(), "write"
        )
        if progress != "reacted" and not is_greeted:
            pool = self._services.side_by_side
            self._reactions.append(pool.submit(self._react, asked.comment, heard))
        return True

    def _react(self, comment: int | None, heard: str) -> None:
        installation = self._target.repository.installation
        if comment and self._services.pacing.admits_reaction(installation):
            with suppress(Denied):  # the comment is gone, or the thread is locked
                self._client.react(comment)
        self._store.set(heard, "reacted", HORIZON)

    def finish_reacting(self) -> None:
        while self._reactions:
            self._reactions.pop().result()

    def _has_allowance(self, login: str) -> bool:
        allowed = self._services.settings.stranger_answers_per_hour
        repository = self._target.repository
        hour = f"strangers:{repository.installation}"  # it begins with the first of them
        self._store.add(hour, str(time.time()), HOUR)
        table = f"{hour}:{self._store.get(hour)}"
        within = (
            self._store.count(table, login, HOUR) <= allowed
            and self._store.count(table, "", HOUR) <= allowed * STRANGERS
            and self._services.pacing.admits_stranger(repository.installation)
        )
        if not within:  # only here: a stranger to this repository may maintain the next
            self._store.set(f"muted:{repository.id}:{login}", "", MUTED_SECONDS)
        return within
