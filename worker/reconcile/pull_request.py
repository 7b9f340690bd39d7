"""Reconciling a pull request, or an issue that may become one: load, decide, apply, report.

It can be cut short anywhere: the next reconciliation finds what is left to do.
"""

import time
from contextlib import suppress
from dataclasses import replace

import structlog

from mikado.model.commands import Resume
from mikado.model.jobs import Build
from mikado.model.messages.refusals import StateLost
from mikado.model.snapshot import Request, Snapshot, Step, is_public
from mikado.tracker.decide import decide
from worker.faults import Locked
from worker.git.pushes import PushRefused
from worker.hints import Hint, Target
from worker.reconcile import checks, issue, openings, tracking, waking
from worker.reconcile.apply import Applier
from worker.reconcile.commands import Commands
from worker.reconcile.load import Loaded
from worker.services import Access, Services
from worker.storage.locks import Lock
from worker.wording import comments
from worker.wording.failures import Failure, PushWasRefused, StateAdopted

log = structlog.get_logger()


class Reconciliation:
    def __init__(self, services: Services, access: Access, hint: Hint, lock: Lock) -> None:
        self._services, self._hint = services, hint
        self._commands = Commands(services, access.client, hint)
        self.loaded = Loaded(services, access, hint)
        self._apply = Applier(self.loaded, lock)
        self.answering: str | None = None
        self._is_queued = False
        self._adopted_by: str | None = None

    def run(self) -> bool:
        """Do what is due. True if nothing more will be until the thread changes."""
        try:
            step = self._take_steps()
        except Locked:
            return self._wait_for_unlocking()
        waking.wake_others(self.loaded)
        is_checked = self._report(step)
        tracking.show_progress(self._apply)
        waking.watch(self.loaded)
        state = self.loaded.state
        is_running = bool(state and state.refactoring.running) and self.loaded.thread.is_open
        self.loaded.ci.watch(is_running=is_running)
        waits = step.jobs or step.awaited or step.stuck or self._is_queued or self.loaded.git_lags
        return is_checked and not waits

    def _take_steps(self) -> Step:
        loaded, apply = self.loaded, self._apply
        openings.open_if_due(apply)
        apply.catch_up()
        tracking.open_if_due(apply)
        tracking.move_in(apply)
        while (step := self._step()).request:
            pass
        tracking.open_if_due(apply)
        tracking.move_in(apply)
        issue.open_pull_request_if_due(apply)
        if loaded.state and (moved_to := loaded.state.refactoring.moved_to):
            # No webhook tells it that its state is there.
            self._services.queues.send(Hint(Target(loaded.target.repository, moved_to)))
        if loaded.unsigned:
            if loaded.thread.is_open and not loaded.unsigned.refactoring.moved_to:
                apply.tell(f"unsigned/{loaded.state_commit}", Failure.STATE_UNSIGNED)
        elif loaded.state_fault and loaded.is_open_pull and not loaded.conversation.is_marked_lost:
            key = f"state/{loaded.conversation.newest_comment}"
            apply.tell(key, StateLost(loaded.state_fault))
        return step

    def _snapshot(self) -> Snapshot:
        loaded, rules = self.loaded, self.loaded.rules
        record, automation = loaded.record or loaded.unsigned, self._services.automation
        return Snapshot(
            thread=loaded.thread,
            head=loaded.head,
            base=loaded.fetched.base,
            default=loaded.fetched.default,
            history=loaded.access.objects,
            verifier=loaded.verifier,
            ci=loaded.ci,
            may_build=self._services.settings.sandbox != "off",
            results=loaded.results,
            config=rules.config,
            plan=rules.plan,
            config_fault=rules.fault,
            state_fault=loaded.state_fault,
            requests=tuple(self._commands.pending(loaded.conversation, record, rules.config)),
            automation=automation if rules.plan else replace(automation, agent=False),
            may_advance=self._may_advance(),
            team=None if loaded.unsigned else loaded.team,
            login_of=loaded.access.client.login_of,
        )

    def _step(self) -> Step:
        loaded, apply, snapshot = self.loaded, self._apply, self._snapshot()
        oldest = next(iter(snapshot.requests), None)
        self.answering = oldest.key if oldest else None
        if loaded.unsigned and oldest and self._adopts(oldest):
            # Whoever wrote the state may have written this, so it needs `config` again.
            adopted = replace(loaded.unsigned.refactoring, config=None)
            apply.write(loaded.unsigned.model_copy(update={"refactoring": adopted}))
            self._adopted_by = oldest.author
            log.info("state adopted", author=oldest.author)
            return self._step()
        step = self._telling_of_adoption(decide(loaded.state, snapshot))
        try:
            self._carry_out(step)
        except PushRefused as refused:
            return self._tell_of_refusal(refused, oldest if step.request else None)
        self.answering = None
        if step.request:
            self._note_answered(step.request)
            return step
        if snapshot.config is not loaded.rules.config:  # it has joined with a configuration
            return self._step()
        try:
            apply.request(step.jobs)
        except PushRefused as refused:
            return self._tell_of_refusal(refused, oldest)
        return step

    def _carry_out(self, step: Step) -> None:
        apply, commands, key = self._apply, self._commands, step.request.key if step.request else ""
        outbox, step = apply.write_comments(step), openings.described(self.loaded, step)
        if step.forgets:
            apply.forget()
        if step.changed:
            record = apply.record_for(step, outbox, commands.posted_at(key))
            if self.loaded.thread.is_issue and step.head != self.loaded.head:
                issue.push_branch(apply, record, step.head)
            else:
                apply.push(record, step)
        else:
            commands.mark(key, is_refused=any(post.kind == "problem" for post in step.posts))
            apply.share(step.shared)
        openings.open_if_due(apply, [push.branch for push in step.pushes if not push.lease])
        commands.finish_reacting()
        apply.post(outbox)

    def _note_answered(self, request: Request) -> None:
        self._commands.close(request.key)
        log.info("answered", command=request.key, author=request.author)
        # Without its own webhook, a command's time is known only to the second.
        received = self._hint.received if request.key == str(self._hint.comment) else None
        if since := received or self._commands.posted_at(request.key):
            self._services.metrics.observe("reply", max(0, time.time() - since))

    def _report(self, step: Step) -> bool:
        """Whether the checks will stand until the thread changes."""
        loaded, record, shown = self.loaded, self.loaded.record, None
        if loaded.state:
            body = comments.status(loaded.standing(replace(step, state=loaded.state, shared=None)))
            shown = self._services.pool.submit(loaded.conversation.show_status, body)
        try:
            is_checked = loaded.thread.is_issue or checks.check_head(loaded)
        finally:
            with suppress(Locked):
                if shown:
                    shown.result()
        is_open_draft = loaded.is_open_pull and loaded.listing.is_draft
        is_finished = record and record.refactoring.phase == "finished"
        if is_open_draft and loaded.shared:
            is_finished = is_finished or loaded.standing(step).is_green_leaf
        # Only once: someone may make it a draft again on purpose.
        if record and is_finished and is_open_draft and not record.marked_ready:
            loaded.access.client.mark_ready(loaded.listing.node_id)
            self._apply.write(record.model_copy(update={"marked_ready": True}))
        return is_checked

    # State that the bot has not signed

    def _adopts(self, request: Request) -> bool:
        """If the bot has signed here with this key, nobody adopts the forgery unwarned."""
        loaded, first = self.loaded, request.commands[0]
        is_command = self._commands.posted_at(request.key) > 0 and not is_public(first)
        is_warned = not loaded.edition or loaded.conversation.has(f"unsigned/{loaded.state_commit}")
        is_meant = is_warned or isinstance(first, Resume)
        may_decide = request.may_approve and not loaded.rules.fault and loaded.thread.is_open
        return may_decide and is_command and is_meant

    def _telling_of_adoption(self, step: Step) -> Step:
        if not (self._adopted_by and step.posts and self.loaded.state):
            return step
        told = StateAdopted(self._adopted_by, self.loaded.state.refactoring)
        first, self._adopted_by = step.posts[0], None
        first = replace(first, messages=(told, *first.messages))
        return replace(step, posts=(first, *step.posts[1:]))

    # What GitHub refuses

    def _wait_for_unlocking(self) -> bool:
        """Nothing is decided while it cannot be told. The head is still built and checked."""
        loaded, state = self.loaded, self.loaded.state
        if not loaded.is_open_pull:
            return not loaded.thread.is_open
        builds = []
        if state and state.refactoring.running and loaded.rules.plan and not loaded.thread.is_fork:
            build = Build(loaded.head, state.branch.retried_by)
            builds = [] if state.refactoring.ci or loaded.verifier.verdict(build) else [build]
        self._apply.request(builds)
        return checks.check_head(loaded, is_locked=True) and loaded.listing.is_locked and not builds

    def _refusal_key(self, why: str) -> str:
        return f"{why}/{self.loaded.head[:12]}/{(self.loaded.state_commit or '')[:12]}"

    def _may_advance(self) -> bool:
        """Not after GitHub has refused the bot's own next push, unless the cause has passed."""
        loaded = self.loaded
        was_queued = loaded.is_open_pull and loaded.conversation.has(self._refusal_key("queued"))
        self._is_queued = was_queued and loaded.access.client.is_queued(loaded.listing.node_id)
        return not (self._is_queued or loaded.conversation.has(self._refusal_key("refused")))

    def _tell_of_refusal(self, refused: PushRefused, request: Request | None) -> Step:
        """The answer, or else the comment's key, keeps the same push from being tried again."""
        state = self.loaded.state
        self._commands.finish_reacting()
        if request:
            self._commands.mark(request.key, is_refused=True)
            self._apply.tell(f"{request.key}/0", PushWasRefused(refused), request.key)
            self._commands.close(request.key)
        else:
            self._is_queued = refused.cause == "queued"
            key = self._refusal_key("queued" if self._is_queued else "refused")
            owed = state.branch.owed if state else None
            self._apply.tell(key, PushWasRefused(refused, asked=False), owed)
        return Step(state, self.loaded.head, request=request)
