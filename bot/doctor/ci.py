"""Whether the bot can read what a repository's CI reports."""

import tempfile
from collections.abc import Iterator

from bot.doctor.finding import Finding
from worker.faults import Denied, TryLater
from worker.github.actions import Actions, Undelivered, Unreadable
from worker.github.app import CI_EVENTS, CI_PERMISSIONS
from worker.github.client import Client, Json

_NEEDS = "Give the App Actions: read, and accept that in its installation's settings."


def permissions(installation: Json, owner: str, *, needs_events: bool) -> Iterator[Finding]:
    """Builds in the sandbox need none of these."""
    granted, events = installation["permissions"], installation["events"]
    lacking = [f"the permission {name}: read" for name in CI_PERMISSIONS if name not in granted]
    lacking += [f"the event {name}" for name in CI_EVENTS if needs_events and name not in events]
    if lacking:
        text = f"On {owner}, verdicts from CI do without {', '.join(lacking)}."
        fix = f"Add that to the App, then accept its request at {installation['html_url']}"
        yield Finding("warn", "ci", text, fix)


def read_a_log(client: Client) -> Finding:
    actions = Actions(client)
    try:
        for run in client.ask("GET", "/actions/runs?status=completed&per_page=5")["workflow_runs"]:
            for job in actions.check_runs(run["head_sha"]):
                has_run = job["conclusion"] in ("success", "failure")
                if job["suite"] == run["check_suite_id"] and has_run:
                    with tempfile.TemporaryFile() as file:
                        actions.download_log(job["id"], file)
                    return Finding("ok", "logs", "read the log of a recent Actions job")
    except Denied as denied:
        if denied.status != 404:
            return Finding("warn", "logs", "Verdicts from CI come without their logs.", _NEEDS)
    except (Undelivered, TryLater) as why:
        fix = "Let this machine reach the hosts that GitHub redirects logs to, and try again."
        return Finding("FAIL", "logs", f"Reading the newest Actions job's log: {why}.", fix)
    except Unreadable as why:
        fix = "Run a workflow, and try again."
        return Finding("warn", "logs", f"The newest Actions job's log {why}.", fix)
    return Finding("skip", "logs", "no Actions job has run here")
