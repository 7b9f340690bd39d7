"""Check runs and suites as the JSON that GitHub gives for them."""

from demo.github.git import read_commit
from demo.github.records import CheckRun, CheckSuite, Json, Repo
from demo.github.shapes import Shapes, stamp


def check_run(shapes: Shapes, repo: Repo, run: CheckRun) -> Json:
    url = f"{shapes.repository_url(repo)}/check-runs/{run.id}"
    page = f"{shapes.web}/{repo.full_name}/runs/{run.id}"
    return {
        "id": run.id,
        "node_id": f"CR_{run.id}",
        "name": run.name,
        "head_sha": run.head_sha,
        "external_id": run.external_id,
        "url": url,
        "html_url": page,
        "details_url": run.details_url or page,
        "status": run.status,
        "conclusion": run.conclusion,
        "started_at": stamp(run.started_at),
        "completed_at": stamp(run.completed_at),
        "output": {
            "title": run.title,
            "summary": run.summary,
            "text": run.text,
            "annotations_count": len(run.annotations),
            "annotations_url": f"{url}/annotations",
        },
        "check_suite": {"id": run.suite.id},
        "app": shapes.app(run.suite.app),
        "pull_requests": _pull_requests(shapes, repo, run.head_sha),
    }


def check_suite(shapes: Shapes, repo: Repo, suite: CheckSuite) -> Json:
    url = f"{shapes.repository_url(repo)}/check-suites/{suite.id}"
    return {
        "id": suite.id,
        "node_id": f"CS_{suite.id}",
        "head_branch": suite.head_branch,
        "head_sha": suite.head_sha,
        **progress(suite),
        "url": url,
        "before": None,
        "after": suite.head_sha,
        "pull_requests": _pull_requests(shapes, repo, suite.head_sha),
        "app": shapes.app(suite.app),
        "created_at": stamp(suite.created_at),
        "updated_at": stamp(suite.created_at),
        "latest_check_runs_count": len({run.name for run in suite.runs}),
        "check_runs_url": f"{url}/check-runs",
    }


def progress(suite: CheckSuite) -> Json:
    latest = {run.name: run for run in suite.runs}.values()
    if latest and all(run.conclusion for run in latest):
        passed = all(run.conclusion in ("success", "neutral", "skipped") for run in latest)
        return {"status": "completed", "conclusion": "success" if passed else "failure"}
    has_begun = any(run.status != "queued" for run in latest)
    return {"status": "in_progress" if has_begun else "queued", "conclusion": None}


def head_commit(repo: Repo, sha: str) -> Json:
    commit = read_commit(repo.git_dir, sha)
    return {
        "id": commit.sha,
        "tree_id": commit.tree,
        "message": commit.message,
        "timestamp": stamp(int(commit.time)),
        "author": {"name": commit.author, "email": commit.author_email},
        "committer": {"name": commit.committer, "email": commit.committer_email},
    }


def _pull_requests(shapes: Shapes, repo: Repo, sha: str) -> list[Json]:
    """The open pull requests at this commit. GitHub leaves out those from forks."""
    url = shapes.repository_url(repo)
    brief = {"id": repo.id, "url": url, "name": repo.name}
    return [
        {
            "id": pull.id,
            "number": topic.number,
            "url": f"{url}/pulls/{topic.number}",
            "head": {"ref": pull.head_ref, "sha": sha, "repo": brief},
            "base": {"ref": pull.base_ref, "sha": pull.base_sha, "repo": brief},
        }
        for topic in repo.topics.values()
        if (pull := topic.pull) and pull.head_sha == sha
        if pull.head_repo is repo and topic.closed_at is None
    ]
