"""Reading a thread: its comments from the API, and its branch and state from git."""

from concurrent.futures import wait
from dataclasses import replace
from functools import cached_property

from mikado.history import Sha
from mikado.model.shared import SharedState, Team
from mikado.model.snapshot import Step
from mikado.model.state import State
from mikado.tracker import combining, home, joining, overview
from mikado.tracker.overview import Overview
from worker.git.fetched import Fetched
from worker.hints import Hint, Target
from worker.jobs.results import Results
from worker.reconcile import listing, rules
from worker.reconcile.conversation import Conversation
from worker.reconcile.listing import Listing
from worker.reconcile.remote import Remote
from worker.reconcile.shared import SharedStates
from worker.services import Access, Services
from worker.storage import records
from worker.storage.records import Record
from worker.storage.signatures import Signer
from worker.storage.store import Store
from worker.verifiers.ci import GitHubCi
from worker.verifiers.sandbox import SandboxVerifier
from worker.wording.standing import Standing


def _read(
    services: Services, access: Access, hint: Hint, *, is_untouched: bool
) -> tuple[Listing, Conversation, Fetched]:
    """Everything at once, the branch from where it was last time."""
    store, pool, client, target = services.store, services.pool, access.client, hint.target
    guess = store.location(target).get()
    # A new thread or a push has something to fetch. After a failure the mirror is not trusted.
    has_failed = store.failures(target).all()
    must_fetch = not guess or hint.moved or has_failed
    read_refs = access.mirror.fetch if must_fetch else access.mirror.refresh
    early = [pool.submit(read_refs, guess)] if guess else []
    # All that a review can get out of a closed pull request is the answer to its webhook.
    is_over = hint.is_closed and not store.commanded(target).is_set()
    skips_reviews = target.is_issue or is_untouched or is_over
    is_woken_home = (
        target.is_issue and not (hint.delivery or has_failed) and _is_followed(store, target)
    )
    site = store.site(target.repository).get() if is_woken_home else None
    try:
        said = None if is_untouched else pool.submit(client.comments, target.number)
        reviews = None if skips_reviews else pool.submit(client.reviews, target.number)
        listed = listing.read(client, target, site)
        written = said.result() if said else [], reviews.result() if reviews else []
    finally:
        wait(early)
    if site is None:
        store.site(target.repository).set(listed.site)
    client.root = f"/repos/{listed.name}"
    conversation = Conversation(client, target.number, access.bot_id, *written)
    # The branch must be no older than any command, or a stale one could pass.
    asked = conversation.unanswered(services.settings.allowed_bots)
    if guess == listed.location and all(0 < (one.comment or 0) <= hint.comment for one in asked):
        return listed, conversation, early[0].result()
    store.location(target).set(listed.location)
    return listed, conversation, read_refs(listed.location)


def _is_followed(store: Store, target: Target) -> bool:
    return store.followed(target.repository).get(str(target.number)) is not None


def _is_untouched(store: Store, target: Target) -> bool:
    """The bot has just opened it, and so knows that it has no comment, review or check yet."""
    is_new = store.just_opened(target).delete()
    return is_new and not (store.location(target).get() or store.commanded(target).is_set())


