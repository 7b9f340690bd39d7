"""Which unanswered commands get an answer, and whether their authors may decide."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress

from mikado.commands import Command, is_public
from mikado.gates.snapshot import Order
from worker.faults import Denied
from worker.git.records import Record
from worker.github.client import Client, has_rank
from worker.hints import Target
from worker.reconcile.conversation import Asked, Conversation, seconds
from worker.services import Services
from worker.storage.store import DAY, Store

HORIZON = 3 * DAY  # older commands never run
HOUR = 3600
STRANGERS = 6  # all of an installation's strangers together get this many people's answers
MUTED_SECONDS = 900
REFUSED, ANSWERED = "confused", "+1"  # the reactions to a command that left no trace in the state
_OVERLAP = 60  # comments may become visible out of order


def is_muted(store: Store, target: Target, login: str) -> bool:
    return store.get(f"muted:{target.repository.id}:{login}") is not None


def ignore(store: Store, target: Target, key: str) -> None:
    """It is edited or answered. GitHub knows that too, but asking it takes a request."""
    store.put(f"ignored:{target.key}", key, "", HORIZON)


def vouch(store: Store, target: Target, key: str, digest: str) -> None:
    """Note how a comment reads while it is unedited."""
    store.put(f"unedited:{target.key}", key, digest, HORIZON)


def mark(client: Client, asked: Asked, content: str) -> None:
    """Any writer can delete an answer, but nobody can take back another's reaction."""
    client.installation.pacing.before_content(client.installation.id)
    with suppress(Denied):  # it is gone, or the thread is locked
        if asked.comment:
            client.react(asked.comment, content)
        else:
            client.react_to_review(asked.node_id, content)


def ask_for_rebuild(store: Store, target: Target, key: str, login: str) -> None:
    store.set(f"rebuild:{target.key}", f"{key} {login}", HOUR)


class Orders:
    def __init__(self, services: Services, client: Client, target: Target) -> None:
        self._services, self._client, self._target = services, client, target
        self._store = services.store
        self._ranks: dict[str, Future[int]] = {}
        self._reactions: list[Future[None]] = []
        self._greeted: str | None = None
        self._asked: dict[str, Asked] = {}
        self.posted_at: dict[str, float] = {}

    def look_up(self, login: str) -> Future[int]:
        """Ask for someone's permission, once in a look and without waiting for the answer."""
        if login not in self._ranks:
            self._ranks[login] = self._services.pool.submit(self._client.rank, login)
        return self._ranks[login]

    def greet(self, login: str, comment: int) -> None:
        """React to a writer's command at once: reading the branch may take a first clone."""
        rank, heard = self.look_up(login), f"heard:{self._target.key}:{comment}"

        def react() -> None:
            if has_rank(rank.result(), "write") and self._store.get(heard) != "reacted":
                self._react(comment, heard)

        self._greeted = str(comment)
        self._reactions.append(self._services.pool.submit(react))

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
                self.close(asked.key)
                continue
            may_approve = self._has_rank(asked.author, approvers)
            self._asked[asked.key], self.posted_at[asked.key] = asked, asked.at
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
        """Not a stranger's one too many. A command is counted and reacted to once."""
        heard = f"heard:{self._target.key}:{asked.key}"
        if asked.key in self.posted_at:
            return True
        progress = self._store.get(heard)
        if progress is None and is_muted(self._store, self._target, asked.author):
            return False
        if not self._is_original_and_new(asked):
            return False
        if progress is None:
            if not self._has_rank(asked.author, "write") and not self._has_allowance(asked.author):
                return False
            self._store.add(heard, "admitted", HORIZON)
        is_greeted = asked.key == self._greeted and has_rank(
            self.look_up(asked.author).result(), "write"
        )
        if progress != "reacted" and not is_greeted:
            pool = self._services.pool
            self._reactions.append(pool.submit(self._react, asked.comment, heard))
        return True

    def _is_original_and_new(self, asked: Asked) -> bool:
        """REST shows no edit of a review, nor of a comment in its first second."""
        store, target, marks = self._store, self._target, {REFUSED, ANSWERED}
        is_vouched = store.entry(f"unedited:{target.key}", asked.key) == asked.digest
        if is_vouched and not asked.reactions & marks:
            return True
        try:
            edited_at, own_reactions = self._client.edit_and_reactions(asked.node_id)
        except Denied as denied:
            if denied.status == 404:  # deleted a moment ago
                return False
            raise
        if edited_at and (asked.comment or seconds(edited_at) >= asked.at):  # not while pending
            return False
        if asked.comment:
            vouch(store, target, asked.key, asked.digest)
        is_answer_owed = store.get(f"answering:{target.key}:{asked.key}") is not None
        return is_answer_owed or not own_reactions & marks

    def mark(self, key: str, *, is_refused: bool) -> None:
        """Before an answer that the state does not record, so that the command never runs later."""
        asked = self._asked.get(key)
        if asked and not all(map(is_public, asked.commands)):
            self._store.set(f"answering:{self._target.key}:{key}", "", HORIZON)
            mark(self._client, asked, REFUSED if is_refused else ANSWERED)

    def close(self, key: str) -> None:
        ignore(self._store, self._target, key)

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
