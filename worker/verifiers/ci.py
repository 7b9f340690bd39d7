"""`mikado.model.ci.Ci` on GitHub. Waiting is a note of which commits to hear of, and no more."""

import hashlib
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from mikado.ci import job_log, stages
from mikado.diagnostics.values import Diagnostic, Project
from mikado.history import Sha
from mikado.model.ci import Check, Failure, Runs
from worker.faults import TryLater
from worker.github.actions import Actions, Undelivered, Unreadable
from worker.github.app import CI_PERMISSIONS
from worker.github.client import Json
from worker.hints import CiReport, Hint, Target
from worker.reconcile import schedule
from worker.services import Access, Services
from worker.storage.values import Watched
from worker.verifiers import ci_runs

_LINE = 64 * 1024
_PATIENCE = 20  # seconds, with a host that does not deliver a log


def on_report(services: Services, report: CiReport) -> None:
    for target in services.store.ci_readers(report.repository, report.commit).all().values():
        schedule.ask(services, replace(target, repository=report.repository))


def with_news(services: Services, access: Access) -> Iterator[Target]:
    """The threads whose checks have changed without a webhook. Unchanged ones cost no quota."""
    watched = services.store.ci_watched(access.client.repository)
    for number, (target, commits) in watched.all().items():
        ci = GitHubCi(services, access, target, "", "", 0)
        if any(_digest(ci.read(commit)) != digest for commit, digest in commits.items()):
            watched.remove(number)
            yield replace(target, repository=access.client.repository)


