"""The tracking issue on GitHub: opening it, its label, its title, and closing it."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from mikado.commit_messages import inert
from mikado.graph.model import GOAL, Graph
from mikado.model.messages.team import HomeDescription, NoHome
from mikado.model.shared import SharedState
from mikado.tracker.combining import graph_at
from worker.faults import Denied, Locked, unless_denied
from worker.git import refs
from worker.git.pushes import Moved
from worker.reconcile import schedule
from worker.reconcile.apply import Applier
from worker.reconcile.load import Loaded
from worker.storage import shared_states
from worker.wording import comments, markers
from worker.wording.markers import Marker

LABEL = "mikado"
MAX_TITLE = 240
_PROGRESS = re.compile(r"\s*\(\d+/\d+\)$")


def _title(words: str, graph: Graph) -> str:
    done, total = len(graph.done - {GOAL}), len(graph.nodes) - 1
    return f"{_PROGRESS.sub('', words)[:MAX_TITLE]} ({done}/{total})"


def open_if_due(apply: Applier) -> None:
    """Only the first pull request opens it, once that is over and the base has the graph."""
    loaded, shared = apply.loaded, apply.loaded.shared
    origin = shared and shared.home is None and shared.is_live and shared.origin
    if not (shared and origin and origin.number == loaded.target.number and not origin.is_open):
        return
    graph = graph_at(loaded.access.objects, loaded.fetched.base, shared.refactoring.path)
    if graph is None or GOAL in graph.done or loaded.thread.is_open or loaded.has_no_home:
        return
    try:
        begun_in = _issue_that_began_it(loaded)
        number, is_made = (begun_in, False) if begun_in else _find_or_open(loaded, shared, graph)
    except Denied as denied:
        loaded.has_no_home = True
        with suppress(Locked):
            apply.tell("no-home", NoHome("disabled" if denied.status == 410 else str(denied)))
        return
    try:
        apply.share(replace(shared, home=number, issue="new" if begun_in else "open"))
    except Moved:
        if is_made and _home_now(loaded, shared) not in (None, number):  # two workers overlapped
            loaded.access.client.edit_issue(number, state="closed")
        raise


def _issue_that_began_it(loaded: Loaded) -> int | None:
    number = loaded.remote.issue_that_opened(loaded.target.number)
    with unless_denied(404, 410):
        return number and int(loaded.access.client.issue(number)["number"])
    return None


def _find_or_open(loaded: Loaded, shared: SharedState, graph: Graph) -> tuple[int, bool]:
    """GitHub may have opened it and lost the answer, or dropped its label."""
    client, key = loaded.access.client, f"{shared.key}/{loaded.target.number}"
    bot = loaded.services.app.identity(loaded.target.repository)
    for issue in client.issues_by(bot.author.name, since=loaded.listing.closed_at):
        marker = markers.read(issue["body"] or "")
        if marker and marker.key == key and issue["user"]["id"] == bot.id:
            return int(issue["number"]), False
    body = (
        f"{comments.words(HomeDescription(), loaded.standing())}\n\n{Marker(kind='home', key=key)}"
    )
    title = _title(inert(graph.nodes[GOAL].title), graph)
    return int(client.open_issue(title, body, [LABEL])["number"]), True


def _home_now(loaded: Loaded, shared: SharedState) -> int | None:
    commit = loaded.access.mirror.fetch_ref(loaded.listing.location.url, refs.shared(shared.key))
    now = shared_states.read(loaded.access.objects, shared.key, commit) if commit else None
    return now.home if now else None


def move_in(apply: Applier) -> None:
    """An issue that people opened gets the label. The merge may have closed it by a keyword."""
    loaded, shared = apply.loaded, apply.loaded.shared
    if not (shared and loaded.is_home and shared.issue == "new"):
        return
    client, number = loaded.access.client, loaded.target.number
    if LABEL not in loaded.listing.labels:
        client.label(number, LABEL)
    if not loaded.thread.is_open:
        client.edit_issue(number, state="open")
        loaded.thread = replace(loaded.thread, is_open=True)
    apply.share(replace(shared, issue="open"))


def show_progress(apply: Applier) -> None:
    """It is closed or reopened once for each change, so that people have the last word."""
    loaded, shared = apply.loaded, apply.loaded.shared
    if not (shared and loaded.is_home):
        return
    graph = graph_at(loaded.access.objects, loaded.head, shared.refactoring.path)
    state: Literal["open", "closed"] = "open" if shared.is_live else "closed"
    title = _title(loaded.listing.title, graph) if graph and graph.valid else loaded.listing.title
    changes = {"title": title} if title != loaded.listing.title else {}
    if state != shared.issue and loaded.thread.is_open != (state == "open"):
        changes["state"] = state
    if changes:
        loaded.access.client.edit_issue(loaded.target.number, **changes)
    apply.share(replace(shared, issue=state))
    if changes.get("state") == "open":  # its work could not go on while it was closed
        schedule.ask(loaded.services, loaded.target)
