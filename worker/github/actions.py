"""Reading what CI has reported: check runs, statuses, workflow runs, annotations and logs."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any
from urllib.parse import quote

import requests

from worker.faults import Denied, unless_denied
from worker.github.client import Client, Json

MAX_LOG_MB = 32
LOG_SECONDS = 60


class Unreadable(Exception):
    """Why a log cannot be read, as the end of a sentence."""


class Undelivered(Unreadable):
    """By the host that has it, which may yet recover."""


@dataclass
class Actions:
    client: Client

    def _listed(self, path: str, within: str, row: Callable[[Json], Any]) -> list[Any]:
        """An Enterprise Server may lack Actions, and an installation the permission."""
        with unless_denied(403, 404, 422):
            return self.client.installation.polled(self.client.root + path, row, within)
        return []

    def check_runs(self, sha: str) -> list[Json]:
        """Other Apps', re-runs included."""

        def row(run: Json) -> Json:
            kept = ("id", "name", "status", "conclusion", "completed_at", "html_url")
            output = run.get("output") or {}
            return {key: run.get(key) for key in kept} | {
                "app": (run.get("app") or {}).get("id"),
                "suite": (run.get("check_suite") or {}).get("id", 0),
                "title": (output.get("title") or "")[:300],
                "annotated": bool(output.get("annotations_count")),
            }

        runs = self._listed(f"/commits/{sha}/check-runs?filter=all&per_page=100", "check_runs", row)
        return [run for run in runs if run["app"] != self.client.installation.app.id]

    def statuses(self, sha: str) -> list[Json]:
        row = _only("id", "context", "state", "description", "target_url")
        return self._listed(f"/commits/{sha}/status?per_page=100", "statuses", row)

    def workflow_runs(self, sha: str) -> list[Json]:
        about = "workflow_id", "event", "check_suite_id", "run_attempt", "run_started_at"
        row = _only("id", "name", "status", *about)
        return self._listed(f"/actions/runs?head_sha={sha}&per_page=100", "workflow_runs", row)

    def annotations(self, run: int) -> list[Json]:
        row = _only("path", "start_line", "annotation_level", "message")
        return self._listed(f"/check-runs/{run}/annotations?per_page=100", "", row)

    def required(self, branch: str) -> list[str]:
        """By rulesets, and by classic protection."""
        name = quote(branch, safe="/")
        rules = self._listed(
            f"/rules/branches/{name}?per_page=100", "", _only("type", "parameters")
        )
        found = [
            check["context"]
            for rule in rules
            if rule["type"] == "required_status_checks"
            for check in rule["parameters"]["required_status_checks"]
        ]
        protection = self._get(f"/branches/{name}").get("protection") or {}
        checks = protection.get("required_status_checks") or {}
        return [*found, *(checks.get("contexts") or ())]

    def steps(self, job: int) -> list[Json]:
        return self._get(f"/actions/jobs/{job}").get("steps") or []

    def _get(self, path: str) -> Json:
        with suppress(Denied):
            return self.client.ask("GET", path)
        return {}

    def download_log(self, job: int, into: IO[bytes]) -> None:
        """The link that GitHub redirects to is its own credential, so no token goes there."""
        path = f"{self.client.root}/actions/jobs/{job}/logs"
        try:
            link = self.client.installation.request("GET", path).headers.get("location", "")
        except Denied as denied:
            gone = "has expired" if denied.status == 410 else "is not one that I can read"
            raise Unreadable(gone) from None
        size, deadline = 0, time.monotonic() + LOG_SECONDS
        try:
            # An `auth` of our own keeps requests from adding what .netrc has for that host.
            with requests.get(link, stream=True, timeout=15, auth=lambda bare: bare) as answer:
                if answer.status_code >= 500:
                    raise Undelivered(f"could not be downloaded (HTTP {answer.status_code})")
                if not answer.ok:
                    raise Unreadable("is gone")
                for piece in answer.iter_content(1 << 16):
                    if (size := size + into.write(piece)) > MAX_LOG_MB << 20:
                        raise Unreadable(f"is over {MAX_LOG_MB} MB")
                    if time.monotonic() > deadline:
                        raise Unreadable(f"took over {LOG_SECONDS} seconds to download")
        except requests.RequestException as error:  # its text would hold the link
            raise Undelivered(f"could not be downloaded ({type(error).__name__})") from None


def _only(*keys: str) -> Callable[[Json], Json]:
    return lambda found: {key: found.get(key) for key in keys}
