"""Which unanswered commands get an answer, and whether their authors may decide."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress

from mikado.config import Config
from mikado.model.commands import Retry
from mikado.model.messages.refusals import Malformed
from mikado.model.snapshot import Request, is_public
from worker.faults import Denied
from worker.github.client import Client, has_rank
from worker.hints import Hint
from worker.reconcile.conversation import CommandComment, Conversation, seconds
from worker.services import Services
from worker.storage.records import Record
from worker.storage.store import HORIZON

STRANGERS = 6  # all of an installation's strangers together get this many people's answers
REFUSED, ANSWERED = "confused", "+1"  # the reactions to a command that left no trace in the state
_OVERLAP = 60  # comments may become visible out of order
_OWED = 3600  # a marked command that has long been without an answer has had that deleted


def mark(client: Client, asked: CommandComment, content: str) -> None:
    """Any writer can delete an answer, but nobody can take back another's reaction."""
    client.installation.pacing.before_content(client.installation.id)
    with suppress(Denied):  # it is gone, or the thread is locked
        if asked.comment:
            client.react(asked.comment, content)
        else:
            client.react_to_review(asked.node_id, content)


class Commands:
    """For one reconciliation. It reacts to a writer's at once: loading may take a first clone."""

    def __init__(self, services: Services, client: Client, hint: Hint) -> None:
        self._services, self._store, self._client = services, services.store, client
        self._target, self._hinted = hint.target, str(hint.comment)
        self._ranks: dict[str, Future[int]] = {}
        self._reactions: list[Future[None]] = []
        self._admitted: dict[str, CommandComment] = {}
        if hint.commenter and hint.comment:
            rank = self._rank(hint.commenter)
            self._reactions.append(services.pool.submit(self._acknowledge, hint.comment, rank))

    def pending(
        self, conversation: Conversation, record: Record | None, config: Config
    ) -> Iterator[Request]:
        store, target = self._store, self._target
        handled = {*(record.handled if record else ()), *store.closed_commands(target).all()}
        oldest = max(time.time() - HORIZON, record.handled_until - _OVERLAP if record else 0)
        for asked in conversation.unanswered(self._services.settings.allowed_bots):
            if asked.key in handled or asked.at < oldest:
                continue
            if asked.key not in self._admitted and not self._admit(asked):
                self.close(asked.key)
                continue
            asked = self._admitted[asked.key]
            may_approve = self._has_rank(asked.author, config.approvers)
            seen = conversation.questions_before(asked)
            after = conversation.head_before(asked)
            yield Request(asked.key, asked.author, asked.commands, may_approve, seen, after)
        key, login = store.rebuild(target).get() or ("", "")
        is_new = key and key not in handled and not conversation.has(f"{key}/0")
        if is_new and record and record.refactoring.running and self._has_rank(login, "write"):
            yield Request(key, login, (Retry(),), self._has_rank(login, config.approvers))

    def posted_at(self, key: str) -> float:
        """0 for a press on "Re-run"."""
        return self._admitted[key].at if key in self._admitted else 0

    def mark(self, key: str, *, is_refused: bool) -> None:
        """Before an answer that the state does not record, so that the command never runs later."""
        asked = self._admitted.get(key)
        if asked and not all(map(is_public, asked.commands)):
            self._store.answering(self._target, key).set()
            mark(self._client, asked, REFUSED if is_refused else ANSWERED)

    def close(self, key: str) -> None:
        self._store.closed_commands(self._target).put(key, True)

    def finish_reacting(self) -> None:
        while self._reactions:
            self._reactions.pop().result()

    def _rank(self, login: str) -> Future[int]:
        if login not in self._ranks:
            self._ranks[login] = self._services.pool.submit(self._client.rank, login)
        return self._ranks[login]

    def _has_rank(self, login: str, needed: str) -> bool:
        is_listed = login.lower() in self._services.settings.allowed_bots
        return is_listed or has_rank(self._rank(login).result(), needed)

    def _admit(self, asked: CommandComment) -> bool:
        """Not a stranger's one too many. A command is counted and reacted to once."""
        admitted, author = self._store.admitted(self._target, asked.key), asked.author
        is_counted = admitted.is_set()
        if not is_counted and self._store.muted(self._target.repository, author).is_set():
            return False
        if (due := self._as_due(asked)) is None:
            return False
        if not (is_counted or self._has_rank(author, "write") or self._has_allowance(author)):
            return False
        admitted.set()
        self._admitted[asked.key] = due
        is_acknowledged = asked.key == self._hinted and has_rank(
            self._rank(author).result(), "write"
        )
        if asked.comment and not is_acknowledged:
            self._reactions.append(self._services.pool.submit(self._acknowledge, asked.comment))
        return True

    def _as_due(self, asked: CommandComment) -> CommandComment | None:
        """None if it is edited: REST shows that of no review, nor of a comment's first second.

        One that is marked never runs. If a crash took its answer, it is told so.
        """
        unedited, marks = self._store.unedited(self._target), {REFUSED, ANSWERED}
        if unedited.get(asked.key) == asked.digest and not asked.reactions & marks:
            return asked
        try:
            edited_at, own_reactions = self._client.edit_and_reactions(asked.node_id)
        except Denied as denied:
            if denied.status == 404:  # deleted a moment ago
                return None
            raise
        if edited_at and (asked.comment or seconds(edited_at) >= asked.at):  # not while pending
            return None
        if asked.comment:
            unedited.put(asked.key, asked.digest)
        if not own_reactions & marks or self._store.answering(self._target, asked.key).is_set():
            return asked
        spent = asked._replace(commands=(Malformed("", is_spent=True),))
        return spent if time.time() - asked.at < _OWED else None

    def _acknowledge(self, comment: int, if_writer: Future[int] | None = None) -> None:
        reacted = self._store.reacted(self._target, str(comment))
        if reacted.is_set() or (if_writer and not has_rank(if_writer.result(), "write")):
            return
        if self._services.pacing.admits_reaction(self._target.repository.installation):
            with suppress(Denied):  # the comment is gone, or the thread is locked
                self._client.react(comment)
        reacted.set()

    def _has_allowance(self, login: str) -> bool:
        store, repository = self._store, self._target.repository
        allowed = self._services.settings.stranger_answers_per_hour
        since = store.strangers_since(repository.installation)
        since.set(time.time(), if_new=True)  # the hour begins with the first of them
        answers = store.strangers(repository.installation, since.get())
        within = answers.count(login) <= allowed and answers.count() <= allowed * STRANGERS
        if within and self._services.pacing.admits_stranger(repository.installation):
            return True
        store.muted(repository, login).set()  # only here: they may maintain the next repository
        return False
