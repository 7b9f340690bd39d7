"""One look at one thread. It can be cut short anywhere: the next finds what is left to do."""

import time
from contextlib import suppress
from dataclasses import replace

import structlog

from mikado.agent import Consultation
from mikado.commands import Command, is_public
from mikado.gates.decide import decide
from mikado.gates.snapshot import Build, Message, Order, Snapshot, Step
from mikado.history import Sha
from worker.faults import Locked
from worker.git.mirror import PushRefused
from worker.git.records import OwedComment, Record
from worker.hints import Hint, Target
from worker.jobs import queue
from worker.reconcile import checks, issue
from worker.reconcile.commands import Orders
from worker.reconcile.load import Visit
from worker.services import Access, Services
from worker.storage.store import DAY, Lease
from worker.wording import comments, markers

log = structlog.get_logger()

MAX_HANDLED = 200


class Look:
    def __init__(self, services: Services, access: Access, hint: Hint, lease: Lease) -> None:
        self._services, self._hint = services, hint
        self._orders = Orders(services, access.client, hint.target)
        if hint.commenter and hint.comment:
            self._orders.greet(hint.commenter, hint.comment)
        self._visit = Visit(services, access, hint, lease)
        self.conversation, self.tell = self._visit.conversation, self._visit.tell
        self.subject = self._visit.subject
        self.answering: str | None = None
        self._is_queued = False
        self._adopted_by: str | None = None

    def run(self) -> bool:
        """Do what is due. True if nothing more will be until the thread changes."""
        visit = self._visit
        visit.read_branch()
        try:
            step = self._converse()
        except Locked:
            return self._wait_for_unlocking()
        is_checked = self._report(step)
        return is_checked and not (step.jobs or step.stuck or self._is_queued or visit.git_lags)

    def _converse(self) -> Step:
        visit = self._visit
        visit.catch_up()
        step = self._step()
        while step.order:
            step = self._step()
        if issue.is_due(visit):
            issue.open_pull_request(visit)
        if visit.state and visit.state.moved_to:  # no webhook tells it that its state is there
            self._services.queues.send(Hint(Target(visit.target.repository, visit.state.moved_to)))
        if visit.unsigned:
            if visit.thread.is_open and not visit.unsigned.refactoring.moved_to:
                visit.tell(self._unsigned_key, "state_unsigned")
        elif visit.state_fault and visit.is_open_pull and not visit.conversation.is_marked_lost:
            key = f"state/{visit.conversation.newest_comment}"
            visit.tell(key, "state_lost", fault=visit.state_fault)
        return step

    def _wait_for_unlocking(self) -> bool:
        """Nothing is decided while it cannot be told. The head is still built and checked."""
        visit, state = self._visit, self._visit.state
        if not visit.is_open_pull:
            return not visit.thread.is_open
        jobs: tuple[Build, ...] = ()
        if state and state.running and visit.rules.plan and not visit.thread.is_fork:
            build = Build(visit.head, state.retried_by)
            jobs = () if visit.results.build(build) else (build,)
        self._request_jobs(Step(state, visit.head, jobs=jobs))
        return checks.check_head(visit, is_locked=True) and visit.subject.is_locked and not jobs

    def _snapshot(self) -> Snapshot:
        visit, rules = self._visit, self._visit.rules
        record = visit.record or visit.unsigned
        orders = tuple(self._orders.pending(visit.conversation, record, rules.config.approvers))
        return Snapshot(
            thread=visit.thread,
            head=visit.head,
            base=visit.fetched.base,
            default=visit.fetched.default,
            history=visit.access.objects,
            results=visit.results,
            config=rules.config,
            plan=rules.plan,
            config_fault=rules.fault,
            state_fault=visit.state_fault,
            orders=orders,
            staff=self._services.staff,
            may_advance=self._may_advance(),
            login_of=visit.access.client.login_of,
        )

    def _step(self) -> Step:
        visit, snapshot = self._visit, self._snapshot()
        self.answering = snapshot.orders[0].key if snapshot.orders else None
        if visit.unsigned and snapshot.orders and self._adopts(snapshot.orders[0]):
            visit.write(visit.unsigned)
            self._adopted_by = snapshot.orders[0].author
            log.info("state adopted", author=self._adopted_by)
            return self._step()
        step = self._telling_of_adoption(decide(visit.state, snapshot))
        standing = visit.standing(step)
        if step.posts:  # not in the status comment, which would then change with every look
            standing = replace(standing, building_for=self._building_for(step))
        letters = [
            OwedComment(key=post.key, body=comments.write(post, standing)) for post in step.posts
        ]
        try:
            if step.changed:
                for letter in letters:
                    letter.body = markers.with_edition(letter.body, visit.next_edition)
                self._push(step, letters)
            elif step.order:
                is_refused = any(post.kind == "problem" for post in step.posts)
                self._orders.mark(step.order.key, is_refused=is_refused)
            self._orders.finish_reacting()
            visit.deliver(letters)
        except PushRefused as refused:
            return self._tell_of_refusal(refused, snapshot, step.order is not None)
        self.answering = None
        if step.order:
            self._orders.close(step.order.key)
            log.info("answered", command=step.order.key, author=step.order.author)
            # Without its own webhook, a command's time is known only to the second.
            received = self._hint.received if step.order.key == str(self._hint.comment) else None
            if since := received or self._orders.posted_at.get(step.order.key):
                self._services.metrics.observe("reply", max(0, time.time() - since))
            return step
        try:
            self._request_jobs(step)
        except PushRefused as refused:
            return self._tell_of_refusal(refused, snapshot, bool(snapshot.orders))
        return step

    @property
    def _unsigned_key(self) -> str:
        return f"unsigned/{self._visit.state_commit}"

    def _adopts(self, order: Order) -> bool:
        """If the bot has signed here with this key, nobody adopts the forgery unwarned."""
        visit = self._visit
        verbs = [one.verb for one in order.commands if isinstance(one, Command)]
        is_command = order.key in self._orders.posted_at and not is_public(order.commands[0])
        is_informed = visit.edition is None or visit.conversation.has(self._unsigned_key)
        may_decide = order.may_approve and not visit.rules.fault and visit.thread.is_open
        return may_decide and is_command and (is_informed or verbs[0] == "resume")

    def _telling_of_adoption(self, step: Step) -> Step:
        if not (self._adopted_by and step.posts):
            return step
        told = Message("state_adopted", {"by": self._adopted_by, "state": self._visit.state})
        first, self._adopted_by = step.posts[0], None
        first = replace(first, messages=(told, *first.messages))
        return replace(step, posts=(first, *step.posts[1:]))

    def _building_for(self, step: Step) -> float | None:
        visit, store = self._visit, self._services.store
        if keys := [visit.results.key(job) for job in step.jobs if isinstance(job, Build)]:
            return queue.building_for(store, visit.target, keys) or 0.0
        # An answer that changes nothing names no jobs, and leaves those of the last look running.
        return queue.building_for(store, visit.target) if not step.changed else None

    def _push(self, step: Step, letters: list[OwedComment]) -> None:
        visit = self._visit
        assert step.state is not None
        record = visit.record or Record(refactoring=step.state)
        record = record.model_copy(update={"refactoring": step.state, "outbox": letters})
        record.marked_ready |= step.state.phase == "finished" and not visit.subject.is_draft
        if step.order:
            record.handled = [*record.handled, step.order.key][-MAX_HANDLED:]
            posted_at = self._orders.posted_at.get(step.order.key, 0)
            record.handled_until = max(record.handled_until, posted_at)
        if step.head == visit.head:
            visit.write(record, saves=step.saves)
        elif visit.thread.is_issue:
            issue.push_branch(visit, record, step.head)
        else:
            self._services.store.set(f"pushed:{visit.target.key}:{step.head}", "", DAY / 24)
            visit.write(record, visit.branch_update(step.head), saves=step.saves)
        visit.head = step.head

    def _request_jobs(self, step: Step) -> None:
        visit, store = self._visit, self._services.store
        target, results = visit.target, visit.results
        jobs = {results.key(job): job for job in step.jobs}
        queue.want(store, target, list(jobs))
        for key, job in jobs.items():
            if not isinstance(job, Consultation):
                commit = job.commit if isinstance(job, Build) else job.base
                is_new = not queue.is_under_way(store, target.repository.id, key)
                if is_new and not self._is_pushed(commit):
                    visit.save(commit)  # another worker may take the job
            ticket = queue.Ticket(key, job, target, visit.subject.location, visit.rules.plan)
            queue.request(self._services, ticket)

    def _is_pushed(self, commit: Sha) -> bool:
        visit = self._visit
        is_ancestor = visit.access.objects.is_ancestor
        return is_ancestor(commit, visit.head) or is_ancestor(commit, visit.fetched.base)

    def _refusal_key(self, why: str) -> str:
        return f"{why}/{self._visit.head[:12]}/{(self._visit.state_commit or '')[:12]}"

    def _may_advance(self) -> bool:
        """Not after GitHub has refused the bot's own next push, unless the cause has passed."""
        visit = self._visit
        was_queued = visit.is_open_pull and visit.conversation.has(self._refusal_key("queued"))
        self._is_queued = was_queued and visit.access.client.is_queued(visit.subject.node_id)
        return not (self._is_queued or visit.conversation.has(self._refusal_key("refused")))

    def _tell_of_refusal(self, refused: PushRefused, snapshot: Snapshot, asked: bool) -> Step:
        """The answer, or else the comment's key, keeps the same push from being tried again."""
        visit, order = self._visit, snapshot.orders[0] if asked else None
        if order:
            self._orders.mark(order.key, is_refused=True)
        self._orders.finish_reacting()
        if order:
            visit.tell(f"{order.key}/0", "push_refused", order.key, refused=refused)
            self._orders.close(order.key)
        else:
            self._is_queued = refused.cause == "queued"
            key = self._refusal_key("queued" if self._is_queued else "refused")
            owed = visit.state.owed if visit.state else None
            visit.tell(key, "push_refused", owed, refused=refused, asked=False)
        return Step(visit.state, visit.head, order=order)

    def _report(self, step: Step) -> bool:
        """Whether the checks will stand until the thread changes."""
        visit, is_open_pull = self._visit, self._visit.is_open_pull
        shown = None
        if visit.state:
            body = comments.status(visit.standing(replace(step, state=visit.state)))
            shown = self._services.pool.submit(visit.conversation.show_status, body)
        try:
            is_checked = visit.thread.is_issue or checks.check_head(visit)
        finally:
            with suppress(Locked):
                if shown:
                    shown.result()
        record, draft = visit.record, visit.subject.is_draft
        is_finished = record and record.refactoring.phase == "finished"
        # Only once: someone may make it a draft again on purpose.
        if record and is_finished and is_open_pull and draft and not record.marked_ready:
            visit.access.client.mark_ready(visit.subject.node_id)
            visit.write(record.model_copy(update={"marked_ready": True}))
        return is_checked
