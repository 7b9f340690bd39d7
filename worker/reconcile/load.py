"""What one look has read of a thread, and its two ways of changing it: pushes and comments."""

from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import structlog
from pydantic import TypeAdapter

from mikado.builds import BuildResult
from mikado.gates.snapshot import Message, Post, Step
from mikado.gates.turn import parse_graph
from mikado.history import Sha
from mikado.state import Refactoring
from worker.faults import Denied
from worker.git import records, refs
from worker.git.mirror import Fetched, Location, Moved, PushRefused, Update
from worker.git.records import OwedComment, Record
from worker.hints import Hint
from worker.jobs.results import Results
from worker.reconcile import listing, rules
from worker.reconcile.conversation import Conversation
from worker.runtime import retries
from worker.services import Access, Services
from worker.storage.signatures import Signer
from worker.storage.store import DAY, Lease
from worker.wording import comments, markers
from worker.wording.standing import Standing

log = structlog.get_logger()

_LOCATION = TypeAdapter(Location)


class Visit:
    def __init__(self, services: Services, access: Access, hint: Hint, lease: Lease) -> None:
        self.services, self.access, self.target = services, access, hint.target
        self._lease, self._known_comment = lease, hint.comment
        client, number, pool = access.client, hint.target.number, services.pool
        # Everything is read at once, the branch from where it was last time.
        last = services.store.get(f"location:{self.target.key}")
        self._guess = _LOCATION.validate_json(last) if last else None
        self._early: Future[Fetched] | None = None
        # A first look or a push has something to fetch. After a failure the mirror is not trusted.
        must_fetch = not last or hint.moved or retries.is_failing(services.store, self.target.key)
        self._read_refs = access.mirror.fetch if must_fetch else access.mirror.refresh
        if self._guess:
            self._early = pool.submit(self._read_refs, self._guess)
        try:
            said = pool.submit(client.comments, number)
            reviews = None if self.target.is_issue else pool.submit(client.reviews, number)
            self.subject = listing.read(client, self.target)
            self.conversation = Conversation(
                client, number, access.bot_id, said.result(), reviews.result() if reviews else []
            )
        finally:
            wait([self._early] if self._early else [])
        client.root = f"/repos/{self.subject.name}"
        self.thread = self.subject.thread
        self.record: Record | None = None
        self.unsigned: Record | None = None  # in its place, until an approver adopts it
        self.state_fault = ""
        self._signer = Signer(services.app.state_key, self.target.key)
        self._builds: dict[str, BuildResult | None] = {}

    # Reading

    def read_branch(self) -> None:
        self.fetched = fetched = self._fetch()
        self.head, self.state_commit = fetched.head or fetched.base, fetched.state
        self._saved = set(fetched.saved)
        if fetched.head is None and not self.thread.is_issue:  # deleted, and never made again
            self.thread = replace(self.thread, is_open=False)
        try:
            if fetched.state:
                self.record = records.read(self.access.objects, fetched.state)
        except records.Unreadable as unreadable:
            self.state_fault = str(unreadable)
        state = self.state
        if (
            self.thread.is_issue
            and state
            and state.question
            and self.access.objects.resolve(state.head)
        ):
            self.head = state.head  # gate 1 stands, however the default branch moves on
        status = self.conversation.status
        if fetched.state is None and status and status.phase != "finished":
            self.state_fault = "it has been deleted"
        self.rules = rules.read(self.access.objects, fetched, self.head)
        self._check_signature()

    def _check_signature(self) -> None:
        """Where every writer is an approver, a forgery gains nobody anything."""
        signer, commit = self._signer, self.state_commit if self.record else None
        signed = signer.edition_of(self.access.objects.commit(commit)) if commit else None
        remembered = self.services.store.get(f"edition:{self.target.key}")
        self.edition = signer.newest([signed, remembered, *self.conversation.editions])
        is_strict = self.rules.config.approvers != "write" or self.rules.fault
        if self.record and is_strict and not (signed and signed == self.edition):
            self.record, self.unsigned = None, self.record
            self.state_fault = "it is not the one that I last signed"

    @property
    def next_edition(self) -> str:
        return self._signer.after(self.edition)

    def _fetch(self) -> Fetched:
        """The branch must be no older than any command, or a stale one could pass."""
        location = self.subject.location
        asked = self.conversation.unanswered(self.services.settings.allowed_bots)
        all_older = all(one.comment and one.comment <= self._known_comment for one in asked)
        if self._early and self._guess == location and all_older:
            return self._early.result()
        text = _LOCATION.dump_json(location).decode()
        self.services.store.set(f"location:{self.target.key}", text, 7 * DAY)
        return self._read_refs(location)

    @property
    def git_lags(self) -> bool:
        """Whether the API knows of a push that the fetch did not bring."""
        listed = self.subject.listed_head
        if not (listed and self.thread.is_open):
            return False
        if self.thread.is_fork:
            return listed != self.head
        return self.access.objects.resolve(listed) is None

    @property
    def is_open_pull(self) -> bool:
        return self.thread.is_open and not self.thread.is_issue

    @property
    def state(self) -> Refactoring | None:
        return self.record.refactoring if self.record else None

    @property
    def results(self) -> Results:
        plan, opened_by = self.rules.plan, self.state.opened_by if self.state else ""
        objects, toolchain = self.access.objects, self._toolchain
        store, builds = self.services.store, self._builds
        return Results(store, objects, self.target, plan, toolchain, opened_by, builds)

    @cached_property
    def _toolchain(self) -> str:
        return self.services.builder.toolchain(self.rules.plan) if self.rules.plan else ""

    def standing(self, step: Step | None = None) -> Standing:
        step = step or Step(self.state, self.head)
        state = step.state
        has_graph = state is not None and state.phase != "goal" and not self.thread.is_issue
        source = self.access.objects.read(step.head, state.path) if state and has_graph else None
        return Standing(
            thread=self.thread,
            web_url=self.subject.web_url,
            merged=self.subject.merged,
            head=step.head,
            state=state,
            state_fault=self.state_fault,
            unsigned=self.unsigned.refactoring if self.unsigned else None,
            graph=None if source is None else parse_graph(source),
            jobs=step.jobs,
            staff=self.services.staff,
        )

    # Pushing

    def branch_update(self, head: Sha) -> Update:
        return Update(f"refs/heads/{self.thread.branch}", head, lease=self.head)

    def write(self, record: Record, *others: Update, saves: Sequence[Sha] = ()) -> None:
        """Replace the state, together with other refs or not at all. `saves` come no later."""
        edition = self.next_edition
        sign = partial(self._signer.trailer, edition=edition)
        commit = records.write(self.access.objects, record, self.state_commit, sign)
        updates = [*others, Update(refs.state(self.target.number), commit, self.state_commit)]
        unsaved = [self._saving(sha) for sha in saves if sha not in self._saved]
        try:
            self._send([*unsaved, *updates])
        except PushRefused as refused:
            if not (unsaved and refused.may_be_for_its_size):
                raise
            self.save(*saves)
            self._send(updates)
        self._saved.update(saves)
        self.record, self.state_commit, self.state_fault = record, commit, ""
        self.unsigned, self.edition = None, edition
        self.services.store.set(f"edition:{self.target.key}", edition, 90 * DAY)

    def _saving(self, commit: Sha) -> Update:
        return Update(refs.saved(self.target.number, commit), commit, None)

    def save(self, *commits: Sha) -> None:
        for commit in commits:
            if commit not in self._saved:
                self._send([self._saving(commit)])
                self._saved.add(commit)

    def _send(self, updates: list[Update]) -> None:
        self.services.pacing.before_push(self.target.repository)
        self.access.mirror.push(self.subject.location.url, updates)
        log.info("pushed", refs=[update.ref for update in updates])

    # Commenting

    def catch_up(self) -> None:
        """Finish what a look that died after its push had left to say."""
        self.conversation.remove_doubles()
        outbox = self.record.outbox if self.record else []
        unsent = [letter for letter in outbox if not self.conversation.has(letter.key)]
        marker = markers.read(unsent[0].body) if unsent else None
        if marker and marker.command and not marker.review:
            with suppress(Denied):
                self.access.client.react(marker.command)
        self.deliver(unsent)

    def deliver(self, letters: list[OwedComment]) -> None:
        for letter in letters:
            if not self.conversation.has(letter.key):
                if not self._lease.keep():
                    raise Moved("another worker has taken the lock")
                self.conversation.post(letter.body)

    def tell(self, key: str, name: str, command: str | None = None, **facts: object) -> None:
        """Report a problem once, without touching the state."""
        post = Post("problem", key, (Message(name, facts),), command)
        standing = (
            self.standing()
            if self.record or self.unsigned
            else Standing(self.thread, state_fault=self.state_fault)
        )
        self.deliver([OwedComment(key=key, body=comments.write(post, standing))])
