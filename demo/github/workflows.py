"""A CI that reports as GitHub Actions does. It runs its commands here, with no sandbox."""

import os
import subprocess
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from demo.github.events import Actor
from demo.github.git import GitFailed, git
from demo.github.records import CheckRun, CheckSuite, Json, Repo, WorkflowRun, now
from demo.github.shapes import stamp
from demo.github.world import World

_MERGER = {
    f"GIT_{role}_{field}": text
    for role in ("AUTHOR", "COMMITTER")
    for field, text in (("NAME", "GitHub"), ("EMAIL", "noreply@github.com"))
}


def actor_of(world: World, name: str = "GitHub Actions") -> Actor:
    """The App of that CI, which is registered on first mention."""
    with world.lock:
        apps, owner = list(world.apps.values()), world.account("github", "Organization")
        app = next((each for each in apps if each.name == name), None)
        app = app or world.register_app(name, owner, apps[0].key, {"checks": "write"}, [])
    return Actor(world, app.bot, app=app)


def trigger(world: World, repo: Repo, sha: str, branch: str, base: str | None = None) -> None:
    """For a push, or with `base` for a pull request, which is built merged into it."""
    event, built = "pull_request" if base else "push", sha
    workflows = [
        each for each in repo.workflows if event in each.on and each.branch in ("", branch)
    ]
    if not workflows or "[skip ci]" in git(repo.git_dir, "log", "-1", "--format=%B", sha):
        return
    if base:
        try:
            tree = git(repo.git_dir, "merge-tree", "--write-tree", base, sha)
        except GitFailed:  # nothing runs while it conflicts
            return
        merge = ("-p", base, "-p", sha, "-m", f"Merge {sha} into {base}")
        built = git(repo.git_dir, "commit-tree", tree, *merge, env=_MERGER)
    for workflow in workflows:
        app = actor_of(world).app
        assert app
        suite = CheckSuite(world.next_id("suite"), app, sha, branch)
        run = WorkflowRun(world.next_id("workflow_run"), workflow, event, suite, built)
        with world.changing():
            repo.workflow_runs.append(run)
            queue(world, repo, run, list(workflow.jobs))


def queue(world: World, repo: Repo, run: WorkflowRun, names: list[str]) -> None:
    with world.changing():
        run.attempt, run.started_at = run.attempt + 1, now()
        jobs = [CheckRun(world.next_id("run"), run.suite, name, workflow=run) for name in names]
        for job in jobs:
            run.suite.runs.append(job)
            repo.runs[job.id] = job
            actor_of(world).run_event("created", repo, job)
    for job in jobs if repo.has_runners else ():
        world.runners.submit(_unattended, world, repo, job)


def _unattended(world: World, repo: Repo, job: CheckRun) -> None:
    try:
        execute(world, repo, job)
    except Exception as crash:
        world.crashes.append(crash)
        world.announce()


def execute(world: World, repo: Repo, job: CheckRun) -> None:
    run = job.workflow
    if run is None or job.conclusion:
        return
    job.status, job.started_at = "in_progress", now()
    workspace, began = f"/home/runner/work/{repo.name}/{repo.name}", now()
    _write(job, "Current runner version: '2.328.0'", f"Complete job name: {job.name}")
    _add_step(job, "Set up job", began, "success")
    with tempfile.TemporaryDirectory(dir=world.folder) as folder:
        git(Path(folder), "clone", "--shared", "--no-checkout", str(repo.git_dir), ".")
        git(Path(folder), "checkout", "--detach", run.built)
        _write(job, "##[group]Run actions/checkout@v4", "with:", "  clean: true", "##[endgroup]")
        _write(job, f"Working directory is '{workspace}'")
        _write(job, git(Path(folder), "log", "-1", "--format=HEAD is now at %h %s"))
        _add_step(job, "Run actions/checkout@v4", began, "success")
        passed = all(
            _step(job, script, folder, workspace) for script in run.workflow.jobs[job.name]
        )
    _write(job, "Post job cleanup.", "Cleaning up orphan processes")
    finish(actor_of(world), repo, job, "success" if passed else "failure")


def _step(job: CheckRun, script: str, folder: str, workspace: str) -> bool:
    lines, began = script.splitlines(), now()
    _write(job, f"##[group]Run {lines[0]}", *(f"\x1b[36;1m{line}\x1b[0m" for line in lines))
    _write(job, "shell: /usr/bin/bash -e {0}", "##[endgroup]")
    done = subprocess.run(
        ["bash", "-e", "-c", script],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={"PATH": os.environ.get("PATH", os.defpath), "CI": "true", "HOME": folder},
    )
    _write(job, *done.stdout.decode(errors="replace").replace(folder, workspace).splitlines())
    if done.returncode:
        _write(job, f"##[error]{(said := f'Process completed with exit code {done.returncode}.')}")
        job.annotations.append(annotation(".github", len(lines), said))
    _add_step(job, f"Run {lines[0]}", began, "failure" if done.returncode else "success")
    return not done.returncode


def annotation(path: str, line: int, message: str) -> Json:
    place = {"path": path, "start_line": line, "end_line": line}
    return place | {"annotation_level": "failure", "message": message}


def finish(actor: Actor, repo: Repo, job: CheckRun, conclusion: str) -> None:
    with actor.world.changing():
        if not job.conclusion:
            job.status, job.conclusion, job.completed_at = "completed", conclusion, now()
            actor.run_event("completed", repo, job)
            if all(other.conclusion for other in job.suite.runs):
                actor.suite_event("completed", repo, job.suite)


def _write(job: CheckRun, *lines: str) -> None:
    time = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%f0Z")
    job.log = (job.log or "\ufeff") + "".join(f"{time} {line}\n" for line in lines)


def _add_step(job: CheckRun, name: str, began: int, conclusion: str) -> None:
    step = {"name": name, "number": len(job.steps) + 1, "status": "completed"}
    times = {"started_at": stamp(began), "completed_at": stamp(now())}
    job.steps.append(step | times | {"conclusion": conclusion})
