"""What people and other services do to a repository's CI."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from demo.github import ci_shapes, workflows
from demo.github.records import CheckRun, Repo, Status, Workflow
from demo.github.world import World


@dataclass(frozen=True)
class Ci:
    _world: World
    _repo: Repo

    def add_workflow(
        self, name: str, jobs: Mapping[str, Sequence[str]], *on: str, branch: str = ""
    ) -> None:
        """Each job is a list of shell scripts. One that runs on `push` begins with every branch.

        With `branch`, it runs only for that one.
        """
        repo, others = self._repo, self._repo.workflows
        repo.workflows = [Workflow(len(others) + 1, name, dict(jobs), on or ("push",), branch)]
        for ref, sha in repo.refs.items():
            if ref.startswith("refs/heads/"):
                workflows.trigger(self._world, repo, sha, ref.removeprefix("refs/heads/"))
        repo.workflows = others + repo.workflows

    def add_job(self, sha: str, workflow: str, name: str, scripts: Sequence[str]) -> None:
        """To a run, as Actions lists a job only once what it waits for has ended."""
        runs = [run for run in self._repo.workflow_runs if run.suite.head_sha == sha]
        run = next(run for run in reversed(runs) if run.workflow.name == workflow)
        run.workflow.jobs[name] = scripts
        run.attempt -= 1  # it is the same attempt
        workflows.queue(self._world, self._repo, run, [name])

    def jobs(self, sha: str | None = None) -> list[CheckRun]:
        """Oldest first, re-runs included."""
        found = list(self._repo.runs.values())
        return [job for job in found if job.workflow and sha in (None, job.head_sha)]

    def hold(self) -> None:
        """New jobs stay queued."""
        self._repo.has_runners = False

    def release(self) -> None:
        self._repo.has_runners = True
        for job in self.jobs():
            if job.status == "queued":
                self.run(job)

    def run(self, job: CheckRun) -> None:
        """Returns when it has ended."""
        workflows.execute(self._world, self._repo, job)

    def rerun(self, job: CheckRun) -> None:
        assert job.workflow
        workflows.queue(self._world, self._repo, job.workflow, [job.name])

    def end(self, job: CheckRun, conclusion: str, *, log: str | None = None) -> None:
        """Without running it: as `cancelled` or `timed_out`, say."""
        job.log = log
        workflows.finish(workflows.actor_of(self._world), self._repo, job, conclusion)

    def lose_runner(self, job: CheckRun) -> None:
        """It fails, and its log is lost with the runner."""
        said = "The hosted runner lost communication with the server."
        job.annotations.append(workflows.annotation(".github", 1, said))
        self.end(job, "failure")

    def report(
        self, sha: str, name: str, conclusion: str, title: str = "", *errors: tuple[str, int, str]
    ) -> None:
        """A check run by another CI, which has no log. An error is a path, a line and a message."""
        actor = workflows.actor_of(self._world, "Other CI")
        assert actor.app
        with self._world.changing():
            suite = actor.suite_for(self._repo, actor.app, sha)
            run = CheckRun(self._world.next_id("run"), suite, name, title=title or None)
            run.annotations = [workflows.annotation(*error) for error in errors]
            suite.runs.append(run)
            self._repo.runs[run.id] = run
            workflows.finish(actor, self._repo, run, conclusion)

    def set_status(self, sha: str, context: str, state: str, *, deliver: bool = True) -> None:
        world, repo = self._world, self._repo
        with world.changing():
            status = Status(world.next_id("status"), sha, context, state)
            repo.statuses.append(status)
            actor = replace(workflows.actor_of(world, "Other CI"), deliver=deliver)
            actor.emit(repo, "status", ci_shapes.status_event(world.shapes, repo, status))

    def require(self, *names: str, by_ruleset: bool = True) -> None:
        """On the default branch, by a ruleset or by classic protection."""
        self._repo.required_checks["ruleset" if by_ruleset else "classic"] = list(names)
