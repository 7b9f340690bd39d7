"""Finding the repository that `--repo` names, and holding the trial there."""

import argparse
import os
import re
import sys
import time
from collections.abc import Callable

from bot.doctor import github
from bot.doctor.finding import Finding
from bot.doctor.trial import FAULTS, Trial
from worker.faults import Denied
from worker.github.client import Json
from worker.hints import Repository
from worker.services import Services

_DELIVERY_SECONDS = 10


class _Unfit(Exception):
    def __init__(self, text: str, fix: str) -> None:
        self.finding = Finding("FAIL", "repository", text, fix)


def full_name(text: str) -> str:
    """`OWNER/NAME`, or the address from a browser or `git remote`."""
    host = r"(?:https?://[^/]+/|git@[^:/]+:)?"
    found = re.fullmatch(rf"{host}([\w-]+/(?!\.\.?/?$)[\w.-]+?)(?:\.git)?/?", text.strip(), re.A)
    if not found:
        raise argparse.ArgumentTypeError("write OWNER/NAME, such as acme/shop")
    return found[1]


def examine(services: Services, name: str, show: Callable[[Finding], None]) -> None:
    try:
        installation, details = _find(services, name)
        repository = Repository(installation["id"], details["id"], details["full_name"])
        with services.access(repository) as access:
            trial = Trial(access, details)
            print(f"\n{trial.plan}\n", flush=True)
            if not _is_agreed():
                show(Finding("skip", "repository", "nothing was created"))
                return
            earlier = _deliveries(services, repository)
            try:
                for finding in trial.run():
                    show(finding)
            finally:  # on Ctrl-C too
                for finding in trial.clean_up():
                    show(finding)
        if earlier is not None and trial.has_opened_pull:
            show(_delivered(services, repository, earlier))
    except _Unfit as unfit:
        show(unfit.finding)
    except FAULTS as error:
        fix = "Mend what failed above, if anything did, and try again."
        show(Finding("FAIL", "repository", f"{name} could not be tried: {error}", fix))


def _find(services: Services, name: str) -> tuple[Json, Json]:
    folder = services.settings.data_dir
    if folder.stat().st_uid != os.geteuid() and os.geteuid() == 0:
        text = "Not tried, as that would leave files that the bot's user cannot remove."
        raise _Unfit(text, f"Run doctor as the owner of {folder}.")
    try:
        installation = services.app.request("GET", f"/repos/{name}/installation").data
    except Denied:
        page = services.app.request("GET", "/app").data["html_url"]
        fix = f"Check the name, or add the repository at {page}/installations/new"
        raise _Unfit(f"The App is not installed on {name}.", fix) from None
    if not services.serves(installation["account"]["login"]):
        fix = "List everyone to serve in MIKADO_ALLOWED_OWNERS."
        raise _Unfit(f"The bot does not serve the owner of {name}.", fix)
    details = services.installation(installation["id"]).request("GET", f"/repos/{name}").data
    if details.get("archived"):
        raise _Unfit(f"{name} is archived.", "Choose another repository.")
    return installation, details


def _is_agreed() -> bool:
    """A script that names a repository has agreed by that."""
    try:
        return not sys.stdin.isatty() or input("Go on? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def _deliveries(services: Services, repository: Repository) -> list[Json] | None:
    """The repository's latest webhooks. None if it is to have none."""
    if services.credentials and services.credentials.poll:
        return None
    try:
        listed = services.app.request("GET", "/app/hook/deliveries?per_page=100").data
    except Denied:  # the App has no webhook, which an earlier check has said
        return None
    return [each for each in listed if each["repository_id"] == repository.id]


def _delivered(services: Services, repository: Repository, earlier: list[Json]) -> Finding:
    known, deadline = {each["id"] for each in earlier}, time.monotonic() + _DELIVERY_SECONDS
    while time.monotonic() < deadline:
        for each in _deliveries(services, repository) or ():
            if each["id"] not in known and each["event"] == "pull_request":
                return github.delivery(each, "the bot", "delivery")
        time.sleep(1)
    text = f"GitHub sent no webhook for the pull request within {_DELIVERY_SECONDS} s."
    return Finding("warn", "delivery", text, "It may be late. Run doctor again in a minute.")
