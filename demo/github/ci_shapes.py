"""Workflow runs, jobs, statuses and commits as the JSON that GitHub gives for them."""

from demo.github.check_shapes import head_commit, progress
from demo.github.git import Commit, read_commit
from demo.github.records import CheckRun, Json, Repo, Status, WorkflowRun
from demo.github.shapes import Shapes, stamp


def workflow_run(shapes: Shapes, repo: Repo, run: WorkflowRun) -> Json:
    api, suite = shapes.repository_url(repo), run.suite
    url = f"{api}/actions/runs/{run.id}"
    return {
        "id": run.id,
        "node_id": f"WFR_{run.id}",
        "name": run.workflow.name,
        "display_title": run.workflow.name,
        "path": f".github/workflows/{run.workflow.id}.yml",
        "workflow_id": run.workflow.id,
        "event": run.event,
        "head_branch": suite.head_branch,
        "head_sha": suite.head_sha,
        "head_commit": head_commit(repo, suite.head_sha),
        "run_number": repo.workflow_runs.index(run) + 1,
        "run_attempt": run.attempt,
        "check_suite_id": suite.id,
        **progress(suite),
        **dict.fromkeys(["created_at", "updated_at", "run_started_at"], stamp(run.started_at)),
        **dict.fromkeys(["repository", "head_repository"], shapes.repository(repo)),
        **{f"{name}_url": f"{url}/{name}" for name in ("jobs", "logs", "artifacts")},
        **{f"{name}_url": f"{url}/{name}" for name in ("cancel", "rerun")},
        "url": url,
        "html_url": f"{shapes.web}/{repo.full_name}/actions/runs/{run.id}",
        "check_suite_url": f"{api}/check-suites/{suite.id}",
        "workflow_url": f"{api}/actions/workflows/{run.workflow.id}",
        "pull_requests": [],
    }


def job(shapes: Shapes, repo: Repo, check: CheckRun, run: WorkflowRun) -> Json:
    api = shapes.repository_url(repo)
    return {
        "id": check.id,
        "node_id": f"CR_{check.id}",
        "name": check.name,
        "run_id": run.id,
        "workflow_name": run.workflow.name,
        "head_sha": check.head_sha,
        "head_branch": run.suite.head_branch,
        "status": check.status,
        "conclusion": check.conclusion,
        "steps": list(check.steps),
        "labels": ["ubuntu-latest"],
        **dict.fromkeys(["runner_id", "runner_name", "runner_group_id", "runner_group_name"]),
        **dict.fromkeys(["created_at", "started_at"], stamp(check.started_at)),
        "completed_at": stamp(check.completed_at),
        "url": f"{api}/actions/jobs/{check.id}",
        "html_url": f"{shapes.web}/{repo.full_name}/runs/{check.id}",
        "run_url": f"{api}/actions/runs/{run.id}",
        "check_run_url": f"{api}/check-runs/{check.id}",
    }


def status(shapes: Shapes, found: Status) -> Json:
    return {
        "id": found.id,
        "context": found.context,
        "state": found.state,
        "description": None,
        "target_url": f"{shapes.web}/builds/{found.id}",
        **dict.fromkeys(["created_at", "updated_at"], stamp(found.created_at)),
    }


def status_event(shapes: Shapes, repo: Repo, found: Status) -> Json:
    about = commit(shapes, repo, read_commit(repo.git_dir, found.sha))
    more = {"sha": found.sha, "name": repo.full_name, "commit": about, "branches": []}
    return status(shapes, found) | more


def commit(shapes: Shapes, repo: Repo, found: Commit) -> Json:
    """Without its parents, its files and its people's accounts."""
    api, date = shapes.repository_url(repo), stamp(int(found.time))
    unsigned = {"verified": False, "reason": "unsigned"}
    inner = {
        "url": f"{api}/git/commits/{found.sha}",
        "author": {"name": found.author, "email": found.author_email, "date": date},
        "committer": {"name": found.committer, "email": found.committer_email, "date": date},
        "message": found.message,
        "comment_count": 0,
        "tree": {"sha": found.tree, "url": f"{api}/git/trees/{found.tree}"},
        "verification": unsigned | dict.fromkeys(["signature", "payload", "verified_at"]),
    }
    return {
        "sha": found.sha,
        "node_id": f"C_{found.sha}",
        "url": f"{api}/commits/{found.sha}",
        "html_url": f"{shapes.web}/{repo.full_name}/commit/{found.sha}",
        "comments_url": f"{api}/commits/{found.sha}/comments",
        "commit": inner,
        "author": None,
        "committer": None,
        "parents": [],
    }
