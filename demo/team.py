"""The bundled refactoring again, shared by three people and merged leaf by leaf."""

import io
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from rich.console import Console

from demo import billing
from demo.conversation import Conversation
from demo.github import Issue, PullRequest
from demo.markers import MARKER, marker_of
from demo.screen import Screen
from demo.stage import staged
from mikado.graph.drawing import outline
from mikado.graph.model import Graph
from mikado.graph.reader import parse

T = TypeVar("T")

_PATH = f"docs/mikado/{billing.BRANCH}.mikado.md"
_PATIENCE_SECONDS = 60


def run(folder: Path, screen: Screen, variables: Mapping[str, str]) -> None:
    screen.chapter(
        "One refactoring, three people",
        "Ada explores the billing sample in one pull request, as the first demo shows in full.",
    )
    unseen = Screen(Console(file=io.StringIO()))
    with staged(folder, unseen, billing.create_repository, billing.BRANCH, variables) as first:
        leaves, clean_up = billing.Person(first).explore()
        _Team(first, screen).finish(leaves, clean_up)


class _Team:
    def __init__(self, first: Conversation, screen: Screen) -> None:
        self._first, self._screen, self._repository = first, screen, first.repository
        self._home: Issue
        self._shown: set[int] = set()
        for login in ("ada", "bob", "cy"):
            self._repository.set_role(login, "write")

    def finish(self, leaves: Mapping[str, str], clean_up: str) -> None:
        screen, first = self._screen, self._first.pull
        screen.graph(outline(self._graph(first.head)))
        screen.chapter("The graph merges", "The refactoring goes on in a tracking issue.")
        self._merge(first, "squash")
        self._home = self._wait(lambda: self._repository.issues)[0]
        self._show_status("nobody yet")

        screen.chapter("A leaf ships at once", "`take` applies the attempt that Ada saved.")
        self._merge(self._take(leaves["notifier"], "ada"), "rebase")

        screen.chapter("Two leaves at a time", "Bob needs no command: his commit names its node.")
        bobs, cys = (
            self._open("service", leaves["service"], "bob"),
            self._take(leaves["reminders"], "cy"),
        )
        self._show_status(f"bob in #{bobs.number}", f"cy in #{cys.number}")
        self._merge(cys, "merge commit")
        self._merge(bobs, "squash")
        self._merge(self._open("clean-up", clean_up, "ada"), "squash")

        screen.chapter("Level 3", "From here the bot opens the pull requests, and people review.")
        self._merge(self._opened_by("/mikado level 3", "goal", "ada"), "squash")
        self._wait(lambda: self._home.state == "closed")
        self._show_answers()
        screen.note(f"#{self._home.number} is closed: {self._home.title}")
        screen.chapter("git log --first-parent main")
        log = self._repository.git("log", "--first-parent", "--reverse", "--format=%h %s", "main")
        screen.log(log.splitlines())

    def _take(self, node: str, by: str) -> PullRequest:
        return self._opened_by(f"/mikado take {node}", node, by)

    def _opened_by(self, command: str, node: str, by: str) -> PullRequest:
        self._screen.said(command, by)
        self._home.comment(command, by=by)
        pulls = self._wait(
            lambda: [p for p in self._repository.pull_requests if p.title.startswith(f"{node}:")]
        )
        self._await_tick(pulls[0], node)
        self._show_answers()
        return self._shown_as_ready(pulls[0], "the bot")

    def _open(self, change: str, node: str, by: str) -> PullRequest:
        clone, title = (
            self._repository.clone(by=by),
            f"{node}: {self._graph('main').nodes[node].title}",
        )
        clone.branch(change)
        clone.git("apply", str(billing.SAMPLE / "changes" / f"{change}.patch"))
        clone.commit(title)
        clone.push()
        pull = self._repository.open_pull_request(change, title, by=by)
        self._await_tick(pull, node)
        return self._shown_as_ready(pull, by)

    def _await_tick(self, pull: PullRequest, node: str) -> None:
        self._wait(lambda: pull.checks("mikado/build") and node in self._graph(pull.head).done)

    def _shown_as_ready(self, pull: PullRequest, by: str) -> PullRequest:
        self._screen.deed(f"{by} opens #{pull.number}: {pull.title}", by_bot=by == "the bot")
        span = f"main..{pull.head}"
        self._screen.log(
            self._repository.git("log", "--reverse", "--format=%h %s", span).splitlines()
        )
        for run in self._wait(lambda: pull.checks("mikado/build"))[-1:]:
            self._screen.checked(run.name, run.conclusion or "", run.head_sha, run.title or "")
        return pull

    def _merge(self, pull: PullRequest, method: str) -> None:
        self._screen.deed(f"a reviewer merges #{pull.number} ({method})", by_bot=False)
        pull.set_draft(False)
        pull.merge(squash=method == "squash", rebase=method == "rebase", delete_branch=True)

    def _show_status(self, *words: str) -> None:
        def showing() -> list[str]:
            own = (c for c in self._home.comments if (m := marker_of(c)) and m.kind == "status")
            return [comment.body for comment in own if all(word in comment.body for word in words)]

        body = self._wait(showing)[0]
        self._screen.deed(f"\n#{self._home.number}: {self._home.title}", by_bot=True)
        self._screen.answered("status", MARKER.sub("", body))

    def _show_answers(self) -> None:
        for comment in self._home.comments:
            marker = marker_of(comment)
            if marker and marker.kind != "status" and comment.id not in self._shown:
                self._shown.add(comment.id)
                self._screen.answered(marker.kind, MARKER.sub("", comment.body))

    def _graph(self, commit: str) -> Graph:
        return parse(self._repository.git("show", f"{commit}:{_PATH}") + "\n")

    def _wait(self, condition: Callable[[], T | None]) -> T:
        return self._first.wait(condition, _PATIENCE_SECONDS)
