"""Of all that CI has reported for a commit, the checks that still stand."""

import re
from dataclasses import replace

from mikado.model.ci import APP, STATUS, Check, Runs
from worker.github.client import Json

_PASSING = ("success", "neutral", "skipped")
# Services differ in what they mean by a status's `failure` and `error`. Its description tells.
_GAVE_OUT = re.compile(r"\b(?:cancell?ed|aborted|timed out)\b", re.IGNORECASE)
_FAILED = re.compile(r"(?:build|tests?) failed|cannot be built", re.IGNORECASE)  # Jenkins: `error`


def standing(check_runs: list[Json], statuses: list[Json], workflows: list[Json]) -> Runs:
    """A re-run replaces its earlier result, and a workflow's newer run its older one."""
    by_suite = {run["check_suite_id"]: run for run in workflows}
    newest = {(run["workflow_id"], run["event"]): run for run in sorted(workflows, key=_id)}
    current = {run["check_suite_id"] for run in newest.values()}
    attempts = {(run["name"], run["suite"]): run for run in sorted(check_runs, key=_id)}
    found = [_check(run, by_suite.get(run["suite"], {})) for run in attempts.values()]
    found.sort(key=lambda check: (_id(by_suite.get(check.suite, {})), check.suite))
    by_job: dict[tuple[str, str], list[Check]] = {}
    for check in found:
        by_job.setdefault((check.job, check.source), []).append(check)
    checks = [check for runs in by_job.values() for check in _of_one_job(runs, current)]
    unfinished = [run for run in newest.values() if run["status"] != "completed"]
    begun = {check.suite for check in found}
    checks += (  # one that waits its turn lists no job, and stands for them all
        Check(run["name"] or "", "queued", event=run["event"], source=str(run["workflow_id"]))
        for run in unfinished
        if run["check_suite_id"] not in begun
    )
    checks += {one["context"]: _status(one) for one in sorted(statuses, key=_id)}.values()
    return Runs(
        tuple(sorted(checks, key=lambda check: (check.name, check.event))),
        any(run["status"] == "in_progress" for run in unfinished),
        tuple(sorted((str(run["workflow_id"]), run["check_suite_id"]) for run in unfinished)),
    )


def _of_one_job(checks: list[Check], current: set[int]) -> list[Check]:
    """`checks` has each run's, oldest first."""
    kept = [check for check in checks if not check.event or check.suite in current]
    # A run that a label or an edit starts may skip the job. That takes back no result.
    for event in {check.event for check in kept if check.event}:
        ran = [check for check in checks if check.event == event and not check.is_skipped]
        if ran and all(check.is_skipped for check in kept if check.event == event):
            kept = [check for check in kept if check.event != event]
            kept += (check for check in ran if check.suite == ran[-1].suite)
    # In a concurrency group, the run for a pull request cancels the one for its push.
    last = {check.name: check for check in checks if check in kept and not check.is_skipped}
    return [c for c in kept if c.detail != "cancelled" or last.get(c.name, c) is c]


def _id(found: Json) -> int:
    return found.get("id") or 0


def _status(status: Json) -> Check:
    state, said = status["state"], status["description"] or ""
    check = Check(status["context"], "failed", status["target_url"] or "", said, source=STATUS)
    if state in ("success", "pending"):
        return replace(check, state="passed" if state == "success" else "queued")
    if _GAVE_OUT.search(said) or (state != "failure" and not _FAILED.search(said)):
        return replace(check, state="no result", detail=said or state)
    return check


def _check(run: Json, workflow: Json) -> Check:
    ending, event = run["conclusion"], workflow.get("event", "")
    about = run["html_url"] or "", run["title"], run["id"], run["suite"], event, run["annotated"]
    check = Check(run["name"], "passed" if ending in _PASSING else "failed", *about)
    check = replace(check, source=str(workflow.get("workflow_id", APP)))
    # A re-run has begun, and has yet to list this job anew.
    is_outdated = (
        workflow.get("status", "completed") != "completed"
        and (workflow["run_attempt"] or 1) > 1
        and (run["completed_at"] or "") <= workflow["run_started_at"]
    )
    if run["status"] != "completed" or is_outdated:
        is_running = "in_progress" in (run["status"], is_outdated and workflow["status"])
        return replace(check, state="running" if is_running else "queued")
    if ending not in (*_PASSING, "failure"):
        return replace(check, state="no result", detail=str(ending).replace("_", " "))
    return replace(check, is_skipped=ending == "skipped")