class Loaded:
    """A thread as GitHub has it. Only `apply` changes this, as it changes the thread."""

    def __init__(self, services: Services, access: Access, hint: Hint) -> None:
        self.services, self.access, self.target = services, access, hint.target
        self.is_untouched = _is_untouched(services.store, hint.target)
        read = _read(services, access, hint, is_untouched=self.is_untouched)
        self.listing, self.conversation, self.fetched = read
        self.thread, fetched, objects = self.listing.thread, self.fetched, access.objects
        self.head, self.state_commit = fetched.head or fetched.base, fetched.state
        if fetched.head is None and not self.thread.is_issue:  # deleted, and never made again
            self.thread = replace(self.thread, is_open=False)
        self.record: Record | None = None
        self.unsigned: Record | None = None  # in its place, until an approver adopts it
        self.state_fault = ""
        try:
            self.record = records.read(objects, fetched.state) if fetched.state else None
        except records.Unreadable as unreadable:
            self.state_fault = str(unreadable)
        state, status = self.state, self.conversation.status
        if (
            self.thread.is_issue
            and state
            and state.pending.question
            and objects.resolve(state.branch.head)
        ):
            self.head = state.branch.head  # gate 1 stands, however the default branch moves on
        if fetched.state is None and status and status.phase != "finished":
            self.state_fault = "it has been deleted"
        self._accepted: str | None = None
        self.rules = rules.read(objects, fetched, self.head)
        self._check_signature()
        self.follow_config()
        self.states = SharedStates(services, access, fetched.shared, is_strict=self._is_strict)
        self.remote = Remote(services, access, self.listing.location, self.states)
        self.has_no_home = False  # GitHub has just refused to open one
        if (shared := self.shared) and self.thread.is_open:
            self.remote.fetch_saved(shared)
        if shared and self.is_home and shared.base != self.thread.default_branch:
            self._follow_base(shared)

    def _follow_base(self, shared: SharedState) -> None:
        """A home follows the branch that its first pull request merged into, while that lasts."""
        if tip := self.remote.tips([shared.base]).get(shared.base):
            location = replace(self.listing.location, base_branch=shared.base)
            self.listing = replace(self.listing, location=location)
            self.head, self.fetched = tip, replace(self.fetched, base=tip)
            self.rules = rules.read(self.access.objects, self.fetched, tip)
        else:
            self.states.known[shared.key] = replace(shared, base=self.thread.default_branch)

    @property
    def _is_strict(self) -> bool:
        return self.rules.config.approvers != "write" or bool(self.rules.fault)

    @property
    def last_base(self) -> Sha | None:
        return None if self.thread.is_open else self.access.objects.resolve(self.listing.last_base)

    @property
    def team(self) -> Team:
        listed, known = self.listing, tuple(self.states.known.values())
        about = listed.title, listed.author, listed.merged, self.last_base
        return Team(known, self.remote, listed.location.base_branch, *about)

    @property
    def shared(self) -> SharedState | None:
        if self.thread.is_issue:
            return home.tracked_by(self.team, self.target.number)
        return joining.known_to(self.team, self.target.number, self.state)

    @property
    def is_home(self) -> bool:
        return self.thread.is_issue and self.shared is not None

    def follow_config(self) -> None:
        """Take up the configuration that the state holds, which must have passed the signature."""
        accepted = self.state.refactoring.config if self.state else None
        if accepted != self._accepted:
            self._accepted = accepted
            self.rules = rules.read(self.access.objects, self.fetched, self.head, accepted)
            for outdated in ("verifier", "ci"):
                vars(self).pop(outdated, None)

    def _check_signature(self) -> None:
        """Where every writer is an approver, a forgery gains nobody anything."""
        self.signer = signer = Signer(self.services.app.state_key, self.target.key)
        commit = self.state_commit if self.record else None
        signed = signer.edition_of(self.access.objects.commit(commit)) if commit else None
        remembered = self.services.store.edition(self.target).get()
        self.edition = signer.newest([signed, remembered, *self.conversation.editions])
        if self.record and self._is_strict and not (signed and signed == self.edition):
            self.record, self.unsigned = None, self.record
            self.state_fault = "it is not the one that I last signed"

    @property
    def git_lags(self) -> bool:
        """Whether the API knows of a push that the fetch did not bring."""
        listed = self.listing.head
        if not (listed and self.thread.is_open):
            return False
        return (
            listed != self.head if self.thread.is_fork else not self.access.objects.resolve(listed)
        )

    @property
    def is_open_pull(self) -> bool:
        return self.thread.is_open and not self.thread.is_issue

    @property
    def state(self) -> State | None:
        return self.record.state if self.record else None

    @cached_property
    def verifier(self) -> SandboxVerifier:
        place = self.target, self.listing.location
        return SandboxVerifier(self.services, self.access.objects, *place, self.rules.plan)

    @cached_property
    def ci(self) -> GitHubCi:
        base = self.listing.location.base_branch, self.fetched.base
        minutes = self.rules.config.timeout_minutes
        return GitHubCi(self.services, self.access, self.target, *base, minutes)

    @property
    def results(self) -> Results:
        objects = self.access.objects
        opened_by = self.state.refactoring.opened_by if self.state else ""
        return Results(self.services.store, objects, self.target, opened_by, self.verifier)

    def standing(self, step: Step | None = None) -> Standing:
        step = step or Step(self.state, self.head)
        state = step.state
        shared, objects, graph = step.shared or self.shared, self.access.objects, None
        if state and state.refactoring.phase != "goal" and (shared or not self.thread.is_issue):
            path = state.refactoring.path
            if shared and self.is_open_pull and shared.lead != self.target.number:
                graph = overview.seen_from(objects, shared, path, step.head, self.fetched.base)
            else:
                graph = combining.graph_at(objects, step.head, path)
        return Standing(
            thread=self.thread,
            web_url=self.listing.web_url,
            merged=self.listing.merged,
            head=step.head,
            state=state,
            state_fault=self.state_fault,
            unsigned=self.unsigned.refactoring if self.unsigned else None,
            graph=graph,
            team=Overview(shared, self.target.number, graph) if shared else None,
            jobs=step.jobs,
            awaited=step.awaited,
            may_build=self.services.settings.sandbox != "off",
            automation=self.services.automation,
        )
