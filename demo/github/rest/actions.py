"""What CI has reported, and which of its checks a branch requires."""

import secrets

from demo.github import ci_shapes
from demo.github.git import read_commit
from demo.github.records import CheckRun, Json, Repo, Status, WorkflowRun
from demo.github.rest.call import Call
from demo.github.wire import Answer, not_found


def list_runs(call: Call) -> Answer:
    repo, sha = call.repo("actions"), call.request.query.get("head_sha")
    runs = [run for run in reversed(repo.workflow_runs) if sha in (None, run.suite.head_sha)]
    return call.page(
        runs, lambda run: ci_shapes.workflow_run(call.shapes, repo, run), "workflow_runs"
    )


def _job(call: Call) -> tuple[Repo, CheckRun, WorkflowRun]:
    repo = call.repo("actions")
    job = repo.runs.get(call.arguments["id"])
    if job is None or job.workflow is None:
        raise not_found()
    return repo, job, job.workflow


def get_job(call: Call) -> Answer:
    return Answer(200, ci_shapes.job(call.shapes, *_job(call)))


def get_log(call: Call) -> Answer:
    """The link is on another host, and needs no credential."""
    log, path = _job(call)[1].log, f"/job-logs/{secrets.token_hex(16)}"
    if log is None:
        raise not_found()
    call.world.job_logs[path] = log.encode()
    return Answer(302, None, {"Location": call.world.url.replace("127.0.0.1", "localhost") + path})


def list_annotations(call: Call) -> Answer:
    run = call.repo("checks").runs.get(call.arguments["id"])
    if run is None:
        raise not_found()
    unset: Json = dict.fromkeys(["start_column", "end_column", "title", "raw_details"])
    return call.page(run.annotations, lambda note: unset | note | {"blob_href": ""})


def get_status(call: Call) -> Answer:
    repo, sha = call.repo("statuses"), call.arguments["ref"]
    api = call.shapes.repository_url(repo)
    latest = list({each.context: each for each in repo.statuses if each.sha == sha}.values())
    states = {each.state for each in latest}
    state = "success" if states == {"success"} else "pending"

    def shape(status: Status) -> Json:
        more = {"node_id": f"SC_{status.id}", "avatar_url": None, "url": f"{api}/statuses/{sha}"}
        return ci_shapes.status(call.shapes, status) | more

    page = call.page(latest, shape, "statuses")
    about = {
        "state": "failure" if states & {"failure", "error"} else state,
        "sha": sha,
        "repository": call.shapes.repository(repo),
        "commit_url": f"{api}/commits/{sha}",
        "url": f"{api}/commits/{sha}/status",
    }
    return Answer(200, page.body | about, page.headers)


def _required(repo: Repo, branch: str, by: str) -> list[str]:
    return repo.required_checks.get(by, []) if branch == repo.default_branch else []


def list_rules(call: Call) -> Answer:
    names = _required(call.repo("metadata"), call.arguments["branch"], "ruleset")
    parameters = {
        "required_status_checks": [{"context": name} for name in names],
        "strict_required_status_checks_policy": False,
    }
    rules = [{"type": "required_status_checks", "parameters": parameters}] if names else []
    return call.page(rules, dict)


def get_branch(call: Call) -> Answer:
    repo, name = call.repo("contents"), call.arguments["branch"]
    if (tip := repo.tip(name)) is None:
        raise not_found()
    names = _required(repo, name, "classic")
    checks = {"contexts": names, "checks": [{"context": one, "app_id": None} for one in names]}
    url = f"{call.shapes.repository_url(repo)}/branches/{name}"
    branch = {
        "name": name,
        "commit": ci_shapes.commit(call.shapes, repo, read_commit(repo.git_dir, tip)),
        "protected": bool(names) or name in repo.protected_branches,
        "protection": {"enabled": bool(names), "required_status_checks": checks},
        "protection_url": f"{url}/protection",
        "_links": {"self": url, "html": f"{call.shapes.web}/{repo.full_name}/tree/{name}"},
    }
    return Answer(200, branch)
