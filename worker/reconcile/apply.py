"""Carrying out a step: one push, then its comments, then its jobs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

import structlog

from mikado.history import Sha
from mikado.model.jobs import Assignment, Build, Consultation, Job
from mikado.model.messages import Message
from mikado.model.pending import OnBranch
from mikado.model.shared import BranchPush, SharedState
from mikado.model.snapshot import Post, Step
from worker.faults import Denied
from worker.git import refs
from worker.git.pushes import Moved, PushRefused, Update
from worker.jobs import queue
from worker.reconcile.load import Loaded
from worker.storage import records
from worker.storage.locks import Lock
from worker.storage.records import OwedComment, Record
from worker.storage.values import JobRequest
from worker.wording import comments, markers
from worker.wording.standing import Standing

log = structlog.get_logger()

MAX_HANDLED = 200


class Applier:
    def __init__(self, loaded: Loaded, lock: Lock) -> None:
        self.loaded, self._lock = loaded, lock
        self._services, self._target = loaded.services, loaded.target
        self._kept = dict(loaded.fetched.kept)

    # Pushes

    def record_for(self, step: Step, outbox: list[OwedComment], posted_at: float) -> Record:
        """The state to store. Its comments are made to name it."""
        loaded = self.loaded
        assert step.state is not None
        for comment in outbox:
            comment.body = markers.with_edition(comment.body, loaded.signer.after(loaded.edition))
        record = Record.of(step.state, loaded.record)
        record.outbox = outbox
        record.marked_ready |= (
            record.refactoring.phase == "finished" and not loaded.listing.is_draft
        )
        if step.request:
            record.handled = [*record.handled, step.request.key][-MAX_HANDLED:]
            record.handled_until = max(record.handled_until, posted_at)
        return record

    def push(self, record: Record, step: Step) -> None:
        """Scratch refs hold people's changes, so they go as soon as nothing needs them."""
        loaded, number, branch = self.loaded, self._target.number, []
        if step.head != loaded.head:
            self._services.store.pushed(self._target, step.head).set()
            branch = [Update(f"refs/heads/{loaded.thread.branch}", step.head, lease=loaded.head)]
        wanted = {refs.saved(number, sha): sha for sha in step.saves}
        attempt = step.state and step.state.pending.attempt
        if isinstance(attempt, OnBranch) and loaded.access.objects.resolve(attempt.built):
            wanted |= self._scratch(attempt.built, step.head)
        spent = [] if step.jobs else [r for r in self._kept if "/scratch/" in r and r not in wanted]
        extras = wanted | dict.fromkeys(spent, "")
        with self._sharing(step.shared, step.pushes) as first:
            self.write(record, *branch, extras=extras, first=first)
        loaded.head = step.head

    def write(
        self,
        record: Record,
        *others: Update,
        extras: Mapping[str, Sha] = {},
        first: Sequence[Update] = (),
    ) -> None:
        """Replace the state, with `others` or not at all. `extras` and `first` move no later."""
        loaded, edition = self.loaded, self.loaded.signer.after(self.loaded.edition)
        sign = partial(loaded.signer.trailer, edition=edition)
        commit = records.write(loaded.access.objects, record, loaded.state_commit, sign)
        updates = [*others, Update(refs.state(self._target.number), commit, loaded.state_commit)]
        try:
            self._send([*first, *updates], extras)
        except PushRefused as refused:
            if not ((extras or first) and refused.may_be_for_its_size):
                raise
            for ref, sha in extras.items():
                self._send([], {ref: sha})
            for update in first:
                self._send([update], {})
            self._send(updates, {})
        loaded.record, loaded.state_commit, loaded.state_fault = record, commit, ""
        loaded.follow_config()
        loaded.unsigned, loaded.edition = None, edition
        self._services.store.edition(self._target).set(edition)

    def share(self, shared: SharedState | None) -> None:
        """Change only what the refactoring's threads have in common."""
        with self._sharing(shared, ()) as updates:
            self._send(updates, {})

    @contextmanager
    def _sharing(
        self, shared: SharedState | None, pushes: Sequence[BranchPush]
    ) -> Iterator[list[Update]]:
        states = self.loaded.states
        branches = [Update(f"refs/heads/{one.branch}", one.commit, one.lease) for one in pushes]
        if shared is None or shared == states.known.get(shared.key):
            yield branches
            return
        yield [*branches, update := states.update(shared)]
        states.note_pushed(shared, update)
        self.loaded.remote.fetch_saved(shared)

    def forget(self) -> None:
        if (shared := self.loaded.shared) and self.loaded.is_home:
            threads = {self._target.number, *filter(None, (pull.number for pull in shared.pulls))}
            threads |= {one.thread for one in shared.refactoring.saved.values() if one.thread}
            self._kept |= self.loaded.access.mirror.fetch_saved(
                self.loaded.listing.location.url, threads
            )
        if self._kept:
            self._services.pacing.before_push(self._target.repository)
            self.loaded.access.mirror.delete(self.loaded.listing.location.url, self._kept)
            self._kept = {}

    def _send(self, updates: list[Update], extras: Mapping[str, Sha]) -> None:
        kept = self._kept
        moves = (Update(ref, sha, kept.get(ref)) for ref, sha in extras.items())
        if updates := [*(move for move in moves if move.new != move.lease), *updates]:
            self._services.pacing.before_push(self._target.repository)
            self.loaded.access.mirror.push(self.loaded.listing.location.url, updates)
            log.info("pushed", refs=[update.ref for update in updates])
            self._kept = {ref: sha for ref, sha in {**kept, **extras}.items() if sha}

    def _scratch(self, commit: Sha, head: Sha) -> dict[str, Sha]:
        """The ref through which other workers get the commit, unless they can as it is."""
        is_ancestor, base = self.loaded.access.objects.is_ancestor, self.loaded.fetched.base
        is_saved = refs.saved(self._target.number, commit) in self._kept
        if is_saved or is_ancestor(commit, head) or is_ancestor(commit, base):
            return {}
        return {refs.scratch(self._target.number, commit): commit}

    # Comments

    def write_comments(self, step: Step) -> list[OwedComment]:
        loaded, store = self.loaded, self._services.store
        standing = loaded.standing(step)
        if keys := [loaded.results.key(job) for job in step.jobs if isinstance(job, Build)]:
            standing = replace(standing, building_for=queue.building_for(store, keys) or 0.0)
        elif step.posts and not step.changed:  # it names no jobs, and leaves earlier ones running
            waited = queue.building_for(store, store.wanted(self._target).get() or [])
            standing = replace(standing, building_for=waited)
        return [OwedComment(key=one.key, body=comments.write(one, standing)) for one in step.posts]

    def catch_up(self) -> None:
        """Finish what a worker that died after its push had left to say."""
        conversation, record = self.loaded.conversation, self.loaded.record
        conversation.remove_doubles()
        unsent = [one for one in record.outbox if not conversation.has(one.key)] if record else []
        marker = markers.read(unsent[0].body) if unsent else None
        if marker and marker.command and not marker.review:
            with suppress(Denied):
                self.loaded.access.client.react(marker.command)
        self.post(unsent)

    def post(self, outbox: list[OwedComment]) -> None:
        for comment in outbox:
            if not self.loaded.conversation.has(comment.key):
                if not self._lock.keep():
                    raise Moved("another worker has taken the lock")
                pulls = self.loaded.shared.pulls if self.loaded.shared else ()
                numbers = {pull.branch: pull.number for pull in pulls}
                self.loaded.conversation.post(markers.with_numbers(comment.body, numbers))

    def tell(self, key: str, message: Message, command: str | None = None) -> None:
        """Report a problem once, without touching the state."""
        loaded, post = self.loaded, Post("problem", key, (message,), command)
        bare = Standing(loaded.thread, state_fault=loaded.state_fault)
        standing = loaded.standing() if loaded.record or loaded.unsigned else bare
        self.post([OwedComment(key=key, body=comments.write(post, standing))])

    # Jobs

    def request(self, jobs: Sequence[Job]) -> None:
        loaded, store, target = self.loaded, self._services.store, self._target
        keyed = {loaded.results.key(job): job for job in jobs}
        store.wanted(target).set(list(keyed))
        new = [job for key, job in keyed.items() if not store.jobs().get(key)]
        self._publish([job for job in new if not isinstance(job, Consultation)])
        for key, job in keyed.items():
            if isinstance(job, Build):
                loaded.verifier.request(job)
            else:
                request = JobRequest(key, job, target, loaded.listing.location, loaded.rules.plan)
                queue.submit(self._services, request)

    def _publish(self, jobs: Sequence[Build | Assignment]) -> None:
        """Other workers may take them. A commit that is pushed brings its ancestors along."""
        objects, base, reached = self.loaded.access.objects, self.loaded.fetched.base, set[Sha]()
        for job in reversed(jobs):
            commit = job.commit if isinstance(job, Build) else job.base
            if commit not in reached:
                self._send([], self._scratch(commit, self.loaded.head))
                reached.update(c.sha for c in (objects.between(commit, base) if jobs[1:] else ()))
