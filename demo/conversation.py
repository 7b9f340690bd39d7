"""One pull request, followed in the terminal as things happen on it."""

import threading
from collections.abc import Callable
from typing import TypeVar

from demo.github import Comment, GitHub, PullRequest, Repository
from demo.github.records import NO_COMMIT
from demo.launcher import Process
from demo.markers import MARKER, marker_of
from demo.screen import Screen
from mikado.graph import SUFFIX, Graph, parse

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
        self._builds_shown: set[tuple[str, str]] = set()
        self._lock = threading.Lock()

    def say(self, body: str) -> Comment:
        return self.pull.comment(body)

    def wait(self, condition: Callable[[], T | None], timeout: float) -> T:
        """Shows what happens until the condition holds, and gives up at once if the bot dies."""

        def watching() -> T | None:
            found = condition()
            self.show_news()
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
        return self._commits(self.pull.head, f"^refs/heads/{self.repository.default_branch}")

    def show_news(self) -> None:
        with self._lock:
            # Read in the reverse of the order in which they happen, so none precedes its cause.
            comments, runs, pushes = self.pull.comments, self.repository.checks, self._github.pushes
            for push in pushes[self._pushes_shown :]:
                for old, new, ref in push.updates:
                    if ref == f"refs/heads/{self.pull.branch}" and NO_COMMIT not in (old, new):
                        by_bot = push.by == self._github.app.bot.login
                        self.screen.pushed(self._commits(new, f"^{old}"), by_bot=by_bot)
            self._pushes_shown = len(pushes)
            for run in runs:
                verdict = (run.head_sha, run.conclusion or "")
                is_news = run.conclusion and verdict not in self._builds_shown
                if is_news and (run.name == "mikado/build" or run.conclusion == "failure"):
                    self._builds_shown.add(verdict)
                    self.screen.checked(run.name, verdict[1], run.head_sha, run.title or "")
            for comment in comments:
                marker = marker_of(comment)
                if marker and marker.kind != "status" and comment.id not in self._comments_shown:
                    self._comments_shown.add(comment.id)
                    self.screen.answered(marker.kind, MARKER.sub("", comment.body))

    def _commits(self, *revisions: str) -> list[str]:
        options = ("--reverse", "--first-parent", "--format=%h %s")
        return self.repository.git("log", *options, *revisions, "--").splitlines()
