"""The demo on a private clone of the user's repository: they push, and type the commands."""

import re
import shlex
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

from demo.conversation import Conversation
from demo.github import Comment, GitFailed, GitHub, Repository
from demo.github.events import MAX_BODY_CHARACTERS
from demo.github.git import git
from mikado.commands import commands_in

_FOREVER = threading.TIMEOUT_MAX / 2  # a build has its own time limit


class UnusableRepository(Exception):
    """The message names the next step."""


class Source(NamedTuple):
    root: Path
    commit: str
    has_uncommitted_changes: bool


def inspect(path: Path) -> Source:
    if not path.is_dir():
        raise UnusableRepository(f"{path} is not a folder. Give --repo a git repository.")
    try:
        root = Path(git(path, "rev-parse", "--show-toplevel"))
    except GitFailed as failure:
        advice = "Give --repo the work tree of a git repository."
        raise UnusableRepository(f"git cannot read {path}. {advice}\n{failure}") from None
    try:
        commit = git(root, "rev-parse", "--verify", "HEAD")
    except GitFailed:
        raise UnusableRepository(f"{root} has no commits. Commit the project first.") from None
    if git(root, "rev-parse", "--is-shallow-repository") == "true":
        advice = "Run `git fetch --unshallow` there first."
        raise UnusableRepository(f"{root} is a shallow clone, which GitHub would refuse. {advice}")
    changes = git(root, "--no-optional-locks", "status", "--porcelain")
    return Source(root, commit, bool(changes))


def create_repository(github: GitHub, source: Source) -> Repository:
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", source.root.name).strip("-") or "project"
    return github.import_repository(f"demo/{name}", source.root, commit=source.commit)


def converse(
    conversation: Conversation, source: Source, lines: Iterable[str], *, typed: bool
) -> None:
    """Posts each line as a comment, until the input ends.

    Whoever types may interrupt a build. A line from a pipe waits for the answer to the last.
    """
    _introduce(conversation, source)
    ended: Future[None] = Future()

    def read() -> None:
        try:
            for line in filter(None, map(str.strip, lines)):
                command = _post(conversation, line, echo=not typed)
                if command and not typed:
                    _await_answer(conversation, command)
            ended.set_result(None)
        except BaseException as failure:  # Rich exits when its output is closed
            ended.set_exception(failure)
        conversation.wake()

    threading.Thread(target=read, name="input", daemon=True).start()
    conversation.wait(ended.done, _FOREVER)
    ended.result()


def _await_answer(conversation: Conversation, command: Comment) -> None:
    conversation.wait(lambda: conversation.answers(command), _FOREVER)


def _post(conversation: Conversation, line: str, *, echo: bool) -> Comment | None:
    if echo:
        conversation.screen.said(line)
    if not commands_in(line):
        conversation.screen.note("Commands start with /mikado. Type /mikado help for the list.")
    elif len(line) > MAX_BODY_CHARACTERS:
        conversation.screen.note(f"GitHub takes at most {MAX_BODY_CHARACTERS} characters.")
    else:
        return conversation.say(line)
    return None


def _introduce(conversation: Conversation, source: Source) -> None:
    screen, branch = conversation.screen, conversation.pull.branch
    screen.chapter(
        "Your repository",
        f"A pull request is open on a private copy of {source.root}, at {source.commit[:7]}. "
        "The original is never written to, and the copy is deleted when you leave.",
    )
    if source.has_uncommitted_changes:
        screen.note("What you have not committed is not in the copy.")
    screen.note("\nIn another terminal, clone it. Commit and push your attempts there:")
    remote = conversation.repository.remote()
    screen.command_line(shlex.join(["git", "clone", "--branch", branch, remote, branch]))
    screen.note("\nHere, type commands. Ctrl-D ends the demo. Begin with:")
    screen.command_line("/mikado start <what should be true afterwards>")