@dataclass
class GitHubCi:
    """For one reconciliation. It reads each commit once, so that comments and checks agree."""

    services: Services
    access: Access
    target: Target
    base_branch: str
    base: Sha
    timeout_minutes: float
    _runs: dict[Sha, Runs] = field(default_factory=dict)

    @cached_property
    def _actions(self) -> Actions:
        return Actions(self.access.client)

    @cached_property
    def _lacks(self) -> set[str]:
        installation = self.access.client.installation
        app, scope = installation.app, (installation.id, installation.repository)
        if CI_PERMISSIONS.keys() - app.permissions(*scope):
            app.has_gained_permissions(*scope)
        return CI_PERMISSIONS.keys() - app.permissions(*scope)

    def accept_at(self) -> str:
        if not self._lacks:
            return ""
        path = f"{self.access.client.root}/installation"
        return str(self.services.app.request("GET", path).data["html_url"])

    def runs(self, commit: Sha) -> Runs:
        if commit not in self._runs:
            # Before reading, so that no report falls between the two.
            readers = self.services.store.ci_readers(self.target.repository, commit)
            readers.put(self.target.key, self.target)
            self._runs[commit] = self.read(commit)
        return self._runs[commit]

    def read(self, commit: Sha) -> Runs:
        actions, submit = self._actions, self.services.pool.submit
        statuses = None if "statuses" in self._lacks else submit(actions.statuses, commit)
        # The workflows come first: a run that has ended has all its checks listed after that.
        workflows = [] if "actions" in self._lacks else actions.workflow_runs(commit)
        check_runs = actions.check_runs(commit)
        return ci_runs.standing(check_runs, statuses.result() if statuses else [], workflows)

    def watch(self, *, is_running: bool) -> None:
        """Leave what was read for sweeps to compare with."""
        watched = self.services.store.ci_watched(self.target.repository)
        if is_running and self._runs:
            digests = {commit: _digest(runs) for commit, runs in self._runs.items()}
            watched.put(str(self.target.number), Watched(self.target, digests))
        else:
            watched.remove(str(self.target.number))

    def required(self) -> Sequence[str]:
        return self._required

    @cached_property
    def _required(self) -> Sequence[str]:
        names = self._actions.required(self.base_branch)
        return [name for name in names if not name.startswith("mikado/")]

    def is_overdue(self, commit: Sha) -> bool:
        since = self.services.store.ci_since(self.target, commit, _digest(self.runs(commit)))
        now, seconds = time.time(), self.timeout_minutes * 60
        if (began := since.get()) is None:
            since.set(now)
            if seconds < self.services.settings.sweep_seconds:
                self.services.queues.send(Hint(self.target), seconds + 0.1)
        return now - (began or now) >= seconds

    def failures(self, commit: Sha, checks: Sequence[Check]) -> Sequence[Failure]:
        """Logs are downloaded side by side, and read one after another: git serves one thread."""
        store, repository = self.services.store, self.target.repository
        cached = {
            check: store.ci_failure(repository, check.id, not self._lacks) for check in checks
        }
        found = {check: cached[check].get() if check.id else Failure() for check in checks}
        with tempfile.TemporaryDirectory(dir=self.services.settings.data_dir) as folder:
            wanted = [check for check in checks if found[check] is None]
            downloads = self.services.pool.map(partial(self._download, folder), wanted)
            for check, got in zip(wanted, downloads, strict=True):
                found[check] = failure = self._failure(commit, *got)
                cached[check].set(failure, 60 if failure.unread else None)
        return [found[check] or Failure() for check in checks]

    def _download(self, folder: str, check: Check) -> tuple[str, str, list[Json], list[Json]]:
        """Its log's file or else why there is none, its steps and its annotations."""
        actions, path = self._actions, f"{folder}/{check.id}"
        notes = actions.annotations(check.id) if check.annotated else []
        if "actions" in self._lacks:
            return "", "needs a permission that I lack", [], notes
        try:
            with open(path, "wb") as file:  # noqa: PTH123
                actions.download_log(check.id, file)
        except Unreadable as why:
            if isinstance(why, Undelivered) and not self._has_waited_for(check):
                raise TryLater(f"a job's log {why}") from None
            return "", str(why), actions.steps(check.id) if check.event else [], notes
        return path, "", actions.steps(check.id), notes

    def _has_waited_for(self, check: Check) -> bool:
        """Whether its log was first asked for long enough ago."""
        since = self.services.store.ci_since(self.target, "", f"log {check.id}")
        since.set(began := since.get() or time.time())
        return time.time() - began >= _PATIENCE

    def _failure(
        self, commit: Sha, path: str, unread: str, steps: list[Json], notes: list[Json]
    ) -> Failure:
        objects = self.access.objects
        files = {*objects.files(commit), *objects.files(self.base)}  # it may have merged the base
        failed = [step for step in steps if step.get("conclusion") == "failure"]
        failure = Failure(unread=unread)
        if path:
            times = [(s.get("started_at") or "", s.get("completed_at") or "") for s in failed]
            project = Project("", files, partial(objects.text, commit))
            failure = job_log.read(partial(_lines, path), project, times)
        errors = [note for note in notes if note["annotation_level"] == "failure"]
        unplaced = (note["message"] or "" for note in errors if note["path"] not in files)
        if not failure.shows_the_code and any(map(stages.RUNNER_FAULT.search, unplaced)):
            return replace(failure, stage="runner")
        logged = failure.reading.diagnostics
        known = {(error.file, error.line) for error in logged}
        noted = (
            Diagnostic(note["path"], note["start_line"], note["message"].strip().partition("\n")[0])
            for note in errors
            if note["message"] and note["path"] in files and not note["path"].startswith(".github/")
            if (note["path"], note["start_line"]) not in known
        )
        # Beside a log that was understood, annotations only repeat it from other places.
        diagnostics = logged if any(error.file for error in logged) else tuple(noted) or logged
        failure = replace(failure, reading=replace(failure.reading, diagnostics=diagnostics))
        return replace(failure, stage=stages.by_steps(failure, [step["name"] for step in failed]))


def _lines(path: str) -> Iterator[str]:
    with open(path, encoding="utf-8", errors="replace") as file:  # noqa: PTH123
        yield from iter(partial(file.readline, _LINE), "")


def _digest(runs: Runs) -> str:
    return hashlib.sha256(ascii(runs).encode()).hexdigest()[:16]
