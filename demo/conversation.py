"""One pull request, followed in the terminal as things happen on it."""

import threading
from collections.abc import Callable
from typing import TypeVar

from demo.github import Comment, GitHub, PullRequest, Repository
from demo.github.records import NO_COMMIT
from demo.launcher import Process
from demo.markers import MARKER, marker_of
from demo.screen import Screen
from mikado.graph.model import SUFFIX, Graph
from mikado.graph.reader import parse

T = TypeVar("T")


class Conversation:
    def __init__(
        self,
        github: GitHub,
        repository: Repository,
        pull: PullRequest,
        bot: Process,
        screen: Screen,
    ) -> None:
        self.repository, self.pull, self.screen, self.bot = repository, pull, screen, bot
        self._github = github
        self._pushes_shown = len(github.pushes)
        self._comments_shown: set[int] = set()
        self.awaits_build = False  # from a person's push until a build of the head is shown
        self._head = pull.head  # as last shown
        self._lock = threading.Lock()

    def say(self, body: str) -> Comment:
        return self.pull.comment(body)

    def wait(self, condition: Callable[[], T | None], timeout: float) -> T:
        """Shows what happens until the condition holds, and gives up at once if the bot dies."""

        def watching() -> T | None:
            self.show_news()
            found = condition()
            self.show_news()  # what made it true may have come just now
            self.bot.check()
            return found

        return self._github.wait(watching, timeout)

    def wake(self) -> None:
        self._github.wake()

    def answers(self, command: Comment) -> list[Comment]:
        marked = ((comment, marker_of(comment)) for comment in self.pull.comments)
        return [each for each, marker in marked if marker and marker.command == str(command.id)]

    def graph(self) -> Graph | None:
        """The graph that the pull request has added or changed, as it is now."""
        git, head = self.repository.git, self.pull.head
        span = f"refs/heads/{self.repository.default_branch}...{head}"
        changed = git("diff", "--name-only", "--diff-filter=d", "-z", span).split("\0")
        path = next((path for path in changed if path.endswith(SUFFIX)), None)
        return parse(git("show", f"{head}:{path}") + "\n") if path else None

    def log(self) -> list[str]:
        span = f"refs/heads/{self.repository.default_branch}..{self.pull.head}"
        return self.repository.git("log", "--reverse", "--format=%h %s", span).splitlines()

    def show_news(self) -> None:
        with self._lock:
            # Read in the reverse of the order in which they happen, so none precedes its cause.
            comments, runs, pushes = self.pull.comments, self.repository.checks, self._github.pushes
            for push in pushes[self._pushes_shown :]:
                for old, new, ref in push.updates:
                    if ref == f"refs/heads/{self.pull.branch}" and NO_COMMIT not in (old, new):
                        self._show_push(old, new, by_bot=push.by == self._github.app.bot.login)
            self._pushes_shown = len(pushes)
            for comment in comments:
                marker = marker_of(comment)
                if marker and marker.kind != "status" and comment.id not in self._comments_shown:
                    self._comments_shown.add(comment.id)
                    self.screen.answered(marker.kind, MARKER.sub("", comment.body))
            for run in runs if self.awaits_build else ():
                if run.conclusion and (run.name, run.head_sha) == ("mikado/build", self._head):
                    self.awaits_build = False
                    self.screen.checked(run.name, run.conclusion, run.head_sha, run.title or "")

    def _show_push(self, old: str, new: str, *, by_bot: bool) -> None:
        sides = self.repository.git(
            "log", "--first-parent", "--left-right", "--format=%m%h %s", f"{old}...{new}"
        )
        commits = sides.split("\n")[::-1]
        added = [commit[1:] for commit in commits if commit.startswith(">")]
        if len(added) == len(commits):
            self.screen.pushed(added, by_bot=by_bot)
        else:
            self.screen.rewritten(by_bot=by_bot)
        self.awaits_build |= not by_bot
        self._head = new
