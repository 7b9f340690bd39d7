"""One look at one thread. It can be cut short anywhere: the next finds what is left to do."""

import time
from dataclasses import replace
from functools import lru_cache

import structlog

from mikado.agent import Consultation
from mikado.gates.decide import decide
from mikado.gates.snapshot import Build, Message, Post, Snapshot, Step
from mikado.graph import parse
from mikado.history import Sha
from worker.git import records, refs
from worker.git.mirror import Moved, PushRefused, Update
from worker.git.records import Letter, Record
from worker.hints import Hint
from worker.jobs import waiting
from worker.jobs.results import Results
from worker.looks import checks, handover, plans, subjects
from worker.looks.conversation import Conversation
from worker.looks.orders import Orders
from worker.services import Access, Services
from worker.store import DAY, Lease
from worker.wording import check_runs, comments
from worker.wording.standing import Standing

log = structlog.get_logger()

MAX_HANDLED = 200


class Look:
    def __init__(self, services: Services, access: Access, hint: Hint, lease: Lease) -> None:
        self.services, self.access, self.hint, self._lease = services, access, hint, lease
        self.target, self.store = hint.target, services.store
        client, number, pool = access.client, hint.target.number, services.side_by_side
        self.orders = Orders(services, client, self.target)
        if hint.commenter:
            self.orders.look_up(hint.commenter)
        said = pool.submit(client.comments, number)
        reviews = None if self.target.is_issue else pool.submit(client.reviews, number)
        self.subject = subjects.read(client, self.target)
        client.root = f"/repos/{self.subject.name}"
        self.conversation = Conversation(
            client, number, access.login, said.result(), reviews.result() if reviews else []
        )
        self.record: Record | None = None
        self.state_fault = ""
        self.answering: str | None = None

    def run(self) -> bool:
        """Do what is due. True if nothing more will be until the thread changes."""
        # The branch is read after the comments, so it is never older than a command.
        self._fetch()
        self.conversation.remove_doubles()
        self.deliver(self.record.outbox if self.record else [])
        step = self._step()
        while step.order:
            step = self._step()
        if self.record and handover.is_due(self.subject.thread, self.record):
            handover.open_pull_request(self)
        self._request_jobs(step)
        self._report(step)
        fork_lags = self.subject.thread.is_fork and self.head != self.subject.listed_head
        return not (step.jobs or step.stuck or fork_lags)

    # Reading

    def _fetch(self) -> None:
        thread, objects = self.subject.thread, self.access.objects
        self.fetched = fetched = self.access.mirror.fetch(self.subject.location)
        self.head, self.state_commit = fetched.head or fetched.base, fetched.state
        self.saved = set(fetched.saved)
        if fetched.head is None and not thread.is_issue:  # it is never made again
            self.subject = replace(self.subject, thread=replace(thread, is_open=False))
        status = self.conversation.status
        try:
            self.record = records.read(objects, fetched.state) if fetched.state else None
        except records.Unreadable as unreadable:
            self.state_fault = str(unreadable)
        if fetched.state is None and status and status.phase != "finished":
            self.state_fault = "it has been deleted"
        self.rules = plans.read(objects, fetched, self.head)

    @property
    def results(self) -> Results:
        plan, opened_by = self.rules.plan, self.record.refactoring.opened_by if self.record else ""
        toolchain = self.services.builder.toolchain(plan) if plan else ""
        return Results(self.store, self.access.objects, self.target, plan, toolchain, opened_by)

    def _snapshot(self) -> Snapshot:
        rules = self.rules
        return Snapshot(
            thread=self.subject.thread,
            head=self.head,
            base=self.fetched.base,
            history=self.access.objects,
            results=self.results,
            config=rules.config,
            plan=rules.plan,
            config_fault=rules.fault,
            state_fault=self.state_fault,
            orders=tuple(
                self.orders.pending(self.conversation, self.record, rules.config.approvers)
            ),
            staff=self.services.staff,
            may_advance=not self.conversation.has(self._refusal_key),
        )

    def standing(self, step: Step | None = None) -> Standing:
        step = step or Step(self.record.refactoring if self.record else None, self.head)
        source = self.access.objects.read(step.head, step.state.path) if step.state else None
        graph = _parse(source) if source and step.state and step.state.phase != "goal" else None
        return Standing(
            thread=self.subject.thread,
            web_url=self.subject.web_url,
            merged=self.subject.merged,
            head=step.head,
            state=step.state,
            state_fault=self.state_fault,
            graph=graph,
            jobs=step.jobs,
            staff=self.services.staff,
        )

    # Deciding and doing

    def _step(self) -> Step:
        snapshot = self._snapshot()
        self.answering = snapshot.orders[0].key if snapshot.orders else None
        step = decide(self.record.refactoring if self.record else None, snapshot)
        standing = self.standing(step)
        letters = [Letter(key=p.key, body=comments.write(p, standing)) for p in step.posts]
        try:
            if step.changed:
                self._push(step, letters)
            self._save(*self._unpushed(step))
        except PushRefused as refused:
            return self._tell_of_refusal(step, refused)
        self.orders.finish_reacting()
        self.deliver(letters)
        self.answering = None
        if step.order:
            log.info("answered", command=step.order.key, author=step.order.author)
            if self.hint.received and step.order.author == self.hint.commenter:
                self.services.metrics.observe("reply", time.time() - self.hint.received)
        return step

    def _push(self, step: Step, letters: list[Letter]) -> None:
        assert step.state is not None
        old, thread = self.record, self.subject.thread
        record = Record(refactoring=step.state, outbox=letters)
        if old:
            record = old.model_copy(update={"refactoring": step.state, "outbox": letters})
        if step.order:
            record.handled = [*record.handled, step.order.key][-MAX_HANDLED:]
            posted_at = self.orders.posted_at.get(step.order.key, 0)
            record.handled_until = max(record.handled_until, posted_at)
        self._save(*step.saves)
        branch = []
        if step.head != self.head:
            name = handover.branch_for(step.state) if thread.is_issue else thread.branch
            branch = [
                Update(f"refs/heads/{name}", step.head, None if thread.is_issue else self.head)
            ]
            self.store.set(f"pushed:{self.target.key}:{step.head}", "", DAY / 24)
        self.write(record, *branch)
        self.head = step.head

    def write(self, record: Record, *others: Update) -> None:
        """Replace the state, together with other refs or not at all."""
        commit = records.write(self.access.objects, record, self.state_commit)
        self._send([*others, Update(refs.state(self.target.number), commit, self.state_commit)])
        self.record, self.state_commit, self.state_fault = record, commit, ""

    def _save(self, *commits: Sha) -> None:
        """One push each: a repository may limit the refs in a push to two."""
        for commit in commits:
            if commit not in self.saved:
                self._send([Update(refs.saved(self.target.number, commit), commit, None)])
                self.saved.add(commit)

    def _send(self, updates: list[Update]) -> None:
        self.services.pacing.before_push(self.target.repository)
        self.access.mirror.push(self.subject.location.url, updates)
        log.info("pushed", refs=[update.ref for update in updates])

    def _unpushed(self, step: Step) -> list[Sha]:
        """Commits that a job needs and that only this worker has."""
        needed, is_ancestor = [], self.access.objects.is_ancestor
        for job in step.jobs:
            if isinstance(job, Consultation):
                continue
            commit = job.commit if isinstance(job, Build) else job.base
            key, repository = self.results.key(job), self.target.repository.id
            pushed = is_ancestor(commit, self.head) or is_ancestor(commit, self.fetched.base)
            if not pushed and not waiting.is_under_way(self.store, repository, key):
                needed.append(commit)
        return needed

    def _request_jobs(self, step: Step) -> None:
        results, location = self.results, self.subject.location
        jobs = {results.key(job): job for job in step.jobs}
        waiting.want(self.store, self.target, list(jobs))
        for key, job in jobs.items():
            ticket = waiting.Ticket(key, job, self.target, location, self.rules.plan)
            waiting.request(self.services, ticket)

    # Telling

    def deliver(self, letters: list[Letter]) -> None:
        for letter in letters:
            if not self.conversation.has(letter.key):
                if not self._lease.keep():
                    raise Moved("another worker has taken the lock")
                self.conversation.post(letter.body)

    def tell(self, key: str, name: str, command: str | None = None, **facts: object) -> None:
        """Report a problem once, without touching the state."""
        post = Post("problem", key, (Message(name, facts),), command)
        standing = self.standing() if self.record else Standing(self.subject.thread)
        self.deliver([Letter(key=key, body=comments.write(post, standing))])

    @property
    def _refusal_key(self) -> str:
        return f"refused/{self.head[:12]}/{(self.state_commit or '')[:12]}"

    def _tell_of_refusal(self, step: Step, refused: PushRefused) -> Step:
        """The answer, or its key, keeps the same push from being tried again."""
        order = step.order or next(iter(self._snapshot().orders), None)
        key = f"{order.key}/0" if order else self._refusal_key
        self.tell(key, "push_refused", order.key if order else None, refused=refused)
        return Step(self.record.refactoring if self.record else None, self.head, order=order)

    def _report(self, step: Step) -> None:
        thread, state = self.subject.thread, self.record.refactoring if self.record else None
        if self.state_fault and thread.is_open and not thread.is_issue:
            status = self.conversation.status
            key = f"state/{self.state_commit or (status and status.began)}"
            self.tell(key, "state_lost", fault=self.state_fault)
        chores = []
        pool = self.services.side_by_side
        if state:
            body = comments.status(self.standing(replace(step, state=state, head=self.head)))
            chores.append(pool.submit(self.conversation.show_status, body))
        try:
            if thread.is_open and not thread.is_issue:
                self._check()
                self._mark_ready()
        finally:
            for chore in chores:
                chore.result()

    def _check(self) -> None:
        objects, head, base = self.access.objects, self.head, self.fetched.base
        state = self.record.refactoring if self.record else None
        runs = checks.Checks(self.store, self.access, self.target.number, head)
        runs.is_new = head != self.fetched.head
        result = state and checks.build_result(state, self.results, head, objects.code(head))
        if state and result and not self.subject.thread.is_fork:
            about = f"{result.green} {state.retried_by}"
            runs.report(checks.BUILD, about, lambda: check_runs.build(result))
        base_branch = self.subject.location.base_branch
        runs.report(
            checks.GRAPH, base_branch, lambda: checks.graph_verdict(objects, head, base, state)
        )

    def _mark_ready(self) -> None:
        """Once: someone may have made it a draft again on purpose."""
        record, draft = self.record, self.subject.draft_id
        if record and record.refactoring.phase == "finished" and draft and not record.marked_ready:
            self.access.client.mark_ready(draft)
            self.write(record.model_copy(update={"marked_ready": True}))


_parse = lru_cache(maxsize=8)(parse)
